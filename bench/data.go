//go:build linux

package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/progress"
)

// kept returns a folder of inputs, which write fills unless an earlier run did.
func (b *bench) kept(name string, write func(folder string) error) (string, error) {
	folder := filepath.Join(b.keep, name)
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	start, unfinished := time.Now(), folder+".unfinished"
	if err := os.RemoveAll(unfinished); err != nil {
		return "", err
	}
	if err := os.MkdirAll(unfinished, 0o750); err != nil {
		return "", err
	}
	if err := write(unfinished); err != nil {
		return "", err
	}
	log.Printf("made %s in %s s", folder, rounded(time.Since(start).Seconds()))
	return folder, errors.Join(os.Rename(unfinished, folder), forgetPeak())
}

// forgetPeak resets this process's peak memory, since a child's is never reported as less.
func forgetPeak() error {
	debug.FreeOSMemory()
	return os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// link gives a folder a short name in the scratch folder, for command lines.
func (b *bench) link(name, folder string) error {
	name = filepath.Join(b.dir, name)
	_ = os.Remove(name) // Symlink reports one that is still there.
	return os.Symlink(folder, name)
}

// same compares two files of the scratch folder without holding them.
func (b *bench) same(first, second string) (bool, error) {
	var sums [2]string
	for i, name := range []string{first, second} {
		file, err := os.Open(filepath.Join(b.dir, name))
		if err != nil {
			return false, err
		}
		sum := sha256.New()
		_, err = io.Copy(sum, file)
		if err := errors.Join(err, file.Close()); err != nil {
			return false, err
		}
		sums[i] = string(sum.Sum(nil))
	}
	return sums[0] == sums[1], nil
}

// generated returns a folder of synthetic data whose rows are Parquet parts.
func (b *bench) generated(o synthetic.Options) (string, error) {
	name := fmt.Sprintf("%s-%d-users-%d-items-%d-rows", o.Feedback, o.Users, o.Items, o.Rows)
	return b.kept(name, func(folder string) error {
		return synthetic.WriteParts(progress.WithListener(context.Background(), func(_ string, total int) progress.Stage {
			return &tenths{label: name, total: int64(total)}
		}), o, folder)
	})
}

// tenths logs each tenth of a stage.
type tenths struct {
	label string
	total int64
	done  atomic.Int64
}

func (t *tenths) Advance(steps int) {
	if done := t.done.Add(int64(steps)); 10*done/t.total > 10*(done-int64(steps))/t.total {
		log.Printf("%s: %d%%", t.label, 100*done/t.total)
	}
}

func (*tenths) End() {}
