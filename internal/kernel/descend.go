package kernel

import "math"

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

// Rivals is the number of items that a Contest sets against the chosen one.
const Rivals = Lanes - 1

// Contest says that a user prefers Items[0] to each of the others. A rival
// that is the chosen item itself has no effect but decay.
type Contest struct {
	User  int32
	Items [1 + Rivals]int32
}

// DescendContests takes one step of gradient descent for each contest in turn,
// on the sum over its rivals r of softplus(u·r − u·v) + decay(‖u‖² + ‖v‖² + ‖r‖²)/2,
// where v is the chosen item. The tables are as for DescendCells.
func DescendContests(users, items Matrix, contests []Contest, rate, decay float32) {
	if checkTables(users, items); len(contests) > 0 {
		descendContests(users, items, contests, rate, decay)
	}
}

func descendContestsGo(users, items Matrix, contests []Contest, rate, decay float32) {
	for _, contest := range contests {
		u := users.Row(int(contest.User))
		var rows [1 + Rivals][]float32
		var push, keep [1 + Rivals]float32
		rows[0], keep[0] = items.Row(int(contest.Items[0])), 1-Rivals*rate*decay
		chosen := Dot(u, rows[0])
		for k := 1; k <= Rivals; k++ {
			rows[k], keep[k] = items.Row(int(contest.Items[k])), 1-rate*decay
			push[k] = -rate / (1 + float32(math.Exp(float64(chosen-Dot(u, rows[k])))))
			push[0] -= push[k]
		}
		for c, a := range u {
			next := keep[0] * a
			for k, row := range rows {
				next += push[k] * row[c]
				row[c] = keep[k]*row[c] + push[k]*a
			}
			u[c] = next
		}
	}
}
