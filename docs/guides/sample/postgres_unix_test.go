//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// startPostgres starts a server that listens only on a socket in a folder of its own. It returns a function
// that runs a script of psql's in a folder, and returns what that prints.
func startPostgres(t *testing.T, programs string) (psql func(dir, script string) string) {
	home := must(os.MkdirTemp("", "postgres")) // A socket's path must be short.
	t.Cleanup(func() { os.RemoveAll(home) })
	var account *syscall.Credential
	if os.Getuid() == 0 { // The server refuses to run as root.
		const nobody = 65534
		account = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(home, nobody, nobody); err != nil {
			t.Fatal(err)
		}
	}
	run := func(dir, input string, account *syscall.Credential, name string, args ...string) string {
		var stderr strings.Builder
		process := exec.Command(filepath.Join(programs, name), args...)
		process.Dir, process.Stdin, process.Stderr = dir, strings.NewReader(input), &stderr
		process.Env = []string{"PATH=" + os.Getenv("PATH"), "PGCLIENTENCODING=UTF8"} // and no other server's address
		process.SysProcAttr = &syscall.SysProcAttr{Credential: account}
		output, err := process.Output()
		if err != nil {
			t.Fatalf("%s: %v\n%s%s", name, err, output, &stderr)
		}
		return string(output)
	}
	files := filepath.Join(home, "data")
	run(home, "", account, "initdb", "-D", files, "-U", "test", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	run(home, "", account, "pg_ctl", "start", "-w", "-D", files, "-l", filepath.Join(home, "log"),
		"-o", fmt.Sprintf("-c listen_addresses='' -k '%s'", home))
	t.Cleanup(func() { run(home, "", account, "pg_ctl", "stop", "-w", "-D", files, "-m", "immediate") })
	return func(dir, script string) string {
		return run(dir, script, nil, "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", home, "-U", "test", "postgres")
	}
}

// EVENNESS_POSTGRES names the folder of the programs of a PostgreSQL that has pgvector.
func TestPostgresFindsOurNeighbours(t *testing.T) {
	programs := os.Getenv("EVENNESS_POSTGRES")
	if programs == "" {
		t.Skip("EVENNESS_POSTGRES is not set")
	}
	g := readGuide(t, "../search-by-meaning.md")
	bin, psql := build(t, []guide{g}), startPostgres(t, must(filepath.Abs(programs)))
	dir, standIns := newSample(t)
	isReal := !slices.Contains(standIns, encoder)
	for _, s := range g.steps {
		if strings.HasPrefix(s.command, "evenness embed") {
			g.run(t, bin, dir, s.command)
		}
	}
	shown := psql(dir, g.sql)
	for line := range strings.Lines(g.sql) {
		if want, ok := strings.CutPrefix(strings.TrimSpace(line), "-- "); ok && isReal {
			if _, missing := firstMissing([]string{want}, shown); missing {
				t.Errorf("the guide's SQL does not print %q but\n%s", want, shown)
			}
		}
	}

	var ours struct {
		Results []struct {
			ID         string
			Neighbours []struct {
				ID       string
				Distance float64
			}
		}
	}
	search := "evenness search queries-test.tsv --gallery documents.tsv --meaning-only --json --encoder " + encoder
	if err := json.Unmarshal([]byte(g.run(t, bin, dir, search)), &ours); err != nil || len(ours.Results) < 40 {
		t.Fatalf("%d queries, and %v", len(ours.Results), err)
	}
	theirs, lists := map[[2]string]float64{}, map[string][]float64{}
	const all = "SELECT q.id, d.id, d.embedding <-> q.embedding FROM queries q, documents d ORDER BY 3"
	for line := range strings.Lines(psql(dir, all)) {
		cells := strings.Split(strings.TrimSpace(line), "|")
		distance := must(strconv.ParseFloat(cells[2], 64))
		theirs[[2]string(cells)], lists[cells[0]] = distance, append(lists[cells[0]], distance)
	}
	for _, query := range ours.Results {
		for rank, n := range query.Neighbours { // Rows that tie may change places.
			own, atRank := theirs[[2]string{query.ID, n.ID}], lists[query.ID][rank]
			if math.Abs(own-n.Distance)+math.Abs(atRank-n.Distance) > 1e-5 {
				t.Errorf("%s: at rank %d we have %+v; PostgreSQL has %v for it, and %v there",
					query.ID, rank+1, n, own, atRank)
			}
		}
	}

	awkward := []string{`\.`, `\N`, "a\tb\r\nc\\", `'); DROP TABLE documents; --`, `"é", 中文 😀`, "NULL"}
	var lines []byte
	for _, text := range awkward {
		lines = fmt.Appendf(lines, `{"id":%s,"text":%[1]s}`+"\n", must(json.Marshal(text)))
	}
	if err := os.WriteFile(filepath.Join(dir, "awkward.jsonl"), lines, 0o666); err != nil {
		t.Fatal(err)
	}
	g.run(t, bin, dir, "evenness embed awkward.jsonl -o awkward.copy --encoder "+encoder)
	var loaded []string
	err := json.Unmarshal([]byte(psql(dir, "CREATE TABLE awkward (LIKE documents);\n\\copy awkward FROM awkward.copy\n"+
		"SELECT json_agg(body) FROM awkward WHERE id = body")), &loaded)
	if err != nil || !slices.Equal(loaded, awkward) {
		t.Errorf("it loads %q, and %v", loaded, err)
	}
}
