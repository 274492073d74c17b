//go:build !purego

package kernel

func descendCells(users, items *Side, cells []Cell) {
	if !hasAVX2 {
		descendCellsGo(users, items, cells)
		return
	}
	u, v, run := users.Table, items.Table, descendCellsAVX2
	var userPull, itemPull []float32
	if users.Pull.Rows > 0 {
		userPull, itemPull, run = users.Pull.Data[:len(u.Data)], items.Pull.Data[:len(v.Data)], descendPulledCellsAVX2
	}
	if !run(u.Data, v.Data, u.Rows, v.Rows, 4*u.Cols, userPull, itemPull,
		users.Rate[:u.Cols], items.Rate[:u.Cols], users.Decay[:u.Rows], items.Decay[:v.Rows], &cells[0].User, len(cells)) {
		panic("kernel: a cell names a row that does not exist")
	}
}

func descendComparisons(users, items Matrix, comparisons []Comparison, rate, decay float32) {
	run := descendComparisonsAVX2
	if hasAVX512 {
		run = descendComparisonsAVX512
	}
	if !hasAVX2 {
		descendComparisonsGo(users, items, comparisons, rate, decay)
	} else if !run(users.Data, items.Data, users.Rows, items.Rows, 4*users.Cols, rate, decay, &comparisons[0].User, len(comparisons)) {
		panic("kernel: a comparison names a row that does not exist")
	}
}
