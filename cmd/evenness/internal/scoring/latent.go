package scoring

import (
	"context"
	"fmt"
	"io"
	"strconv"

	"github.com/evenness/evenness/cmd/evenness/internal/input"
	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml"
	"github.com/evenness/evenness/dml/retrieval"
	"github.com/evenness/evenness/uer/lsm/autoencoder"
	"github.com/evenness/evenness/uer/lsm/topic"
)

// LatentScores is what eval says of a latent space model, besides retrieval. At most one field is set.
type LatentScores struct {
	Tags   *tagScores   `json:"tag_recall,omitempty"`
	Topics *topicScores `json:"topics,omitempty"`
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

// ScoresWithoutLabels reports whether eval has anything to say of unlabelled rows.
func (e Scorer) ScoresWithoutLabels() bool {
	return input.HasEncoder[dml.Mixture](e.Embedder) || e.Suggests()
}

// ScoreLatent returns the scores that are peculiar to the model's family, if it has any.
func (e Scorer) ScoreLatent(ctx context.Context, set retrieval.Set, k int) (LatentScores, error) {
	switch {
	case e.Suggests():
		r, err := autoencoder.Evaluate(ctx, e.Model, set.Rows, k)
		return LatentScores{Tags: &tagScores{k, tagRecall(r.Model), tagRecall(r.Popular), r.Hidden, r.Rare}}, err
	case input.HasEncoder[dml.Mixture](e.Embedder):
		score, err := topic.Evaluate(ctx, e.Model, set.Rows)
		return LatentScores{Topics: (*topicScores)(&score)}, err
	}
	return LatentScores{}, nil
}

// Print writes whichever scores are set.
func (s LatentScores) Print(w io.Writer) {
	if t := s.Tags; t != nil {
		table := term.NewTable("l", fmt.Sprintf("recall@%d of hidden tags, percent", t.K),
			"hidden", "most popular", "learned")
		table.Add("all", strconv.Itoa(t.Hidden), term.Percent(t.Popular.All), term.Percent(t.All))
		table.Add("  frequent", strconv.Itoa(t.Hidden-t.RareHidden),
			term.Percent(t.Popular.Frequent), term.Percent(t.Frequent))
		table.Add("  rare", strconv.Itoa(t.RareHidden), term.Percent(t.Popular.Rare), term.Percent(t.Rare))
		table.Print(w)
	}
	if t := s.Topics; t != nil {
		fmt.Fprintf(w, "Held-out perplexity: %.1f. Coherence of the topics' top words (NPMI): %.3f.\n",
			t.Perplexity, t.Coherence)
	}
}
