package parallel

import (
	"errors"
	"slices"
	"testing"
)

func TestTryRunsEveryTaskAndReturnsTheFirstError(t *testing.T) {
	first, second := errors.New("first"), errors.New("second")
	errs, runs := []error{nil, first, second, nil}, make([]int, 4)
	err := Try(len(errs), func(i int) error {
		runs[i]++
		return errs[i]
	})
	if !errors.Is(err, first) || errors.Is(err, second) || !slices.Equal(runs, []int{1, 1, 1, 1}) {
		t.Errorf("the error is %v, and the tasks ran %v times", err, runs)
	}
	if err := Try(3, func(int) error { return nil }); err != nil {
		t.Errorf("no task failed, but the error is %v", err)
	}
}
