package learn

// This file trains once: it makes a network and an objective, and hands them to the trainer.

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/rowview"
	"github.com/evenness/evenness/dml/internal/scaled"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/train"
)

const (
	// penaltyEvery is the number of steps between applications of a penalty on the weights, whose
	// strength is multiplied by the same number. That scores as well as applying it at every step,
	// for a quarter of the cost.
	penaltyEvery = 4

	// Under Paper, training has converged when the mean objective over a window of steps has
	// fallen by less than the relative tolerance since the window before.
	window    = 200
	tolerance = 1e-3
)

// A run is one training, by one plan.
type run struct {
	plan
	problem  *Problem
	features *features
	cache    *foldCache
	losses   []float64       // the objective at each step
	head     *objective.Head // if one was trained
}

// A lesson is what a run learns from.
type lesson struct {
	x          *scaled.Rows
	similarity data.Similarity // nil if there are no labels or listed pairs
	identity   string          // what else a checkpoint must agree with

	table     bool                                              // The first layer is trained as an embedding table.
	start     func(x *scaled.Rows) (*mat.Dense[float32], error) // returns the initial linear map
	objective func() network.Objective[float32]
}

// classLesson returns the lesson of rows that are similar or dissimilar.
func (r *run) classLesson(ctx context.Context, x *scaled.Rows, similarity data.Similarity) lesson {
	l := lesson{x: x, similarity: similarity, table: usesTable(x, r.plan)}
	l.start = func(x *scaled.Rows) (*mat.Dense[float32], error) {
		d := len(x.Mean)
		m := min(r.Components, d)
		return r.cache.start(startKey{r.features, m, r.Bins, r.Meaning}, func() (*mat.Dense[float32], error) {
			switch {
			case r.Paper:
				return layers.RandomStart(d, m, r.Seed), nil
			case l.table:
				return layers.WideStart(ctx, x, similarity.Groups(), m, r.Seed)
			}
			return layers.DiscriminantStart(ctx, x, similarity.Groups(), m, r.Seed)
		})
	}
	l.objective = func() network.Objective[float32] {
		return r.Loss.kind().New(objective.Classes{
			Similarity: similarity, Tags: r.problem.data.tags,
			Batch: r.Batch, Balance: r.Balance, Temperature: r.Temperature, Seed: r.Seed,
		})
	}
	return l
}

// usesTable reports whether each step on some labelled rows is to update only the weights that its batch touches.
func usesTable(x *scaled.Rows, s plan) bool {
	return x.Sparse && len(x.Mean) > rowview.WideFeatures && !s.Paper && s.Bins == 0
}

// learn returns the map that a lesson teaches, for the features of its rows. It is not yet measured.
func (r *run) learn(ctx context.Context, l lesson) (m *embedding.Map, err error) {
	m = &embedding.Map{Features: len(l.x.Mean), Blend: r.Blend}
	switch {
	case r.Method == untrainedMethod:
		m.Side, err = r.keepRaw(ctx, l.x)
	case r.problem.config.Learner != nil:
		m.Side, err = r.askLearner(ctx, l)
	case r.Bins > 0 || r.features.init != nil && layers.BinsOf(r.features.init.Map.ForQueries().Encoder) != nil:
		m.Side, err = r.descendOnBins(ctx, l)
	default:
		m.Side, err = r.descend(ctx, l)
	}
	if err != nil {
		return nil, err
	}
	if m.Bias == nil {
		return m, r.centre(ctx, m, l.x)
	}
	m.Normalize = r.Normalize || r.Loss.kind().UnitLength
	return m, nil
}

// centre gives a map the bias that centres its codes, and scales them to unit length.
func (r *run) centre(ctx context.Context, m *embedding.Map, x *scaled.Rows) error {
	m.Bias = make([]float32, m.Encoder.Width())
	codes, err := m.EmbedSample(ctx, x.Raw, r.Seed)
	if err != nil {
		return err
	}
	rows, _ := codes.Dims()
	mat.ColumnSums(m.Bias, codes)
	asm.Scale(-1/float32(rows), m.Bias)
	m.Normalize = true
	return nil
}

// keepRaw learns nothing. It keeps the raw features, or as many of their principal components as there
// is room for. Its distances are the raw ones, scaled to a mean square of about 1.
func (r *run) keepRaw(ctx context.Context, x *scaled.Rows) (s embedding.Side, err error) {
	raw := x.Rescaled(x.Mean, slices.Repeat([]float32{float32(1 / math.Sqrt(2*x.Variance))}, len(x.Mean)))
	directions, err := layers.PrincipalStart(ctx, raw, r.Components, max(4096, 20*r.Components), r.Seed)
	if err == nil {
		s.Encoder, s.Bias = layers.Linear(directions, raw)
	}
	return s, err
}

// askLearner has the problem's learner find a linear map, within a subspace of few features.
func (r *run) askLearner(ctx context.Context, l lesson) (s embedding.Side, err error) {
	n, d := l.x.Raw.Dims()
	basis, err := layers.Subspace(ctx, l.x, l.similarity.Groups(), r.Components, r.Seed)
	if err != nil {
		return s, err
	}
	x, err := l.x.Project(ctx, slice.UpTo(n), basis)
	if err != nil {
		return s, err
	}
	a, err := r.problem.config.Learner.Learn(ctx, x, l.similarity, r.Settings)
	if err != nil {
		return s, fmt.Errorf("%s: %w", r.Method, err)
	}
	weights := mat.New[float32](d, r.Components)
	mat.Mul(weights, basis, a)
	s.Encoder, s.Bias = layers.Linear(weights, l.x)
	return s, nil
}

