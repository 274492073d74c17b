package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	// The sizes of kernel.Cell and kernel.Comparison.
	cellBytes       = 12
	comparisonBytes = 12 + 4*vectorBytes
	// usualRowBytes is the width of the default models, whose loops are unrolled.
	usualRowBytes = 8 * vectorBytes
	// cellsAhead is how many cells early a user's row is fetched.
	cellsAhead = 6
)

// tablesSignature begins the signature of each kernel.
const tablesSignature = "func(users, items []float32, userRows, itemRows, rowBytes int, "

func descendKernels() {
	const cells = tablesSignature + "userPulls, itemPulls, userRate, itemRate, userDecay, itemDecay []float32, steps *int32, n int) bool"
	begin("descendCells", cells)
	eachStep(cellBytes, func(d descent) { descendCell(d, false) })
	begin("descendPulledCells", cells)
	eachStep(cellBytes, func(d descent) { descendCell(d, true) })
	descendComparisons(false)
}

// A descent emits one step, whose indexes are at step.
type descent struct {
	step     Mem
	left     reg.Register
	unrolled bool
}

// eachStep emits body for every step, once for the usual width and once for
// any. The function returns false at the first row that does not exist.
func eachStep(stepBytes int, body func(descent)) {
	d := descent{step: Mem{Base: integer("steps")}, left: integer("n")}
	finish := func(ok uint8) {
		result := GP8()
		MOVB(U8(ok), result)
		Store(result, ReturnIndex(0))
		end()
	}
	CMPQ(argument("rowBytes"), U32(usualRowBytes))
	JNE(LabelRef("anyWidth"))
	for _, d.unrolled = range []bool{true, false} {
		if !d.unrolled {
			Label("anyWidth")
		}
		repeat(d.left, func() {
			body(d)
			ADDQ(U32(stepBytes), d.step.Base)
		})
		finish(1)
	}
	Label("missing")
	finish(0)
}

// row returns the address of a row of table, which is one of the users' or the
// items'. The row's index is at this offset from the step.
func (d descent) row(table string, offset int) reg.Register {
	row := GP64()
	MOVLQSX(d.step.Offset(offset), row)
	CMPQ(row, argument(table[:len("user")]+"Rows"))
	JAE(LabelRef("missing"))
	if d.unrolled {
		SHLQ(U8(8), row)
	} else {
		IMULQ(argument("rowBytes"), row)
	}
	ADDQ(base(table), row)
	return row
}

// across emits body for each vector of a row.
func (d descent) across(body func(column func(row reg.Register) Mem)) {
	if d.unrolled {
		for at := 0; at < usualRowBytes; at += vectorBytes {
			scope(func() { body(func(row reg.Register) Mem { return Mem{Base: row, Disp: at} }) })
		}
		return
	}
	at, loop := counter(), newLabel("across")
	Label(loop)
	scope(func() { body(func(row reg.Register) Mem { return Mem{Base: row, Index: at, Scale: 1} }) })
	ADDQ(U8(vectorBytes), at)
	CMPQ(at, argument("rowBytes"))
	JL(LabelRef(loop))
}

func (d descent) prefetch(table string, offset int) {
	row := d.row(table, offset)
	for at := 0; at < usualRowBytes; at += 2 * vectorBytes {
		PREFETCHT0(Mem{Base: row, Disp: at})
	}
}

// product leaves the lanes of a dot product, by way of four sums where it is
// unrolled, since all of a step waits for it.
func (d descent) product(u, v reg.Register) vec {
	sum := zeros(1)[0]
	scope(func() {
		sums, at := []vec{sum}, 0
		if d.unrolled {
			sums = append(sums, zeros(3)...)
		}
		d.across(func(column func(reg.Register) Mem) {
			VFMADD231PS(column(v), loaded(column(u)), sums[at%len(sums)])
			at++
		})
		for ; len(sums) > 1; sums = sums[:len(sums)/2] {
			for i, half := range sums[len(sums)/2:] {
				VADDPS(half, sums[i], sums[i])
			}
		}
	})
	return sum
}

func descendCell(d descent, pulled bool) {
	near := newLabel("nearEnd")
	CMPQ(d.left, U8(cellsAhead))
	JLE(LabelRef(near))
	d.prefetch("users", cellsAhead*cellBytes)
	d.prefetch("items", cellsAhead*cellBytes+4)
	if pulled {
		d.prefetch("userPulls", cellsAhead*cellBytes)
		d.prefetch("itemPulls", cellsAhead*cellBytes+4)
	}
	Label(near)

	u, v := d.row("users", 0), d.row("items", 4)
	sum := d.product(u, v)
	fold(VADDPS, sum)
	miss := broadcast(d.step.Offset(8))
	VSUBPS(sum, miss, miss)
	decayOf := func(decays string, offset int) vec {
		row := GP64()
		MOVLQSX(d.step.Offset(offset), row)
		return broadcast(Mem{Base: base(decays), Index: row, Scale: 4})
	}
	userDecay, itemDecay := decayOf("userDecay", 0), decayOf("itemDecay", 4)
	userRate, itemRate := base("userRate"), base("itemRate")
	var userPull, itemPull reg.Register
	if pulled {
		userPull, itemPull = d.row("userPulls", 0), d.row("itemPulls", 4)
	}
	d.across(func(column func(reg.Register) Mem) {
		move := func(own, partner, decay vec, rate, pull, row reg.Register) {
			next := vector()
			if pulled {
				VMOVUPS(column(pull), next)
				VFMSUB231PS(own, decay, next)
			} else {
				VMULPS(own, decay, next)
			}
			VFMSUB231PS(miss, partner, next)
			VFMADD132PS(column(rate), own, next)
			VMOVUPS(next, column(row))
		}
		a, b := loaded(column(u)), loaded(column(v))
		move(a, b, userDecay, userRate, userPull, u)
		move(b, a, itemDecay, itemRate, itemPull, v)
	})
}
