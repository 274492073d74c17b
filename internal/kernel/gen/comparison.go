package main

import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The places of kernel.Comparison's fields after User.
const (
	chosenAt, sizeAt = 4, 8
	itemsAt          = 12
	countsAt         = itemsAt + 2*vectorBytes
)

// widestMargin keeps sums of exponentials finite.
const widestMargin = 40

// A comparison has on the stack, for each of its items, the address of its row,
// and the odds, gain and keep of that row. The user's keep comes after theirs.
type comparison struct {
	descent
	rows, odds, gains, keeps Mem
}

// descendComparisons takes AVX-512, if wide, only to move rows of the usual width, which is most of the work.
func descendComparisons(wide bool) {
	start := begin
	if wide {
		start = beginWide
	}
	start("descendComparisons", tablesSignature+"rate, decay float32, steps *int32, n int) bool")
	c := comparison{rows: AllocLocal(2 * lanes * 8), odds: AllocLocal(2 * vectorBytes), gains: AllocLocal(2 * vectorBytes), keeps: AllocLocal(3 * vectorBytes)}
	eachStep(comparisonBytes, func(d descent) {
		c.descent, registers = d, narrowRegisters
		u := d.row("users", 0)
		scope(func() { c.findOdds(u) })
		scope(c.findGains)
		if wide && d.unrolled {
			registers = wideRegisters
			c.move(u, counter(), usualRowBytes/wideBytes)
			return
		}
		column, width := counter(), integer("rowBytes")
		for _, vectors := range []int{4, 1} {
			loop, done, last := newLabel("columns"), newLabel("moved"), GP64()
			Label(loop)
			LEAQ(Mem{Base: column, Disp: vectors * vectorBytes}, last)
			CMPQ(last, width)
			JG(LabelRef(done))
			scope(func() { c.move(u, column, vectors) })
			MOVQ(last, column)
			JMP(LabelRef(loop))
			Label(done)
		}
	})
}

func (c comparison) field(at int) reg.Register {
	value := GP64()
	MOVLQSX(c.step.Offset(at), value)
	return value
}

// findOdds sets each item's to e to the power of its score less the first's.
func (c comparison) findOdds(u reg.Register) {
	first, done := vector(), newLabel("odds")
	VMOVUPS(loaded(constant(1)), c.odds.Offset(vectorBytes))
	for half := range 2 {
		if half == 1 {
			CMPL(c.step.Offset(sizeAt), U8(lanes))
			JE(LabelRef(done))
		}
		scope(func() {
			var rows [lanes]reg.Register
			for k := range rows {
				rows[k] = c.row("items", itemsAt+4*(half*lanes+k))
				MOVQ(rows[k], c.rows.Offset(8*(half*lanes+k)))
			}
			margins := vector()
			scope(func() {
				sums := append([]vec{margins}, zeros(lanes-1)...)
				VXORPS(margins, margins, margins)
				c.across(func(column func(reg.Register) Mem) {
					a := loaded(column(u))
					for k, row := range rows {
						VFMADD231PS(column(row), a, sums[k])
					}
				})
				laneSums(sums)
			})
			if half == 0 {
				VBROADCASTSS(margins.AsX(), first)
			}
			VSUBPS(first, margins, margins)
			VMAXPS(margins, loaded(constant(-widestMargin)), margins)
			VMINPS(margins, loaded(constant(widestMargin)), margins)
			VMOVUPS(exp(margins), c.odds.Offset(half*vectorBytes))
		})
	}
	Label(done)
}

