//go:build linux

package main

import (
	"fmt"
	"log"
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
	// silence is the longest time in which it wrote nothing to standard error.
	silence float64
	output  []byte
}

func (c cost) String() string { return fmt.Sprintf("%s s, %.0f MB", rounded(c.seconds), c.megabytes) }

const megabytesInKiB = 1024 / 1e6

// listener keeps what is written to it, and the longest wait for that.
type listener struct {
	text    []byte
	last    time.Time
	longest time.Duration
}

func (l *listener) Write(p []byte) (int, error) {
	l.text, l.longest, l.last = append(l.text, p...), max(l.longest, time.Since(l.last)), time.Now()
	return len(p), nil
}

func measure(cmd *exec.Cmd) (cost, error) {
	start := time.Now()
	stderr := &listener{last: start}
	cmd.Stderr = stderr
	output, err := cmd.Output()
	if err != nil {
		return cost{}, fmt.Errorf("%s: %w\n%s", cmd, err, stderr.text)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * megabytesInKiB
	return cost{time.Since(start).Seconds(), peak, max(stderr.longest, time.Since(stderr.last)).Seconds(), output}, nil
}

// installed tries a program, and says what is skipped if that fails.
func installed(needer, program string, args ...string) bool {
	err := exec.Command(program, args...).Run()
	if err != nil {
		log.Printf("skipping %s, since `%s %s` fails: %v", needer, program, strings.Join(args, " "), err)
	}
	return err == nil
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

// all runs command lines whose cost does not count.
func (b *bench) all(lines ...string) error {
	for _, line := range lines {
		if _, err := b.evenhand(line); err != nil {
			return err
		}
	}
	return nil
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
	rounds, costs := make([][]cost, len(turns)), make([]cost, len(turns))
	for range b.rounds {
		for i, turn := range turns {
			c, err := turn()
			if err != nil {
				return nil, err
			}
			rounds[i] = append(rounds[i], c)
		}
	}
	for i, all := range rounds {
		var seconds, megabytes, silences []float64
		for _, c := range all {
			seconds, megabytes, silences = append(seconds, c.seconds), append(megabytes, c.megabytes), append(silences, c.silence)
		}
		costs[i] = cost{median(seconds), median(megabytes), median(silences), all[len(all)-1].output}
	}
	return costs, nil
}
