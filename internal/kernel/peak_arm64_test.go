//go:build !purego

package kernel

// peak keeps the multiply-add units full and returns the operations done.
func peak(rounds int) int {
	peakNEON(rounds)
	return rounds * 24 * 2 * 4
}
