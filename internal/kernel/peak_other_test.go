//go:build !(amd64 || arm64) || purego

package kernel

// peak is unknown without assembly.
func peak(int) int { return 0 }
