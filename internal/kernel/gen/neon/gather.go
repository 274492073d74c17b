package main

const (
	// held is the most whole vectors of x, which stay in registers.
	held = 18
	// ahead is how many rows in advance a row is prefetched.
	ahead = 8
)

// Vector registers after x's whole vectors: its odd pair and its odd number,
// then scratch space.
const (
	pair = held + iota
	single
	scratch
	weight
	totals
)

// General registers of a walk.
const (
	perRow, x, n, table, height, stride = "R0", "R1", "R2", "R3", "R4", "R5"
	rows, count, lastOffset, row        = "R6", "R7", "R8", "R9"
)

// A parts function calls body for each register v that holds part of x, with
// the place of that part in the vector at pointer.
type parts func(pointer string, body func(width, v int, at string))

// walk emits a kernel that holds x in registers and runs each with the address
// of every listed row in row. It reports whether all rows were below height.
// rows must not be empty.
func walk(name string, each func(parts), writeBack bool) {
	begin(name, 113)
	for _, arg := range [][2]string{
		{"perRow_base+0", perRow}, {"x_base+24", x}, {"x_len+32", n}, {"table_base+48", table},
		{"height+72", height}, {"stride+80", stride}, {"rows_base+88", rows}, {"rows_len+96", count},
	} {
		emit("MOVD %s(FP), %s", arg[0], arg[1])
	}
	emit("LSL $2, %s", stride)
	emit("LSL $2, %s, %s", n, lastOffset)
	emit("SUB $4, %s", lastOffset)
	emit("LSR $2, %s, %s", n, row)
	choose(row, 0, held, func(whole int) {
		all := partsOf(whole)
		all(x, func(width, v int, at string) { load(width, at, v) })
		repeat(count, func() {
			prefetch(whole + 1)
			emit("MOVW.P 4(%s), %s", rows, row)
			emit("CMP %s, %s", height, row)
			emit("BHS outside")
			emit("MADD %s, %s, %s, %[3]s", stride, table, row)
			each(all)
			emit("ADD $4, %s", perRow)
		})
		if writeBack {
			all(x, store)
		}
		emit("B inside")
	})
	place("inside")
	emit("MOVD $1, %s", row)
	emit("MOVB %s, ret+112(FP)", row)
	emit("RET")
	place("outside")
	emit("MOVB ZR, ret+112(FP)")
	emit("RET")
}

func partsOf(whole int) parts {
	return func(pointer string, body func(width, v int, at string)) {
		for v := range whole {
			body(lanes, v, vectorAt(pointer, v))
		}
		ifBit(1, n, func() { body(2, pair, vectorAt(pointer, whole)) })
		ifBit(0, n, func() { body(1, single, "("+pointer+")("+lastOffset+")") })
	}
}

func prefetch(vectors int) {
	skip := newLabel("fetched")
	emit("CMP $%d, %s", ahead, count)
	emit("BLE %s", skip)
	emit("MOVW %d(%s), %s", 4*ahead, rows, row)
	emit("MADD %s, %s, %s, %[3]s", stride, table, row)
	for v := 0; v < vectors; v += 4 {
		emit("PRFM %s, PLDL1KEEP", vectorAt(row, v))
	}
	place(skip)
}

func gatherKernels() {
	walk("gatherDot", func(all parts) {
		for i := range 4 {
			zero(totals + i)
		}
		all(row, func(width, v int, at string) {
			load(width, at, scratch)
			fmla(scratch, v, totals+v%4)
		})
		sumLanes(totals)
		store(1, totals, vectorAt(perRow, 0))
	}, false)

	walk("gatherAxpy", func(all parts) {
		broadcast(vectorAt(perRow, 0), weight)
		all(row, func(width, v int, at string) {
			load(width, at, scratch)
			fmla(scratch, weight, v)
		})
	}, true)

	walk("scatterAxpy", func(all parts) {
		broadcast(vectorAt(perRow, 0), weight)
		all(row, func(width, v int, at string) {
			load(width, at, scratch)
			fmla(v, weight, scratch)
			store(width, scratch, at)
		})
	}, false)
}
