package hub

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func expect(t *testing.T, files fs.FS, file, want string) {
	t.Helper()
	if got, err := fs.ReadFile(files, file); err != nil || string(got) != want {
		t.Errorf("%s has %d bytes, %.20q: %v", file, len(got), got, err)
	}
}

// expectError also checks that only an absent file is reported as one.
func expectError(t *testing.T, files fs.FS, file string, want error, text string) {
	t.Helper()
	_, err := fs.ReadFile(files, file)
	if !errors.Is(err, want) || errors.Is(err, fs.ErrNotExist) != (want == fs.ErrNotExist) ||
		!strings.Contains(err.Error(), text) {
		t.Errorf("%s: want %q with %q, got %v", file, want, text, err)
	}
}

func TestASecondRunNeedsNoNetwork(t *testing.T) {
	h := newHub(t)
	var last string
	h.Progress = func(file string, done, total int64) { last = fmt.Sprint(file, " ", done, total) }
	for run := range 2 {
		files := h.open("o/m")
		expectError(t, files, "modules.json", fs.ErrNotExist, "o/m/modules.json")
		for _, file := range []string{"config.json", "1_Pooling/config.json", "empty", weightsFile} {
			expect(t, files, file, commits[first][file])
		}
		if n := len(h.taken()); (n == 0) != (run == 1) {
			t.Errorf("run %d made %d requests", run, n)
		}
	}
	if last != "model.safetensors 10000 10000" {
		t.Errorf("the last progress was %s", last)
	}

	cached := os.DirFS(h.path(""))
	expect(t, cached, "refs/main", first)
	expect(t, cached, ".no_exist/"+first+"/modules.json", "")
	expect(t, cached, "blobs/ce013625030ba8dba906f756967f9e9ca394464a", "hello\n") // from git hash-object
	expect(t, os.DirFS(h.Cache), ".locks/models--o--m/"+weightsHash+".lock", "")
	target, err := os.Readlink(h.path("snapshots/" + first + "/" + weightsFile))
	if runtime.GOOS != "windows" && target != "../../blobs/"+weightsHash {
		t.Error(target, err)
	}
}

func TestFilesAreCopiedWhereLinksFail(t *testing.T) {
	symlink = func(string, string) error { return errors.ErrUnsupported }
	defer func() { symlink = os.Symlink }()
	expect(t, newHub(t).open("o/m"), "1_Pooling/config.json", "mean")
}

func TestADeletedOrDamagedBlobIsFetchedAgain(t *testing.T) {
	h := newHub(t)
	h.write("blobs/"+weightsHash, strings.Repeat("x", len(weights)))
	expect(t, h.open("o/m"), weightsFile, weights)
	os.Remove(h.path("blobs/" + weightsHash))
	expect(t, h.open("o/m"), weightsFile, weights)
}

func TestAllFilesComeFromOneCommit(t *testing.T) {
	h := newHub(t)
	expect(t, h.open("o/m"), "config.json", "hello\n")
	h.moveMain()
	expect(t, h.open("o/m"), "1_Pooling/config.json", "mean")
	expect(t, h.open("o/m"), weightsFile, weights)
	expectError(t, h.open("o/m"), "modules.json", fs.ErrNotExist, "")
	expect(t, h.open("o/m@"+second), "1_Pooling/config.json", "cls")

	h = newHub(t) // now the branch moves between a file's description and its download
	h.Progress = func(string, int64, int64) { h.moveMain() }
	expect(t, h.open("o/m"), "1_Pooling/config.json", "mean")

	h.write("refs/main", strings.Repeat("3", 40))
	expectError(t, h.open("o/m"), "config.json", ErrNoModel, "no longer has commit")
}

func TestRefusalsSayWhatToDo(t *testing.T) {
	h := newHub(t)
	expectError(t, h.open("o/typo"), "config.json", ErrNoModel, "check the name")
	expectError(t, h.open("o/m@v9"), "config.json", ErrNoModel, `no branch, tag or commit "v9"`)
	if n := len(h.taken()); n != 2 {
		t.Errorf("two refusals took %d requests", n)
	}
	for _, c := range []struct {
		status     int
		code, text string
		want       error
	}{
		{403, "GatedRepo", "accept its terms", ErrNoModel},
		{404, "", "no such model", ErrNoModel},
		{200, "", "does not seem to come from a hub", ErrUnavailable},
		{503, "", "tried 5 times", ErrUnavailable},
	} {
		h.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			return answer(w, c.status, "X-Error-Code", c.code)
		})
		expectError(t, h.open("o/m"), "modules.json", c.want, c.text)
	}
	if left, _ := os.ReadDir(h.Cache); len(left) > 0 {
		t.Errorf("the cache has %v", left)
	}
}

