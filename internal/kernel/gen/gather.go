package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// held is the most vectors of x that stay in registers: 64 factors and up
	// to 8 biases.
	held = 9
	// ahead is how many rows in advance a row is prefetched.
	ahead     = 8
	lineBytes = 64
	// Every kernel here reports whether all rows were below height. Neither x
	// nor rows may be empty.
	gatherSignature = "func(perRow, x, table []float32, height, stride int, rows []int32) bool"
)

func gatherKernels() {
	gatherDot()
	gatherAxpy()
	scatterAxpy()
	gatherGradient()
}

// A walk goes through the listed rows of a table.
type walk struct {
	perRow, table, stride, rows, count, j reg.Register
}

func beginWalk(name, signature string) walk {
	begin(name, signature)
	return newWalk()
}

func newWalk() walk {
	w := walk{base("perRow"), base("table"), integer("stride"), base("rows"), length("rows"), counter()}
	SHLQ(U8(2), w.stride)
	return w
}

func (w walk) end() {
	ok := GP8()
	MOVB(U8(1), ok)
	Store(ok, ReturnIndex(0))
	end()
	Label("outside")
	MOVB(U8(0), ok)
	Store(ok, ReturnIndex(0))
	end()
}

// number is the place of the current row's weight or result.
func (w walk) number() Mem { return Mem{Base: w.perRow, Index: w.j, Scale: 4} }

// row returns the address of the row that comes offset after the current one.
func (w walk) row(offset int) reg.Register {
	r := GP64()
	MOVLQSX(Mem{Base: w.rows, Index: w.j, Scale: 4, Disp: 4 * offset}, r)
	CMPQ(r, argument("height"))
	JAE(LabelRef("outside"))
	IMULQ(w.stride, r)
	ADDQ(w.table, r)
	return r
}

// prefetch asks for the first vectors of n coming rows. A prefetch cannot
// fault, so these rows need no check yet.
func (w walk) prefetch(n, vectors int) {
	skip, r := newLabel("fetched"), GP64()
	LEAQ(Mem{Base: w.j, Disp: ahead + n}, r)
	CMPQ(r, w.count)
	JG(LabelRef(skip))
	for offset := range n {
		MOVLQSX(Mem{Base: w.rows, Index: w.j, Scale: 4, Disp: 4 * (ahead + offset)}, r)
		IMULQ(w.stride, r)
		for at := 0; at < vectors*vectorBytes; at += lineBytes {
			PREFETCHT0(Mem{Base: w.table, Index: r, Scale: 1, Disp: at})
		}
	}
	Label(skip)
}

// inVectors returns (n + extra) / 8.
func inVectors(n reg.Register, extra int) reg.Register {
	count := GP64()
	LEAQ(Mem{Base: n, Disp: extra}, count)
	SHRQ(U8(3), count)
	return count
}

func vectorAt(r reg.Register, i int) Mem { return Mem{Base: r, Disp: i * vectorBytes} }

func currentVectorAt(r reg.Register, i int) Mem { return Mem{Base: r, Disp: i * currentBytes()} }

// hold loads n vectors from x, the last under mask.
func hold(x reg.Register, n int, mask vec) []vec {
	xs := vectors(n)
	for i, v := range xs[:n-1] {
		VMOVUPS(vectorAt(x, i), v)
	}
	VMASKMOVPS(vectorAt(x, n-1), mask, xs[n-1])
	return xs
}

// gatherDot takes four rows at a time, which share the sums across lanes.
func gatherDot() {
	w := beginWalk("gatherDot", gatherSignature)
	x, n := base("x"), length("x")
	mask, t := lastMask(n), vector()
	choose(inVectors(n, lanes-1), 1, held+1, func(count int) {
		var xs []vec
		if count <= held {
			xs = hold(x, count, mask)
		}
		for _, group := range []int{4, 1} {
			steps(w.j, w.count, group, func() {
				if group > 1 {
					w.prefetch(group, count)
				}
				totals, rows := zeros(group), make([]reg.Register, group)
				for i := range rows {
					rows[i] = w.row(i)
				}
				if xs == nil {
					dotsFromMemory(totals, rows, x, mask, t)
				} else {
					dotsFromRegisters(totals, rows, xs, mask, t)
				}
				store(group, sumEach(totals, t), w.number())
			})
		}
	})
	w.end()
}

