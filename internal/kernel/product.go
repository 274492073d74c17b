package kernel

// Mul sets dst to a·b. A row of dst gets the same bits whatever other rows are
// computed with it. In every product, dst must not overlap a or b.
func Mul(dst, a, b Matrix) { mulFrom(dst, a, b, nil, 0) }

// MulAdd adds a·b to dst, with Mul's promise.
func MulAdd(dst, a, b Matrix) { mulFrom(dst, a, b, dst.Data, dst.Cols) }

// MulBias sets each row of dst to bias plus that row of a·b, with the bits of
// FillRows followed by MulAdd.
func MulBias(dst, a, b Matrix, bias []float32) { mulFrom(dst, a, b, first(bias, dst.Cols), 0) }

func mulFrom(dst, a, b Matrix, from []float32, fromRow int) {
	mustFit(b.Rows == a.Cols && b.Cols == dst.Cols)
	var p product
	p.setRows(dst, a)
	p.from, p.fromRow = from, fromRow
	p.b, p.bStep, p.bPanel = b.numbers(), b.Cols, panel
	if b.Cols == 1 && b.Rows >= 8 {
		p.runDots()
	} else {
		p.run()
	}
}

// setRows sets the parts of p that describe dst and a.
func (p *product) setRows(dst, a Matrix) {
	mustFit(dst.Rows == a.Rows)
	p.c, p.cRow, p.rows, p.cols = dst.numbers(), dst.Cols, dst.Rows, dst.Cols
	p.a, p.aRow, p.aStep, p.depth = a.numbers(), a.Cols, 1, a.Cols
}

// runDots computes a product of one column by dot products, since a tile would
// use only one lane of its vectors.
func (p *product) runDots() {
	var rows [64]int32
	var dots [len(rows)]float32
	for i := range min(len(rows), p.rows) {
		rows[i] = int32(i)
	}
	for lo := 0; lo < p.rows; lo += len(rows) {
		n := min(len(rows), p.rows-lo)
		gatherDot(dots[:n], p.b, p.a[lo*p.aRow:], n, p.aRow, rows[:n])
		for i, v := range dots[:n] {
			if p.from != nil {
				v += p.from[(lo+i)*p.fromRow]
			}
			p.c[lo+i] = v
		}
	}
}

// MulAddTN adds aᵀ·b to dst.
func MulAddTN(dst, a, b Matrix) {
	mustFit(a.Rows == b.Rows && dst.Rows == a.Cols && dst.Cols == b.Cols)
	c := dst.numbers()
	// Columns are computed eight at a time, so a narrow dst is cheaper on its side.
	upright, sideways := a.Cols*roundUp(b.Cols, 8), b.Cols*roundUp(a.Cols, 8)
	switch {
	case b.Cols == 1:
		addTN(c, b, a)
	case a.Rows >= 64 && 5*sideways < 4*upright:
		turned := borrow(b.Cols, a.Cols)
		defer spare.Put(turned)
		transpose(*turned, dst)
		addTN(turned.Data, b, a)
		transpose(dst, *turned)
	default:
		addTN(c, a, b)
	}
}

func addTN(c []float32, a, b Matrix) {
	p := product{
		c: c, cRow: b.Cols, from: c, fromRow: b.Cols,
		a: a.numbers(), aRow: 1, aStep: a.Cols,
		b: b.numbers(), bStep: b.Cols, bPanel: panel,
		rows: a.Cols, cols: b.Cols, depth: a.Rows,
	}
	p.run()
}

// FillRows sets every row of dst to v[:dst.Cols].
func FillRows(dst Matrix, v []float32) {
	data := dst.numbers()
	for n := copy(data, first(v, dst.Cols)); n < len(data); {
		n += copy(data[n:], data[:n])
	}
}

// AddColumnSums adds the sum of m's rows to dst[:m.Cols].
func AddColumnSums(dst []float32, m Matrix) {
	dst = first(dst, m.Cols)
	p := product{
		c: dst, from: dst, a: one, b: m.numbers(), bStep: m.Cols, bPanel: panel,
		rows: 1, cols: m.Cols, depth: m.Rows,
	}
	p.run()
}

// one, with strides of 0, is a row of ones of any length.
var one = []float32{1}
