//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// cost is that of a whole process.
type cost struct {
	seconds, megabytes float64
	output             []byte
}

func (c cost) String() string { return fmt.Sprintf("%s s, %.0f MB", rounded(c.seconds), c.megabytes) }

func measure(cmd *exec.Cmd) (cost, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	start := time.Now()
	output, err := cmd.Output()
	if err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, err, &stderr)
	}
	return cost{time.Since(start).Seconds(), float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6, output}, nil
}

// command runs in the scratch folder. A word that starts with @ is a real data set.
func (b *bench) command(line string, more ...string) *exec.Cmd {
	words := strings.Fields(line)
	for i, word := range words {
		if set, ok := strings.CutPrefix(word, "@"); ok {
			words[i] = filepath.Join(b.data, set)
		}
	}
	cmd := exec.Command(b.binary, append(words, more...)...)
	cmd.Dir = b.dir
	return cmd
}

func (b *bench) evenhand(line string, more ...string) (cost, error) {
	return measure(b.command(line, more...))
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// rounded keeps the two digits that a time on a shared machine deserves.
func rounded(x float64) string {
	x, _ = strconv.ParseFloat(fmt.Sprintf("%.2g", x), 64)
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// medianCost runs a command line once a round.
func (b *bench) medianCost(line string, more ...string) (cost, error) {
	costs, err := b.medians(func() (cost, error) { return b.evenhand(line, more...) })
	if err != nil {
		return cost{}, err
	}
	return costs[0], nil
}

// medians runs the turns one after another in each round, so that all meet the
// same machine, and returns the median cost and the last output of each.
func (b *bench) medians(turns ...func() (cost, error)) ([]cost, error) {
	seconds, megabytes, costs := make([][]float64, len(turns)), make([][]float64, len(turns)), make([]cost, len(turns))
	for range b.rounds {
		for i, turn := range turns {
			c, err := turn()
			if err != nil {
				return nil, err
			}
			seconds[i], megabytes[i] = append(seconds[i], c.seconds), append(megabytes[i], c.megabytes)
			costs[i] = cost{median(seconds[i]), median(megabytes[i]), c.output}
		}
	}
	return costs, nil
}
