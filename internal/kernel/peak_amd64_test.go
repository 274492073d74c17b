//go:build !purego

package kernel

// peak keeps the multiply-add units full and returns the operations done.
func peak(rounds int) int {
	if !hasAVX2 {
		return 0
	}
	if hasAVX512 {
		peakAVX512(rounds)
		return rounds * 12 * 4 * lanes
	}
	peakAVX2(rounds)
	return rounds * 12 * 2 * lanes
}
