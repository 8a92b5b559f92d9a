package sequence

import (
	"fmt"

	"github.com/evenness/evenness/cmd/evenness/internal/term"
)

// A Measure is the figure by which users judge a model, such as its perplexity.
type Measure struct {
	name  string  // in JSON and in messages
	title string  // of a table or an axis
	scale float64 // by which tables and charts multiply the figure

	// fromValidation converts an epoch's validation score, of which less is better, to the figure.
	fromValidation func(score float64) float64

	// format writes the figure for a message.
	format func(figure float64) string
}

// Perplexity is the measure of a language model.
var Perplexity = Measure{
	name: "perplexity", title: "Perplexity", scale: 1,
	fromValidation: func(perplexity float64) float64 { return perplexity },
	format:         func(perplexity float64) string { return fmt.Sprintf("%.2f", perplexity) },
}

// Accuracy is the measure of a reader.
var Accuracy = Measure{
	name: "accuracy", title: "Accuracy (%)", scale: 100,
	fromValidation: func(errorRate float64) float64 { return 1 - errorRate },
	format:         func(accuracy float64) string { return term.Percent(accuracy) + "%" },
}

// validKey returns the JSON key of the figure on the validation data.
func (m Measure) validKey() string { return "valid_" + m.name }
