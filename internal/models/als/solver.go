package als

import (
	"github.com/evenhand-go/evenhand/internal/kernel"
)

// A system is what one side's rows are fitted to. A row x minimises
//
//	Σ confidence·(liked − x·y)² + decay·‖x‖²
//
// over all rows y of table, where liked is 1 for those in its history and 0 for
// the others, whose confidence is 1. With G = tableᵀ·table + decay·I, that is
//
//	(G + Σ (confidence − 1)·y·yᵀ)·x = Σ confidence·y
//
// with sums over the history alone.
type system struct {
	table kernel.Matrix
	// inverse is G⁻¹.
	inverse kernel.Matrix
	weighting
}

// A history lists rows of a system's table. counts may be nil.
type history struct {
	rows   []int32
	counts []float32
}

// A solver runs conjugate gradients on a block of rows at once. Preconditioned
// by G, a system has eigenvalues from 1 to the confidence, and mostly near 1,
// so it needs few steps. A row's bits do not depend on the others in its block.
type solver struct {
	*system
	// With r for residual, preconditioned is G⁻¹·r, and stretched is G·direction.
	residual, preconditioned, direction, stretched kernel.Matrix
	// size is each row's r·G⁻¹·r, and enough the size at which it is solved.
	size, enough  []float32
	product       []float32
	scores, extra [chunk]float32
}

// chunk is the most rows of a history that get their confidences at a time.
const chunk = 512

// solved is the share of a residual's first size that is left to rounding.
const solved = 1e-9

// start sets the residuals of x, given G. Without that, x is zero.
func (s *solver) start(x, gram kernel.Matrix, histories []history) {
	for _, m := range []*kernel.Matrix{&s.residual, &s.preconditioned, &s.direction, &s.stretched} {
		m.Resize(x.Rows, x.Cols)
	}
	if gram.Rows > 0 {
		kernel.Mul(s.residual, x, gram)
	} else {
		clear(s.residual.Data)
	}
	for i, h := range histories {
		for lo := 0; lo < len(h.rows); lo += chunk {
			rows, extra := s.part(h, lo)
			kernel.GatherGradient(s.residual.Row(i), x.Row(i), extra, -1, 1, s.table, rows)
		}
	}
	kernel.Scale(-1, s.residual.Data)
	kernel.Mul(s.direction, s.residual, s.inverse)
	copy(s.stretched.Data, s.residual.Data)
	s.size, s.enough = s.size[:0], s.enough[:0]
	for i := range histories {
		size := kernel.Dot(s.residual.Row(i), s.direction.Row(i))
		s.size, s.enough = append(s.size, size), append(s.enough, max(size*solved, 1e-30))
	}
}

// part returns a chunk of a history's rows, each with its confidence less 1.
func (s *solver) part(h history, lo int) (rows []int32, extra []float32) {
	rows = h.rows[lo:min(len(h.rows), lo+chunk)]
	extra = s.extra[:len(rows)]
	if h.counts == nil {
		s.fill(extra, nil)
	} else {
		s.fill(extra, h.counts[lo:])
	}
	return rows, extra
}

// descend follows start, and moves x by at most so many steps.
func (s *solver) descend(x kernel.Matrix, histories []history, steps int) {
	for left, open := steps-1, true; left >= 0 && open; left-- {
		open = false
		for i, h := range histories {
			if s.size[i] > s.enough[i] {
				s.step(x.Row(i), i, h, left == 0)
				open = true
			}
		}
		if left > 0 && open {
			s.turn()
		}
	}
}

// step moves x to the minimum along its direction. The last needs no new residual.
func (s *solver) step(x []float32, i int, h history, last bool) {
	direction := s.direction.Row(i)
	s.product = append(s.product[:0], s.stretched.Row(i)...)
	var curvature float32
	for lo := 0; lo < len(h.rows); lo += chunk {
		rows, extra := s.part(h, lo)
		if !last {
			kernel.GatherGradient(s.product, direction, extra, 0, 0, s.table, rows)
			continue
		}
		scores := s.scores[:len(rows)]
		kernel.GatherDot(scores, direction, s.table, rows)
		kernel.Hadamard(extra, extra, scores)
		curvature += kernel.Dot(extra, scores)
	}
	curvature += kernel.Dot(direction, s.product)
	if !(curvature > 0) {
		s.size[i] = 0
		return
	}
	kernel.Axpy(s.size[i]/curvature, direction, x)
	kernel.Axpy(-s.size[i]/curvature, s.product, s.residual.Row(i))
}

// turn sets the next directions.
func (s *solver) turn() {
	kernel.Mul(s.preconditioned, s.residual, s.inverse)
	for i, before := range s.size {
		if before > s.enough[i] {
			s.size[i] = kernel.Dot(s.residual.Row(i), s.preconditioned.Row(i))
			kernel.Scale(s.size[i]/before, s.direction.Row(i))
			kernel.Axpy(1, s.preconditioned.Row(i), s.direction.Row(i))
			kernel.Scale(s.size[i]/before, s.stretched.Row(i))
			kernel.Axpy(1, s.residual.Row(i), s.stretched.Row(i))
		}
	}
}
