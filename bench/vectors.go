//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/table"
)

const vectorDim = 64

// vectors takes outside user vectors through a repair.
func (b *bench) vectors() error {
	count := vectorCount(cmp.Or(b.users, 10_000_000))
	folder, err := b.kept(fmt.Sprint(count, "-vectors"), func(folder string) error {
		return table.WriteFiles(context.Background(), table.Output{Path: filepath.Join(folder, "vectors.npy"), Write: count.writeVectors},
			table.Output{Path: filepath.Join(folder, "ids.txt"), Write: count.writeIDs}, table.Output{Path: filepath.Join(folder, "users.csv"), Write: count.writeLabels})
	})
	if err != nil {
		return err
	}
	if err := b.link("in", folder); err != nil {
		return err
	}
	size := float64(count) * vectorDim * 4 / 1e6
	header(fmt.Sprintf("Step, on %d vectors of %.0f MB", count, size), "Time and peak memory", "Times the vectors' size", "Longest silence, s")
	steps := []string{
		"import --user-vectors in/vectors.npy --user-ids in/ids.txt --out base.safetensors",
		"repair base.safetensors --users in/users.csv --protect gender --out fair.safetensors",
		"apply fair.safetensors --user-vectors in/vectors.npy --user-ids in/ids.txt --out fair.npy",
		"export fair.safetensors --user-vectors fair.npy --user-ids fair.ids.txt",
		"audit fair.safetensors --users in/users.csv",
	}
	for i, step := range steps {
		name := strings.Fields(step)[0]
		if !b.only.MatchString(name) {
			continue
		}
		for before, model := range []string{"base.safetensors", "fair.safetensors"}[:min(i, 2)] {
			if _, err := os.Stat(filepath.Join(b.dir, model)); err == nil {
				continue
			}
			if err := b.all(steps[before]); err != nil {
				return err
			}
		}
		c, err := b.medianCost(step, "--events")
		if err != nil {
			return err
		}
		row("`"+name+"`", c.String(), fmt.Sprintf("%.2f", c.megabytes/size), rounded(c.silence))
	}
	return nil
}

type vectorCount int

// writeVectors plants a user's gender, which is the id's parity, in the first coordinate.
func (n vectorCount) writeVectors(w io.Writer) error {
	_, err := w.Write(table.ArrayHeader(int(n), vectorDim))
	rng, vector := random.New(1, "vectors", 0), make([]byte, 4*vectorDim)
	for u := 0; u < int(n) && err == nil; u++ {
		shift := float64(u % 2)
		for j := range vectorDim {
			binary.LittleEndian.PutUint32(vector[4*j:], math.Float32bits(float32(rng.NormFloat64()+shift)))
			shift = 0
		}
		_, err = w.Write(vector)
	}
	return err
}

func (n vectorCount) writeIDs(w io.Writer) error {
	for u := range n {
		fmt.Fprintln(w, u)
	}
	return nil
}

// writeLabels has one user in five disclose.
func (n vectorCount) writeLabels(w io.Writer) error {
	fmt.Fprintln(w, "user,gender")
	for u := 0; u < int(n); u += 5 {
		fmt.Fprintf(w, "%d,%c\n", u, "FM"[u%2])
	}
	return nil
}
