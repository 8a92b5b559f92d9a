// Package api has only tests. They hold the module to the exported names in
// api.txt, to its order of imports, and to the Go snippets in its docs.
package api
