package kernel

// held is the most numbers of a vector that the assembly keeps in registers.
// Longer ones are added to, or from, in parts.
const held = 72

// GatherDot sets out[j] to x · table.Row(rows[j])[:len(x)]. A row's result has
// the same bits whatever other rows are listed.
func GatherDot(out, x []float32, table Matrix, rows []int32) {
	mustFit(len(x) <= table.Cols)
	out = first(out, len(rows))
	if len(x) == 0 {
		clear(out)
		return
	}
	mustExist(gatherDot(out, x, table.numbers(), table.Rows, table.Cols, rows))
}

// GatherAxpy adds Σ weights[j] · table.Row(rows[j])[:len(y)] to y.
func GatherAxpy(y, weights []float32, table Matrix, rows []int32) {
	mustFit(len(y) <= table.Cols)
	weights, data := first(weights, len(rows)), table.numbers()
	for lo := 0; lo < len(y) && len(rows) > 0; lo += held {
		mustExist(gatherAxpy(weights, y[lo:min(len(y), lo+held)], data[lo:], table.Rows, table.Cols, rows))
	}
}

// ScatterAxpy adds weights[j] · x to table.Row(rows[j])[:len(x)] for each j.
// Rows may repeat, but x must not be one of them.
func ScatterAxpy(table Matrix, rows []int32, weights, x []float32) {
	mustFit(len(x) <= table.Cols)
	weights, data := first(weights, len(rows)), table.numbers()
	for lo := 0; lo < len(x) && len(rows) > 0; lo += held {
		mustExist(scatterAxpy(weights, x[lo:min(len(x), lo+held)], data[lo:], table.Rows, table.Cols, rows))
	}
}

// GatherGradient adds to y the gradient by x of
//
//	Σ shift·s + weights[j]·(s − target)²/2, where s = x · table.Row(rows[j])[:len(x)].
//
// That is GatherDot and then GatherAxpy, with each row fetched once.
func GatherGradient(y, x, weights []float32, shift, target float32, table Matrix, rows []int32) {
	mustFit(len(x) <= table.Cols && len(y) == len(x))
	if weights = first(weights, len(rows)); len(rows) > 0 {
		gatherGradient(y, x, weights, shift, target, table, rows)
	}
}

func gatherGradientInParts(y, x, weights []float32, shift, target float32, table Matrix, rows []int32) {
	// So many rows are still in the first-level cache when they are read again.
	var space [64]float32
	for lo := 0; lo < len(rows); lo += len(space) {
		some := rows[lo:min(lo+len(space), len(rows))]
		slopes := space[:len(some)]
		GatherDot(slopes, x, table, some)
		for j, score := range slopes {
			slopes[j] = shift + weights[lo+j]*(score-target)
		}
		GatherAxpy(y, slopes, table, some)
	}
}

func mustExist(exists bool) {
	if !exists {
		panic("kernel: a row is outside its table")
	}
}

// These three report whether every row was below height, and stop at one that
// is not.

func gatherDotGo(out, x, table []float32, height, stride int, rows []int32) bool {
	for j, row := range rows {
		if uint(row) >= uint(height) {
			return false
		}
		out[j] = dotGo(x, table[int(row)*stride:])
	}
	return true
}

func gatherAxpyGo(weights, y, table []float32, height, stride int, rows []int32) bool {
	for j, row := range rows {
		if uint(row) >= uint(height) {
			return false
		}
		axpyGo(weights[j], table[int(row)*stride:][:len(y)], y)
	}
	return true
}

func scatterAxpyGo(weights, x, table []float32, height, stride int, rows []int32) bool {
	for j, row := range rows {
		if uint(row) >= uint(height) {
			return false
		}
		axpyGo(weights[j], x, table[int(row)*stride:])
	}
	return true
}
