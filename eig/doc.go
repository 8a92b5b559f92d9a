// Package eig finds the eigenvalues and eigenvectors of symmetric matrices, and the
// singular values and vectors of any.
//
// Three solvers share one signature. [Sym] is the one to use: divide and conquer,
// the fastest. [QR] is the classical implicit QR algorithm. [Jacobi] is much
// slower, but finds even the tiniest eigenvalues of a graded positive definite
// matrix to nearly full precision. A [Solver] is Sym without allocation, and
// [Values] is Sym without the vectors.
//
// On these stand [Log], [Sqrt], [Pow] and [Apply] for functions of a matrix,
// [Generalized] for a·v = λ·b·v, and [Leading] for a few eigenvectors of an
// operator that is too large to store.
//
// [SVD] and [SingularValues] take a matrix of any shape. On them stand [Rank] and
// [PseudoInverse].
//
// # Input
//
// No function changes its input. A matrix that holds a NaN or an infinity gives
// [ErrNotFinite]. Rounding often leaves a computed matrix slightly asymmetric,
// so the solvers decompose the symmetric part (s + sᵀ)/2. But if two mirrored
// elements differ by more than 10⁻⁴ of the largest element, as when only one
// triangle was filled in, they give [ErrNotSymmetric].
//
// # Output
//
// Eigenvectors are the columns of a matrix that is stored by rows, and their
// signs are arbitrary. They are orthonormal to working precision, and results
// are exact for a matrix within a small multiple of 2⁻⁵²·‖s‖ of s. The bits do
// not depend on the number of threads.
package eig
