package main

import (
	"github.com/evenness/evenness/dml/tune/compare"
	"github.com/evenness/evenness/uer/train"
)

// These types decode what the verbs print under --json. They are declared apart from the
// verbs' own, as a user's program would declare them.

type rowJSON struct {
	Index           int
	ID, Label, Text string
}

type hitJSON struct {
	rowJSON
	Distance float32
}

type answerJSON struct {
	rowJSON
	Neighbours []hitJSON
}

// searchJSON serves for search and for index search.
type searchJSON struct {
	Queries []answerJSON `json:"results"`
}

type indexInfoJSON struct {
	Items, Width, Cells int
	Model               string
	Exact               bool
	Recall              float64
	Bytes               int64
	DeadBytes           int64 `json:"dead_bytes"`
}

type clozeAnswerJSON struct {
	Actual  string
	Guesses []struct {
		Name, Entity string
		Probability  float64
	}
}

type comparedPenaltyJSON struct {
	Lambda  float64
	Figures map[string]compare.Estimate
	Tried   []map[string]float64
}

type inspectedLSTMJSON struct {
	Kind          string
	Settings      train.Settings
	EffectiveRank float64 `json:"effective_rank"`
}

type evalJSON struct {
	Precision          float64 `json:"precision_at_k"`
	MAPAtR             float64 `json:"map_at_r"`
	Head, Tail, Unseen *float64
	Macro              float64
	Queries, Skipped   int
	Classes            []struct{ Label, Group string } `json:"per_class"`
	Untrained          *evalJSON
}

type predictJSON struct {
	Accuracy    *float64
	Predictions []struct {
		Label, Actual string
		Labels        []string
		Confidences   []float64
		Share         float64
		Others        []struct {
			Label string
			Share float64
		}
	}
}

type pairsJSON struct {
	AUC, Threshold float64
	FalseMatchRate float64 `json:"false_match_rate"`
	Untrained      struct{ AUC float64 }
}
