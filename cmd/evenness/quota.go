//go:build go1.25

// Go keeps GOMAXPROCS within a container's quota of processor time only for modules that ask for Go 1.25, or for
// these settings. Otherwise the threads would spend the quota early in each period, and all be stopped for the rest.

//go:debug containermaxprocs=1
//go:debug updatemaxprocs=1

package main
