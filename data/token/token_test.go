package token

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data/internal/tabletest"
)

var tinyFiles = []string{"bert.json", "cased.json", "precompiled.json", "albert.json", "unsplit.json"}

func readFile(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func tiny(t *testing.T, name string) *Tokenizer {
	t.Helper()
	tokenizer, err := Parse(readFile(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return tokenizer
}

// A recording is what the reference gave for a text. bench/record_tokens.py makes them.
type recording struct {
	File, Text string
	Limit      int
	IDs        []int32
	Cut        bool
}

func recordings(t *testing.T) (all []recording) {
	for line := range bytes.Lines(readFile(t, "ids.jsonl")) {
		var r recording
		if err := json.Unmarshal(line, &r); err != nil {
			t.Fatal(err)
		}
		all = append(all, r)
	}
	return all
}

func TestIDsAreTheReferences(t *testing.T) {
	for _, r := range recordings(t) {
		tokenizer := tiny(t, r.File)
		ids, cut := tokenizer.Encode(r.Text, r.Limit)
		if !slices.Equal(ids, r.IDs) || cut != r.Cut {
			t.Errorf("%s, %+q, limit %d:\ngot  %v, %v\nwant %v, %v", r.File, r.Text, r.Limit, ids, cut, r.IDs, r.Cut)
		}
		if len(ids) > 0 && int(slices.Max(ids)) >= tokenizer.Size() {
			t.Errorf("%s: the size is %d, but the ids are %v", r.File, tokenizer.Size(), ids)
		}
	}
}

// awkwardText joins random bits of the recorded texts, cut anywhere, so that some are not UTF-8.
func awkwardText(rng *rand.Rand, from []recording, bits int) string {
	var text strings.Builder
	for range bits {
		source := from[rng.IntN(len(from))].Text
		source = source[rng.IntN(len(source)+1):]
		text.WriteString(source[:rng.IntN(len(source)+1)])
	}
	return text.String()
}

func TestAnOpenPrefixGivesOnlyIDsOfTheWhole(t *testing.T) {
	rng, recorded := rand.New(rand.NewPCG(1, 2)), recordings(t)
	for _, name := range tinyFiles {
		e := tiny(t, name).newEncoder()
		for range 60 {
			text := awkwardText(rng, recorded, 12)
			e.ids = nil
			e.encode(span{text: text})
			whole := e.ids
			for i := range len(text) {
				e.ids = nil
				e.encode(span{text[:runeStart(text, i)], true})
				if len(e.ids) > len(whole) || !slices.Equal(e.ids, whole[:len(e.ids)]) {
					t.Fatalf("%s: %d bytes of %+q give %v, but all give %v", name, i, text, e.ids, whole)
				}
			}
		}
	}
}

func TestLimitsAtTheExtremes(t *testing.T) {
	tokenizer := tiny(t, "bert.json")
	for limit, want := range map[int]int{-1: 4, 0: 4, 1: 2, 2: 2, 3: 3, 4: 4, math.MaxInt: 4} {
		if ids, cut := tokenizer.Encode("the cat", limit); len(ids) != want || cut != (want < 4) {
			t.Errorf("limit %d: %v, %v", limit, ids, cut)
		}
	}
}

func TestTheLimitBoundsTheWork(t *testing.T) {
	for _, name := range []string{"bert.json", "precompiled.json", "albert.json", "unsplit.json"} {
		tokenizer := tiny(t, name)
		for _, unit := range []string{"The cat ", "中文字", "A,"} {
			text := strings.Repeat(unit, 1<<18)
			var ids []int32
			allocated := tabletest.Allocated(func() { ids, _ = tokenizer.Encode(text, 100) })
			if want, _ := tokenizer.Encode(text[:600], 0); len(ids) != 100 || !slices.Equal(ids[:99], want[:99]) {
				t.Errorf("%s, %q: got %v, want the start of %v", name, unit, ids, want)
			}
			if allocated > 100_000 {
				t.Errorf("%s, %q: %d bytes were allocated", name, unit, allocated)
			}
		}
	}
}
