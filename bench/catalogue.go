//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// catalogue times lists among a million items, in this process. A call for few
// users scores every pair; one for everyone first makes an index, which counts.
func (b *bench) catalogue() error {
	const few, k = 960, 15
	header("Model", "Items", "Every pair, ms a user", "With the index", "Times faster")
	// A model knows only the items that have a training row, which here are about nine in ten.
	users := cmp.Or(b.users, 50_000)
	data, err := b.generated(synthetic.Options{Users: users, Items: 25 * users, Rows: 150 * users, Seed: 1, Feedback: dataset.Ratings})
	if err != nil {
		return err
	}
	for _, kind := range slices.DeleteFunc([]string{"als", "pmf"}, func(kind string) bool { return !b.only.MatchString(kind) }) {
		if _, err := b.evenhand("train --out base.safetensors --model "+kind, "--data", data); err != nil {
			return err
		}
		m, err := model.Load(filepath.Join(b.dir, "base.safetensors"))
		if err != nil {
			return err
		}
		if m.Items.Len() < 20*users || m.Vectors.Rows <= few {
			return fmt.Errorf("the model has only %d items and %d users", m.Items.Len(), m.Vectors.Rows)
		}
		var lists [2][][]rank.Entry
		plain, indexed, err := b.inTurn(func(way int) (_ float64, err error) {
			s, users := m.Scorer, m.Vectors.Slice(0, few)
			if way == 1 {
				s, users = s.WithItems(s.Items()), m.Vectors
			} else {
				scorer.NewRanker(s, 1).Top(users.Row(0), nil, k) // This lays the items out.
			}
			start := time.Now()
			lists[way], err = scorer.Top(context.Background(), s, users, nil, dataset.Rows{}, k)
			return 1000 * time.Since(start).Seconds() / float64(users.Rows), err
		})
		if err != nil {
			return err
		}
		if !slices.EqualFunc(lists[0], lists[1][:few], slices.Equal) {
			return errors.New("the index changed a list")
		}
		row(kind, fmt.Sprint(m.Items.Len()), rounded(plain), rounded(indexed), fmt.Sprintf("%.1f", plain/indexed))
	}
	return nil
}
