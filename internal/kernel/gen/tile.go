package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// tallest[v] is the most rows of a tile that is v vectors wide.
var tallest = [...]int{1: 8, 2: 6, 3: 4, 4: 2, 5: 2, 6: 1, 7: 1, 8: 1, 9: 1}

const tilesSignature = "func(c, from, a, b *float32, cRow, fromRow, aRow, aStep, bStep, bPanel, depth, rows, cols, down, across int)"

func tileKernels() {
	tiles()
	transpose()
	peak()
}

// tiles covers part of a product with down × across tiles of one shape, rows ×
// cols. The other parameters are the fields of kernel's product, with strides
// in bytes. No count may be 0, and across is 1 unless cols is a multiple of 16.
func tiles() {
	begin("tiles", tilesSignature)
	cols, rows := integer("cols"), integer("rows")
	savedMask, ragged := AllocLocal(vectorBytes), copyOf(cols)
	scope(func() { VMOVUPS(lastMask(cols), savedMask) })
	ANDQ(U8(lanes-1), ragged)
	locals := tile{savedMask: savedMask, left: AllocLocal(8), column: AllocLocal(8), panel: AllocLocal(8)}
	choose(inVectors(cols, lanes-1), 1, len(tallest)-1, func(width int) {
		choose(rows, 1, tallest[width], func(height int) {
			choose(ragged, 0, 1, func(ragged int) {
				t := locals
				t.height, t.width, t.inPanel, t.ragged = height, width, 2, ragged == 1
				t.emit()
			})
		})
	})
	end()
}

// wideTiles is tiles for up to 6 rows of 64 columns.
func wideTiles() {
	beginWide("tiles", tilesSignature)
	t := tile{width: 4, inPanel: 1, left: AllocLocal(8), column: AllocLocal(8), panel: AllocLocal(8)}
	choose(integer("rows"), 1, 6, func(height int) {
		t.height = height
		t.emit()
	})
	end()
}

type tile struct {
	// inPanel is how many vectors make 16 columns.
	height, width, inPanel int
	// ragged is set where the last vector is not full.
	ragged bool
	// On the stack: the tiles left in this row of them, the byte offset of the
	// current one in c, and its address in b.
	savedMask, left, column, panel Mem
}

// stridedRows addresses up to eight rows that are a stride apart.
type stridedRows struct {
	bases          []reg.Register
	stride, triple reg.Register
}

func newStridedRows(first reg.Register, stride string, rows int) stridedRows {
	l := stridedRows{bases: []reg.Register{first}}
	if rows > 1 {
		l.stride = integer(stride)
	}
	if rows > 3 {
		l.triple = GP64()
		LEAQ(Mem{Base: l.stride, Index: l.stride, Scale: 2}, l.triple)
	}
	if rows > 4 {
		l.bases = append(l.bases, GP64())
		LEAQ(Mem{Base: first, Index: l.stride, Scale: 4}, l.bases[1])
	}
	return l
}

func (l stridedRows) at(row, vector int) Mem {
	m := vectorAt(l.bases[row/4], vector)
	switch row % 4 {
	case 1, 2:
		return m.Idx(l.stride, uint8(row%4))
	case 3:
		return m.Idx(l.triple, 1)
	}
	return m
}

func (l stridedRows) advance(by Op) {
	for _, b := range l.bases {
		ADDQ(by, b)
	}
}

func (t tile) emit() {
	sums := make([][]vec, t.height)
	for i := range sums {
		sums[i] = vectors(t.width)
	}
	oneTile := func() {
		scope(func() { t.start(sums) })
		scope(func() { t.accumulate(sums) })
		t.finish(sums)
	}
	repeat(argument("down"), func() {
		MOVQ(U32(0), t.column)
		MOVQ(integer("b"), t.panel)
		if t.ragged || t.width%2 == 1 {
			oneTile()
		} else {
			MOVQ(integer("across"), t.left)
			repeat(t.left, func() {
				oneTile()
				ADDQ(U32(t.width/t.inPanel*wideBytes), t.column)
				addTimes(t.width/t.inPanel, "bPanel", t.panel)
			})
		}
		for _, name := range []string{"c", "from", "a"} {
			addTimes(t.height, name+"Row", argument(name))
		}
	})
}

func addTimes(n int, stride string, to Mem) {
	r := integer(stride)
	IMUL3Q(U8(n), r, r)
	ADDQ(r, to)
}

