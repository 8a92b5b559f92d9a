// Package baseline holds three classic methods for learning a Mahalanobis metric, with which
// package dml's own can be compared: [GMML], [ITML] and [LDML].
//
// Each is a [dml.Learner]. Given as [dml.Options.Learner] it yields a model like
// any other, and gets the same preparation: standardized features, wide data reduced
// to its leading directions, and rare classes drawn more often.
package baseline

import (
	"fmt"
	"slices"
	"strings"

	"github.com/evenness/evenness/dml"
)

// Names returns the names that [ByName] knows, in alphabetical order.
func Names() []string {
	var names []string
	for _, learner := range learners() {
		names = append(names, learner.Name())
	}
	return names
}

// ByName returns the learner with the given name, at its default settings.
func ByName(name string) (dml.Learner, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return nil, fmt.Errorf("%w: no method is called %q; the baselines are %s",
			dml.ErrOptions, name, strings.Join(Names(), ", "))
	}
	return learners()[i], nil
}

func learners() []dml.Learner { return []dml.Learner{GMML{}, ITML{}, LDML{}} }
