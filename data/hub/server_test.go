package hub

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const weightsFile = "model.safetensors"

var (
	first, second = strings.Repeat("1", 40), strings.Repeat("2", 40)

	weights     = strings.Repeat("0123456789", 1000)
	weightsHash = fmt.Sprintf("%x", sha256.Sum256([]byte(weights)))

	commits = map[string]map[string]string{
		first:  {"config.json": "hello\n", "1_Pooling/config.json": "mean", "empty": "", weightsFile: weights},
		second: {"config.json": "changed", "1_Pooling/config.json": "cls", "modules.json": "[]"},
	}
)

// A fakeHub serves the model o/m as the real hub does: small files after a
// redirect within the host, and large ones after a redirect to its storage.
type fakeHub struct {
	*testing.T
	Options
	storage string

	mu       sync.Mutex
	main     string
	requests []*http.Request
	meddle   func(w http.ResponseWriter, r *http.Request) (handled bool)
}

func newHub(t *testing.T) *fakeHub {
	h := &fakeHub{T: t, main: first}
	hub, storage := httptest.NewServer(h), httptest.NewServer(h)
	t.Cleanup(hub.Close)
	t.Cleanup(storage.Close)
	h.storage = storage.URL
	h.Options = Options{Cache: t.TempDir(), Endpoint: hub.URL, Client: hub.Client(), RetryWait: time.Microsecond}
	return h
}

func (h *fakeHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	h.requests = append(h.requests, r)
	main, meddle := h.main, h.meddle
	h.mu.Unlock()
	if meddle != nil && meddle(w, r) {
		return
	}
	if rest, ok := strings.CutPrefix(r.URL.Path, "/contents/"); ok {
		commit, file, _ := strings.Cut(rest, "/")
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(commits[commit][file]))
		return
	}
	rest, isModel := strings.CutPrefix(r.URL.Path, "/o/m/resolve/")
	commit, file, _ := strings.Cut(rest, "/")
	if commit == "main" {
		commit = main
	}
	contents, exists := commits[commit][file]
	if commits[commit] != nil {
		w.Header().Set("X-Repo-Commit", commit)
	}
	switch location := "/contents/" + commit + "/" + file; {
	case !isModel:
		answer(w, 401, "X-Error-Code", "RepoNotFound")
	case commits[commit] == nil:
		answer(w, 404, "X-Error-Code", "RevisionNotFound")
	case !exists:
		answer(w, 404, "X-Error-Code", "EntryNotFound")
	case file == weightsFile:
		answer(w, 302, "Location", h.storage+location, "X-Linked-Etag", `"`+weightsHash+`"`, "X-Linked-Size", "10000")
	default:
		hash := sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(contents), contents))
		answer(w, 307, "Location", location, "X-Linked-Etag", fmt.Sprintf(`W/"%x"`, hash))
	}
}

// answer writes a status, and headers that are given as names and values in turn.
func answer(w http.ResponseWriter, status int, headers ...string) bool {
	for i := 0; i < len(headers); i += 2 {
		w.Header().Set(headers[i], headers[i+1])
	}
	w.WriteHeader(status)
	return true
}

// intercept gives meddle the first say on each request.
func (h *fakeHub) intercept(meddle func(http.ResponseWriter, *http.Request) bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.meddle = meddle
}

func (h *fakeHub) moveMain() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.main = second
}

// taken returns the requests since it was last called.
func (h *fakeHub) taken() (requests []*http.Request) {
	h.mu.Lock()
	defer h.mu.Unlock()
	requests, h.requests = h.requests, nil
	return requests
}

func isContents(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.HasPrefix(r.URL.Path, "/contents/")
}

func (h *fakeHub) open(name string) fs.FS {
	files, err := Open(h.Context(), name, h.Options)
	if err != nil {
		h.Fatal(err)
	}
	return files
}

func (h *fakeHub) path(name string) string { return filepath.Join(h.Cache, "models--o--m", name) }

func (h *fakeHub) write(name, contents string) {
	if err := touch(h.path(name)); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(h.path(name), []byte(contents), 0o666); err != nil {
		h.Fatal(err)
	}
}
