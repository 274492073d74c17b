//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// cost is that of a whole process.
type cost struct {
	seconds, megabytes float64
	output             []byte
}

func (c cost) String() string { return fmt.Sprintf("%.2f s, %.0f MB", c.seconds, c.megabytes) }

func measure(cmd *exec.Cmd) (cost, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return cost{time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024, output}, nil
}

// command runs in the scratch folder. A word that starts with @ is a real data set.
func (b *bench) command(line string) *exec.Cmd {
	words := strings.Fields(line)
	for i, word := range words {
		if set, ok := strings.CutPrefix(word, "@"); ok {
			words[i] = filepath.Join(b.data, set)
		}
	}
	cmd := exec.Command(b.binary, words...)
	cmd.Dir = b.dir
	return cmd
}

func (b *bench) evenhand(line string) (cost, error) { return measure(b.command(line)) }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
