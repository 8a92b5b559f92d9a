package dml_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/dml/transformer"
)

// tinyEncoder returns an encoder with random weights. Under the name of an E5 model it has prefixes.
func tinyEncoder(t *testing.T, kind, name string) *transformer.Encoder {
	t.Helper()
	e, err := transformer.Load(os.DirFS("transformer/testdata/"+kind), name)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// tickets returns texts in the tiny encoder's words, of which two tell each text's class.
func tickets(n int, seed uint64) *data.Table {
	topics := [][]string{{"card", "pin", "lost"}, {"sofa", "couch", "red"}, {"money", "back", "late"}}
	fillers, rng := strings.Fields("a the is my new old where how blue"), rand.New(rand.NewPCG(seed, 1))
	t := &data.Table{Source: "tickets", Texts: []data.TextColumn{{Name: "text"}}}
	for i := range n {
		var words []string
		for _, from := range [][]string{topics[i%3], topics[i%3], fillers, fillers, fillers} {
			words = append(words, from[rng.IntN(len(from))])
		}
		rng.Shuffle(len(words), func(a, b int) { words[a], words[b] = words[b], words[a] })
		t.Labels = append(t.Labels, topics[i%3][0])
		t.Texts[0].Values = append(t.Texts[0].Values, strings.Join(words, " "))
	}
	return t
}

// searchOf returns some documents, each with a query that has its first three words.
func searchOf(n int) *data.Table {
	t := tickets(n, 2)
	t.Labels, t.Queries = nil, &data.Table{Texts: []data.TextColumn{{Name: "question"}}}
	for i, text := range t.Texts[0].Values {
		t.Queries.Texts[0].Values = append(t.Queries.Texts[0].Values, strings.Join(strings.Fields(text)[:3], " "))
		t.Judgements = append(t.Judgements, data.Judgement{Query: i, Document: i, Grade: 1})
	}
	return t
}

func savedAndRead(t *testing.T, m *dml.Model) *dml.Model {
	t.Helper()
	var file bytes.Buffer
	if err := m.Write(&file); err != nil {
		t.Fatal(err)
	}
	m, err := dml.Read(&file)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAModelWithAnEncoderEmbedsEachTextOnceAndIsSavedWhole(t *testing.T) {
	if testing.Short() {
		t.Skip("each fit runs a whole check")
	}
	for _, kind := range []string{"labels", "tags", "mixed"} {
		train, test, embedded := tickets(90, 0), tickets(30, 1), 0
		for _, table := range []*data.Table{train, test} {
			for i := range table.Len() {
				if kind == "tags" {
					table.LabelSeparator, table.Labels[i] = "|", table.Labels[i]+"|any"
				} else if kind == "mixed" && i == 0 {
					desks := slices.Repeat([]string{"a", "b"}, table.Len()/2)
					table.Categories = []data.TextColumn{{Name: "desk", Values: desks}}
				}
			}
		}
		opts := dml.Options{Encoder: tinyEncoder(t, "bert", "e5-tiny"), Steps: 40, Progress: func(p dml.Progress) {
			if p.Stage == dml.Embedding && p.Step == p.Steps {
				embedded += p.Steps
			}
		}}
		model, err := dml.FitTable(t.Context(), train, opts)
		if err != nil {
			t.Fatal(kind, err)
		}
		if embedded < 80 || embedded > 90 || !model.Symmetric() || model.Settings().Meaning == 0 {
			t.Errorf("%s: %d texts were embedded, for a model with %+v", kind, embedded, model.Settings())
		}
		saved := savedAndRead(t, model)
		rows, err := model.Pipeline().Transform(test)
		if err != nil {
			t.Fatal(err)
		}
		together, err := model.ClassifyRows(t.Context(), rows, dml.ClassifyOptions{Top: 2})
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range together {
			in := dml.Input{Text: test.Text(i)}
			if kind == "mixed" {
				in.Categories = map[string]string{"desk": test.Categories[0].Values[i]}
			}
			got, err := saved.Classify(in, dml.ClassifyOptions{Top: 2})
			if err != nil || got.Label != want.Label || math.Abs(got.Confidence-want.Confidence) > 1e-4 {
				t.Fatalf("%s: alone, the saved model gives %+v and %v, want %+v", kind, got, err, want)
			}
			if right := test.LabelSets()[i]; !slices.Contains(right, got.Label) {
				t.Errorf("%s: %q is %q, want %q", kind, in.Text, got.Label, right)
			}
		}
		if blank, _ := saved.Classify(dml.Input{Text: " "}, dml.ClassifyOptions{}); !blank.Unknown {
			t.Errorf("%s: a blank text is %+v", kind, blank)
		}
	}
}

func TestASearchWithAnEncoderGivesEachSideItsPrefix(t *testing.T) {
	table, e := searchOf(60), tinyEncoder(t, "bert", "e5-tiny")
	model, err := dml.FitTable(t.Context(), table, dml.Options{Encoder: e, Steps: 10, NoCheck: true})
	if err != nil {
		t.Fatal(err)
	}
	model = savedAndRead(t, model)
	scores, err := dml.EvaluateSearch(t.Context(), model, table, retrieval.SearchOptions{})
	if err != nil || scores.Learned.NDCG < scores.BM25.NDCG-0.1 {
		t.Errorf("got %+v and %v", scores, err)
	}
	for _, m := range []*dml.Model{model, dml.Pretrained(e)} {
		_, asDocument, _ := m.Pipeline().Text("my card", nil)
		_, asQuery, _ := m.ForQueries().Pipeline().Text("my card", nil)
		if m.Symmetric() || slices.Equal(asDocument, asQuery) {
			t.Error("a query was read as a document")
		}
	}
}

func TestAPretrainedModelGivesTheEncodersOwnVectors(t *testing.T) {
	for kind, input := range map[string]string{"mpnet": "my card", "vit": "transformer/testdata/image0.png"} {
		e := tinyEncoder(t, kind, "")
		want, err := e.Embed(t.Context(), []string{input}, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := savedAndRead(t, dml.Pretrained(e)).EmbedText(input)
		if err != nil || fmt.Sprintf("%.5f", got) != fmt.Sprintf("%.5f", want.Data()) {
			t.Errorf("%s: got %v and %v, want %v", kind, got, err, want.Data())
		}
	}
}

func TestAModelWithAnEncoderLearnsFurther(t *testing.T) {
	if testing.Short() {
		t.Skip("each fit runs a whole check")
	}
	all, e := tickets(120, 0), tinyEncoder(t, "bert", "")
	var old, added []int
	for i := range all.Len() {
		if i%3 == 2 {
			added = append(added, i)
		} else {
			old = append(old, i)
		}
	}
	first, err := dml.FitTable(t.Context(), all.Subset(old), dml.Options{Encoder: e, Steps: 40})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := dml.FitTable(t.Context(), all, dml.Options{Init: first, Encoder: e}); !errors.Is(err, dml.ErrOptions) {
		t.Errorf("a second encoder gave %v", err)
	}
	second, err := dml.FitTable(t.Context(), all.Subset(added), dml.Options{Init: first, Steps: 60})
	if err != nil {
		t.Fatal(err)
	}
	for i := range 9 {
		got, err := savedAndRead(t, second).Classify(dml.Input{Text: all.Text(i)}, dml.ClassifyOptions{})
		if err != nil || got.Label != all.Labels[i] {
			t.Errorf("%q is %q, with %v", all.Text(i), got.Label, err)
		}
	}
}
