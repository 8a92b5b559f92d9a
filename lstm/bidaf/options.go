package bidaf

import (
	"cmp"
	"fmt"

	"github.com/evenness/evenness/data/wordvec"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/uer/pgd"
)

// Options says what reader to train, and how. Start from [Default] or [Paper].
// The zero value works too: a size or count of 0 is taken from Default, and the
// rest means no windows, hints or dropout, and plain gradient descent.
type Options struct {
	Config
	Dropout  float64 // the dropout rate on the inputs of each LSTM and of the output layer
	Batch    int     // the number of questions in a step
	MinCount int     // a word that fewer questions use is known only by its spelling

	// Vectors, if not nil, are the starting embeddings of their words, and set
	// Embedding. Each of those words that training uses joins the vocabulary.
	Vectors *wordvec.Vectors

	Training lstm.Options[float32]
}

// Default returns this project's settings for a few thousand questions.
func Default() Options {
	return Options{
		Config:  Config{Hidden: 16, Embedding: 8, Filters: 4, Window: 11, Hints: true},
		Dropout: 0.2, Batch: 32, MinCount: 150,
		Training: lstm.Options[float32]{
			Optimizer: pgd.Options[float32]{Method: pgd.Adam, Clip: 5},
			Rate:      0.005, Decay: 0.5, DecayAfter: 3, Epochs: 6,
		},
	}
}

// Paper returns the published settings, which are meant for hundreds of
// thousands of questions. They stop at the first epoch that validates no better.
func Paper() Options {
	return Options{
		Config:  Config{Hidden: 100, Embedding: 100, Filters: 100, Window: 19},
		Dropout: 0.2, Batch: 48, MinCount: 10,
		Training: lstm.Options[float32]{
			Optimizer: pgd.Options[float32]{Method: pgd.AdaDelta},
			Rate:      0.5, Epochs: 8, Patience: 1,
		},
	}
}

// completed returns o with the default for each size or count of 0.
func (o Options) completed() Options {
	d := Default()
	o.Hidden = cmp.Or(o.Hidden, d.Hidden)
	o.Embedding = cmp.Or(o.Embedding, d.Embedding)
	o.Filters = cmp.Or(o.Filters, d.Filters)
	o.Batch = cmp.Or(o.Batch, d.Batch)
	o.MinCount = cmp.Or(o.MinCount, d.MinCount)
	return o
}

// Check returns the [lstm.ErrOptions] that [Train] would for any field but
// Training, so that a mistake can be found before a large set is scanned.
func (o Options) Check() error {
	o = o.completed()
	switch {
	case !(o.Dropout >= 0 && o.Dropout < 1):
		return fmt.Errorf("%w: the dropout rate is %v, but must be at least 0 and below 1", lstm.ErrOptions, o.Dropout)
	case o.Batch < 1 || o.MinCount < 1:
		return fmt.Errorf("%w: the batch size and the least count of a word must be positive", lstm.ErrOptions)
	}
	return o.Config.check()
}
