//go:build !linux && !darwin

package kernel

import "testing"

func fenced(t testing.TB, n int) []float32 {
	t.Helper()
	if n > 1<<28 {
		t.Skip("needs memory that is mapped only when used")
	}
	return make([]float32, n)
}
