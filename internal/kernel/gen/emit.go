package main

import (
	"fmt"
	"log"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	lanes       = 8
	vectorBytes = 4 * lanes
)

// Predicates of VCMPPS.
const (
	equal   = U8(0x00)
	less    = U8(0x11)
	notLess = U8(0x15) // true for NaN
	greater = U8(0x1e)
)

// Vector registers are handed out by vector, not by avo, whose allocator does
// not know that writing XMM clears the upper half of YMM.
var (
	narrowRegisters = []vec{
		reg.Y0, reg.Y1, reg.Y2, reg.Y3, reg.Y4, reg.Y5, reg.Y6, reg.Y7,
		reg.Y8, reg.Y9, reg.Y10, reg.Y11, reg.Y12, reg.Y13, reg.Y14, reg.Y15,
	}
	registers    []vec
	used, labels int
)

type vec = reg.VecPhysical

// begin starts the function nameAVX2.
func begin(name, signature string) { beginWith(narrowRegisters, name+"AVX2", signature) }

func beginWith(free []vec, name, signature string) {
	TEXT(name, NOSPLIT, signature)
	Pragma("noescape")
	registers, used, labels = free, 0, 0
}

func end() {
	VZEROUPPER()
	RET()
}

// vector returns a free register, which is taken until its scope ends.
func vector() vec {
	used++
	return registers[used-1]
}

func vectors(n int) []vec {
	vs := make([]vec, n)
	for i := range vs {
		vs[i] = vector()
	}
	return vs
}

func zeros(n int) []vec {
	vs := vectors(n)
	for _, v := range vs {
		VXORPS(v, v, v)
	}
	return vs
}

// currentBytes is the size of the registers that vector hands out.
func currentBytes() int { return int(registers[0].Size()) }

func scope(body func()) {
	before := used
	body()
	used = before
}

func newLabel(name string) string {
	labels++
	return fmt.Sprintf("%s%d", name, labels)
}

// argument returns the place of a parameter on the stack.
func argument(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return basic.Addr
}

func integer(name string) reg.Register { return Load(Param(name), GP64()) }
func base(name string) reg.Register    { return Load(Param(name).Base(), GP64()) }
func length(name string) reg.Register  { return Load(Param(name).Len(), GP64()) }

func copyOf(from Op) reg.Register {
	r := GP64()
	MOVQ(from, r)
	return r
}

func broadcast(from Op) vec {
	v := vector()
	VBROADCASTSS(from, v)
	return v
}

var pool = map[uint32]Mem{}

// bits returns a vector in memory with the pattern in each lane.
func bits(pattern uint32) Mem {
	if _, ok := pool[pattern]; !ok {
		pool[pattern] = GLOBL(fmt.Sprintf("x%08x", pattern), RODATA|NOPTR)
		for at := 0; at < vectorBytes; at += 8 {
			DATA(at, U64(uint64(pattern)<<32|uint64(pattern)))
		}
	}
	return pool[pattern]
}

func constant(v float64) Mem { return bits(math.Float32bits(float32(v))) }

func loaded(from Op) vec {
	v := vector()
	VMOVUPS(from, v)
	return v
}

var numberedLanes Mem

// laneNumbers returns a vector in memory of the integers from 0 up.
func laneNumbers() Mem {
	if numberedLanes.Base == nil {
		numberedLanes = GLOBL("laneNumbers", RODATA|NOPTR)
		for i := range lanes {
			DATA(4*i, U32(i))
		}
	}
	return numberedLanes
}

// lastMask returns the mask of the lanes in use in the last vector of n > 0
// numbers.
func lastMask(n Op) vec {
	count, mask := copyOf(n), vector()
	DECQ(count)
	ANDQ(U8(lanes-1), count)
	INCQ(count)
	VMOVQ(count, mask.AsX())
	VPBROADCASTD(mask.AsX(), mask)
	VPCMPGTD(laneNumbers(), mask, mask)
	return mask
}

// load reads 8, 4, 2 or 1 numbers and clears the other lanes.
func load(width int, from Mem, v vec) {
	switch width {
	case lanes:
		VMOVUPS(from, v)
	case 4:
		VMOVUPS(from, v.AsX())
	case 2:
		VMOVSD(from, v.AsX())
	default:
		VMOVSS(from, v.AsX())
	}
}

