package hub

// This file decides which failures are worth another try, and how long to wait.

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/evenness/evenness/internal/fault"
)

const (
	maxAttempts   = 5 // in a row, with nothing gained
	maxRetryAfter = 2 * time.Minute
)

// A transient error may not happen again.
type transient struct {
	error
	wait time.Duration // the least that the server asked for
}

func (t transient) Unwrap() error { return t.error }

// retry calls attempt until it gives anything but a transient error, or has given too many.
func (m *model) retry(attempt func() error) error {
	for failures := 1; ; failures++ {
		err := attempt()
		var t transient
		switch {
		case !errors.As(err, &t):
			return err
		case t.wait > maxRetryAfter:
			return fmt.Errorf("%w: try again in %v", t.error, t.wait.Round(time.Second))
		case failures == maxAttempts:
			return fmt.Errorf("%w (tried %d times)", t.error, failures)
		}
		if err := m.pause(m.ctx, max(t.wait, m.opts.RetryWait<<(failures-1))); err != nil {
			return err
		}
	}
}

// retryAfter reads a header that gives either a number of seconds or a date.
func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseInt(value, 10, 32)
	return time.Duration(seconds) * time.Second
}

// connectionError describes a request that got no answer, or only a part of one.
func connectionError(host string, err error) error {
	var withURL *url.Error
	if errors.As(err, &withURL) {
		err = withURL.Err // the URL may be a signed one, which is both long and secret
	}
	failure := fault.Errorf(ErrUnavailable, "it is not in the cache, and the download from %s failed: %v", host, err)
	var lookup *net.DNSError
	if errors.As(err, &lookup) && lookup.IsNotFound || errors.As(err, new(*tls.CertificateVerificationError)) ||
		errors.Is(err, errBadRedirect) || errors.Is(err, http.ErrSchemeMismatch) {
		return failure
	}
	return transient{error: failure}
}

// A pauser waits, unless ctx ends first. Tests have one that does not wait.
type pauser func(ctx context.Context, d time.Duration) error

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
