//go:build linux

package main

import (
	"fmt"
	"log"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/dataset/synthetic"
)

type size struct {
	name         string
	users, items int
}

// Each size has 100 rows a user.
var sizes = []size{{"1M", 10_000, 1_000}, {"10M", 100_000, 10_000}, {"100M", 1_000_000, 100_000}, {"1B", 10_000_000, 100_000}}

func (b *bench) ratings(s size) (string, error) {
	return b.generated(synthetic.Options{Users: s.users, Items: s.items, Rows: 100 * s.users, Seed: 1, Feedback: dataset.Ratings})
}

// generate only makes the data of growth, for the sizes that -only matches.
func (b *bench) generate() error {
	for _, s := range sizes {
		if b.only.MatchString(s.name) {
			folder, err := b.ratings(s)
			if err != nil {
				return err
			}
			fmt.Println(folder)
		}
	}
	return nil
}

// growth runs each step on generated ratings of each size. -only is matched
// against cells such as "10M inspect".
func (b *bench) growth() error {
	const asked = " --protect gender --balance groups"
	steps := []string{
		"inspect", "train --out SIZE-base.safetensors", "repair SIZE-base.safetensors --out SIZE-fair.safetensors" + asked,
		"audit SIZE-fair.safetensors", "run --out SIZE-out" + asked,
	}
	header("Step", "Rows", "Users × items", "Time and peak memory", "Times the row above: time", "memory", "Longest silence, s")
	made := map[string]bool{}
	for i, step := range steps {
		var (
			chosen []size
			turns  []func() (cost, error)
		)
		for _, s := range sizes {
			if !b.only.MatchString(s.name + " " + strings.Fields(step)[0]) {
				continue
			}
			folder, err := b.ratings(s)
			if err != nil {
				return err
			}
			do := func(step string) (cost, error) {
				c, err := b.evenhand(strings.ReplaceAll(step, "SIZE", s.name), "--events", "--data", folder)
				made[s.name+step] = true
				log.Printf("%s %s: %s", s.name, strings.Fields(step)[0], c)
				return c, err
			}
			// repair and audit read the models of the steps before them.
			for before := 1; before < i && i < len(steps)-1; before++ {
				if made[s.name+steps[before]] {
					continue
				}
				if _, err := do(steps[before]); err != nil {
					return err
				}
			}
			chosen, turns = append(chosen, s), append(turns, func() (cost, error) { return do(step) })
		}
		costs, err := b.medians(turns...)
		if err != nil {
			return err
		}
		for n, c := range costs {
			var slower, larger string
			if n > 0 {
				slower, larger = fmt.Sprintf("%.1f", c.seconds/costs[n-1].seconds), fmt.Sprintf("%.1f", c.megabytes/costs[n-1].megabytes)
			}
			row("`"+strings.Fields(step)[0]+"`", chosen[n].name, fmt.Sprint(chosen[n].users, " × ", chosen[n].items), c.String(), slower, larger, rounded(c.silence))
		}
	}
	return nil
}
