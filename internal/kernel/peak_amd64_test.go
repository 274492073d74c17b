//go:build !purego

package kernel

// peak keeps the multiply-add units full and returns the operations done.
func peak(rounds int) int {
	if !hasAVX2 {
		return 0
	}
	peakAVX2(rounds)
	return rounds * 12 * 2 * lanes
}
