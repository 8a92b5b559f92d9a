package bidaf

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/cloze"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/lstm"
	"github.com/evenness/evenness/lstm/internal/memory"
	"github.com/evenness/evenness/uer/train"
)

// Train returns a reader trained on a corpus. If valid is not nil, it is scored
// after each epoch, by the share of wrong answers, and the reader that is returned
// is the one that did best on it. Checkpoints, cancellation and errors are those
// of [train.Run].
func Train(ctx context.Context, corpus *Corpus, valid cloze.Set, opts Options) (*Model, train.History, error) {
	t, err := newTrainer(corpus, opts)
	if err != nil {
		return nil, train.History{}, err
	}
	task, err := t.task(ctx, valid)
	if err != nil {
		return nil, train.History{}, err
	}
	history, err := train.Run(ctx, task, opts.Training)
	if err != nil {
		return nil, history, err
	}
	t.model.settings = history.Settings
	return t.model, history, nil
}

type trainer struct {
	corpus *Corpus
	opts   Options
	model  *Model
	net    *network[float32]

	epoch          int   // the epoch that order and batches were planned for
	order, batches []int // the order of the usable questions, and that of their batches
}

func newTrainer(corpus *Corpus, opts Options) (*trainer, error) {
	if err := opts.Check(); err != nil {
		return nil, err
	}
	opts = opts.completed()
	opts.Batch = min(opts.Batch, corpus.Len())
	pretrained := map[string][]float32{}
	if v := opts.Vectors; v != nil {
		_, opts.Embedding = v.Values.Dims()
		for word, i := range v.Index() {
			pretrained[word] = v.Values.Row(i)
		}
	}

	words, ids := corpus.vocabulary(opts.MinCount, pretrained), max(1, corpus.entities)
	if err := checkMemory(corpus, layout{config: opts.Config, words: words, ids: ids}, opts); err != nil {
		return nil, err
	}
	m, err := newModel(opts.Config, words, ids, data.MaxValues/8)
	if err != nil {
		return nil, err
	}
	net := newNetwork(&m.layout, m.weights, make([]float32, len(m.weights)))
	net.init(rand.New(rand.NewPCG(opts.Training.Seed, 1)))
	for _, w := range m.words {
		for j, x := range pretrained[w] {
			net.embedding.table.Value.Set(m.rowOf[w], j, x)
		}
	}
	return &trainer{
		corpus: corpus, opts: opts, model: m, net: net, epoch: -1,
		order: make([]int, corpus.Len()), batches: make([]int, (corpus.Len()+opts.Batch-1)/opts.Batch),
	}, nil
}

// checkMemory refuses a reader that is too large to train, with room for validation's best weights.
func checkMemory(corpus *Corpus, l layout, opts Options) error {
	if err := l.config.check(); err != nil {
		return err
	}
	var tokens float64 // the tokens in a batch of passages of the mean length
	for _, length := range corpus.lengths {
		tokens += float64(length) * float64(opts.Batch) / float64(len(corpus.lengths))
	}
	const perUnit = 100 // roughly a token's activations and gradients for each hidden unit
	weights := newNetwork[float32](&l, nil, nil).Size
	return memory.Check(float64(weights), tokens*perUnit*float64(opts.Hidden), opts.Training, true)
}

func (t *trainer) task(ctx context.Context, valid cloze.Set) (train.Task[float32], error) {
	o := t.opts
	task := train.Task[float32]{
		Weights: t.net.Weights, Grad: t.net.Grad, Components: t.net.components(),
		Batches: len(t.batches), Gradient: t.gradient,
		Identity: map[string]any{
			"hidden": o.Hidden, "embedding": o.Embedding, "filters": o.Filters, "window": o.Window, "hints": o.Hints,
			"dropout": o.Dropout, "batch": o.Batch, "min_count": o.MinCount, "training_data": t.corpus.digest,
		},
	}
	if o.Vectors != nil {
		digest := identity.NewDigest()
		fmt.Fprintln(digest, o.Vectors.Words)
		identity.WriteNumbers(digest, o.Vectors.Values.Clone().Data())
		task.Identity["vectors"] = digest.Short()
	}
	if valid != nil {
		scanned, err := Scan(ctx, valid, nil) // finds a bad file now, and not after an epoch
		if err != nil {
			return task, err
		}
		task.Identity["validation_data"] = scanned.digest
		task.Validate = func(ctx context.Context) (float64, error) {
			score, err := t.net.evaluate(ctx, valid, nil)
			return 1 - score.Accuracy, err
		}
	}
	return task, nil
}

func (t *trainer) gradient(step train.Step[float32]) (loss float64, questions int, err error) {
	if step.Epoch != t.epoch {
		t.plan(step)
	}
	b, first := &t.net.batch, t.batches[step.Batch]*t.opts.Batch
	b.questions = b.questions[:0]
	for _, i := range t.order[first:min(first+t.opts.Batch, len(t.order))] {
		q, err := t.corpus.set.Question(t.corpus.usable[i])
		if err != nil {
			return 0, 0, err
		}
		if !q.Mentions(q.Answer) {
			return 0, 0, fmt.Errorf("%s: %w: the question changed during training", q.Source, lstm.ErrData)
		}
		b.questions = append(b.questions, q)
	}
	loss, _, err = t.net.gradient(step, t.opts.Dropout)
	return loss, b.len(), err
}

// poolBatches is the number of batches whose questions are sorted together.
const poolBatches = 8

// plan orders the questions for an epoch. An LSTM's step is an efficient product
// only while many passages are still running, so a batch's should be of similar
// length. Sorting within small random pools gives that, and still makes
// different batches in every epoch.
func (t *trainer) plan(step train.Step[float32]) {
	t.epoch = step.Epoch
	step.Shuffle(t.order)
	for pool := range slices.Chunk(t.order, poolBatches*t.opts.Batch) {
		slices.SortStableFunc(pool, func(a, b int) int { return t.corpus.lengths[a] - t.corpus.lengths[b] })
	}
	step.Shuffle(t.batches)
}
