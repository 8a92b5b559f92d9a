package show

import (
	"fmt"
	"math"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
	"github.com/evenness/evenness/dml"
)

// Settings describes how a metric was trained, as in "3 components, nca loss, no penalty, 20
// steps".
func Settings(s dml.Settings) string {
	text := term.Count(s.Components, "component") + ", "
	if s.Hidden > 0 {
		text += term.Count(s.Hidden, "hidden unit") + ", "
	}
	if s.Bins > 0 {
		text += "up to " + term.Count(s.Bins, "bin") + " a feature, "
	}
	if s.Blend > 0 && s.Sketch > 0 {
		text += fmt.Sprintf("blend %v with a sketch of %d, ", s.Blend, s.Sketch)
	} else if s.Blend > 0 {
		text += fmt.Sprintf("blend %v, ", s.Blend)
	}
	if s.Meaning > 0 {
		text += fmt.Sprintf("meaning %v, ", s.Meaning)
	}
	if s.QueryOnly {
		text += "for queries only, "
	}
	switch {
	case s.Steps == 0 && s.Negatives > 0:
		return text + "as they started, since no steps did better"
	case s.Steps == 0 && s.Lambda == 0:
		return term.Escape(text + s.Method)
	case s.Steps == 0:
		return term.Escape(text + fmt.Sprintf("%s at lambda %v", s.Method, s.Lambda))
	}
	penalty := "no penalty"
	if s.Penalty != "none" {
		penalty = fmt.Sprintf("%s at lambda %v", s.Penalty, s.Lambda)
	}
	if s.Paper {
		penalty += ", the paper's algorithm"
	} else if s.Project {
		penalty += ", projected"
	}
	method := s.Method
	if s.Loss != "" {
		method = string(s.Loss) + " loss"
	}
	return term.Escape(text + fmt.Sprintf("%s, %s, %s", method, penalty, term.Count(s.Steps, "step")))
}

// FineTuning says in a sentence what came of fine-tuning an encoder.
func FineTuning(t dml.FineTuning) string {
	text := "Fine-tuned the encoder for " + term.Count(t.Steps, "step")
	if t.Curve != nil {
		text += fmt.Sprintf(": the check's score was %s frozen and %s tuned",
			term.Percent(t.Frozen), term.Percent(t.Tuned))
	}
	if !t.Kept {
		text += ".\nIt did not classify or rank the held-out data better by more than noise, " +
			"so the model keeps the frozen encoder (see --keep-tuned)"
	}
	return text + "."
}

// Diversity is a uer.Diagnosis with its JSON keys.
type Diversity struct {
	UER           float64   `json:"uer"`
	EffectiveRank float64   `json:"effective_rank"`
	MeanAbsCosine float64   `json:"mean_abs_cosine"`
	Spectrum      []float64 `json:"spectrum"`
}

// SpectrumColumns is the width of a drawn spectrum.
const SpectrumColumns = 25

// Spectrum draws descending eigenvalues on a logarithmic scale of four decades.
func Spectrum(shares []float64) string {
	heights := make([]float64, len(shares))
	for k, share := range shares {
		if share > 0 {
			heights[k] = max(0, 4+math.Log10(share/shares[0]))
		}
	}
	return term.Sparkline(heights, SpectrumColumns)
}
