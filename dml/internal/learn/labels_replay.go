package learn

// This file adds synthetic rows of the old classes to a warm start whose rows lack some (package replay).

import (
	"context"
	"slices"
	"strconv"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/data/feature"
	"github.com/evenness/evenness/dml/internal/objective"
	"github.com/evenness/evenness/dml/internal/replay"
	"github.com/evenness/evenness/dml/internal/validate"
	"github.com/evenness/evenness/dml/tune"
)

// replayRate is the share of the usual rate at which a model learns beside synthetic rows. At the full rate
// it unlearns what they fail to show of the old classes.
const replayRate = 0.25

// leastReplaySteps is enough to learn the new classes at that rate.
const leastReplaySteps = 200

// lacksOldClasses reports whether the model to start from has a class that no row has.
func (p *Problem) lacksOldClasses() bool {
	classes, ok := p.data.Similarity.(validate.Classes)
	if init := p.config.Init; ok && init != nil && init.Classifier != nil {
		return slices.ContainsFunc(init.Classifier.Labels, func(label string) bool {
			_, found := slices.BinarySearch(classes.Names(), label)
			return !found
		})
	}
	return false
}

// withReplay returns the problem whose rows are p's and then synthetic ones, or p if it needs none.
func (p *Problem) withReplay(ctx context.Context) (*Problem, error) {
	if !p.lacksOldClasses() || p.config.resumesFormat2 {
		return p, nil
	}
	s, f, err := p.resolve(ctx, nil)
	if err != nil {
		return nil, err
	}
	init := *f.init
	init.Pipeline = f.pipeline
	classes, n := p.data.Similarity.(validate.Classes), p.rowCount()
	labels := make([][]string, n)
	for k, name := range classes.Names() {
		for _, row := range classes.Groups()[k] {
			labels[row] = append(labels[row], name)
		}
	}
	memory := replay.Memory{
		Map: init.Map, Classifier: init.Classifier, Counts: init.Classes, Frequencies: f.pipeline.Frequencies(),
	}
	rows, more, err := replay.Extend(ctx, memory, f.Documents, countRows(classes), s.Seed)
	if err != nil {
		return nil, err
	}
	d := Data{Table: extendHoldout(p.data.Table, len(more)), Rows: rows}
	d.Similarity = data.NewTags(slices.Concat(labels, more))
	if texts := feature.TextsOf(f.Documents); texts != nil {
		d.texts = func(row int) string { return texts(row % n) } // A synthetic row borrows a real one's coverage.
	}
	init.Classes = mergeCounts(init.Classes, countRows(classes))
	d.synthetic = map[string]int{}
	for _, label := range slices.Concat(more...) {
		d.synthetic[label]++
	}
	config := p.config
	config.Init, config.Given = &init, tune.Point{"rate": replayRate * s.Rate}.With(config.Given)
	if p, err = New(d, config); err != nil {
		return nil, err
	}
	if s, _, err = p.resolve(ctx, nil); s.Steps < leastReplaySteps && !p.gave("steps") {
		p.config.Given["steps"] = leastReplaySteps
	}
	return p, err
}

// textsOf is [feature.TextsOf] for the data's features, some of which may be synthetic.
func (d *Data) textsOf(rows data.Rows) func(row int) string {
	if d.texts != nil {
		return d.texts
	}
	return feature.TextsOf(rows)
}

// extendHoldout returns a table that has only t's groups and times, and those of some more rows. Each of
// these is a group of its own, and their times are spread as t's are, so that the check holds some out.
func extendHoldout(t *data.Table, more int) *data.Table {
	extended := &data.Table{Groups: slices.Clone(t.Groups), Times: slices.Clone(t.Times)}
	for i := range more {
		if t.Groups != nil {
			extended.Groups = append(extended.Groups, "\x00"+strconv.Itoa(i))
		}
		if n := len(t.Times); n > 0 {
			extended.Times = append(extended.Times, t.Times[uint64(i)*2654435761%uint64(n)])
		}
	}
	return extended
}

// countRows returns the number of rows that have each label.
func countRows(classes validate.Classes) map[string]int {
	counts := map[string]int{}
	for k, label := range classes.Names() {
		counts[label] = len(classes.Groups()[k])
	}
	return counts
}

// adoptHead starts a head with the weights that the model to start from has for the same labels.
func (r *run) adoptHead(head objective.HeadTrainer, l lesson) {
	warm, canAdopt := head.(objective.WarmHead)
	classes, named := l.similarity.(validate.Classes)
	if !canAdopt || !named || r.problem.data.synthetic == nil {
		return
	}
	old := r.features.init.Classifier
	for column, name := range old.Labels {
		if label, found := slices.BinarySearch(classes.Names(), name); found && old.Head() != nil {
			warm.Adopt(label, old.Head(), column)
		}
	}
}
