// Command server is both tiers of the orders example: `server web` and `server store`.
package main

import (
	"context"
	"flag"
	"log"
	"net/http"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	storeAddress := flag.String("store", "", "the store's `address`, for the web tier")
	delay := flag.Duration("store-after", 0, "acknowledge an order at once, and store it this much later")
	flag.Parse()

	var err error
	switch role := flag.Arg(0); role {
	case "web":
		err = serve(web(*storeAddress, *delay))
	case "store":
		err = serve(store())
	default:
		log.Fatalf("%q is no role: give web or store", role)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func serve(handler http.Handler) error {
	stopping, cancel := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer cancel()
	server := &http.Server{Addr: ":8080", Handler: handler, ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-stopping.Done():
		return server.Shutdown(context.Background())
	}
}
