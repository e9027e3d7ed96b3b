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

// closeAfter is the time in which clients are told to leave their connections. Closing one unannounced could cut a POST.
const closeAfter = 2 * time.Second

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
	announcing := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if stopping.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	})
	server := &http.Server{Addr: ":8080", Handler: announcing, ReadHeaderTimeout: time.Minute}
	failed := make(chan error, 1)
	go func() { failed <- server.ListenAndServe() }()
	select {
	case err := <-failed:
		return err
	case <-stopping.Done():
		time.Sleep(closeAfter)
		return server.Shutdown(context.Background())
	}
}
