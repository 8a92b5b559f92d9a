package hub

// This file asks the hub about a file, and interprets its answers.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/evenness/evenness/internal/fault"
)

// describe asks which blob a file is. It returns errAbsent if the model has no such file.
// Unless it fails in another way, the model's commit is then known.
func (m *model) describe(file string) (blob, error) {
	asked := m.revision
	r, err := m.send(http.MethodHead, file, 0)
	if err != nil {
		return blob{}, err
	}
	r.Body.Close()

	const witness = "config.json" // every model has one
	commit, code := r.get("X-Repo-Commit"), r.get("X-Error-Code")
	absent := r.StatusCode == http.StatusNotFound && (code == "EntryNotFound" || code == "" && !r.leftHub())
	switch {
	case absent && commit == "" && file != witness:
		// A mirror may say no more than 404, for any reason. Believe it only if it has the model.
		_, err = m.describe(witness)
	case absent && commit != "" || r.StatusCode == http.StatusOK || r.isLinked():
		err = m.pin(commit)
	default:
		err = m.refusal(r)
	}
	switch {
	case err != nil && err != errAbsent:
		return blob{}, err
	case m.revision != asked:
		return m.describe(file)
	case absent:
		return blob{}, errAbsent
	}

	size, err := strconv.ParseInt(cmp.Or(r.get("X-Linked-Size"), r.Header.Get("Content-Length")), 10, 64)
	if err != nil || size < 0 {
		return blob{}, fault.Errorf(ErrUnavailable, "%s did not give the file's size", r.host())
	}
	name := strings.Trim(strings.TrimPrefix(cmp.Or(r.get("X-Linked-Etag"), r.Header.Get("Etag")), "W/"), `"`)
	if !isHex(name, sha1Digits) && !isHex(name, sha256Digits) {
		// An ETag that is not a hash may be neither unique nor safe as a file's name.
		sum := sha256.Sum256([]byte(m.commit + "/" + file))
		name = fmt.Sprintf("%x", sum[:16])
	}
	return blob{name, size}, nil
}

// pin takes note of the commit that an answer came from. The first is the model's. If a later one
// differs, the branch has moved, so pin changes the revision, and the request must be made again.
func (m *model) pin(commit string) error {
	switch {
	case !isHex(commit, sha1Digits):
		return fault.Errorf(ErrUnavailable, "the answer names no commit, so it does not seem to come from a hub: "+
			"check HF_ENDPOINT, and any proxy or sign-in page")
	case m.commit == "":
		if err := m.cache.setCommit(m.revision, commit); err != nil {
			return fmt.Errorf("cannot write to the cache (HF_HUB_CACHE): %w", err)
		}
		m.commit = commit
	case commit != m.commit && m.revision == m.commit:
		return fault.Errorf(ErrUnavailable, "the hub was asked for commit %s, and answered with %s", m.commit, commit)
	case commit != m.commit:
		m.revision = m.commit
	}
	return nil
}

// refusal explains an answer that is not the file.
func (m *model) refusal(r response) error {
	const giveToken = "set HF_TOKEN to a token that may read it"
	status, code := r.StatusCode, r.get("X-Error-Code")
	denied := status == http.StatusUnauthorized || status == http.StatusForbidden
	failure := fault.Errorf(ErrUnavailable, "%s answered %d %s", r.host(), status, http.StatusText(status))
	switch {
	case status == http.StatusTooManyRequests || status == http.StatusRequestTimeout || status >= 500:
		return transient{failure, retryAfter(r.Header)}
	case code == "GatedRepo":
		return fault.Errorf(ErrNoModel, "the model is gated: accept its terms on its page on the hub, and %s",
			giveToken)
	case r.leftHub() && code == "" || !denied && status != http.StatusNotFound:
		return failure
	case code == "RevisionNotFound" && m.revision == m.commit && !strings.HasSuffix(m.name, m.commit):
		return fault.Errorf(ErrNoModel, "the hub no longer has commit %s, which the cache began with: delete %s",
			m.commit, m.cache.path("refs"))
	case code == "RevisionNotFound":
		return fault.Errorf(ErrNoModel, "the model has no branch, tag or commit %q", m.revision)
	case denied && m.opts.Token != "" && r.Request.Response != nil:
		return fault.Errorf(ErrNoModel, "the model has moved to %q, and a token is not sent after a redirect: "+
			"give its new name", r.Request.URL.Path)
	case denied && m.opts.Token != "":
		return fault.Errorf(ErrNoModel, "the model does not exist, or the token was refused: check the name, or %s",
			giveToken)
	}
	return fault.Errorf(ErrNoModel, "%s has no such model: check the name, or if the model is private, %s",
		r.host(), giveToken)
}

