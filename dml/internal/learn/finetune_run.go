package learn

// This file trains an encoder's own weights, for finetune.go.

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/internal/embedding"
	"github.com/evenness/evenness/dml/internal/layers"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
	"github.com/evenness/evenness/uer/network"
	"github.com/evenness/evenness/uer/pgd"
	"github.com/evenness/evenness/uer/rival"
	"github.com/evenness/evenness/uer/train"
)

const (
	tuningWeightDecay, tuningClip = 0.01, 1
	headRate                      = 0.08 // as when a head is trained with a linear map

	// The held-out data is scored up to validations times, and tuning stops after tuningPatience without a gain.
	validations, tuningPatience = 6, 2

	// The steps on all the rows are this many times fewer than those before them.
	finalDivisor = 3

	// A held-out query ranks the documents that are judged for it, and so many of the nearest.
	rankedDocuments = 20
)

// A tuning is one encoder being fine-tuned.
type tuning struct {
	plan
	config   *Config
	frozen   *Problem
	penalty  uer.Penalty[float32]
	features *features // the frozen encoder's, and the terms

	net       *layers.Tuned
	documents int                 // how many of the network's inputs come before the queries
	vectors   *mat.Dense[float32] // the frozen encoder's, of all its inputs
	spare     int                 // the objective's weights
	digest    string              // of the data and the frozen encoder
	resume    bool                // whether the next run is to continue from the checkpoint
}

func newTuning(ctx context.Context, p, frozen *Problem) (t *tuning, err error) {
	t = &tuning{config: &p.config, frozen: frozen, penalty: p.config.Penalty, resume: p.config.Resume}
	if t.plan, t.features, err = frozen.resolve(ctx, nil); err != nil {
		return nil, err
	}
	if t.plan, err = t.defaults().with(pick(p.config.Given, append(tuningSettings, "negatives"))); err != nil {
		return nil, err
	}
	if p.config.DefaultPenalty { // Even weights in the projection do not keep the embeddings from collapsing.
		t.penalty = rival.UniformOutputs[float32]{}
		t.Lambda = t.penalty.DefaultLambda()
	}
	table, e := p.data.Table, p.data.encoder
	if table.Decoded != nil || table.Queries != nil && table.Queries.Decoded != nil {
		return nil, fmt.Errorf("%w: an encoder is fine-tuned only on images that are in files", fault.ErrOptions)
	}
	documents, queries := textsOf(table), textsOf(table.Queries)
	t.documents = len(documents)
	embedded, err := e.Embed(ctx, documents, nil)
	if err != nil {
		return nil, err
	}
	asked, err := e.EmbedQueries(ctx, queries, nil)
	if err != nil {
		return nil, err
	}
	t.vectors = mat.FromSlice(len(documents)+len(queries), e.Width(), slices.Concat(embedded.Data(), asked.Data()))
	mean := make([]float32, e.Width())
	mat.ColumnSums(mean, embedded)
	asm.Scale(1/float32(len(documents)), mean)

	digest := identity.NewDigest()
	fmt.Fprint(digest, Digest(e), tune.Digest(table))
	t.digest = digest.Labelled()
	if t.Loss.kind().Head {
		t.spare = objective.HeadSize(e.Width(), len(p.data.Similarity.Groups()))
	}
	t.net, err = layers.NewTuned(ctx, e, documents, queries, mean, t.spare)
	return t, err
}

// defaults returns the frozen model's plan, with the settings of fine-tuning in place of its own.
func (t *tuning) defaults() plan {
	s, n := t.plan, t.frozen.rowCount()
	s.Steps, s.Batch, s.Rate, s.Dropout, s.Temperature = min(max(120, n/12), 1500), 64, 5e-5, 0.1, 0.1
	if t.frozen.ranks() { // Each query brings several documents.
		s.Steps, s.Batch = min(max(18, t.features.search.topics/8), 1500), 16
		s.Negatives, s.Temperature = min(s.Negatives, 1), 0.05
	}
	return s
}

func pick(settings tune.Point, names []string) tune.Point {
	picked := maps.Clone(settings)
	maps.DeleteFunc(picked, func(name string, _ any) bool { return !slices.Contains(names, name) })
	return picked
}

