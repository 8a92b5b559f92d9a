package identity

import (
	"crypto/rand"
	"io"
	"os"
	"runtime/debug"
	"strings"
	"sync"
)

const commandPath = "github.com/evenness/evenness/cmd/evenness"

// Program identifies the code that is running, so that any change to it gives
// another result. It is the first of these that is available:
//
//  1. The versions of the program's modules, if they determine all of its source.
//     Builds of one release for different architectures then have the same identity.
//  2. The digest of the executable. This also covers the code of a library's user,
//     and edits that are not committed. Go's builds are reproducible, so building
//     the same source again in the same way gives the same digest.
//  3. A random text. Under WebAssembly there is no executable to read, and it is
//     better to repeat some work than to reuse the results of other code.
func Program() string { return program() }

var program = sync.OnceValue(func() string {
	info, _ := debug.ReadBuildInfo()
	return identifyProgram(info, executablePaths())
})

// executablePaths returns where the running executable may be found. The path that
// Linux offers comes first, because it stays right when a new build replaces the file.
func executablePaths() []string {
	paths := []string{"/proc/self/exe"}
	if path, err := os.Executable(); err == nil {
		paths = append(paths, path)
	}
	return paths
}

func identifyProgram(info *debug.BuildInfo, executables []string) string {
	if info != nil && versionsDetermineSource(info) {
		versions := []string{info.Path, info.Main.Version}
		for _, module := range info.Deps {
			versions = append(versions, module.Path, module.Version, module.Sum)
		}
		return strings.Join(versions, " ")
	}
	for _, path := range executables {
		if digest, err := digestFile(path); err == nil {
			return digest
		}
	}
	return rand.Text()
}

// versionsDetermineSource reports whether every module was downloaded, and so has a
// checksum. For this module's own command, a commit with no changes is also enough.
// It is not enough for other programs, whose source may be in files that git ignores.
func versionsDetermineSource(info *debug.BuildInfo) bool {
	for _, module := range info.Deps {
		if module.Sum == "" || module.Replace != nil {
			return false
		}
	}
	committed := strings.HasPrefix(info.Main.Version, "v") && !strings.HasSuffix(info.Main.Version, "+dirty")
	return info.Main.Sum != "" || committed && info.Path == commandPath
}

func digestFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := NewDigest()
	_, err = io.Copy(digest, file)
	return digest.String(), err
}
