package hub

// This file has the settings, and the environment variables from which Python's client takes them.

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/evenness/evenness/internal/fault"
)

const defaultTimeout = 30 * time.Second

// Options say where models come from and where they are kept. Only Cache must be set.
// [FromEnvironment] gives the settings that Python's client would use.
type Options struct {
	Cache    string // the folder that holds all models
	Endpoint string // the hub's address; by default https://huggingface.co
	Offline  bool   // use only the cache

	// Token gives access to private and gated models. It is sent only to Endpoint, and never after a redirect.
	Token string

	// Progress, if not nil, is called as each file is downloaded, with counts of bytes.
	Progress func(file string, done, total int64)

	Client    *http.Client  // by default, http.DefaultClient; its CheckRedirect is not used
	Timeout   time.Duration // how long a connection may be silent; by default 30 seconds
	RetryWait time.Duration // the wait before the first retry, which then doubles; by default half a second
}

// FromEnvironment returns the settings that Python's client takes from the environment,
// which it reads through getenv, such as [os.Getenv].
//
//	Cache     HF_HUB_CACHE, or else the folder hub in HF_HOME
//	Endpoint  HF_ENDPOINT
//	Offline   HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE
//	Token     HF_TOKEN, or else what is in the file HF_TOKEN_PATH, or else in the file token in HF_HOME;
//	          but none with HF_HUB_DISABLE_IMPLICIT_TOKEN
//	Timeout   HF_HUB_DOWNLOAD_TIMEOUT or HF_HUB_ETAG_TIMEOUT, in seconds, if longer than the default
//
// HF_HOME is by default the folder huggingface in XDG_CACHE_HOME, or else in ~/.cache.
func FromEnvironment(getenv func(string) string) Options {
	user := getenv("HOME")
	if runtime.GOOS == "windows" {
		user = cmp.Or(getenv("USERPROFILE"), user)
	}
	path := func(variable string) string { return expand(getenv(variable), user, getenv) }
	isOn := func(value string) bool {
		return slices.Contains([]string{"1", "ON", "YES", "TRUE"}, strings.ToUpper(value))
	}
	home := cmp.Or(path("HF_HOME"), within(cmp.Or(path("XDG_CACHE_HOME"), within(user, ".cache")), "huggingface"))
	opts := Options{
		Cache:    cmp.Or(path("HF_HUB_CACHE"), path("HUGGINGFACE_HUB_CACHE"), within(home, "hub")),
		Endpoint: getenv("HF_ENDPOINT"),
		Offline:  isOn(cmp.Or(getenv("HF_HUB_OFFLINE"), getenv("TRANSFORMERS_OFFLINE"))),
	}
	if !isOn(getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) {
		opts.Token = strings.TrimSpace(cmp.Or(getenv("HF_TOKEN"), getenv("HUGGING_FACE_HUB_TOKEN")))
		if opts.Token == "" {
			saved, _ := os.ReadFile(cmp.Or(path("HF_TOKEN_PATH"), within(home, "token"))) // most users have none
			opts.Token = strings.TrimSpace(string(saved))
		}
	}
	for _, variable := range []string{"HF_HUB_DOWNLOAD_TIMEOUT", "HF_HUB_ETAG_TIMEOUT"} {
		if seconds, err := strconv.ParseInt(getenv(variable), 10, 32); err == nil {
			opts.Timeout = max(opts.Timeout, defaultTimeout, time.Duration(seconds)*time.Second)
		}
	}
	return opts
}

// expand replaces a leading ~ with the user's folder, and each variable that is set with its value.
func expand(path, user string, getenv func(string) string) string {
	if user != "" && strings.HasPrefix(filepath.ToSlash(path)+"/", "~/") {
		path = user + path[1:]
	}
	return os.Expand(path, func(variable string) string { return cmp.Or(getenv(variable), "$"+variable) })
}

// within joins a name to a folder, unless the folder is unknown.
func within(folder, name string) string {
	if folder == "" {
		return ""
	}
	return filepath.Join(folder, name)
}

// complete checks the options, and fills in the defaults.
func (o *Options) complete() error {
	o.Endpoint = strings.TrimRight(cmp.Or(o.Endpoint, "https://huggingface.co"), "/")
	o.Client = cmp.Or(o.Client, http.DefaultClient)
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.RetryWait = cmp.Or(o.RetryWait, time.Second/2)
	if o.Progress == nil {
		o.Progress = func(string, int64, int64) {}
	}
	switch address, err := url.Parse(o.Endpoint); {
	case o.Cache == "":
		return fault.Errorf(ErrOptions, "no folder is set for downloaded models (HF_HUB_CACHE)")
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return fault.Errorf(ErrOptions, "the hub's address (HF_ENDPOINT) must be a URL such as https://host")
	case strings.ContainsFunc(o.Token, unicode.IsControl):
		return fault.Errorf(ErrOptions, "the token (HF_TOKEN) has a line break or another control character")
	case o.Timeout < 0 || o.RetryWait < 0:
		return fault.Errorf(ErrOptions, "a timeout or a wait is negative")
	}
	return nil
}
