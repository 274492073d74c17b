package main

import (
	"maps"
	"math"
	"slices"
)

func functionKernels() {
	mapping("exp", exp)
	mapping("sigmoid", sigmoid)
	leak("leakyReLU", "dst", "x", func(_, x string) string { return x })
	leak("leakyReLUBackward", "grad", "y", func(grad, _ string) string { return grad })
	skipNotAbove()
}

// constants hands out the upper 16 vector registers by the bits they hold.
type constants map[uint32]int

func (c constants) bits(pattern uint32) int {
	if _, ok := c[pattern]; !ok {
		c[pattern] = 16 + len(c)
	}
	return c[pattern]
}

func (c constants) of(v float64) int { return c.bits(math.Float32bits(float32(v))) }

// mapping emits dst[i] = f(x[i]). f gets register 0 and may use those up to 15.
func mapping(name string, f func(c constants, x int) int) {
	// A first pass, which is thrown away, finds the constants to load.
	c, start := constants{}, out.Len()
	f(c, 0)
	out.Truncate(start)

	begin(name, 48)
	for _, pattern := range slices.Sorted(maps.Keys(c)) {
		emit("MOVW $%#x, R0", pattern)
		emit("VDUP R0, V%d.S4", c[pattern])
	}
	emit("MOVD dst_base+0(FP), R0")
	emit("MOVD x_base+24(FP), R1")
	emit("MOVD x_len+32(FP), R2")
	sweep(func(width, _ int, dst, x string) {
		load(width, x, 0)
		store(width, f(c, 0), dst)
	})
	emit("RET")
}

// exp follows its namesake for AVX2.
func exp(c constants, x int) int {
	const rounder, power, n = 3 << 22, 1, 2
	fmax(c.of(-87.3), x, x)
	fmin(c.of(88.9), x, x)
	move(c.of(rounder), power)
	fmla(c.of(math.Log2E), x, power)
	fsub(c.of(rounder), power, n)
	fmla(c.of(-math.Ln2), n, x)
	fmla(c.of(float64(float32(math.Ln2))-math.Ln2), n, x)
	emit("VADD V%d.S4, V%d.S4, V%[2]d.S4", c.bits(126), power)
	emit("VSHL $23, V%d.S4, V%[1]d.S4", power)
	factorial := 5040.0
	p := c.of(2 / factorial)
	for i := 7; i > 0; i-- {
		factorial /= float64(i)
		next := n + i
		move(c.of(2/factorial), next)
		fmla(p, x, next)
		p = next
	}
	fmul(power, p, p)
	return p
}

func sigmoid(c constants, x int) int {
	fmul(c.of(-1), x, x)
	e := exp(c, x)
	fadd(c.of(1), e, e)
	fdiv(e, c.of(1), e)
	return e
}

// leak emits a kernel that sets dst to the numbers that source picks, times
// slope where sign is not positive.
func leak(name, dst, sign string, source func(dst, sign string) string) {
	const slope, nought, v, positive, scaled = 0, 1, 2, 3, 4
	begin(name, 52)
	emit("MOVD %s_base+0(FP), R0", dst)
	emit("MOVD %s_base+24(FP), R1", sign)
	emit("MOVD %s_len+32(FP), R2", sign)
	broadcast("slope+48(FP)", slope)
	zero(nought)
	sweep(func(width, _ int, dst, sign string) {
		load(width, source(dst, sign), v)
		load(width, sign, positive)
		fcmgt(nought, positive, positive)
		fmul(slope, v, scaled)
		emit("VBSL V%d.B16, V%d.B16, V%d.B16", scaled, v, positive)
		store(width, positive, dst)
	})
	emit("RET")
}

// skipNotAbove returns how many numbers lie in the leading groups of 16 that
// have none above the threshold.
func skipNotAbove() {
	const threshold = 4
	begin("skipNotAbove", 40)
	emit("MOVD x_base+0(FP), R0")
	emit("MOVD x_len+8(FP), R2")
	broadcast("threshold+24(FP)", threshold)
	emit("MOVD ZR, R1")
	emit("LSR $4, R2")
	emit("CBZ R2, done")
	repeat("R2", func() {
		emit("VLD1.P 64(R0), [V0.S4, V1.S4, V2.S4, V3.S4]")
		for v := range 4 {
			fcmgt(threshold, v, v)
			if v > 0 {
				emit("VORR V%d.B16, V0.B16, V0.B16", v)
			}
		}
		emit("VADDP V0.S4, V0.S4, V0.S4")
		emit("FMOVD F0, R3")
		emit("CBNZ R3, done")
		emit("ADD $16, R1")
	})
	place("done")
	emit("MOVD R1, ret+32(FP)")
	emit("RET")
}
