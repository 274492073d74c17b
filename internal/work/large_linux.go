package work

import "syscall"

// It is only advice, so a refusal changes nothing.
func adviseHugePages(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
