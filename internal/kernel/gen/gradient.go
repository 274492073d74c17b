package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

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
	g := gradient{walk: beginWalk("gatherGradient", "func(perRow, x, y, table []float32, height, stride int, rows []int32, shift, target float32) bool")}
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

func (g gradient) products(n int) []vec {
	totals, rows := vectors(n), make([]reg.Register, n)
	for i := range rows {
		rows[i] = g.row(i)
	}
	for v := range g.ys {
		scope(func() {
			x := loaded(vectorAt(g.x, v))
			for i, row := range rows {
				if v == 0 {
					VMULPS(vectorAt(row, v), x, totals[i])
				} else {
					VFMADD231PS(vectorAt(row, v), x, totals[i])
				}
			}
		})
	}
	return totals
}

func (g gradient) keepSlopes(totals []vec) {
	n, t := len(totals), vector()
	scores, shift := sumEach(totals, t), broadcast(argument("shift"))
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
