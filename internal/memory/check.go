package memory

import (
	"fmt"
	"runtime"
	"runtime/metrics"
)

// A Shortage is work that does not fit.
type Shortage struct {
	// Need and Free are in bytes, and leave out what is held already.
	Need, Free   float64
	Work, Remedy string
}

func (s *Shortage) Error() string {
	return fmt.Sprintf("%s needs about %s of memory, and %s is free: %s, or use a machine with more", s.Work, Size(s.Need), Size(s.Free), s.Remedy)
}

// Size shows a number of bytes.
func Size(bytes float64) string {
	if bytes < 1e9 {
		return fmt.Sprintf("%.0f MB", bytes/1e6)
	}
	return fmt.Sprintf("%.1f GB", bytes/1e9)
}

// reserve is kept for small allocations, which nothing checks.
const reserve = 96 << 20

// Check returns a *Shortage unless the process can take need more bytes.
func Check(need float64, work, remedy string) error {
	if left, fits := room(need, manyTables); !fits {
		return &Shortage{need, left, work, remedy}
	}
	return nil
}

// The heap never gives addresses back, and its idle ones lie in pieces. These are
// the shares of them that count: a large table may fit into none.
const manyTables, oneTable = 0.5, 0

func room(need, idleShare float64) (left float64, fits bool) {
	if need < largeBytes || need <= free(idleShare) {
		return 0, true
	}
	runtime.GC() // Garbage counts as held until it is found.
	left = free(idleShare)
	return left, need <= left
}

// Capacity returns the bytes that a process which holds little yet can take, or +Inf if that is not known.
func Capacity() float64 { return free(manyTables) }

// free returns the bytes that the process can still take, or +Inf if that is not known.
func free(idleShare float64) float64 {
	idle := []metrics.Sample{{Name: "/memory/classes/heap/free:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(idle)
	kept, released := float64(idle[0].Value.Uint64()), float64(idle[1].Value.Uint64())
	pages, addresses := unclaimed()
	return max(0, min(pages+kept, addresses+idleShare*(kept+released))-reserve)
}

// Recover turns the panic of Large into *err. It must be deferred itself.
func Recover(err *error) { Handle(recover(), err) }

// Handle is Recover for what recover returned.
func Handle(cause any, err *error) {
	if shortage, ok := cause.(*Shortage); ok {
		*err = shortage
	} else if cause != nil {
		panic(cause)
	}
}
