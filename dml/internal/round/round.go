// Package round keeps the settings that a search computes short enough to type.
package round

import "strconv"

// TwoDigits returns x rounded to two significant digits.
func TwoDigits(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 1, 64), 64) // Any formatted number parses.
	return rounded
}
