// Package style holds the test of those rules for plain code that a program can check.
package style