func TestABare404IsBelievedOnlyFromTheHub(t *testing.T) {
	h := newHub(t)
	h.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasSuffix(r.URL.Path, "/main/elsewhere") {
			return answer(w, 302, "Location", h.storage+"/modules.json")
		}
		return (strings.HasSuffix(r.URL.Path, "/modules.json") || isContents(r)) && answer(w, 404)
	})
	expectError(t, h.open("o/m"), "modules.json", fs.ErrNotExist, "")
	expectError(t, h.open("o/m"), "elsewhere", ErrUnavailable, "404")
	expectError(t, h.open("o/m"), weightsFile, ErrUnavailable, "404")
}

func TestAbsenceIsInferredOnlyFromAWholeSnapshot(t *testing.T) {
	const (
		auto     = "config.json model.safetensors tokenizer.json tokenizer_config.json "
		sentence = auto + "modules.json sentence_bert_config.json 1_Pooling/config.json "
	)
	for files, whole := range map[string]bool{
		auto:                         false,
		auto + "modules.json":        false,
		auto + ".gitattributes":      true,
		".gitattributes config.json": false,
		sentence:                     true,
		sentence + "!" + partialMark: false,
		sentence + "blob.incomplete": false,
		auto + "!modules.json":       true,
		"config.json " + weightsFile: false,
		"config.json model.safetensors preprocessor_config.json": true,
	} {
		h := newHub(t)
		h.write("refs/main", first)
		for file := range strings.FieldsSeq(files) {
			if absent, ok := strings.CutPrefix(file, "!"); ok {
				h.write(".no_exist/"+first+"/"+absent, "")
			} else if strings.HasSuffix(file, incomplete) {
				h.write("blobs/"+file, "")
			} else {
				h.write("snapshots/"+first+"/"+file, "cached")
			}
		}
		h.intercept(func(w http.ResponseWriter, _ *http.Request) bool { return answer(w, 502) })
		want := map[bool]error{true: fs.ErrNotExist, false: ErrUnavailable}[whole]
		for _, h.Offline = range []bool{true, false} {
			expect(t, h.open("o/m"), "config.json", "cached")
			expectError(t, h.open("o/m"), "empty", want, "")
			if n := len(h.taken()); h.Offline && n > 0 || whole && n > 1 {
				t.Errorf("%s: %d requests", files, n)
			}
		}
		h.intercept(nil)
		expect(t, h.open("o/m"), "empty", "") // the guess was not saved, and the hub's word counts for more
	}
}

func TestATokenGoesOnlyToTheHub(t *testing.T) {
	h := newHub(t)
	h.Token = "secret"
	expect(t, h.open("o/m"), "config.json", "hello\n")
	expect(t, h.open("o/m"), weightsFile, weights)
	for _, r := range h.taken() {
		if got := r.Header.Get("Authorization"); (got == "Bearer secret") != strings.HasPrefix(r.URL.Path, "/o/m/") {
			t.Errorf("%s%s got %q", r.Host, r.URL, got)
		}
	}
}

func TestBrokenAndStalledDownloadsResume(t *testing.T) {
	h := newHub(t)
	h.Timeout = 200 * time.Millisecond
	h.write("blobs/"+weightsHash+incomplete, weights[:1000])
	var starts atomic.Int32
	h.intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !isContents(r) {
			return false
		}
		var from int
		fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from)
		starts.Add(int32(from / 1000))
		answer(w, 206, "Content-Range", fmt.Sprintf("bytes %d-9999/10000", from),
			"Content-Length", fmt.Sprint(10000-from))
		io.WriteString(w, weights[from:from+1000])
		if from == 3000 {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
		return true
	})
	expect(t, h.open("o/m"), weightsFile, weights)
	if starts.Load() < 1+2+3+4+5+6+7+8+9 {
		t.Error("the download did not resume from each thousand")
	}
}

func TestABadStartIsDiscarded(t *testing.T) {
	for _, start := range []string{"wrong", weights + "too long", weights, weights[:10]} {
		for _, ignoresRange := range []bool{false, true} {
			h := newHub(t)
			h.write("blobs/"+weightsHash+incomplete, start)
			h.intercept(func(_ http.ResponseWriter, r *http.Request) bool {
				if ignoresRange {
					r.Header.Del("Range")
				}
				return false
			})
			expect(t, h.open("o/m"), weightsFile, weights)
		}
	}
}

func TestWrongContentsAreNeverKept(t *testing.T) {
	for _, file := range []string{"config.json", weightsFile} {
		right := commits[first][file]
		for wrong, want := range map[string]error{
			"x" + right[1:]: ErrDamaged, right + "x": ErrDamaged, right[1:]: ErrUnavailable,
		} {
			h := newHub(t)
			h.intercept(func(w http.ResponseWriter, r *http.Request) bool {
				if isContents(r) {
					io.WriteString(w, wrong)
				}
				return isContents(r)
			})
			expectError(t, h.open("o/m"), file, want, "")
			h.intercept(nil)
			expect(t, h.open("o/m"), file, right)
		}
	}
}

