package main

import (
	"encoding/json"
	"net/http/httptest"
	"strconv"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/collection"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestTicketsComeAndGo(t *testing.T) {
	var texts, labels []string
	for i := range 60 {
		subject := []string{"lost card", "stolen card", "slow transfer", "failed transfer"}[i%4]
		texts = append(texts, subject+" "+strconv.Itoa(i))
		labels = append(labels, []string{"cards", "payments"}[i%4/2])
	}
	table := &data.Table{Labels: labels, Texts: []data.TextColumn{{Name: "text", Values: texts}}}
	dir, model := t.TempDir(), must(dml.FitTable(t.Context(), table, dml.Options{Steps: 30, Components: 2}))
	tickets := must(collection.Open(dir, collection.Options{Model: model}))
	ask := func(status int, method, target string) []byte {
		t.Helper()
		w := httptest.NewRecorder()
		service(tickets).ServeHTTP(w, httptest.NewRequest(method, target, nil))
		if w.Code != status {
			t.Fatalf("%s %s: %d %s", method, target, w.Code, w.Body)
		}
		return w.Body.Bytes()
	}
	routes := func(text, team, nearest string, count int) {
		t.Helper()
		var got struct {
			Team    string
			Similar []collection.Hit
		}
		err := json.Unmarshal(ask(200, "GET", "/route?text="+text), &got)
		if err != nil || got.Team != team || len(got.Similar) != count ||
			nearest != "" && got.Similar[0].ID != nearest {
			t.Errorf("%s: %+v, %v", text, got, err)
		}
	}
	ask(200, "PUT", "/tickets/1?team=cards&text=lost+card")
	ask(200, "PUT", "/tickets/2?team=cards&text=stolen+card")
	ask(200, "PUT", "/tickets/3?team=payments&text=slow+transfer")
	ask(400, "PUT", "/tickets/4?team=cards")
	routes("lost+card+8", "cards", "1", 3)
	routes("failed+transfer+11", "payments", "3", 3)
	routes("%E7%8C%AB", "triage", "", 3)
	ask(200, "DELETE", "/tickets/1")
	if err := tickets.Close(); err != nil {
		t.Fatal(err)
	}
	tickets = must(collection.Open(dir, collection.Options{}))
	defer tickets.Close()
	routes("lost+card+8", "cards", "2", 2)
}
