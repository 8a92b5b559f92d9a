package learn

// This file says which run a checkpoint belongs to.

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/uer/train"
)

// dataKey holds the digest of the lesson.
const dataKey = "training_data"

// featuresKey is in every checkpoint but those whose features are as in format 2.
const featuresKey = "features_format"

// Format2Settings returns the settings of the checkpoint at path if it is of format 2, and otherwise nil.
func Format2Settings(path string) train.Settings {
	if then := train.CheckpointSettings(path); then[featuresKey] == nil {
		return then
	}
	return nil
}

// forCheckpoint returns the options under which to resume. A checkpoint of format 2 was made with other
// features, and with settings that the check would no longer choose. So its own count as given, unless the user
// gave others, which the trainer then refuses.
func (c Config) forCheckpoint(t *data.Table) Config {
	if !c.Resume || c.resumesFormat2 {
		return c
	}
	then := Format2Settings(c.Checkpoint)
	if then == nil {
		return c
	}
	c.Features.Format2, c.resumesFormat2 = true, true
	if t.Pairs == nil { // For listed pairs, what is given limits the blends: see [pairs.resumed].
		c.Given = adopt(then).With(c.Given)
	}
	return c
}

// adopt returns those of a checkpoint's settings that a check may choose.
func adopt(then train.Settings) tune.Point {
	adopted := tune.Point{"bins": 0}
	for _, name := range []string{
		"components", "hidden", "loss", "lambda", "steps", "batch", "rate", "dropout", "balance", "temperature",
	} {
		var value any
		if json.Unmarshal(then[name], &value) == nil {
			adopted[name] = value
		}
	}
	return adopted
}

// resumed returns the settings of a checkpoint of format 2 that was made from listed pairs, or else nil.
// Only its digest tells whether it was learned by the contrastive loss, and with how many hard negatives.
func (p pairs) resumed(f *features, first plan) tune.Point {
	if !p.config.resumesFormat2 || p.hasQueries() {
		return nil
	}
	then := Format2Settings(p.config.Checkpoint)
	settings := adopt(then)
	for _, negatives := range []int{0, defaultNegatives} {
		first.Negatives = negatives
		l := lesson{x: f.x, identity: pairsIdentity(p.data.Table, first)}
		if string(then[dataKey]) == strconv.Quote(l.digest()) {
			settings["negatives"], settings["contrastive"] = negatives, true
		}
	}
	return settings.With(p.config.Given)
}

// explainResume adds to an error how a table must be read for a checkpoint of format 2, if it was not.
func (p *Problem) explainResume(err error) error {
	mayBeMisread := p.config.resumesFormat2 && p.data.Rows == nil && !p.data.Table.Format2
	if !mayBeMisread || !errors.Is(err, train.ErrOtherRun) && !errors.Is(err, fault.ErrOptions) {
		return err
	}
	return fmt.Errorf("%w (an earlier release wrote the checkpoint, so read the table with ReadOptions.Format2)", err)
}

// digest stands for what a lesson teaches. The features' means stand
// for the rows, since reading those again could take minutes.
func (l lesson) digest() string {
	digest := identity.NewDigest()
	fmt.Fprint(digest, l.x.Mean)
	fmt.Fprint(digest, l.identity)
	if l.similarity != nil {
		fmt.Fprint(digest, l.similarity.Len(), l.similarity.Groups())
	}
	return digest.Labelled()
}

// identity names all that a checkpoint must agree with.
func (r *run) identity(l lesson) map[string]any {
	settings := map[string]any{
		dataKey: l.digest(), "trained_further": r.features.init != nil,
		"method": r.Method, "components": r.Components, "hidden": r.Hidden, "loss": r.Loss,
		"steps": r.Steps, "batch": r.Batch,
		"rate": r.Rate, "dropout": r.Dropout, "balance": r.Balance, "temperature": r.Temperature,
	}
	if r.Meaning > 0 {
		settings["meaning"] = r.Meaning
	}
	if !r.features.options.Format2 {
		settings[featuresKey] = 3
	}
	return settings
}
