//go:build !linux

package memory

import "math"

func adviseHugePages([]byte) {}

// unclaimed knows no limit: these systems grow their swap on demand.
func unclaimed() (pages, addresses float64) { return math.Inf(1), math.Inf(1) }
