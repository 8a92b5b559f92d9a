package replay

// This file finds dense features one row at a time, if they are few.
//
// A row starts as one of the new rows, and moves only as far as it must. So it ends on the side of its class
// that faces the new ones, where the boundary is to be learned. It takes Levenberg–Marquardt steps: with J the
// Jacobian of its embedding z, by finite differences, a step is (JᵀJ + λI)⁻¹Jᵀ(target − z). λ falls if that
// brings z nearer to the target. Otherwise it rises, and the row stays.

import (
	"context"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/data"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/slice"
	"github.com/evenness/evenness/mat"
)

const (
	// fewFeatures is the most for which a Jacobian is affordable.
	fewFeatures = 32

	steps = 15
	probe = 0.1 // the finite difference, as a share of a feature's spread

	// These values of λ are shares of the embeddings' variance, for a step that is measured in probes.
	firstDamping, leastDamping = 1e-3, 2e-5
)

// descend moves rows of x, which has all the features, towards their prototypes.
func (g *generator) descend(ctx context.Context, x *mat.Dense[float32], targets []int) error {
	d, m := len(g.numbers), g.Map.Components()
	least := float32(leastDamping * g.Map.Variance())
	return parallel.Try(len(targets), func(i int) error {
		row, target := x.Row(i), g.prototypes.Row(targets[i])
		probes, z := mat.New[float32](d+1, d), mat.New[float32](d+1, m)
		jacobian, miss := mat.New[float32](d, m), mat.New[float32](m, 1)
		gram, factor, step := mat.New[float32](d, d), mat.New[float32](d, d), mat.New[float32](d, 1)
		damping, best := float32(firstDamping*g.Map.Variance()), float32(0)
		for round := 0; round <= steps; round++ {
			for k := range d + 1 {
				for j, spread := range g.spreads {
					probes.Set(k, j, row[j]+probe*spread*step.At(j, 0))
				}
				if k < d {
					probes.Row(k)[k] += probe * g.spreads[k]
				}
			}
			if err := g.Map.EmbedInto(ctx, z, data.Dense(probes), slice.UpTo(d+1)); err != nil {
				return err
			}
			if distance := asm.SquaredDistance(z.Row(d), target); round == 0 || distance < best {
				best, damping = distance, max(least, damping/4)
				copy(row, probes.Row(d))
				mat.Copy(jacobian, z.Slice(0, d, 0, m))
				mat.AddToRows(jacobian, -1, z.Row(d))
				copy(miss.Data(), target)
				asm.Axpy(-1, z.Row(d), miss.Data())
			} else {
				damping *= 8
			}
			mat.Mul(gram, jacobian, jacobian.T())
			for j := range d {
				gram.Row(j)[j] += damping
			}
			if mat.Cholesky(factor, gram) != nil {
				break
			}
			mat.Mul(step, jacobian, miss)
			mat.SolveLower(factor, step)
			mat.SolveLowerT(factor, step)
		}
		return nil
	})
}
