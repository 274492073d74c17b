//go:build !purego

package kernel

const (
	lanes = 8
	// A tile of AVX-512 has these many rows and columns.
	wideRows, wideCols = 6, 64
)

// tallest[v] is the most rows of a tile that is v vectors wide.
var tallest = [...]int{1: 8, 2: 6, 3: 4, 4: 2, 5: 2, 6: 1, 7: 1, 8: 1, 9: 1}

// multiply computes a product none of whose sizes is 0. Tiles are 6 × 16, or
// wider for fewer rows, so that enough sums are under way at once. The last
// tile of a row takes an odd vector with it.
func multiply(p *product) {
	if !hasAVX2 {
		multiplyGo(p)
		return
	}
	if across := p.cols / wideCols; hasAVX512 && p.rows > 2 && across > 0 {
		p.wideStrip(across)
		if p.cols > across*wideCols {
			rest := *p
			rest.keepCols(across*wideCols, wideCols)
			multiply(&rest)
		}
		return
	}
	shift := 4
	if p.rows <= 2 {
		shift = 7 - p.rows
	}
	across := p.cols >> shift
	if rest := p.cols - across<<shift; across > 0 && rest > 0 && rest <= lanes {
		across--
	}
	if across > 0 {
		p.strip(0, 1<<shift, across)
	}
	if done := across << shift; done < p.cols {
		p.strip(done, p.cols-done, 1)
	}
}

// strip computes across·cols columns from j on.
func (p *product) strip(j, cols, across int) {
	height := tallest[(cols+lanes-1)/lanes]
	for i := 0; i < p.rows; {
		rows, down := p.rows-i, 1
		if rows > height {
			rows, down = height, rows/height
		}
		c, from, a, b := p.corner(i, j)
		tilesAVX2(c, from, a, b, 4*p.cRow, 4*p.fromRow, 4*p.aRow, 4*p.aStep, 4*p.bStep, 4*p.bPanel, p.depth, rows, cols, down, across)
		i += rows * down
	}
}

// wideStrip computes the first across·wideCols columns.
func (p *product) wideStrip(across int) {
	for i := 0; i < p.rows; {
		rows := min(p.rows-i, wideRows)
		down := (p.rows - i) / rows
		c, from, a, b := p.corner(i, 0)
		tilesAVX512(c, from, a, b, 4*p.cRow, 4*p.fromRow, 4*p.aRow, 4*p.aStep, 4*p.bStep, 4*p.bPanel, p.depth, rows, wideCols, down, across)
		i += rows * down
	}
}

func transposeBlock(dst []float32, dstRow int, x []float32, xRow, rows, cols int) {
	i, whole := 0, cols&^3
	for ; hasAVX2 && whole > 0 && i+lanes <= rows; i += lanes {
		transposeAVX2(&dst[i], 4*dstRow, &x[i*xRow], 4*xRow, whole/4)
		if whole < cols {
			transposeBlockGo(dst[whole*dstRow+i:], dstRow, x[i*xRow+whole:], xRow, lanes, cols-whole)
		}
	}
	if i < rows && cols > 0 {
		transposeBlockGo(dst[i:], dstRow, x[i*xRow:], xRow, rows-i, cols)
	}
}