// findGains sets gains and keeps. A pair's sigmoid is the negative's share of their odds.
func (c comparison) findGains() {
	pairRate, chosen, isChosen := vector(), vector(), vector()
	scope(func() {
		size, rate, keep, t := broadcast(c.step.Offset(sizeAt)), broadcast(argument("rate")), vector(), vector()
		VBROADCASTSS(c.step.Offset(chosenAt), chosen)
		VPCMPGTD(laneNumbers(), chosen, isChosen)
		VPSUBD(chosen, size, size)
		VCVTDQ2PS(size, size)
		VCVTDQ2PS(chosen, chosen)
		VDIVPS(size, rate, pairRate)
		decay := broadcast(argument("decay"))
		keepOf := func(rate vec) vec {
			VMOVUPS(constant(1), keep)
			VFNMADD231PS(rate, decay, keep)
			return keep
		}
		VMULPS(chosen, rate, t)
		VMOVUPS(keepOf(t), c.keeps.Offset(2*vectorBytes))
		VMULPS(chosen, pairRate, t)
		VMOVUPS(keepOf(t), c.keeps.Offset(vectorBytes))
		VBLENDVPS(isChosen, rate, t, t)
		VMOVUPS(keepOf(t), c.keeps)
	})
	odds, weighted, gains := vectors(2), vectors(2), zeros(2)
	for half := range 2 {
		VMOVUPS(c.odds.Offset(half*vectorBytes), odds[half])
		VMULPS(c.step.Offset(countsAt+half*vectorBytes), pairRate, weighted[half])
		VMULPS(odds[half], weighted[half], weighted[half])
	}
	p := c.field(chosenAt)
	repeat(p, func() {
		own, shares := broadcast(c.odds.Idx(p, 4).Offset(-4)), vectors(2)
		for half, share := range shares {
			VADDPS(own, odds[half], share)
			VDIVPS(share, weighted[half], share)
			VSUBPS(share, gains[half], gains[half])
		}
		VADDPS(shares[1], shares[0], shares[0])
		fold(VADDPS, shares[0])
		// The sum goes to lane p − 1.
		VMOVQ(p, own.AsX())
		VPBROADCASTD(own.AsX(), own)
		VPSUBD(bits(1), own, own)
		VPCMPEQD(laneNumbers(), own, own)
		VANDPS(own, shares[0], own)
		VADDPS(own, gains[0], gains[0])
	})
	for half, gain := range gains {
		VMOVUPS(gain, c.gains.Offset(half*vectorBytes))
	}
}

// move takes the step in so many vectors of columns.
func (c comparison) move(u, column reg.Register, n int) {
	at := func(row reg.Register, v int) Mem { return currentVectorAt(row, v).Idx(column, 1) }
	users, next, keepUser := vectors(n), vectors(n), broadcast(c.keeps.Offset(2*vectorBytes))
	for v := range n {
		VMOVUPS(at(u, v), users[v])
		VMULPS(keepUser, users[v], next[v])
	}
	k := counter()
	steps(k, c.field(sizeAt), 2, func() {
		for j := range 2 {
			scope(func() {
				row := copyOf(c.rows.Idx(k, 8).Offset(8 * j))
				ADDQ(column, row)
				gain, keep, b := broadcast(c.gains.Idx(k, 4).Offset(4*j)), broadcast(c.keeps.Idx(k, 4).Offset(4*j)), vector()
				for v := range n {
					VMOVUPS(currentVectorAt(row, v), b)
					VFMADD231PS(gain, b, next[v])
					VMULPS(keep, b, b)
					VFMADD231PS(gain, users[v], b)
					VMOVUPS(b, currentVectorAt(row, v))
				}
			})
		}
	})
	for v := range n {
		VMOVUPS(next[v], at(u, v))
	}
}

// laneSums sets lane k of v[0] to the sum of the lanes of v[k].
func laneSums(v []vec) {
	for _, pair := range [][2]int{{0, 1}, {2, 3}, {4, 5}, {6, 7}, {0, 2}, {4, 6}} {
		VHADDPS(v[pair[1]], v[pair[0]], v[pair[0]])
	}
	VPERM2F128(U8(0x21), v[4], v[0], v[1])
	VBLENDPS(U8(0xf0), v[4], v[0], v[0])
	VADDPS(v[1], v[0], v[0])
}