// A response is the last of a chain of redirects.
type response struct{ *http.Response }

// get returns a header of the earliest response that has it, since the hub knows better than its storage.
func (r response) get(header string) (value string) {
	for each := r.Response; each != nil; each = each.Request.Response {
		value = cmp.Or(each.Header.Get(header), value)
	}
	return value
}

// isLinked reports whether r is a redirect that fully describes a large file.
func (r response) isLinked() bool {
	return r.StatusCode/100 == 3 &&
		r.get("X-Repo-Commit") != "" && r.get("X-Linked-Etag") != "" && r.get("X-Linked-Size") != ""
}

func (r response) host() string { return r.Request.URL.Host }

// leftHub reports whether a redirect led to another host.
func (r response) leftHub() bool {
	first := r.Request
	for first.Response != nil {
		first = first.Response.Request
	}
	return first.URL.Host != r.host()
}

// send requests a file from the given offset on. The request, and the reading
// of its body, fail if the connection is silent for longer than the timeout.
func (m *model) send(method, file string, offset int64) (response, error) {
	address := m.opts.Endpoint + "/" + m.repository + "/resolve/" + url.PathEscape(m.revision)
	for part := range strings.SplitSeq(file, "/") {
		address += "/" + url.PathEscape(part)
	}
	request, err := http.NewRequest(method, address, nil)
	if err != nil {
		return response{}, err
	}
	request.Header.Set("User-Agent", "evenness")
	request.Header.Set("Accept-Encoding", "identity") // so that sizes and offsets are the file's own
	if m.opts.Token != "" {
		request.Header.Set("Authorization", "Bearer "+m.opts.Token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	client := *m.opts.Client
	client.CheckRedirect, client.Transport = checkRedirect, linking{cmp.Or(client.Transport, http.DefaultTransport)}

	ctx, cancel := context.WithCancel(m.ctx)
	body := &watchedBody{model: m, host: request.URL.Host, ctx: ctx, cancel: cancel}
	body.timer = time.AfterFunc(m.opts.Timeout, cancel)
	r, err := client.Do(request.WithContext(ctx))
	body.timer.Stop()
	if err != nil {
		defer cancel()
		return response{}, body.explain(err)
	}
	body.body, r.Body = r.Body, body
	return response{r}, nil
}

// linking sets each response's Request, which a transport of the caller's may leave out.
type linking struct{ transport http.RoundTripper }

func (l linking) RoundTrip(request *http.Request) (*http.Response, error) {
	r, err := l.transport.RoundTrip(request)
	if r != nil {
		r.Request = request
	}
	return r, err
}

var errBadRedirect = errors.New("its redirects go on too long, or lead from https to http")

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	next.Header.Del("Authorization")
	switch {
	case next.Method == http.MethodHead && response{next.Response}.isLinked():
		return http.ErrUseLastResponse
	case len(earlier) >= 10 || earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errBadRedirect
	}
	return nil
}

// A watchedBody cancels its request when a read takes longer than the timeout.
type watchedBody struct {
	body   io.ReadCloser
	model  *model
	host   string
	ctx    context.Context
	cancel context.CancelFunc
	timer  *time.Timer
}

func (w *watchedBody) Read(p []byte) (int, error) {
	w.timer.Reset(w.model.opts.Timeout)
	n, err := w.body.Read(p)
	w.timer.Stop()
	if err != nil && err != io.EOF {
		err = w.explain(err)
	}
	return n, err
}

func (w *watchedBody) Close() error {
	defer w.cancel()
	return w.body.Close()
}

// explain tells the caller's cancellation from a timeout, and both from a failed connection.
func (w *watchedBody) explain(err error) error {
	switch {
	case w.model.ctx.Err() != nil:
		return w.model.ctx.Err()
	case w.ctx.Err() != nil:
		err = fmt.Errorf("it was silent for %v", w.model.opts.Timeout)
	}
	return connectionError(w.host, err)
}
