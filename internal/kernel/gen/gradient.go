package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const gradientSignature = "func(perRow, x, y, table []float32, height, stride int, rows []int32, shift, target float32) bool"

// A gradient emits the three stages of gatherGradient for a group of rows.
type gradient struct {
	walk
	x  reg.Register
	ys []vec
	// slopes holds those of the last group on the stack.
	slopes Mem
}

// gatherGradient needs y to be up to eight whole vectors. It adds one group of rows
// while it takes the products of the next, so that neither waits for the sums across lanes.
func gatherGradient() {
	const group = 4
	g := gradient{walk: beginWalk("gatherGradient", gradientSignature)}
	g.x, g.slopes = base("x"), AllocLocal(4*group)
	choose(inVectors(length("y"), 0), 1, lanes, func(count int) {
		y, single := base("y"), newLabel("single")
		g.ys = nil
		for i := range count {
			g.ys = append(g.ys, loaded(vectorAt(y, i)))
		}
		CMPQ(g.count, U8(group))
		JL(LabelRef(single))
		scope(func() { g.keepSlopes(g.products(group)) })
		MOVQ(U32(group), g.j)
		steps(g.j, g.count, group, func() {
			g.prefetch(group, count)
			totals := g.products(group)
			g.add(-group, group)
			g.keepSlopes(totals)
		})
		g.add(-group, group)
		Label(single)
		steps(g.j, g.count, 1, func() {
			g.keepSlopes(g.products(1))
			g.add(0, 1)
		})
		y = base("y")
		for i, v := range g.ys {
			VMOVUPS(v, vectorAt(y, i))
		}
	})
	g.end()
}

// products sums the even and the odd vectors apart, as the halves of an AVX-512 vector do.
func (g gradient) products(n int) []vec {
	totals, rows := vectors(n), make([]reg.Register, n)
	for i := range rows {
		rows[i] = g.row(i)
	}
	g.everyOther(0, totals, rows)
	for lo := 0; lo < n && len(g.ys) > 1; lo += 2 {
		scope(func() {
			odds := vectors(min(n, 2))
			g.everyOther(1, odds, rows[lo:])
			for i, odd := range odds {
				VADDPS(odd, totals[lo+i], totals[lo+i])
			}
		})
	}
	return totals
}

func (g gradient) everyOther(first int, totals []vec, rows []reg.Register) {
	for v := first; v < len(g.ys); v += 2 {
		scope(func() {
			x := loaded(vectorAt(g.x, v))
			for i, total := range totals {
				if v == first {
					VMULPS(vectorAt(rows[i], v), x, total)
				} else {
					VFMADD231PS(vectorAt(rows[i], v), x, total)
				}
			}
		})
	}
}

// sumByHalves is sumEach in the order of wideWalk.dots: lanes four apart first, then two, then one.
func sumByHalves(totals []vec, t vec) vec {
	a := totals[0]
	if len(totals) == 1 {
		fold(VADDPS, a)
		return a
	}
	for i, low := range totals[:2] {
		VPERM2F128(U8(0x21), totals[i+2], low, t)
		VBLENDPS(U8(0xf0), totals[i+2], low, low)
		VADDPS(t, low, low)
	}
	VSHUFPS(U8(0xee), totals[1], a, t)
	VSHUFPS(U8(0x44), totals[1], a, a)
	VADDPS(t, a, a)
	VEXTRACTF128(U8(1), a, t.AsX())
	VHADDPS(t.AsX(), a.AsX(), a.AsX())
	return a
}

func (g gradient) keepSlopes(totals []vec) {
	n, t := len(totals), vector()
	scores, shift := sumByHalves(totals, t), broadcast(argument("shift"))
	VBROADCASTSS(argument("target"), t)
	VSUBPS(t.AsX(), scores.AsX(), scores.AsX())
	load(n, g.number(), t)
	VFMADD213PS(shift.AsX(), t.AsX(), scores.AsX())
	store(n, scores, g.slopes)
}

// add takes n rows from an offset on, which products has checked.
func (g gradient) add(offset, n int) {
	for i := range n {
		scope(func() {
			row, slope := GP64(), broadcast(g.slopes.Offset(4*i))
			MOVLQSX(Mem{Base: g.rows, Index: g.j, Scale: 4, Disp: 4 * (offset + i)}, row)
			IMULQ(g.stride, row)
			ADDQ(g.table, row)
			for v, y := range g.ys {
				VFMADD231PS(vectorAt(row, v), slope, y)
			}
		})
	}
}
