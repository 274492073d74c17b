package memory

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
)

// It is only advice, so a refusal changes nothing.
func adviseHugePages(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }

// unclaimed returns the bytes of memory, and of addresses, that the system would still give.
func unclaimed() (pages, addresses float64) {
	root := os.DirFS("/")
	status := kilobytes(root, "proc/self/status")
	addresses = math.Inf(1)
	for resource, used := range map[int]string{syscall.RLIMIT_AS: "VmSize", syscall.RLIMIT_DATA: "VmData"} {
		var limit syscall.Rlimit
		if syscall.Getrlimit(resource, &limit) == nil {
			addresses = min(addresses, float64(limit.Cur)-status[used])
		}
	}
	pages = groupLimit(root) - status["RssAnon"]
	if machine := kilobytes(root, "proc/meminfo"); machine["MemAvailable"] > 0 {
		pages = min(pages, machine["MemAvailable"]+machine["SwapFree"])
	}
	return pages, addresses
}

// kilobytes reads lines such as "SwapFree: 12 kB", and returns them in bytes.
func kilobytes(root fs.FS, name string) map[string]float64 {
	text, _ := fs.ReadFile(root, name) // What is not known sets no limit.
	sizes := map[string]float64{}
	for line := range strings.Lines(string(text)) {
		var size float64
		key, rest, _ := strings.Cut(line, ":")
		if _, err := fmt.Sscanf(rest, "%f kB", &size); err == nil {
			sizes[key] = 1024 * size
		}
	}
	return sizes
}

// groupLimit returns the lowest limit of the process's control group and those
// above it, as a container or a batch job sets them.
func groupLimit(root fs.FS) float64 {
	least := math.Inf(1)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 || fields[1] != "" && fields[1] != "memory" {
			continue
		}
		name := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[fields[1]]
		for group, above := path.Join("/", fields[2]), ""; group != above; group, above = path.Dir(group), group {
			text, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", fields[1], group, name))
			if limit, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64); err == nil {
				least = min(least, limit)
			}
		}
	}
	return least
}