func TestRetriesWaitAsAsked(t *testing.T) {
	h := newHub(t)
	h.RetryWait = time.Second
	var count atomic.Int32
	h.intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		n := count.Add(1)
		return n == 1 && answer(w, 429, "Retry-After", "7") || n <= 3 && answer(w, 500)
	})
	var waits []time.Duration
	files := h.open("o/m")
	files.(*model).pause = func(_ context.Context, d time.Duration) error {
		waits = append(waits, d/time.Second)
		return nil
	}
	expect(t, files, "config.json", "hello\n")
	h.intercept(func(w http.ResponseWriter, _ *http.Request) bool { return answer(w, 429, "Retry-After", "3600") })
	expectError(t, files, "empty", ErrUnavailable, "try again in 1h")
	if !slices.Equal(waits, []time.Duration{7, 2, 4}) {
		t.Error(waits)
	}
}

// holdLock takes the lock on the weights, as another process would.
func holdLock(h *fakeHub) *os.File {
	f, err := h.open("o/m").(*model).lock(cache{h.Cache, "models--o--m"}.lock(weightsHash))
	if err != nil {
		h.Skip("there are no file locks here")
	}
	return f
}

func TestManyAtOnceDownloadOnce(t *testing.T) {
	h := newHub(t)
	holdLock(h).Close()
	var all sync.WaitGroup
	for range 6 {
		files := h.open("o/m")
		all.Add(1)
		go func() {
			defer all.Done()
			expect(t, files, weightsFile, weights)
		}()
	}
	all.Wait()
	if n := len(slices.DeleteFunc(h.taken(), func(r *http.Request) bool { return !isContents(r) })); n != 1 {
		t.Errorf("there were %d downloads", n)
	}
}

func TestCancellingEndsEveryWait(t *testing.T) {
	for _, wait := range []string{"answer", "retry", "lock"} {
		h := newHub(t)
		h.RetryWait = time.Hour
		h.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			if wait == "answer" {
				<-r.Context().Done()
			}
			return wait != "lock" && answer(w, 500)
		})
		if wait == "lock" {
			defer holdLock(h).Close()
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		files, _ := Open(ctx, "o/m", h.Options)
		expectError(t, files, weightsFile, context.DeadlineExceeded, "")
	}
}

func TestNothingEscapesTheCache(t *testing.T) {
	h := newHub(t)
	outer := h.Cache
	h.Cache = filepath.Join(outer, "cache")
	for _, name := range []string{"", "m", "../m", "o/..", "o/m/n", "/o/m", `o\p/m`, "o--p/m", "o/m@", "o/m@../x",
		"o/m@a/../../x", "o/m@/x", "o/m\n", "o/m?x", "C:/m"} {
		if _, err := Open(t.Context(), name, h.Options); !errors.Is(err, ErrOptions) {
			t.Errorf("%q: %v", name, err)
		}
	}
	for _, file := range []string{"../x", "/x", "a/../../x", ".", ""} {
		expectError(t, h.open("o/m@refs/pr/1"), file, fs.ErrInvalid, "")
	}
	for _, commit := range []string{"../../../x", first} {
		h.intercept(func(w http.ResponseWriter, r *http.Request) bool {
			answer(w, 200, "X-Repo-Commit", commit, "Etag", `"../../../x"`, "Content-Length", "1")
			io.WriteString(w, r.URL.Path[len(r.URL.Path)-1:])
			return true
		})
		if commit != first {
			expectError(t, h.open("o/m"), "a", ErrUnavailable, "no commit")
		}
	}
	expect(t, h.open("o/m"), "a", "a")
	expect(t, h.open("o/m"), "b", "b") // though its ETag is the same
	if entries, _ := os.ReadDir(outer); len(entries) != 1 {
		t.Error(entries)
	}
}

func TestTheEnvironmentIsReadAsPythonReadsIt(t *testing.T) {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, "token"), []byte("saved\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for variables, want := range map[string]Options{
		"":                                        {},
		"HOME=@":                                  {Cache: "@/.cache/huggingface/hub"},
		"HOME=@ XDG_CACHE_HOME=~/x":               {Cache: "@/x/huggingface/hub"},
		"HF_HOME=@ XDG_CACHE_HOME=x":              {Cache: "@/hub", Token: "saved"},
		"HF_HOME=@ HF_HUB_CACHE=$A/c A=a":         {Cache: "a/c", Token: "saved"},
		"HF_HOME=@ HF_TOKEN=given":                {Cache: "@/hub", Token: "given"},
		"HF_HUB_OFFLINE=true HF_ENDPOINT=e":       {Offline: true, Endpoint: "e"},
		"HF_HUB_OFFLINE=0 HF_HUB_ETAG_TIMEOUT=90": {Timeout: 90 * time.Second},
		"HF_TOKEN=given HF_HUB_DISABLE_IMPLICIT_TOKEN=1": {},
	} {
		got := FromEnvironment(func(name string) string {
			_, rest, _ := strings.Cut(" "+variables, " "+name+"=")
			value, _, _ := strings.Cut(rest, " ")
			return strings.ReplaceAll(value, "@", home)
		})
		got.Cache = filepath.ToSlash(strings.ReplaceAll(got.Cache, home, "@"))
		if fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("%s gives %+v", variables, got)
		}
	}
}
