//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/evenhand-go/evenhand"
)

const rerankItems, rerankGroups, rerankCandidates = 100_000, 1000, 100

const rerankLine = "rerank --candidates scored/candidates.parquet --items scored/items.csv --balance seller --k 10"

// rerank times the command from Parquet to Parquet, beside reading its candidates alone.
func (b *bench) rerank() error {
	users := cmp.Or(b.users, 1_000_000)
	if err := b.linkCandidates(users); err != nil {
		return err
	}
	header(fmt.Sprintf("%d users × %d candidates, %d groups", users, rerankCandidates, rerankGroups), "reading", "rerank", "ratio", "one thread gives")
	for _, limits := range []string{"--floor 0.5 --cap 0.02", "--floor 0.5 --cap 0.02 --position-weights log"} {
		if !b.only.MatchString(limits) {
			continue
		}
		line := rerankLine + " -q --out lists.parquet " + limits
		reading, err := b.readingSeconds()
		if err != nil {
			return err
		}
		whole, err := b.medianCost(line)
		if err != nil {
			return err
		}
		if err := b.all(strings.Replace(line, "lists.parquet", "alone.parquet --threads 1", 1)); err != nil {
			return err
		}
		same, err := b.same("lists.parquet", "alone.parquet")
		if err != nil {
			return err
		}
		row("`"+limits+"`", rounded(reading)+" s", whole.String(), rounded(whole.seconds/reading), map[bool]string{true: "the same bytes", false: "OTHER BYTES"}[same])
	}
	return nil
}

func (b *bench) readingSeconds() (float64, error) {
	var seconds []float64
	for range b.rounds {
		start := time.Now()
		if _, err := evenhand.LoadCandidates(context.Background(), filepath.Join(b.dir, "scored", "candidates.parquet"), evenhand.CandidateOptions{}); err != nil {
			return 0, err
		}
		seconds = append(seconds, time.Since(start).Seconds())
		debug.FreeOSMemory()
	}
	return median(seconds), forgetPeak()
}

func (b *bench) linkCandidates(users int) error {
	folder, err := b.kept(fmt.Sprint("candidates-of-", users, "-users"), func(folder string) error { return writeCandidates(folder, users) })
	if err != nil {
		return err
	}
	return b.link("scored", folder)
}

// writeCandidates makes sellers of skewed size, whose items are the more often
// candidates and score the higher the larger they are. A user's rows are in no order.
func writeCandidates(folder string, users int) error {
	type candidate struct {
		User  int64   `parquet:"user"`
		Item  int64   `parquet:"item"`
		Score float32 `parquet:"score"`
	}
	rng, appeal := rand.New(rand.NewPCG(1, 1)), make([]float64, rerankItems)
	var items strings.Builder
	items.WriteString("item,seller\n")
	for item := range appeal {
		place := float64(item) / rerankItems
		appeal[item] = rng.NormFloat64()/2 - 1.5*place
		fmt.Fprintf(&items, "%d,s%d\n", item, int(rerankGroups*(0.2*place+0.8*place*place)))
	}
	if err := os.WriteFile(filepath.Join(folder, "items.csv"), []byte(items.String()), 0o600); err != nil {
		return err
	}
	file, err := os.Create(filepath.Join(folder, "candidates.parquet"))
	if err != nil {
		return err
	}
	w, rows := parquet.NewGenericWriter[candidate](file, parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(1<<20)), make([]candidate, rerankCandidates)
	last := make([]int, rerankItems)
	for user := 1; user <= users && err == nil; user++ {
		for at := 0; at < len(rows); {
			u := rng.Float64()
			if item := int(rerankItems * u * math.Sqrt(u)); last[item] != user {
				last[item], rows[at] = user, candidate{int64(user), int64(item), float32(appeal[item] + rng.NormFloat64())}
				at++
			}
		}
		_, err = w.Write(rows)
	}
	return errors.Join(err, w.Close(), file.Close())
}
