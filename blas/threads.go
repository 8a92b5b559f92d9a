package blas

import "github.com/evenness/evenness/internal/parallel"

// SetMaxThreads caps the threads that any one call into this module works on, and returns the cap that there was.
// The workers are shared, so all calls together add at most n−1 threads to their callers'. 0, which is the default,
// leaves only the limits of GOMAXPROCS and the processor. Results do not depend on it.
func SetMaxThreads(n int) (previous int) { return parallel.SetLimit(n) }
