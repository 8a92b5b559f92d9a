package eig

// Sym and QR both work in three stages:
//
//	tridiagonal     A = P·T·Pᵀ, with T tridiagonal and P a product of reflections
//	                (a package under internal)
//	divide.go       T = Q·Λ·Qᵀ, by divide and conquer
//	or qr.go        the same by QR iteration
//	transform.go    the eigenvectors of A are P·Q
//
// Until the last moment eigenvectors are kept as rows, so that a rotation or a
// combination of them runs along contiguous memory. Nor are they ever sorted:
// a list of ranks says in which order to read them.

import (
	"slices"

	"github.com/evenness/evenness/asm"
	"github.com/evenness/evenness/internal/parallel"
	"github.com/evenness/evenness/internal/tridiagonal"
	"github.com/evenness/evenness/mat"
)

// threadedSize is the smallest problem that is worth a second thread. BenchmarkSym
// measures it and the other thresholds, and tests lower them.
var threadedSize = 48

// Sym returns the eigenvalues of the symmetric matrix s in ascending order, and
// its eigenvectors: vectors.At(i, k) is entry i of the vector for values[k].
func Sym(s *mat.Dense[float64]) (values []float64, vectors *mat.Dense[float64], err error) {
	return solveOnce(s, (*Solver).divideAndConquer)
}

// QR is [Sym] by the implicit QR algorithm, which is several times slower on a
// large matrix.
func QR(s *mat.Dense[float64]) (values []float64, vectors *mat.Dense[float64], err error) {
	return solveOnce(s, (*Solver).implicitQR)
}

// Values returns the eigenvalues of the symmetric matrix s in ascending order, in about half the time of [Sym].
func Values(s *mat.Dense[float64]) ([]float64, error) {
	n := order(s)
	if n == 0 {
		return []float64{}, nil
	}
	w := parallel.Get[Solver]()
	defer parallel.Put(w)
	scale, err := load(w.form.Input(n), s)
	if err != nil {
		return nil, err
	}
	w.form.ReduceForValues()
	values := slices.Clone(w.form.D)
	if !iterate(values, w.form.E, negligibleBeside(values, w.form.E), nil) {
		return nil, ErrNoConvergence
	}
	slices.Sort(values)
	if err := unscale(values, scale); err != nil {
		return nil, err
	}
	return values, nil
}

// solveOnce borrows a Solver's workspace, and gives the caller results of its own.
func solveOnce(s *mat.Dense[float64], diagonalize func(*Solver) error) ([]float64, *mat.Dense[float64], error) {
	values, vectors := make([]float64, order(s)), new(mat.Dense[float64])
	w := parallel.Get[Solver]()
	defer parallel.Put(w)
	if err := w.solve(values, vectors, s, diagonalize); err != nil {
		return nil, nil, err
	}
	return values, vectors, nil
}

// A Solver does what [Sym] does, but keeps its memory, about 6n² numbers, from
// call to call. The zero value is ready to use. It must not be copied, or used
// by two goroutines at once.
type Solver struct {
	n    int
	form tridiagonal.Form[float64]
	division
	rotations rotations

	values  []float64
	vectors mat.Dense[float64]
}

// Sym is the function [Sym], except that its results are valid only until the
// next call. Once it has seen a matrix of the same size it allocates nothing,
// except when a thread starts or the collector has emptied a pool of scratch.
func (w *Solver) Sym(s *mat.Dense[float64]) (values []float64, vectors *mat.Dense[float64], err error) {
	n := order(s)
	resize(n, &w.values)
	if err := w.solve(w.values, &w.vectors, s, (*Solver).divideAndConquer); err != nil {
		return nil, nil, err
	}
	return w.values, &w.vectors, nil
}

func (w *Solver) solve(values []float64, vectors, s *mat.Dense[float64], diagonalize func(*Solver) error) error {
	n := len(values)
	if n == 0 {
		vectors.Resize(0, 0)
		return nil
	}
	w.n = n
	resize(n, &w.rank)
	resize(1, &w.bases)
	scale, err := load(w.form.Input(n), s)
	if err != nil {
		return err
	}
	run(n, 2, setUp{w, vectors})
	w.form.Reduce()
	w.d, w.e, w.negligible = w.form.D, w.form.E, negligibleBeside(w.form.D, w.form.E)
	if err := diagonalize(w); err != nil {
		return err
	}
	transform(vectors, &w.bases[0].q, w.rank, &w.form.P)
	return unload(values, w.d, w.rank, scale)
}

// negligibleBeside returns half an ulp of the largest element of a diagonal and its neighbour.
func negligibleBeside(d, e []float64) float64 { return ulp / 2 * max(asm.MaxAbs(d), asm.MaxAbs(e)) }

// setUp is two tasks, both of which wait for memory and so gain from running side by side.
type setUp struct {
	*Solver
	vectors *mat.Dense[float64]
}

// Do prepares one of the two matrices of eigenvectors.
func (s setUp) Do(task int) {
	if task == 0 {
		s.vectors.Resize(s.n, s.n)
	} else {
		s.bases[0].start(s.n, 0)
	}
}

// resize gives each slice n elements, of unspecified value.
func resize[E any](n int, slices ...*[]E) {
	for _, s := range slices {
		if cap(*s) < n {
			*s = make([]E, n)
		}
		*s = (*s)[:n]
	}
}

// reshape makes each matrix rows×cols, with unspecified elements and a stride that suits the cache.
func reshape(rows, cols int, matrices ...*mat.Dense[float64]) {
	for _, m := range matrices {
		tridiagonal.Reshape(m, rows, cols)
	}
}

// pieces returns how many pieces of at most size cover n.
func pieces(n, size int) int { return (n + size - 1) / size }

// run does a job's tasks, on several threads if the problem's size repays them.
func run[J parallel.Job](size, tasks int, job J) {
	if size >= threadedSize {
		parallel.Sized(8*float64(size)*float64(size)*float64(size), tasks, job)
		return
	}
	for i := range tasks {
		job.Do(i)
	}
}
