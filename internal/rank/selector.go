// Package rank keeps the best k of a stream of scores.
package rank

import (
	"math"

	"github.com/evenhand-go/evenhand/internal/kernel"
)

// Entry is an item with its score.
type Entry struct {
	Item  int32
	Score float32
}

// worse orders entries by score, and equal scores by item.
func (e Entry) worse(than Entry) bool {
	return e.Score < than.Score || e.Score == than.Score && e.Item > than.Item
}

// Hidden is a score that is never selected.
func Hidden() float32 { return float32(math.Inf(-1)) }

// Selector keeps the best k items offered in ascending order, with ties going
// to the earlier one. Most scores only meet a running threshold.
type Selector struct {
	k int
	// heap has the worst entry first, once it is full.
	heap []Entry
	// floor is the score to beat.
	floor float32
}

// Reset empties s, and makes it keep cap(into) entries in into's storage.
func (s *Selector) Reset(into []Entry) {
	*s = Selector{k: cap(into), heap: into[:0], floor: Hidden()}
	if s.k == 0 {
		s.floor = -Hidden()
	}
}

// Scan offers the items first, first+1, … with these scores.
func (s *Selector) Scan(first int, scores []float32) {
	for at := 0; at < len(scores); at++ {
		if at += kernel.NextAbove(scores[at:], s.floor); at < len(scores) {
			s.keep(Entry{int32(first + at), scores[at]})
		}
	}
}

// Offer offers one item.
func (s *Selector) Offer(e Entry) {
	if e.Score > s.floor {
		s.keep(e)
	}
}

func (s *Selector) keep(e Entry) {
	if len(s.heap) == s.k {
		sink(s.heap, 0, e)
	} else if s.heap = append(s.heap, e); len(s.heap) == s.k {
		heapify(s.heap)
	} else {
		return
	}
	s.floor = s.heap[0].Score
}

// Best returns the kept entries, best first. s must be Reset before more use.
func (s *Selector) Best() []Entry {
	if len(s.heap) < s.k {
		heapify(s.heap)
	}
	for end := len(s.heap) - 1; end > 0; end-- {
		last := s.heap[end]
		s.heap[end] = s.heap[0]
		sink(s.heap[:end], 0, last)
	}
	return s.heap
}

func heapify(heap []Entry) {
	for at := len(heap)/2 - 1; at >= 0; at-- {
		sink(heap, at, heap[at])
	}
}

// sink puts e at or below position at, whose entry is overwritten.
func sink(heap []Entry, at int, e Entry) {
	for child := 2*at + 1; child < len(heap); child = 2*at + 1 {
		if child+1 < len(heap) && heap[child+1].worse(heap[child]) {
			child++
		}
		if !heap[child].worse(e) {
			break
		}
		heap[at], at = heap[child], child
	}
	heap[at] = e
}
