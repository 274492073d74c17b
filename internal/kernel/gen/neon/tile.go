package main

import "fmt"

// The sums of a tile take the first 24 vector registers.
const (
	tallest = 6
	firstB  = 24
	firstA  = 28
)

// General registers of a tile. R19 to R24 walk along the rows of a.
const (
	c, from, a, b                             = "R0", "R1", "R2", "R3"
	cRow, fromRow, aRow, aStep, bStep, bPanel = "R4", "R5", "R6", "R7", "R8", "R9"
	depth, tileRows, shift, down, across      = "R10", "R11", "R12", "R13", "R14"
	left, column, steps, cursor, panel        = "R11", "R12", "R15", "R25", "R26"
)

// tiles is like its namesake for AVX2, but a tile has 2^shift columns, up to
// 16, and across is 1 for fewer.
func tiles() {
	begin("tiles", 120)
	for i, name := range []string{
		"c", "from", "a", "b", "cRow", "fromRow", "aRow", "aStep", "bStep", "bPanel", "depth", "rows", "shift", "down", "across",
	} {
		emit("MOVD %s+%d(FP), R%d", name, 8*i, i)
	}
	choose(shift, 0, 4, func(shift int) {
		choose(tileRows, 1, tallest, func(height int) {
			tile{height, max(1, 1<<shift/lanes), min(lanes, 1<<shift)}.emit()
		})
	})
}

// A tile's rows are each of several vectors, of width numbers.
type tile struct{ height, vectors, width int }

func (t tile) emit() {
	repeat(down, func() {
		emit("MOVD %s, %s", across, left)
		emit("MOVD %s, %s", b, panel)
		emit("MOVD ZR, %s", column)
		repeat(left, func() {
			t.start()
			t.accumulate()
			t.eachSum(c, cRow, func(sum int, at string) { store(t.width, sum, at) })
			emit("ADD %s, %s", bPanel, panel)
			emit("ADD $64, %s", column)
		})
		emit("MOVD $%d, %s", t.height, cursor)
		for _, p := range [][2]string{{c, cRow}, {from, fromRow}, {a, aRow}} {
			emit("MADD %s, %s, %s, %[2]s", p[1], p[0], cursor)
		}
	})
	emit("RET")
}

func (t tile) eachSum(matrix, stride string, body func(sum int, at string)) {
	emit("ADD %s, %s, %s", column, matrix, cursor)
	for i := range t.height {
		if i > 0 {
			emit("ADD %s, %s", stride, cursor)
		}
		for v := range t.vectors {
			body(i*t.vectors+v, vectorAt(cursor, v))
		}
	}
}

func (t tile) start() {
	fresh, started := newLabel("fresh"), newLabel("started")
	emit("CBZ %s, %s", from, fresh)
	t.eachSum(from, fromRow, func(sum int, at string) { load(t.width, at, sum) })
	emit("B %s", started)
	place(fresh)
	for sum := range t.height * t.vectors {
		zero(sum)
	}
	place(started)
}

func (t tile) accumulate() {
	rowOfA := func(i int) string { return fmt.Sprintf("R%d", 19+i) }
	emit("MOVD %s, %s", a, rowOfA(0))
	for i := 1; i < t.height; i++ {
		emit("ADD %s, %s, %s", aRow, rowOfA(i-1), rowOfA(i))
	}
	emit("MOVD %s, %s", panel, cursor)
	emit("MOVD %s, %s", depth, steps)
	repeat(steps, func() {
		for v := range t.vectors {
			load(t.width, vectorAt(cursor, v), firstB+v)
		}
		emit("ADD %s, %s", bStep, cursor)
		for i := range t.height {
			factor := firstA + i%4
			emit("VLD1R.P (%s)(%s), [V%d.S4]", rowOfA(i), aStep, factor)
			for v := range t.vectors {
				fmla(firstB+v, factor, i*t.vectors+v)
			}
		}
	})
}

// peak does nothing but 24 independent multiply-adds in each of rounds > 0.
func peak() {
	begin("peak", 8)
	emit("MOVD rounds+0(FP), R0")
	for v := range firstB + 1 {
		zero(v)
	}
	repeat("R0", func() {
		for sum := range firstB {
			fmla(firstB, firstB, sum)
		}
	})
	emit("RET")
}
