package main

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/uer/lsm/autoencoder"
	"github.com/evenness/evenness/uer/lsm/ensemble"
	"github.com/evenness/evenness/uer/lsm/topic"
)

// latentScores is what eval says of a latent space model, besides retrieval. At most one field is set.
type latentScores struct {
	Tags   *tagScores   `json:"tag_recall,omitempty"`
	Topics *topicScores `json:"topics,omitempty"`
	*accuracyScores
}

type tagScores struct {
	K int `json:"k"`
	tagRecall
	Popular    tagRecall `json:"popular"`
	Hidden     int       `json:"hidden"`
	RareHidden int       `json:"rare_hidden"`
}

type tagRecall struct {
	All      float64 `json:"all"`
	Frequent float64 `json:"frequent"`
	Rare     float64 `json:"rare"`
}

type topicScores struct {
	Perplexity float64 `json:"perplexity"`
	Coherence  float64 `json:"coherence"`
}

type accuracyScores struct {
	All  float64 `json:"accuracy"`
	Head float64 `json:"head_accuracy"`
	Tail float64 `json:"tail_accuracy"`
}

// scoresWithoutLabels reports whether eval has anything to say of unlabelled rows.
func (e embedder) scoresWithoutLabels() bool {
	if e.model == nil {
		return false
	}
	return e.is(topic.Family{}) || e.suggests()
}

// suggests reports whether the model is an autoencoder of words or tags.
func (e embedder) suggests() bool { return e.is(autoencoder.Family{}) && e.pipeline.HasText() }

func (e embedder) is(family dml.Family) bool { return e.model.Kind() == family.Name() }

func (e embedder) scoreLatent(ctx context.Context, t *data.Table, k int) (s latentScores, err error) {
	if e.model.Encoder() == nil {
		return s, nil
	}
	rows, err := e.pipeline.Transform(t)
	if err != nil {
		return s, err
	}
	switch {
	case e.suggests():
		r, err := autoencoder.Evaluate(ctx, e.model, rows, k)
		return latentScores{Tags: &tagScores{k, tagRecall(r.Model), tagRecall(r.Popular), r.Hidden, r.Rare}}, err
	case e.is(topic.Family{}):
		score, err := topic.Evaluate(ctx, e.model, rows)
		return latentScores{Topics: (*topicScores)(&score)}, err
	case e.is(ensemble.Family{}):
		accuracy, err := ensemble.Evaluate(ctx, e.model, rows, t.LabelSets())
		return latentScores{accuracyScores: (*accuracyScores)(&accuracy)}, err
	}
	return s, nil
}

func (s latentScores) print(w io.Writer) {
	if t := s.Tags; t != nil {
		table := term.NewTable("l", fmt.Sprintf("recall@%d of hidden tags, percent", t.K), "hidden", "most popular", "learned")
		table.Add("all", strconv.Itoa(t.Hidden), term.Percent(t.Popular.All), term.Percent(t.All))
		table.Add("  frequent", strconv.Itoa(t.Hidden-t.RareHidden), term.Percent(t.Popular.Frequent), term.Percent(t.Frequent))
		table.Add("  rare", strconv.Itoa(t.RareHidden), term.Percent(t.Popular.Rare), term.Percent(t.Rare))
		table.Print(w)
	}
	if t := s.Topics; t != nil {
		fmt.Fprintf(w, "Held-out perplexity: %.1f. Coherence of the topics' top words (NPMI): %.3f.\n", t.Perplexity, t.Coherence)
	}
	if a := s.accuracyScores; a != nil {
		fmt.Fprintf(w, "Accuracy in percent: %s (head classes %s, tail classes %s).\n", term.Percent(a.All), term.Percent(a.Head), term.Percent(a.Tail))
	}
}
