package kernel

import "sync"

const (
	// panel is the number of columns of b that lie together when it is packed.
	panel = 16
	// A block of a product has these many rows and steps, and as many columns
	// as keep its part of b, blockNumbers numbers, in the second-level cache.
	blockRows    = 96
	blockDepth   = 256
	blockNumbers = 32 << 10
	// A b of more than cachedNumbers leaves the first-level cache. Packing it
	// then pays if at least packRows rows use it.
	cachedNumbers = 6 << 10
	packRows      = 24
)

// A product sets c = from + a·b, for rows × cols numbers and depth steps:
//
//	c(i, j)    is c[i·cRow + j]
//	from(i, j) is from[i·fromRow + j], or 0 if from is nil
//	a(i, k)    is a[i·aRow + k·aStep]
//	b(k, j)    is b[k·bStep + j/panel·bPanel + j%panel]
//
// Each number takes its steps in order, however the work is divided.
type product struct {
	c, from, a, b                             []float32
	cRow, fromRow, aRow, aStep, bStep, bPanel int
	rows, cols, depth                         int
}

// keepRows narrows p to at most n rows from lo on; so do the next two.
func (p *product) keepRows(lo, n int) {
	p.c, p.a, p.rows = p.c[lo*p.cRow:], p.a[lo*p.aRow:], min(n, p.rows-lo)
	if p.from != nil {
		p.from = p.from[lo*p.fromRow:]
	}
}

// keepCols needs lo to be a multiple of panel.
func (p *product) keepCols(lo, n int) {
	p.c, p.b, p.cols = p.c[lo:], p.b[lo/panel*p.bPanel:], min(n, p.cols-lo)
	if p.from != nil {
		p.from = p.from[lo:]
	}
}

// keepSteps takes the earlier steps to be in c already.
func (p *product) keepSteps(lo, n int) {
	p.a, p.b, p.depth = p.a[lo*p.aStep:], p.b[lo*p.bStep:], min(n, p.depth-lo)
	if lo > 0 {
		p.from, p.fromRow = p.c, p.cRow
	}
}

// run computes p in blocks that fit the caches.
func (p *product) run() {
	switch {
	case p.rows == 0 || p.cols == 0:
		return
	case p.depth == 0:
		p.start()
		return
	case p.rows <= blockRows && p.depth*p.cols <= cachedNumbers:
		multiply(p)
		return
	}
	depth := min(p.depth, blockDepth)
	width := blockNumbers / depth / panel * panel
	for k := 0; k < p.depth; k += depth {
		for j := 0; j < p.cols; j += width {
			part := *p
			part.keepSteps(k, depth)
			part.keepCols(j, width)
			part.runRows()
		}
	}
}

// start sets c to from.
func (p *product) start() {
	for i := range p.rows {
		if row := p.c[i*p.cRow:][:p.cols]; p.from == nil {
			clear(row)
		} else {
			copy(row, p.from[i*p.fromRow:])
		}
	}
}

func (p *product) runRows() {
	packed := *p
	if p.bStep > 4*panel && p.rows >= packRows && p.depth*p.bStep > cachedNumbers {
		space := borrow(p.depth, roundUp(p.cols, panel))
		defer spare.Put(space)
		packed.packB(space.Data)
	}
	for i := 0; i < p.rows; i += blockRows {
		part := packed
		part.keepRows(i, blockRows)
		multiply(&part)
	}
}

// packB moves a b that lies in plain rows to space, panel by panel.
func (p *product) packB(space []float32) {
	for k := range p.depth {
		row, at := p.b[k*p.bStep:][:p.cols], k*panel
		for ; len(row) > panel; row, at = row[panel:], at+p.depth*panel {
			part := [panel]float32(row)
			*(*[panel]float32)(space[at:]) = part
		}
		copy(space[at:], row)
	}
	p.b, p.bStep, p.bPanel = space, panel, p.depth*panel
}

var spare = sync.Pool{New: func() any { return new(Matrix) }}

// borrow returns scratch space with arbitrary contents, to be put back in spare.
func borrow(rows, cols int) *Matrix {
	m := spare.Get().(*Matrix)
	m.Resize(rows, cols)
	return m
}

func roundUp(n, unit int) int { return (n + unit - 1) / unit * unit }

// multiplyGo computes a product none of whose sizes is 0.
func multiplyGo(p *product) {
	p.start()
	for i := range p.rows {
		c, a := p.c[i*p.cRow:][:p.cols], p.a[i*p.aRow:]
		for j := 0; j < len(c); {
			b := p.b[j/panel*p.bPanel+j%panel:]
			if j+4 <= len(c) {
				p.addFour((*[4]float32)(c[j:]), a, b)
				j += 4
				continue
			}
			sum := c[j]
			for k := range p.depth {
				sum += a[k*p.aStep] * b[k*p.bStep]
			}
			c[j] = sum
			j++
		}
	}
}

func (p *product) addFour(c *[4]float32, a, b []float32) {
	s0, s1, s2, s3 := c[0], c[1], c[2], c[3]
	for k := range p.depth {
		v, row := a[k*p.aStep], (*[4]float32)(b[k*p.bStep:])
		s0 += v * row[0]
		s1 += v * row[1]
		s2 += v * row[2]
		s3 += v * row[3]
	}
	c[0], c[1], c[2], c[3] = s0, s1, s2, s3
}
