package kernel

import "github.com/evenhand-go/evenhand/internal/memory"

// Packed is a table laid out for products with its transpose. It is a copy,
// and safe for concurrent use.
type Packed struct {
	rows, cols int
	// data holds the transposes of each panel rows in turn.
	data []float32
}

// Pack lays out the rows of table for MulPacked.
func Pack(table Matrix) *Packed {
	p := &Packed{table.Rows, table.Cols, make([]float32, roundUp(table.Rows, panel)*table.Cols)}
	p.fill(table)
	return p
}

// PackRows is Pack(table.Gather(rows)), without that copy.
func PackRows(table Matrix, rows []int32) *Packed {
	p, part := &Packed{len(rows), table.Cols, memory.Large[float32](roundUp(len(rows), panel) * table.Cols)}, NewMatrix(panel, table.Cols)
	for lo := 0; lo < len(rows); lo += panel {
		n := min(panel, len(rows)-lo)
		table.GatherInto(part, rows[lo:lo+n])
		transposeBlock(p.data[lo*p.cols:], panel, part.Data, p.cols, n, p.cols)
	}
	return p
}

func (p *Packed) fill(table Matrix) {
	data := table.numbers()
	for lo := 0; lo < p.rows; lo += panel {
		transposeBlock(p.data[lo*p.cols:], panel, data[lo*table.Cols:], table.Cols, min(panel, p.rows-lo), p.cols)
	}
}

// MulPacked sets dst to a·tableᵀ, with Mul's promise.
func MulPacked(dst, a Matrix, table *Packed) { MulPackedRange(dst, a, table, 0) }

// MulPackedRange is MulPacked for the dst.Cols rows of table from first on. A
// number has the same bits in any range. It is fastest where first is a
// multiple of 16.
func MulPackedRange(dst, a Matrix, table *Packed, first int) {
	mustFit(a.Cols == table.cols && first >= 0 && dst.Cols <= table.rows-first)
	var p product
	p.setRows(dst, a)
	if len(p.c) == 0 || p.depth == 0 {
		clear(p.c)
		return
	}
	skip := first % panel
	p.b, p.bStep, p.bPanel = table.data[(first-skip)*p.depth:], panel, panel*p.depth
	if skip > 0 {
		head := p
		head.b, head.cols = p.b[skip:], min(p.cols, panel-skip)
		head.run()
		p.c, p.b, p.cols = p.c[head.cols:], p.b[p.bPanel:], p.cols-head.cols
	}
	p.run()
}

// MulNT sets dst to a·bᵀ, with the bits of MulPacked. Where b is used many
// times, Pack it once.
func MulNT(dst, a, b Matrix) {
	mustFit(dst.Cols == b.Rows)
	space := borrow(roundUp(b.Rows, panel), b.Cols)
	defer spare.Put(space)
	table := Packed{b.Rows, b.Cols, space.Data}
	table.fill(b)
	MulPacked(dst, a, &table)
}
