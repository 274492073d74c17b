//go:build !linux

package work

func adviseHugePages([]byte) {}
