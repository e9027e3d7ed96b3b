package main

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"
)

// web passes orders on to the store. With a delay it acknowledges them first, so those that still wait at its exit are lost.
func web(storeAddress string, delay time.Duration) http.Handler {
	client := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: 100}}
	askStore := func(method, key string) (status int, body []byte) {
		address := &url.URL{Scheme: "http", Host: storeAddress, Path: "/orders/" + key}
		answer, err := client.Do(&http.Request{Method: method, URL: address, Header: http.Header{}})
		if err != nil {
			return http.StatusBadGateway, nil
		}
		defer func() { _ = answer.Body.Close() }()
		if body, err = io.ReadAll(answer.Body); err != nil {
			return http.StatusBadGateway, nil
		}
		return answer.StatusCode, body
	}

	routes := http.NewServeMux()
	routes.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	routes.HandleFunc("GET /offer", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, `{"item": "tea"}`) })
	routes.HandleFunc("/orders/{key}", func(w http.ResponseWriter, r *http.Request) {
		key := r.PathValue("key")
		if r.Method == http.MethodPost && delay > 0 {
			time.AfterFunc(delay, func() { askStore(http.MethodPost, key) })
			w.WriteHeader(http.StatusCreated)
			return
		}
		status, body := askStore(r.Method, key)
		w.WriteHeader(status)
		_, _ = w.Write(body)
	})
	return routes
}
