package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// A wideWalk is a walk with x in AVX-512 registers.
type wideWalk struct {
	walk
	xs []vec
}

// eachWidth emits a kernel for an x of one to four whole vectors.
func eachWidth(name, signature string, body func(wideWalk)) {
	beginWide(name, signature)
	w, count := newWalk(), length("x")
	SHRQ(U8(4), count)
	choose(count, 1, 4, func(count int) { body(wideWalk{w, loadWide(base("x"), count)}) })
	w.end()
}

// eachGroup emits body for four rows at a time, and then for one. The table is in a
// cache, so a row's first line is all that it pays to ask for.
func (w wideWalk) eachGroup(body func(rows [][]vec)) {
	for _, group := range []int{4, 1} {
		steps(w.j, w.count, group, func() {
			if group > 1 {
				w.prefetch(group, 1)
			}
			rows := make([][]vec, group)
			for i := range rows {
				rows[i] = loadWide(w.row(i), len(w.xs))
			}
			body(rows)
		})
	}
}

// dots returns x's product with each of one or four rows, in all lanes of that quarter of a vector.
func (w wideWalk) dots(rows [][]vec) vec {
	result := vector()
	scope(func() {
		t := vector()
		sum := func(row []vec, total vec) vec {
			VMULPS(row[0], w.xs[0], total)
			for v := 1; v < len(row); v++ {
				VFMADD231PS(row[v], w.xs[v], total)
			}
			return total
		}
		// merge leaves in a the sums of the quarters of a and b that the two orders pick.
		merge := func(a, b vec, first, second U8) {
			VSHUFF32X4(second, b, a, t)
			VSHUFF32X4(first, b, a, a)
			VADDPS(t, a, a)
		}
		if sum(rows[0], result); len(rows) == 1 {
			merge(result, result, 0x44, 0xee)
			merge(result, result, 0x88, 0xdd)
		} else {
			other := vector()
			merge(result, sum(rows[1], other), 0x44, 0xee)
			merge(sum(rows[2], other), sum(rows[3], vector()), 0x44, 0xee)
			merge(result, other, 0x88, 0xdd)
		}
		for _, order := range []U8{0x4e, 0xb1} {
			VPERMILPS(order, result, t)
			VADDPS(t, result, result)
		}
	})
	return result
}

func wideGatherAxpy() {
	eachWidth("gatherAxpy", gatherSignature, func(w wideWalk) {
		w.eachGroup(func(rows [][]vec) {
			for i, row := range rows {
				addRow(w.xs, w.number().Offset(4*i), row)
			}
		})
		storeWide(w.xs, base("x"))
	})
}

// wideGatherGradient keeps a group of rows in registers between their two uses.
func wideGatherGradient() {
	quarters := GLOBL("quarters", RODATA|NOPTR)
	for lane := range 2 * lanes {
		DATA(4*lane, U32(lane/4))
	}
	eachWidth("gatherGradient", gradientSignature, func(w wideWalk) {
		ys, slopes := loadWide(base("y"), len(w.xs)), AllocLocal(wideBytes)
		spread, shift, target := loaded(quarters), broadcast(argument("shift")), broadcast(argument("target"))
		w.eachGroup(func(rows [][]vec) {
			scope(func() {
				scores, weights := w.dots(rows), vector()
				load(len(rows), w.number(), weights)
				VPERMPS(weights, spread, weights)
				VSUBPS(target, scores, scores)
				VFMADD213PS(shift, weights, scores)
				VMOVUPS(scores, slopes)
			})
			for i, row := range rows {
				addRow(ys, slopes.Offset(wideBytes/4*i), row)
			}
		})
		storeWide(ys, base("y"))
	})
}

func addRow(sums []vec, weight Mem, row []vec) {
	scope(func() {
		factor := broadcast(weight)
		for v, sum := range sums {
			VFMADD231PS(row[v], factor, sum)
		}
	})
}

func loadWide(from reg.Register, n int) []vec {
	vs := make([]vec, n)
	for i := range vs {
		vs[i] = loaded(currentVectorAt(from, i))
	}
	return vs
}

func storeWide(vs []vec, to reg.Register) {
	for i, v := range vs {
		VMOVUPS(v, currentVectorAt(to, i))
	}
}
