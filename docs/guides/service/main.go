// Service routes tickets to teams and finds similar ones, while tickets come and go. The
// collection does the locking and the saving, so a ticket that was saved survives a crash.
//
// Run it in the folder where the guide "Route texts" left tickets.model, and then:
//
//	curl -X PUT localhost:8080/tickets/t17 -d team=cards -d 'text=my card is late'
//	curl 'localhost:8080/route?text=my+card+was+stolen'
//	curl -X DELETE localhost:8080/tickets/t17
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
	model, err := dml.Load("tickets.model")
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
			switch answer, err := do(r); {
			case errors.Is(err, collection.ErrInvalid):
				http.Error(w, err.Error(), http.StatusBadRequest)
			case err != nil:
				http.Error(w, err.Error(), http.StatusInternalServerError)
			default:
				json.NewEncoder(w).Encode(answer)
			}
		})
	}
	handle("PUT /tickets/{id}", func(r *http.Request) (any, error) {
		item := collection.Item{ID: r.PathValue("id"), Text: r.FormValue("text"), Label: r.FormValue("team")}
		return "saved", tickets.Put(r.Context(), item)
	})
	handle("DELETE /tickets/{id}", func(r *http.Request) (any, error) {
		return "deleted", tickets.Delete(r.Context(), r.PathValue("id"))
	})
	handle("GET /route", func(r *http.Request) (any, error) {
		text := r.FormValue("text")
		team, err := tickets.Model().Classify(dml.Input{Text: text}, dml.ClassifyOptions{Reject: 0.05})
		if team.Rejected {
			team.Label = "triage"
		}
		similar, searchErr := tickets.Search(r.Context(), collection.Query{Text: text, K: 5})
		return map[string]any{"team": team.Label, "similar": similar}, errors.Join(err, searchErr)
	})
	return mux
}
