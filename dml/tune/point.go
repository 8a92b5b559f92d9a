package tune

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// A Point is some settings by name. Values are numbers or strings.
type Point map[string]any

// With returns a copy of p with q's settings in place of its own.
func (p Point) With(q Point) Point {
	both := Point{}
	maps.Copy(both, p)
	maps.Copy(both, q)
	return both
}

// String returns the settings in order of name, as "lambda=3 loss=nca".
func (p Point) String() string {
	var words []string
	for _, name := range slices.Sorted(maps.Keys(p)) {
		words = append(words, fmt.Sprintf("%s=%v", name, p[name]))
	}
	return strings.Join(words, " ")
}

func (p Point) equals(q Point) bool { return p.String() == q.String() }

// A Move is one direction in which to search. It returns the settings to change in a point, or nil
// if it can go no further.
type Move func(from Point) Point

// To returns the move that always makes the same change.
func To(change Point) Move { return func(Point) Point { return change } }

// Score is how well some settings did on one fold.
type Score struct {
	// Values holds a number for each held-out item, such as a query, and their
	// mean is to be raised. For one fold, all settings must give the same items in
	// the same order. A single value will do, but shows less of the noise.
	Values []float64

	Size    float64            // the size of the model, in any unit
	Figures map[string]float64 // any other numbers to report

	// Chosen holds any further settings that the objective chose by itself, such as those that
	// need no training.
	Chosen Point

	// Model is whatever the caller wants back from the winning trial. A [Study] does not keep it.
	Model any
}

// An Objective trains with some settings on one fold, and scores the result. It
// should give the same score whenever it is called. See also [ErrFailed].
type Objective func(ctx context.Context, p Point, fold int) (Score, error)

// Options controls [Search]. The zero value works.
type Options struct {
	Study *Study // Study, if not nil, keeps the trials and names the shard.

	Folds  int // Folds is the number of folds that the objective has. The default is 1.
	Trials int // Trials is the most settings to try. The default is no limit.

	// Deadline, if set, is when to have finished, with time to spare for a final
	// fit that takes Refit times as long as the winner took on one fold.
	Deadline time.Time
	Refit    float64

	// Cost, if set, estimates the work of a trial, and Work is the most to spend on all of them.
	// Unlike a deadline, this budget gives the same result on every machine. The start is
	// tried whatever it costs.
	Cost func(Point) float64
	Work float64

	// A change is kept only if it gains more than Margin, and more than Significance standard errors.
	Margin, Significance float64

	// Revisit tries all the moves of a stage again whenever one has gained, since settings
	// interact. Otherwise only the moves that gained are repeated.
	Revisit bool

	// Exhaustive scores every trial on every fold, and tries all the smaller variants.
	Exhaustive bool

	// Parallel runs the trials of a round at the same time. There must be no Study or Deadline.
	Parallel bool

	// Tolerance is how far below the best score [Result.Smallest] may be. Smaller,
	// if set, gives ever smaller variants of the winner to try, as changes to it.
	Tolerance float64
	Smaller   func(best Point) []Point

	Progress func(Trial) // called as each trial ends, if not nil
}

// Status says how a trial ended.
type Status string

// The ways for a trial to end.
const (
	Finished  Status = "finished"    // it was scored on every fold
	Dropped   Status = "dropped"     // it was too far behind after its first folds
	Failed    Status = "failed"      // see [ErrFailed]
	OutOfTime Status = "out of time" // it could not have ended by the deadline
)

// Trial is what is known of one point. Numbers are means over the folds scored,
// so only those of finished trials can be compared with each other.
type Trial struct {
	Point   Point  `json:"changes"`
	Status  Status `json:"status"`
	Failure string `json:"failure,omitempty"`
	Folds   int    `json:"folds"`

	Score float64 `json:"score"`
	Gain  float64 `json:"gain"`                // over the first trial, on the same folds
	Noise float64 `json:"gain_standard_error"` // the standard error of Gain

	Size    float64            `json:"size"`
	Figures map[string]float64 `json:"figures,omitempty"`
	Seconds float64            `json:"seconds_per_fold"`

	Scores []Score `json:"-"` // of each fold. Only the best trial keeps their Model.
}

// Result is the outcome of a search.
type Result struct {
	Trials []Trial `json:"trials"` // in the order of the search, which is the same for any sharding

	// Best and Smallest are indices of Trials: the winner, and the smallest model
	// within the tolerance of it. Both are 0, the start, if no trial finished.
	Best     int `json:"best"`
	Smallest int `json:"smallest"`

	// TimedOut says that the deadline stopped a trial, or kept one from starting.
	TimedOut bool `json:"timed_out,omitempty"`
}
