//go:build !amd64 || purego

package kernel

func descendCells(users, items *Side, cells []Cell) { descendCellsGo(users, items, cells) }

func descendContests(users, items Matrix, contests []Contest, rate, decay float32) {
	descendContestsGo(users, items, contests, rate, decay)
}
