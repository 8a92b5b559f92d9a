// Package api has only tests. They hold the module to its order of imports, and to
// the Go snippets and the links in its docs.
package api
