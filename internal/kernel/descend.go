package kernel

// Lanes divides the width of the tables that stochastic descent works on.
const Lanes = 8

// Cell is one interaction.
type Cell struct {
	User, Item int32
	Value      float32
}

// Side is the users' or the items' half of a factorisation under descent.
type Side struct {
	Table Matrix
	// Rate has a learning rate per column; 0 keeps a column as it is.
	Rate []float32
	// Decay has an L2 penalty per row.
	Decay []float32
	// Pull, which both sides have or neither, is shaped like Table. A penalty
	// centred on a and not on 0 is a pull of decay·a.
	Pull Matrix
}

// DescendCells takes one step of gradient descent for each cell in turn, on
//
//	((Value − u·v)² + decay(u)‖u‖² + decay(v)‖v‖²)/2 − pull(u)·u − pull(v)·v.
//
// The tables are equally wide, a multiple of Lanes.
func DescendCells(users, items *Side, cells []Cell) {
	if checkTables(users.Table, items.Table); len(cells) > 0 {
		descendCells(users, items, cells)
	}
}

func checkTables(users, items Matrix) {
	if users.Cols != items.Cols || users.Cols == 0 || users.Cols%Lanes != 0 ||
		len(users.Data) < users.Rows*users.Cols || len(items.Data) < items.Rows*items.Cols {
		panic("kernel: the tables do not have one width in whole vectors")
	}
}

func descendCellsGo(users, items *Side, cells []Cell) {
	for _, cell := range cells {
		u, v := users.Table.Row(int(cell.User)), items.Table.Row(int(cell.Item))
		miss := cell.Value - Dot(u, v)
		userDecay, itemDecay := users.Decay[cell.User], items.Decay[cell.Item]
		for c, a := range u {
			b := v[c]
			u[c] += users.Rate[c] * (miss*b - userDecay*a)
			v[c] += items.Rate[c] * (miss*a - itemDecay*b)
		}
		if users.Pull.Rows > 0 {
			HadamardAdd(u, users.Rate, users.Pull.Row(int(cell.User)))
			HadamardAdd(v, items.Rate, items.Pull.Row(int(cell.Item)))
		}
	}
}

// Comparison says that a user prefers each of the first Chosen items to each of
// the others, the negatives. Size is Lanes or twice that, and Chosen from 1 to
// under Lanes.
type Comparison struct {
	User, Chosen, Size int32
	Items              [2 * Lanes]int32
	// Counts is 1 for a negative that counts, and 0 for any other item and past Size.
	Counts [2 * Lanes]float32
}

// DescendComparisons takes one step of gradient descent for each comparison in turn,
// on the sum over its chosen items v of the mean over its negatives r of
//
//	count(r)·softplus(u·r − u·v) + decay(‖u‖² + ‖v‖² + ‖r‖²)/2.
//
// The tables are as for DescendCells.
func DescendComparisons(users, items Matrix, comparisons []Comparison, rate, decay float32) {
	for i := range comparisons {
		c := &comparisons[i]
		mustFit(c.Chosen > 0 && c.Chosen < Lanes && (c.Size == Lanes || c.Size == 2*Lanes))
	}
	if checkTables(users, items); len(comparisons) > 0 {
		descendComparisons(users, items, comparisons, rate, decay)
	}
}

func descendComparisonsGo(users, items Matrix, comparisons []Comparison, rate, decay float32) {
	before := make([]float32, users.Cols)
	for i := range comparisons {
		c := &comparisons[i]
		u, rows, pairRate := users.Row(int(c.User)), c.Items[:c.Size], rate/float32(c.Size-c.Chosen)
		var scores, gains, shares [2 * Lanes]float32
		GatherDot(scores[:], u, items, rows)
		for v := range c.Chosen {
			for r, score := range scores {
				shares[r] = score - scores[v]
			}
			Sigmoid(shares[:], shares[:])
			for r := c.Chosen; r < c.Size; r++ {
				gain := pairRate * c.Counts[r] * shares[r]
				gains[v], gains[r] = gains[v]+gain, gains[r]-gain
			}
		}
		copy(before, u)
		Scale(1-float32(c.Chosen)*rate*decay, u)
		for k, item := range rows {
			row, keep := items.Row(int(item)), 1-rate*decay
			if k >= int(c.Chosen) {
				keep = 1 - float32(c.Chosen)*pairRate*decay
			}
			Axpy(gains[k], row, u)
			Scale(keep, row)
			Axpy(gains[k], before, row)
		}
	}
}
