//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

func descendCells(users, items *Side, cells []Cell) {
	if !cpu.X86.HasAVX2 || len(cells) == 0 {
		descendCellsGo(users, items, cells)
		return
	}
	descendCellsAVX2(&users.Table.Data[0], &items.Table.Data[0], &users.Rate[0], &items.Rate[0],
		&users.Decay[0], &items.Decay[0], 4*users.Table.Cols, &cells[0].User, len(cells))
}

func descendContests(users, items Matrix, contests []Contest, rate, decay float32) {
	if !cpu.X86.HasAVX2 || len(contests) == 0 {
		descendContestsGo(users, items, contests, rate, decay)
		return
	}
	descendContestsAVX2(&users.Data[0], &items.Data[0], 4*users.Cols, &contests[0].User, len(contests),
		rate, 1-Rivals*rate*decay, 1-rate*decay)
}