func (t tile) corner(name string) stridedRows {
	first := integer(name)
	ADDQ(t.column, first)
	return newStridedRows(first, name+"Row", t.height)
}

func (t tile) masked(v int) bool { return t.ragged && v == t.width-1 }

// read loads the v-th vector of a row.
func (t tile) read(v int, from Mem, to vec) {
	if t.masked(v) {
		VMOVUPS(t.savedMask, to)
		VMASKMOVPS(from, to, to)
	} else {
		VMOVUPS(from, to)
	}
}

// start loads the sums from from, or clears them if that is nil.
func (t tile) start(sums [][]vec) {
	fresh, started := newLabel("fresh"), newLabel("started")
	CMPQ(argument("from"), U8(0))
	JE(LabelRef(fresh))
	from := t.corner("from")
	for i, row := range sums {
		for v, sum := range row {
			t.read(v, from.at(i, v*2/t.inPanel), sum)
		}
	}
	JMP(LabelRef(started))
	Label(fresh)
	for _, row := range sums {
		for _, sum := range row {
			VXORPS(sum, sum, sum)
		}
	}
	Label(started)
}

// accumulate gives each sum one fused multiply-add per step, in order. That is
// why the shape of the tile never shows in the result.
func (t tile) accumulate(sums [][]vec) {
	a := newStridedRows(integer("a"), "aRow", t.height)
	b := newStridedRows(copyOf(t.panel), "bPanel", (t.width+t.inPanel-1)/t.inPanel)
	aStep, bStep := integer("aStep"), integer("bStep")
	repeat(integer("depth"), func() {
		factor := vector()
		if t.height == 1 {
			VBROADCASTSS(a.at(0, 0), factor)
			other := vector()
			for v, sum := range sums[0] {
				t.read(v, b.at(v/t.inPanel, v%t.inPanel), other)
				VFMADD231PS(other, factor, sum)
			}
		} else {
			others := vectors(t.width)
			for v, other := range others {
				t.read(v, b.at(v/t.inPanel, v%t.inPanel), other)
			}
			for i, row := range sums {
				VBROADCASTSS(a.at(i, 0), factor)
				for v, sum := range row {
					VFMADD231PS(others[v], factor, sum)
				}
			}
		}
		a.advance(aStep)
		b.advance(bStep)
	})
}

func (t tile) finish(sums [][]vec) {
	c := t.corner("c")
	var tails []vec
	for i, row := range sums {
		for v, sum := range row {
			if t.masked(v) {
				tails = append(tails, sum)
			} else {
				VMOVUPS(sum, c.at(i, v*2/t.inPanel))
			}
		}
	}
	if t.ragged {
		storeTails(argument("cols"), tails, func(i int) Mem { return c.at(i, t.width-1) }, c.bases...)
	}
}

// peak does nothing but 12 independent multiply-adds in each of rounds > 0.
func peak() {
	begin("peak", "func(rounds int)")
	multiplyAdds()
}

func widePeak() {
	beginWide("peak", "func(rounds int)")
	multiplyAdds()
}

func multiplyAdds() {
	sums, zero := zeros(12), zeros(1)[0]
	repeat(integer("rounds"), func() {
		for _, sum := range sums {
			VFMADD231PS(zero, zero, sum)
		}
	})
	end()
}

// transpose does as kernel's transposeBlockGo for 8 rows of 4·quads > 0
// columns, with strides in bytes.
func transpose() {
	begin("transpose", "func(dst *float32, dstRow int, x *float32, xRow, quads int)")
	dst, x := newStridedRows(integer("dst"), "dstRow", 4), newStridedRows(integer("x"), "xRow", lanes)
	repeat(integer("quads"), func() {
		rows, pairs := vectors(4), vectors(4)
		for i, v := range rows {
			VMOVUPS(x.at(i, 0), v.AsX())
			VINSERTF128(U8(1), x.at(i+4, 0), v, v)
		}
		for i := range 2 {
			VUNPCKLPS(rows[2*i+1], rows[2*i], pairs[i])
			VUNPCKHPS(rows[2*i+1], rows[2*i], pairs[2+i])
		}
		for j, v := range rows {
			VSHUFPS([]U8{0x44, 0xee}[j%2], pairs[j/2*2+1], pairs[j/2*2], v)
			VMOVUPS(v, dst.at(j, 0))
		}
		x.advance(U8(4 * 4))
		LEAQ(Mem{Base: dst.bases[0], Index: dst.stride, Scale: 4}, dst.bases[0])
	})
	end()
}
