// Service routes tickets, and finds similar ones.
package main

import (
	"encoding/json"
	"errors"
	"log"
	"net/http"

	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
)

func main() {
	model, err := dml.Load("metric.safetensors")
	if err != nil {
		log.Fatal(err)
	}
	tickets, err := collection.Open("tickets", collection.Options{Model: model})
	if err != nil {
		log.Fatal(err)
	}
	log.Fatal(http.ListenAndServe("localhost:8080", service(tickets)))
}

func service(tickets *collection.Collection) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, do func(r *http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if answer, err := do(r); errors.Is(err, collection.ErrInvalid) {
				http.Error(w, err.Error(), http.StatusBadRequest)
			} else if err != nil {
				http.Error(w, err.Error(), http.StatusInternalServerError)
			} else {
				json.NewEncoder(w).Encode(answer)
			}
		})
	}
	handle("PUT /tickets/{id}", func(r *http.Request) (any, error) {
		return "saved", tickets.Put(r.Context(), collection.Item{ID: r.PathValue("id"), Text: r.FormValue("text"), Label: r.FormValue("team")})
	})
	handle("DELETE /tickets/{id}", func(r *http.Request) (any, error) { return "deleted", tickets.Delete(r.Context(), r.PathValue("id")) })
	handle("GET /route", func(r *http.Request) (any, error) {
		team, err := tickets.Model().Classify(dml.Input{Text: r.FormValue("text")}, dml.ClassifyOptions{Reject: 0.05})
		if team.Rejected {
			team.Label = "triage"
		}
		similar, searchErr := tickets.Search(r.Context(), collection.Query{Text: r.FormValue("text"), K: 5})
		return map[string]any{"team": team.Label, "similar": similar}, errors.Join(err, searchErr)
	})
	return mux
}