func dotsFromRegisters(totals []vec, rows []reg.Register, xs []vec, mask, t vec) {
	for v, x := range xs {
		for i, row := range rows {
			if v < len(xs)-1 {
				VFMADD231PS(vectorAt(row, v), x, totals[i])
			} else {
				VMASKMOVPS(vectorAt(row, v), mask, t)
				VFMADD231PS(t, x, totals[i])
			}
		}
	}
}

func dotsFromMemory(totals []vec, rows []reg.Register, x reg.Register, mask, t vec) {
	here, beforeLast := span{counter(), 0, lanes}, length("x")
	DECQ(beforeLast)
	steps(here.index, beforeLast, lanes, func() {
		v := here.load(x)
		for i, row := range rows {
			VFMADD231PS(here.at(row), v, totals[i])
		}
	})
	v := vector()
	VMASKMOVPS(here.at(x), mask, v)
	for i, row := range rows {
		VMASKMOVPS(here.at(row), mask, t)
		VFMADD231PS(t, v, totals[i])
	}
}

// sumEach returns the sums of one or four vectors in its first lanes. The
// order of additions is the same for both.
func sumEach(totals []vec, t vec) vec {
	first := totals[0]
	if len(totals) == 1 {
		VHADDPS(first, first, first)
		VHADDPS(first, first, first)
	} else {
		VHADDPS(totals[1], first, first)
		VHADDPS(totals[3], totals[2], t)
		VHADDPS(t, first, first)
	}
	VEXTRACTF128(U8(1), first, t.AsX())
	VADDPS(t.AsX(), first.AsX(), first.AsX())
	return first
}

// gatherAxpy adds into x, which must fit in the held vectors.
func gatherAxpy() {
	w := beginWalk("gatherAxpy", gatherSignature)
	x, n := base("x"), length("x")
	mask, t := lastMask(n), vector()
	choose(inVectors(n, lanes-1), 1, held, func(count int) {
		xs, last := hold(x, count, mask), count-1
		steps(w.j, w.count, 1, func() {
			w.prefetch(1, count)
			row, weight := w.row(0), broadcast(w.number())
			for i, v := range xs[:last] {
				VFMADD231PS(vectorAt(row, i), weight, v)
			}
			VMASKMOVPS(vectorAt(row, last), mask, t)
			VFMADD231PS(t, weight, xs[last])
		})
		for i, v := range xs[:last] {
			VMOVUPS(v, vectorAt(x, i))
		}
		ADDQ(U32(last*vectorBytes), x)
		VMOVUPS(xs[last], t)
	})
	TESTQ(U32(lanes-1), n)
	JNZ(LabelRef("tail"))
	VMOVUPS(t, Mem{Base: x})
	Label("tail")
	storeTails(n, []vec{t}, func(int) Mem { return Mem{Base: x} }, x)
	w.end()
}

// scatterAxpy needs x to fit in the held vectors.
func scatterAxpy() {
	w := beginWalk("scatterAxpy", gatherSignature)
	x, n := base("x"), length("x")
	tails, at := map[int]vec{4: vector(), 2: vector(), 1: vector()}, copyOf(n)
	ANDQ(I8(-lanes), at)
	pieces(n, func(width int) {
		load(width, span{at, 0, width}.at(x), tails[width])
		ADDQ(U8(width), at)
	})
	choose(inVectors(n, 0), 0, held, func(whole int) {
		xs := make([]vec, whole)
		for i := range xs {
			xs[i] = loaded(vectorAt(x, i))
		}
		steps(w.j, w.count, 1, func() {
			w.prefetch(1, whole+1)
			row, weight, t := w.row(0), broadcast(w.number()), vector()
			add := func(width int, v vec, to Mem) {
				load(width, to, t)
				VFMADD231PS(v, weight, t)
				store(width, t, to)
			}
			for i, v := range xs {
				add(lanes, v, vectorAt(row, i))
			}
			pieces(n, func(width int) {
				add(width, tails[width], vectorAt(row, whole))
				ADDQ(U8(4*width), row)
			})
		})
	})
	w.end()
}