// textsOf returns the text of each row of a table, which may be nil.
func textsOf(t *data.Table) (texts []string) {
	for i := 0; t != nil && i < t.Len(); i++ {
		texts = append(texts, t.Text(i))
	}
	return texts
}

// savedVerdict returns the verdict in the checkpoint to resume from, or nil.
func (t *tuning) savedVerdict() json.RawMessage {
	if !t.resume {
		return nil
	}
	return train.CheckpointSettings(t.config.Checkpoint)[verdictKey]
}

// task returns the task of learning from a fold, or from everything if that is nil, in epochs of so many steps.
func (t *tuning) task(ctx context.Context, fold *validate.Fold, steps int) train.Task[float32] {
	r := &run{plan: t.plan, problem: t.frozen, features: t.features}
	goal := t.frozen.supervision.objective(ctx, r, fold)
	t.net.Dropout, t.net.Inputs = t.Dropout, nil
	if fold != nil {
		t.net.Inputs = fold.Rows
	}
	if head, ok := goal.(objective.HeadTrainer); ok { // A fold may lack some labels, so each run starts it afresh.
		own := len(t.net.Weights) - t.spare
		labels := t.frozen.data.Similarity
		if fold != nil {
			labels = fold.Classes
		}
		_, width := t.vectors.Dims()
		end := own + objective.HeadSize(width, len(labels.Groups()))
		clear(t.net.Weights[own:])
		head.Start(t.net.Weights[own:end], t.net.Grad[own:end], t.Rate/headRate)
	}
	task := network.Task[float32](t.net, goal, steps)
	gradient := task.Gradient
	task.Gradient = func(step train.Step[float32]) (float64, int, error) {
		step.Batch += step.Epoch * steps // The objective knows nothing of epochs.
		loss, rows, err := gradient(step)
		if err == nil {
			err = t.net.Err()
		}
		return loss, rows, err
	}
	task.Identity = map[string]any{
		"training_data": t.digest, "method": "fine-tuning", featuresKey: 3, "loss": t.Loss, "steps": t.Steps,
		"batch": t.Batch, "dropout": t.Dropout, "balance": t.Balance, "temperature": t.Temperature,
		"negatives": t.Negatives, "checked": !t.config.NoCheck, "keep_tuned": t.config.KeepTuned,
		"metric_settings": t.frozen.config.Given,
	}
	return task
}

// train runs a task. more is the work that follows it, counted in its own steps.
func (t *tuning) train(
	ctx context.Context, task train.Task[float32], opts train.Options[float32], more float64,
) (train.History, error) {
	c := t.config
	opts.Rate, opts.Seed, opts.WarmUp = t.Rate, t.Seed, max(1, task.Batches*opts.Epochs/12)
	opts.Optimizer = pgd.Options[float32]{
		Method: pgd.Adam, WeightDecay: tuningWeightDecay, Clip: tuningClip,
		Penalty: t.penalty, Lambda: t.Lambda, Every: penaltyEvery, Project: t.Project,
	}
	opts.Checkpoint, opts.CheckpointEvery, opts.Resume = c.Checkpoint, c.CheckpointEvery, t.resume
	t.resume = false
	if c.Progress != nil {
		var pace time.Duration
		opts.Progress = func(p train.Progress) {
			if p.Step < p.Steps {
				pace = p.Left / time.Duration(p.Steps-p.Step)
			}
			left := p.Left + time.Duration(more*float64(pace))
			c.Progress(Progress{Stage: Tuning, Step: p.Step, Steps: p.Steps, Loss: p.Objective, Left: left})
		}
	}
	history, err := train.Run(ctx, task, opts)
	if err != nil {
		err = fmt.Errorf("fine-tuning at rate %v: %w", t.Rate, err)
	}
	return history, err
}

// stepsFor estimates the work of embedding some inputs, in steps of training, each of which runs a batch
// forward and then takes twice as long to come back.
func (t *tuning) stepsFor(inputs int) float64 {
	rows := t.Batch
	if t.frozen.ranks() {
		rows *= 3 + t.Negatives
	}
	return float64(inputs) / float64(3*rows)
}

