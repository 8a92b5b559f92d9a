package options

import (
	"cmp"
	"slices"

	"github.com/evenness/evenness/cmd/evenness/internal/cli"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/dml"
)

// RefuseIgnored refuses the flags of [AddMetricFlags] that a fit to t with o would ignore.
func RefuseIgnored(env *cli.Env, o dml.Options, t *data.Table) error {
	loss := firstLoss(o, t)
	mayNormalize := o.Learner == nil && o.Loss != dml.EuclideanNCA && loss != dml.Softmax && loss != dml.Pair
	return env.RefuseIgnored(
		cli.Ignored(t.Texts == nil, "to "+t.Source+", which has no column of text; name one with --text",
			"tokens", "ngrams", "vocabulary", "text-separator"),
		cli.Ignored(t.HasImages, "to images, which have no words",
			"tokens", "ngrams", "vocabulary", "text-separator", "vectors", "train-vectors"),
		cli.Ignored(t.HasImages && t.Schema().Numbers+len(t.Categories) == 0, "to images alone", "meaning"),
		cli.Ignored(t.Queries == nil || o.Symmetric,
			"where all texts are embedded alike; they take --query-prefix", "document-prefix"),
		cli.Ignored(t.HasPairs(), "to pairs, which have no classes", "balance", "labels", "bins"),
		cli.Ignored(o.Init != nil, "to --init, which keeps its model's bins", "bins"),
		cli.Ignored(!t.HasPairs(), "without --pairs", "negatives"),
		cli.Ignored(o.Paper || o.Loss == dml.Pair, "to --paper or --loss pair", "negatives"),
		cli.Ignored(t.Queries == nil, "without --queries", "symmetric"),
		cli.Ignored(loss == dml.Pair || loss == dml.Softmax,
			"to the "+string(loss)+" loss, which this fit uses; choose --loss nca", "temperature"),
		cli.Ignored(mayNormalize && !o.Normalize, "as false to --loss nca or a latent space model", "normalize"),
		cli.Ignored(o.Paper && !o.Project, "as false to --paper", "project"),
	)
}

// firstLoss returns the loss that was chosen, or else the one from which a fit to t with o starts.
func firstLoss(o dml.Options, t *data.Table) dml.Loss {
	hasDissimilar := slices.ContainsFunc(t.Pairs, func(pair data.Pair) bool { return !pair.Similar })
	loss := dml.NCA
	if o.Paper || hasDissimilar && t.Texts == nil {
		loss = dml.Pair
	} else if o.Init != nil && !(t.HasPairs() && o.Init.Settings().Loss == dml.Softmax) {
		loss = o.Init.Settings().Loss
	}
	return cmp.Or(o.Loss, loss)
}
