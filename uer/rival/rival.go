// Package rival provides the penalties that the uniform eigenvalue regularizer
// is compared with, and finds any penalty by its name.
//
// Each is a [uer.Penalty] whose zero value is ready to use. A is the d×m matrix
// of weights, with a component in each column, and c is the cosine between two
// components. All are written so that lower is better.
package rival

import (
	"errors"
	"slices"
	"strings"

	"github.com/evenness/evenness/internal/fault"
	"github.com/evenness/evenness/mat"
	"github.com/evenness/evenness/uer"
)

// ErrUnknown reports a name that no penalty has. An error that wraps it also wraps
// the ErrOptions of package train, as any bad setting does.
var ErrUnknown = errors.New("unknown penalty")

// forms holds every penalty by name, once for each element type. It is written
// only while the package is initialized.
var forms = map[string][2]any{}

// register makes a penalty known to ByName. Each penalty's file calls it.
func register(single uer.Penalty[float32], double uer.Penalty[float64]) {
	if _, taken := forms[single.Name()]; taken {
		panic("rival: two penalties are named " + single.Name())
	}
	forms[single.Name()] = [2]any{single, double}
}

func init() {
	register(uer.None[float32]{}, uer.None[float64]{})
	register(uer.Uniform[float32]{}, uer.Uniform[float64]{})
	register(uer.Entropy[float32]{}, uer.Entropy[float64]{})
	register(uer.Divergence[float32]{}, uer.Divergence[float64]{})
}

// ByName returns the penalty that has the given name, in any letter case, with
// its default settings. It knows the penalties of package uer too.
func ByName[T mat.Float](name string) (uer.Penalty[T], error) {
	for _, form := range forms[strings.ToLower(name)] {
		if penalty, ok := form.(uer.Penalty[T]); ok {
			return penalty, nil
		}
	}
	known := strings.Join(Names(), ", ")
	return nil, fault.Errorf(fault.ErrOptions, "%w %q; choose one of %s", ErrUnknown, name, known)
}

// Names returns the names that [ByName] knows: "uer", "none", and then the rest
// in alphabetical order.
func Names() []string {
	names := []string{"uer", "none"}
	first := len(names)
	for name := range forms {
		if !slices.Contains(names[:first], name) {
			names = append(names, name)
		}
	}
	slices.Sort(names[first:])
	return names
}