func store(width int, v vec, to Mem) {
	switch width {
	case lanes:
		VMOVUPS(v, to)
	case 4:
		VMOVUPS(v.AsX(), to)
	case 2:
		VMOVSD(v.AsX(), to)
	default:
		VMOVSS(v.AsX(), to)
	}
}

// pieces emits body for each of the widths 4, 2 and 1 that make up n mod 8.
// Tails go in pieces because masked stores are slow on AMD processors.
func pieces(n Op, body func(width int)) {
	for _, width := range []int{4, 2, 1} {
		skip := newLabel("skip")
		TESTQ(U32(width), n)
		JZ(LabelRef(skip))
		scope(func() { body(width) })
		Label(skip)
	}
}

// storeTails stores the first n mod 8 lanes of each of vs at place(i), moving
// the cursors on which those places rest. It destroys vs.
func storeTails(n Op, vs []vec, place func(i int) Mem, cursors ...reg.Register) {
	pieces(n, func(width int) {
		for i, v := range vs {
			store(width, v, place(i))
			switch width {
			case 4:
				VEXTRACTF128(U8(1), v, v.AsX())
			case 2:
				VMOVHLPS(v.AsX(), v.AsX(), v.AsX())
			}
		}
		if width > 1 {
			for _, cursor := range cursors {
				ADDQ(U8(4*width), cursor)
			}
		}
	})
}

// fold combines the lanes of v by op, leaving the result in all of them.
func fold(op func(...Op), v vec) {
	scope(func() {
		other := vector()
		VPERM2F128(U8(1), v, v, other)
		op(other, v, v)
		for _, order := range []U8{0x4e, 0xb1} {
			VPERMILPS(order, v, other)
			op(other, v, v)
		}
	})
}

// choose emits body(v) for each v from lo to hi, and runs the one that value
// names. A value out of range runs the nearest.
func choose(value Op, lo, hi int, body func(v int)) {
	if lo == hi {
		scope(func() { body(lo) })
		return
	}
	middle, upper, done := (lo+hi)/2, newLabel("upper"), newLabel("chosen")
	CMPQ(value, U8(middle))
	JG(LabelRef(upper))
	choose(value, lo, middle, body)
	JMP(LabelRef(done))
	Label(upper)
	choose(value, middle+1, hi, body)
	Label(done)
}

// steps runs body and adds step to i for as long as i + step ≤ n.
func steps(i, n reg.Register, step int, body func()) {
	loop, done, last := newLabel("loop"), newLabel("done"), GP64()
	LEAQ(Mem{Base: n, Disp: -step}, last)
	CMPQ(i, last)
	JG(LabelRef(done))
	Label(loop)
	scope(body)
	ADDQ(U8(step), i)
	CMPQ(i, last)
	JLE(LabelRef(loop))
	Label(done)
}

// repeat runs body count > 0 times, and leaves count at 0.
func repeat(count Op, body func()) {
	loop := newLabel("repeat")
	Label(loop)
	scope(body)
	DECQ(count)
	JNZ(LabelRef(loop))
}

func counter() reg.Register {
	i := GP64()
	XORQ(i, i)
	return i
}

// A span is the part of its slices that one call of sweep's body works on.
type span struct {
	index reg.Register
	// slot tells apart the vectors of an unrolled step.
	slot, width int
}

func (s span) at(slice reg.Register) Mem {
	return Mem{Base: slice, Index: s.index, Scale: 4, Disp: s.slot * vectorBytes}
}

func (s span) load(slice reg.Register) vec {
	v := vector()
	load(s.width, s.at(slice), v)
	return v
}

func (s span) store(v vec, slice reg.Register) { store(s.width, v, s.at(slice)) }

// sweep emits body over n numbers. The tail goes through the same instructions
// as the rest, so a number's result does not depend on its position.
func sweep(n reg.Register, unroll int, body func(span)) {
	i, done := counter(), newLabel("swept")
	if unroll > 1 {
		steps(i, n, unroll*lanes, func() {
			for slot := range unroll {
				scope(func() { body(span{i, slot, lanes}) })
			}
		})
	}
	steps(i, n, lanes, func() { body(span{i, 0, lanes}) })
	CMPQ(i, n)
	JE(LabelRef(done))
	pieces(n, func(width int) {
		body(span{i, 0, width})
		if width > 1 {
			ADDQ(U8(width), i)
		}
	})
	Label(done)
}
