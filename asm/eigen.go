package asm

// Rotate applies a plane rotation: (x, y) becomes (c·x + s·y, c·y − s·x).
func Rotate[T Float](x, y []T, c, s T) {
	sameLength(len(x), len(y))
	if enabled {
		rotateAsm(x, y, c, s)
		return
	}
	for i := range x {
		x[i], y[i] = c*x[i]+s*y[i], c*y[i]-s*x[i]
	}
}

// symmetricRows does two rows' share of A += v·wᵀ + w·vᵀ followed by y += A·u,
// for a symmetric A of which only the lower triangle is stored.
//
// With i = len(a0), the rows are i and i+1, and a0 and a1 hold their columns
// before i. Each element serves twice: for itself, adding to y[i] or y[i+1],
// and for its mirror image, adding to y[:i]. The vectors need i+2 elements.
func symmetricRows[T Float](a0, a1, v, w, u, y []T) {
	i := len(a0)
	sameLength(i, len(a1))
	v0, w0, u0, v1, w1, u1 := v[i], w[i], u[i], v[i+1], w[i+1], u[i+1]
	var dot0, dot1 T
	if enabled {
		dot0, dot1 = symmetricRowsAsm(a0, a1, v, w, u, y[:i], v0, w0, u0, v1, w1, u1)
	} else {
		for j := range a0 {
			a0[j] += v0*w[j] + w0*v[j]
			a1[j] += v1*w[j] + w1*v[j]
			y[j] += u0*a0[j] + u1*a1[j]
			dot0 += a0[j] * u[j]
			dot1 += a1[j] * u[j]
		}
	}
	y[i] += dot0
	y[i+1] += dot1
}

// Poles returns the value and the slope, at λ = origin + tau, of
//
//	Σ z[i]² / (d[i] − λ).
//
// It subtracts origin first and tau second, which keeps the denominator
// accurate when origin is the nearest d.
func Poles[T Float](d, z []T, origin, tau T) (sum, slope T) {
	sameLength(len(d), len(z))
	if enabled {
		return polesAsm(d, z, origin, tau)
	}
	for i := range d {
		t := z[i] / ((d[i] - origin) - tau)
		sum += z[i] * t
		slope += t * t
	}
	return sum, slope
}

// PoleVector sets dst[i] = z[i] / (d[i] − λ) and returns Σ dst[i]². It takes
// λ = origin + tau as [Poles] does.
func PoleVector[T Float](dst, d, z []T, origin, tau T) (squares T) {
	sameLength(len(dst), len(d))
	sameLength(len(d), len(z))
	if enabled {
		return poleVectorAsm(dst, d, z, origin, tau)
	}
	for i := range d {
		dst[i] = z[i] / ((d[i] - origin) - tau)
		squares += dst[i] * dst[i]
	}
	return squares
}

// PoleRatios multiplies product[i] by (d[i] − λ) / (d[i] − pole). It takes
// λ = origin + tau as [Poles] does.
func PoleRatios[T Float](product, d []T, origin, tau, pole T) {
	sameLength(len(product), len(d))
	if enabled {
		poleRatiosAsm(product, d, origin, tau, pole)
		return
	}
	for i := range d {
		product[i] *= ((d[i] - origin) - tau) / (d[i] - pole)
	}
}
