// Package api has only tests. They hold the module to its order of imports, to the Go snippets
// and the links in its docs, and to the names and snippets in the docs of its releases.
package api
