package learn

// This file says which run a checkpoint belongs to.

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml/tune"
	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/internal/identity"
	"github.com/evenness/evenness/uer/train"
)

// featuresKey is in every checkpoint but those whose features are as in format 2.
const featuresKey = "features_format"

// forCheckpoint returns the options under which to resume. A checkpoint of format 2 was made with other
// features, and with settings that the check would no longer choose. So its own count as given, unless the user
// gave others, which the trainer then refuses.
func (c Config) forCheckpoint(t *data.Table) Config {
	if !c.Resume || c.resumesFormat2 {
		return c
	}
	then := train.CheckpointSettings(c.Checkpoint)
	if then == nil || then[featuresKey] != nil {
		return c
	}
	c.Features.Format2, c.resumesFormat2 = true, true
	if t.Pairs != nil { // Their check chooses more than a checkpoint names, so it must choose again.
		return c
	}
	adopted := tune.Point{"bins": 0}
	for _, name := range []string{
		"components", "hidden", "loss", "lambda", "steps", "batch", "rate", "dropout", "balance", "temperature",
	} {
		var value any
		if json.Unmarshal(then[name], &value) == nil {
			adopted[name] = value
		}
	}
	c.Given = adopted.With(c.Given)
	return c
}

// explainResume adds to an error how a table's columns may have been read for a checkpoint of format 2.
func (c *Config) explainResume(err error) error {
	if !c.resumesFormat2 || !errors.Is(err, train.ErrOtherRun) && !errors.Is(err, fault.ErrOptions) {
		return err
	}
	return fmt.Errorf("%w (the release that wrote the checkpoint read dates as categories, and kept constant "+
		"columns and numeric ids as they are; if there are any, name the categories and all columns to use)", err)
}

// identity names all that a checkpoint must agree with. The features' means stand
// for the rows, since reading those again could take minutes.
func (r *run) identity(l lesson) map[string]any {
	digest := identity.NewDigest()
	fmt.Fprint(digest, l.x.Mean)
	fmt.Fprint(digest, l.identity)
	if l.similarity != nil {
		fmt.Fprint(digest, l.similarity.Len(), l.similarity.Groups())
	}
	settings := map[string]any{
		"training_data": digest.Labelled(), "trained_further": r.features.init != nil,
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
