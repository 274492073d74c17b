package main

import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	mantissaBits = 23
	signBit      = 1 << 31
	// Adding rounder rounds a number to an integer, which is then found in the
	// low bits of the sum.
	rounder = 3 << (mantissaBits - 1)
)

func functionKernels() {
	mapping("exp", exp)
	mapping("sigmoid", sigmoid)
	mapping("log", logarithm)
	sinCos()
	leakyReLU()
	leakyReLUBackward()
	subtractRowMax()
	normalizeRows()
}

// mapping emits dst[i] = f(x[i]). f may destroy its argument.
func mapping(name string, f func(vec) vec) {
	begin(name, "func(dst, x []float32)")
	dst, x := base("dst"), base("x")
	sweep(length("x"), 1, func(s span) { s.store(f(s.load(x)), dst) })
	end()
}

// polynomial returns Σ coefficient(i)·xⁱ for i up to degree.
func polynomial(x vec, degree int, coefficient func(i int) float64) vec {
	p := loaded(constant(coefficient(degree)))
	for i := degree - 1; i >= 0; i-- {
		VFMADD213PS(constant(coefficient(i)), x, p)
	}
	return p
}

func factorial(n int) float64 { return math.Round(math.Gamma(float64(n + 1))) }

// reduceBy takes from x the nearest multiple n of period, which is split into
// terms float32 parts for accuracy, and returns n + rounder.
func reduceBy(x vec, period float64, terms int) vec {
	shifted := loaded(constant(rounder))
	VFMADD231PS(constant(1/period), x, shifted)
	scope(func() {
		n := vector()
		VSUBPS(constant(rounder), shifted, n)
		for range terms {
			VFNMADD231PS(constant(period), n, x)
			period -= float64(float32(period))
		}
	})
	return shifted
}

// exp is 2e^r · 2^(n−1) for x = n·ln 2 + r, by Taylor's series. At the lower
// clamp the second factor's bits are those of 0; at the upper it overflows.
func exp(x vec) vec {
	// With x in this place, a NaN survives.
	VMAXPS(x, loaded(constant(-87.3)), x)
	VMINPS(x, loaded(constant(88.9)), x)
	power := reduceBy(x, math.Ln2, 2)
	VPADDD(bits(126), power, power)
	VPSLLD(U8(mantissaBits), power, power)
	p := polynomial(x, 7, func(i int) float64 { return 2 / factorial(i) })
	VMULPS(power, p, p)
	return p
}

func sigmoid(x vec) vec {
	VXORPS(bits(signBit), x, x)
	e, one := exp(x), loaded(constant(1))
	VADDPS(one, e, e)
	VDIVPS(e, one, e)
	return e
}

// logarithm is e·ln 2 + 2·artanh((m−1)/(m+1)) for x = m·2^e, √½ ≤ m < √2.
func logarithm(x vec) vec {
	m, e, denormal, t := vector(), vector(), vector(), vector()
	VCMPPS(less, constant(0x1p-126), x, denormal)
	VMULPS(constant(1<<mantissaBits), x, m)
	VBLENDVPS(denormal, m, x, m)
	VPSUBD(constant(math.Sqrt2/2), m, e)
	VPSRAD(U8(mantissaBits), e, e)
	VPSLLD(U8(mantissaBits), e, t)
	VPSUBD(t, m, m)
	VPAND(bits(mantissaBits), denormal, denormal)
	VPSUBD(denormal, e, e)
	VCVTDQ2PS(e, e)

	VADDPS(constant(1), m, t)
	VSUBPS(constant(1), m, m)
	VDIVPS(t, m, m)
	VMULPS(m, m, t)
	y := polynomial(t, 4, func(i int) float64 { return 2 / float64(2*i+1) })
	VMULPS(m, y, y)
	VFMADD231PS(constant(math.Ln2), e, y)

	VCMPPS(notLess, constant(math.Inf(1)), x, t)
	VBLENDVPS(t, x, y, y)
	VCMPPS(equal, constant(0), x, t)
	VBLENDVPS(t, constant(math.Inf(-1)), y, y)
	VCMPPS(less, constant(0), x, t)
	VORPS(t, y, y) // All ones are a NaN.
	return y
}