// runOnFold tunes on a fold, and leaves the weights that did best on its held-out data. It returns their steps.
func (t *tuning) runOnFold(ctx context.Context, fold *validate.Fold) (steps int, curve []TuningPoint, err error) {
	epoch := (t.Steps + validations - 1) / validations
	task, inputs := t.task(ctx, fold, epoch), t.scored(fold)

	// Each validation leaves its score and its rank here, where a checkpoint keeps them. The first is the start's.
	scores, ranks := make([]float32, validations+1), make([]float32, validations+1)
	task.Carried = [][]float32{scores, ranks}
	record := func(ctx context.Context, u *mat.Dense[float32]) (float64, error) {
		score, rank, err := t.score(ctx, fold, inputs, u)
		if next := slices.Index(ranks, 0); err == nil && next >= 0 {
			scores[next], ranks[next] = float32(score), float32(max(rank, 1))
		}
		return -score, err
	}
	u := mat.New[float32](len(inputs), t.frozen.data.encoder.Width())
	for i, input := range inputs {
		copy(u.Row(i), t.vectors.Row(input))
	}
	if _, err := record(ctx, u); err != nil {
		return 0, nil, err
	}
	task.Validate = func(ctx context.Context) (float64, error) {
		if err := t.net.Embed(u, inputs); err != nil {
			return 0, err
		}
		return record(ctx, u)
	}
	all, _ := t.vectors.Dims()
	more := t.stepsFor(validations*len(inputs)+2*all) + float64(t.Steps/finalDivisor)
	opts := train.Options[float32]{Epochs: validations, Steps: t.Steps, Patience: tuningPatience}
	history, err := t.train(ctx, task, opts, more)
	for k := range len(history.Epochs) + 1 {
		curve = append(curve, TuningPoint{min(k*epoch, t.Steps), float64(scores[k]), float64(ranks[k])})
	}
	return min(history.Best*epoch, t.Steps), curve, err
}

// runOnAll goes on tuning with all the data, and returns the steps that it took.
func (t *tuning) runOnAll(ctx context.Context, v verdict) (steps int, err error) {
	steps = t.Steps
	if v.Check != nil {
		steps = max(1, v.Steps/finalDivisor)
	}
	task := t.task(ctx, nil, steps)
	task.Identity[verdictKey] = v
	all, _ := t.vectors.Dims()
	_, err = t.train(ctx, task, train.Options[float32]{Epochs: 1, Cosine: true, SaveAtEnd: true}, t.stepsFor(all))
	return steps, err
}

// scored returns the inputs that a fold's score depends on.
func (t *tuning) scored(fold *validate.Fold) []int {
	inputs := slices.Concat(fold.Held, fold.Gallery)
	if search := t.features.search; search != nil {
		inputs = nil
		for _, query := range fold.Held {
			near := search.near[query]
			inputs = append(append(inputs, search.firstQuery+query), near[:min(len(near), rankedDocuments)]...)
		}
		inputs = append(inputs, fold.Gallery...)
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

// score returns the held-out score of the embeddings u of some inputs, and their effective rank.
func (t *tuning) score(
	ctx context.Context, fold *validate.Fold, inputs []int, u *mat.Dense[float32],
) (score, rank float64, err error) {
	n, d := t.vectors.Dims()
	all := mat.FromSlice(n, d, slices.Repeat([]float32{1}, n*d)) // The others are then far from everything.
	for i, input := range inputs {
		copy(all.Row(input), u.Row(i))
	}
	x := validate.Features{Queries: data.Dense(all), Documents: data.Dense(all.Slice(0, t.documents, 0, d))}
	if n > t.documents {
		x.Queries = data.Dense(all.Slice(t.documents, n, 0, d))
	}
	scores, err := fold.Score(ctx, x, new(embedding.Map))
	if err != nil {
		return 0, 0, err
	}
	centred := u.Clone()
	uer.Project(centred)
	diagnosis, err := uer.Diagnose(centred)
	return slice.Mean(scores[0].Values), diagnosis.EffectiveRank, err
}
