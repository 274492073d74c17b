package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"

	"github.com/evenhand-go/evenhand/internal/memory"
)

// collectEarly keeps a large heap close to what is in use, where Go would let it
// double. Its tables hold no pointers, so a collection is cheap. A small heap is
// left alone, where collecting would take a thirtieth of a short run. The user's
// own settings of the collector win.
func collectEarly() {
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	limitHeap(memory.Capacity())
}

// limitHeap lets less garbage gather as the heap nears what the process can hold.
func limitHeap(capacity float64) {
	// The runtime takes 3% of the limit as its own margin.
	const slack, leastSlack, share = 160 << 20, 24 << 20, 20
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/metadata/other:bytes"}, {Name: "/memory/classes/heap/unused:bytes"}}
	metrics.Read(samples)
	var held int64
	for _, s := range samples {
		held += int64(s.Value.Uint64())
	}
	debug.SetMemoryLimit(held + held/share + int64(min(slack, max(leastSlack, (capacity-float64(held))/2))))
	// Go's first goal is 4 MB for each hundred per cent.
	const leastGoal, firstGoal = 32 << 20, 4 << 20
	debug.SetGCPercent(int(max(100, 100*leastGoal/max(samples[0].Value.Uint64(), firstGoal)-100)))
	// This runs again after each collection.
	runtime.AddCleanup(new([32]byte), func(struct{}) { limitHeap(capacity) }, struct{}{})
}
