//go:build !linux

package main

import (
	"math"
	"os"
)

func peakMegabytes(*os.ProcessState) float64 { return math.NaN() }

func processorSeconds() float64 { return math.NaN() }
