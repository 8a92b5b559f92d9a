package lstm

import (
	"fmt"

	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/nn"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer/train"
)

// The reasons for which training fails, here and in the packages below. Errors wrap them.
var (
	ErrOptions  = train.ErrOptions
	ErrData     = fault.ErrData // a series, a text or a question
	ErrDiverged = train.ErrDiverged
)

// Options says how to train an LSTM.
type Options[T mat.Float] = train.Options[T]

// Dropout sets dst to x with each element zeroed with probability rate, and the
// rest scaled up so that the expected value is unchanged. dst may be x.
//
// Which elements are dropped depends only on seed and on their place, so no mask
// is stored: the backward pass is the same call on the gradient.
func Dropout[T mat.Float](dst, x *mat.Dense[T], rate float64, seed uint64) {
	rows, cols := x.Dims()
	mustBe("dropout's destination", dst, rows, cols)
	mustBeDropoutRate(rate)
	nn.Dropout(dst, x, rate, seed)
}

func mustBeDropoutRate(rate float64) {
	if !(rate >= 0 && rate < 1) {
		panic(fmt.Sprintf("lstm: a dropout rate of %v is outside [0, 1)", rate))
	}
}
