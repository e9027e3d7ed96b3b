package main

import (
	"fmt"
	"net/http"
	"sync"
)

// store stands for a database. It counts how often each order was stored.
func store() http.Handler {
	var mu sync.Mutex
	copies := map[string]int{}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /orders/{key}", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		copies[r.PathValue("key")]++
		w.WriteHeader(http.StatusCreated)
	})
	routes.HandleFunc("GET /orders/{key}", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		_, _ = fmt.Fprintf(w, `{"copies": %d}`, copies[r.PathValue("key")])
	})
	return routes
}
