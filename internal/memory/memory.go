// Package memory makes large tables and scratch space, and tells what fits.
package memory

import (
	"runtime/metrics"
	"slices"
	"unsafe"
)

// largeBytes is about where ordinary pages outnumber a processor's page cache.
const largeBytes = 8 << 20

// Large is make([]T, n) for a table that may be big and read at random. It asks
// for huge pages, without which most such reads would also miss that cache. If
// the table does not fit, it panics with a Shortage, which Recover turns into an error.
func Large[T any](n int) []T {
	var one T
	size := n * int(unsafe.Sizeof(one))
	if size < largeBytes {
		return make([]T, n)
	}
	if left, fits := room(float64(size), oneTable); !fits {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		panic(&Shortage{float64(size), left, "beside the " + Size(float64(live[0].Value.Uint64())) + " in use, the next step", "give it less data"})
	}
	all := make([]T, n)
	adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&all[0])), size))
	return all
}

// Clone is slices.Clone for a table that may be big, and panics as Large does.
func Clone[T any](table []T) []T {
	var one T
	if len(table)*int(unsafe.Sizeof(one)) < largeBytes {
		return slices.Clone(table)
	}
	return append(Large[T](len(table))[:0], table...)
}

// Grown is slices.Grow for a table that may be big, and panics as Large does.
func Grown[T any](table []T, more int) []T {
	if more <= cap(table)-len(table) {
		return table
	}
	return regrown(table, more)
}

func regrown[T any](table []T, more int) []T {
	// Small tables double. In large ones the spare room would count.
	spare := max(len(table)/4, min(len(table), 1<<20))
	return append(Large[T](len(table) + more + spare)[:0], table...)
}

// Resized returns scratch space of length n, in buffer's storage if it fits.
func Resized[T any](buffer []T, n int) []T {
	if cap(buffer) < n {
		return make([]T, n, 2*n)
	}
	return buffer[:n]
}