// network returns the network with its initial weights.
func (r *run) network(ctx context.Context, l lesson) (network.Trainable, error) {
	if family := r.problem.config.Family; family != nil {
		return family.Start(ctx, r.training(l))
	}
	o := layers.Options{Components: r.Components, Hidden: r.Hidden, Dropout: r.Dropout, Table: l.table, Seed: r.Seed}
	o.Spare = r.headSize(l)
	if init := r.features.init; init != nil {
		return layers.WarmStart(l.x, init.Map.ForQueries().Encoder, o), nil
	}
	a, err := l.start(l.x)
	if err != nil {
		return nil, err
	}
	return layers.New(l.x, a, o), nil
}

// training returns a lesson as a family takes it.
func (r *run) training(l lesson) network.Training {
	t := network.Training{
		Rows: l.x.Raw, Similarity: l.similarity, Penalty: r.problem.config.Penalty, Project: r.Project, Seed: r.Seed,
		Settings: network.Settings{
			Components: r.Components, Steps: r.Steps, Batch: r.Batch,
			Rate: r.Rate, Dropout: r.Dropout, Balance: r.Balance, Lambda: r.Lambda,
		},
	}
	t.Spare = r.headSize(l)
	if r.problem.needs().Centred {
		t.Rows, t.Mean, t.Scale = l.x.Plain(), l.x.Mean, l.x.Scale
		if l.x.Sparse {
			t.Mean = make([]float32, len(l.x.Mean))
		}
	}
	return t
}

// descend trains the network on the objective, by gradient descent.
func (r *run) descend(ctx context.Context, l lesson) (s embedding.Side, err error) {
	net, err := r.network(ctx, l)
	if err != nil {
		return s, err
	}
	if r.Steps > 0 {
		if err := r.takeSteps(ctx, net, l); err != nil {
			return s, err
		}
	}
	s.Encoder, s.Bias = net.Encoder()
	return s, nil
}

func (r *run) takeSteps(ctx context.Context, net network.Trainable, l lesson) error {
	goal, hasOwn := net.(network.Objective[float32])
	if !hasOwn {
		goal = l.objective()
	}
	penalty, hasOwn := net.(uer.Penalty[float32])
	if !hasOwn {
		penalty = r.problem.config.Penalty
	}
	watched := &watchedObjective{Objective: goal}
	task := network.Task[float32](net, watched, r.Steps)
	if head, ok := goal.(objective.HeadTrainer); ok {
		own := len(task.Weights) - r.headSize(l)
		head.Start(task.Weights[own:], task.Grad[own:], net.WeightScale())
		r.adoptHead(head, l)
		defer func() { r.head = head.Head() }()
	}
	opts := train.Options[float32]{
		Rate: r.Rate * net.WeightScale(), Cosine: true, Epochs: 1, Seed: r.Seed,
		Optimizer: pgd.Options[float32]{
			Method: pgd.Adam, Penalty: penalty, Lambda: r.Lambda, Every: penaltyEvery, Project: r.Project,
		},
	}
	if r.Paper {
		n, d := l.x.Raw.Dims()
		variances, _, err := l.x.Leading(ctx, slice.Sample(n, 4096, r.Seed), nil, 1, r.Seed)
		if err != nil {
			return err
		}
		opts.Optimizer.Method, opts.Optimizer.Every, opts.Cosine, task.Converged = pgd.SGD, 1, false, converged
		opts.Rate = r.Rate * (1 / max(variances[0], 1/float64(d)))
	}
	if c := &r.problem.config; r.cache.final {
		opts.Checkpoint, opts.CheckpointEvery, opts.Resume = c.Checkpoint, c.CheckpointEvery, c.Resume
		if c.Checkpoint != "" {
			task.Identity = r.identity(l)
		}
		if c.Progress != nil {
			opts.Progress = func(p train.Progress) {
				c.Progress(Progress{Step: p.Step, Steps: r.Steps, Loss: p.Objective})
			}
		}
	}
	history, err := train.Run(ctx, task, opts)
	r.losses = history.Objectives
	if err != nil {
		return err
	}
	r.Steps = history.Steps

	// Adam's steps are bounded, so it can diverge without overflowing.
	if len(r.losses) > 0 && watched.latest > r.losses[0]+10*(1+math.Abs(r.losses[0])) {
		return pgd.ErrDiverged
	}
	return nil
}

// headSize returns the number of weights that the objective has.
func (r *run) headSize(l lesson) int {
	if !r.Loss.kind().Head {
		return 0
	}
	return objective.HeadSize(r.Components, len(l.similarity.Groups()))
}

// A watchedObjective remembers its latest loss, which is without any penalty.
type watchedObjective struct {
	network.Objective[float32]
	latest float64
}

func (w *watchedObjective) Loss(dz, z *mat.Dense[float32]) (_ float64, err error) {
	w.latest, err = w.Objective.Loss(dz, z)
	return w.latest, err
}

// converged is the stopping rule under Paper. It takes the objective at each step so far.
func converged(objectives []float64) bool {
	n := len(objectives)
	if n < 2*window || n%window != 0 {
		return false
	}
	before := slice.Mean(objectives[n-2*window : n-window])
	return slice.Mean(objectives[n-window:]) > before-tolerance*math.Abs(before)
}

// explain turns an error that was caused by numbers growing out of range into one that says when.
func (r *run) explain(err error) error {
	switch {
	case !errors.Is(err, pgd.ErrDiverged) && !fault.Overflowed(err):
		return err
	case r.Steps == 0:
		return fmt.Errorf("%s at lambda %v: %w", r.Method, r.Lambda, pgd.ErrDiverged)
	}
	step := min(len(r.losses)+1, r.Steps)
	return fmt.Errorf("step %d, at rate %v and lambda %v: %w", step, r.Rate, r.Lambda, pgd.ErrDiverged)
}
