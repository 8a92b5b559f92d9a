package parallel

// Try is [For] for tasks that can fail. It runs them all, and returns the error of the first,
// by index, that failed. So the result does not depend on the number of threads.
func Try(n int, task func(i int) error) error {
	errs := make([]error, n)
	For(n, Func(func(i int) { errs[i] = task(i) }))
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