// sinCos uses Taylor's series within a quarter turn. The number of quarter
// turns then exchanges the two results and sets their signs.
func sinCos() {
	begin("sinCos", "func(sin, cos, x []float32)")
	sines, cosines, x := base("sin"), base("cos"), base("x")
	sweep(length("x"), 1, func(s span) {
		r, square, odd, result := s.load(x), vector(), vector(), vector()
		turns := reduceBy(r, math.Pi/2, 3)
		VMULPS(r, r, square)
		series := func(first int) vec {
			return polynomial(square, 4, func(i int) float64 { return float64(1-i%2*2) / factorial(2*i+first) })
		}
		sin, cos := series(1), series(0)
		VMULPS(r, sin, sin)
		VPSLLD(U8(31), turns, odd)
		put := func(ifEven, ifOdd vec, to reg.Register) {
			VBLENDVPS(odd, ifOdd, ifEven, result)
			VPSLLD(U8(30), turns, r)
			VANDPS(bits(signBit), r, r)
			VXORPS(r, result, result)
			s.store(result, to)
		}
		put(sin, cos, sines)
		VPADDD(bits(1), turns, turns)
		put(cos, sin, cosines)
	})
	end()
}

// leak multiplies v by slope in the lanes where sign is not positive.
func leak(v, sign, slope, zero vec) {
	positive, scaled := vector(), vector()
	VCMPPS(greater, zero, sign, positive)
	VMULPS(slope, v, scaled)
	VBLENDVPS(positive, v, scaled, v)
}

func leakyReLU() {
	begin("leakyReLU", "func(dst, x []float32, slope float32)")
	dst, x, slope, zero := base("dst"), base("x"), broadcast(argument("slope")), zeros(1)[0]
	sweep(length("x"), 4, func(s span) {
		v := s.load(x)
		leak(v, v, slope, zero)
		s.store(v, dst)
	})
	end()
}

func leakyReLUBackward() {
	begin("leakyReLUBackward", "func(grad, y []float32, slope float32)")
	grad, y, slope, zero := base("grad"), base("y"), broadcast(argument("slope")), zeros(1)[0]
	sweep(length("y"), 4, func(s span) {
		v := s.load(grad)
		leak(v, s.load(y), slope, zero)
		s.store(v, grad)
	})
	end()
}

// byRows emits a kernel that folds each row of x by op, from identity, into
// totals, and sets the row of dst to apply(total, row). Neither totals nor a
// row may be empty.
func byRows(name string, op func(...Op), identity float64, apply func(...Op)) {
	begin(name, "func(dst, x, totals []float32, cols int)")
	dst, x, totals, cols := base("dst"), base("x"), base("totals"), integer("cols")
	mask, neutral, beforeLast := lastMask(cols), loaded(constant(identity)), copyOf(cols)
	DECQ(beforeLast)
	repeat(length("totals"), func() {
		total, last, i := loaded(neutral), vector(), counter()
		here := span{i, 0, lanes}
		steps(i, beforeLast, lanes, func() { op(here.at(x), total, total) })
		VMASKMOVPS(here.at(x), mask, last)
		VBLENDVPS(mask, last, neutral, last)
		op(last, total, total)
		fold(op, total)
		store(1, total, Mem{Base: totals})
		sweep(cols, 1, func(s span) {
			v := s.load(x)
			apply(total, v, v)
			s.store(v, dst)
		})
		ADDQ(U8(4), totals)
		LEAQ(Mem{Base: x, Index: cols, Scale: 4}, x)
		LEAQ(Mem{Base: dst, Index: cols, Scale: 4}, dst)
	})
	end()
}

func subtractRowMax() { byRows("subtractRowMax", VMAXPS, math.Inf(-1), VSUBPS) }
func normalizeRows()  { byRows("normalizeRows", VADDPS, 0, VDIVPS) }
