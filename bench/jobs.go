//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/evenhand-go/evenhand/internal/audit"
	"github.com/evenhand-go/evenhand/internal/dataset/load"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// job is named as the peer names it.
type job struct {
	name, data string
	// base is the model that the job starts from, and repair its flags.
	base, repair string
	// figure is the audit's key of accuracy.
	figure string
}

const ranking = "topk"

var jobs = []job{
	{name: "pmf", data: "ml-1m", figure: "rmse"},
	{name: "als", data: "ml-1m", figure: "f1"},
	{name: "bpr", data: "ml-1m", figure: "f1"},
	{name: "bpr", data: "dpr/yelp-4", figure: "f1"},
	{name: "ncf", data: "ml-1m", figure: "rmse"},
	{name: "lightgcn", data: "ml-1m", figure: "rmse"},
	{name: "ncd", data: "timss2011-aut", figure: "auc"},
	{name: "irt", data: "pisa2009", figure: "auc"},
	{name: "fairlisa", data: "ml-1m", base: "pmf", repair: "--protect gender,age,occupation --holdout 0", figure: "rmse"},
	{name: "dpr", data: "dpr/yelp-4", base: "bpr", repair: "--balance groups", figure: "f1"},
	{name: ranking, data: "ml-1m", base: "pmf"},
}

// eachJob trains what a job starts from, and then hands it to do. -only is
// matched against such as "bpr ml-1m".
func (b *bench) eachJob(do func(job) error) error {
	for _, j := range jobs {
		if !b.only.MatchString(j.name + " " + j.data) {
			continue
		}
		if _, err := os.Stat(filepath.Join(b.data, j.data)); err != nil {
			log.Printf("skipping %s, since -data has no %s", j.name, j.data)
			continue
		}
		if j.base != "" {
			if _, err := b.evenhand(fmt.Sprintf("train --data @%s --model %s --out base.safetensors", j.data, j.base)); err != nil {
				return err
			}
		}
		if err := do(j); err != nil {
			return err
		}
	}
	return nil
}

// time runs a job once, on all cores if threads is 0.
func (b *bench) time(j job, threads int) (float64, error) {
	line := "train --model " + j.name
	switch {
	case j.name == ranking:
		return b.timeRanking(j, threads)
	case j.repair != "":
		line = fmt.Sprintf("repair base.safetensors --method %s %s", j.name, j.repair)
	}
	c, err := b.evenhand(fmt.Sprintf("%s --data @%s --threads %d --out result.safetensors", line, j.data, threads))
	return c.seconds, err
}

// timeRanking is the mean of ten passes over all users, in this process.
func (b *bench) timeRanking(j job, threads int) (float64, error) {
	const passes, k = 10, 15
	ctx := parallel.WithThreads(context.Background(), threads)
	m, err := model.Load(filepath.Join(b.dir, "base.safetensors"))
	if err != nil {
		return 0, err
	}
	d, err := load.Dataset(ctx, filepath.Join(b.data, j.data), load.Options{})
	if err != nil {
		return 0, err
	}
	m, d, _ = m.Bind(d)
	users := make([]int32, m.Users.Len())
	for u := range users {
		users[u] = int32(u)
	}
	start := time.Now()
	for range passes {
		if _, err := scorer.Top(ctx, m.Scorer, m.Vectors, users, d.Train, k); err != nil {
			return 0, err
		}
	}
	return time.Since(start).Seconds() / passes, nil
}

// accuracy is that of the model which the job last wrote.
func (b *bench) accuracy(j job) (string, error) {
	if j.figure == "" {
		return "", nil
	}
	c, err := b.evenhand("audit result.safetensors --json --data @" + j.data)
	if err != nil {
		return "", err
	}
	var report audit.Report
	if err := json.Unmarshal(c.output, &report); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s %.3f", j.figure, report.Models[0].Figure(j.figure).Value), nil
}

// inTurn returns the median time of each of two ways to do a job, run turn about.
func (b *bench) inTurn(run func(way int) (float64, error)) (first, second float64, err error) {
	turn := func(way int) func() (cost, error) {
		return func() (c cost, err error) {
			c.seconds, err = run(way)
			return c, err
		}
	}
	costs, err := b.medians(turn(0), turn(1))
	if err != nil {
		return 0, 0, err
	}
	return costs[0].seconds, costs[1].seconds, nil
}

// againstRelease compares each job with an earlier release. als, which the first
// release lacks, is compared with its bpr.
func (b *bench) againstRelease() (err error) {
	if b.release == "" {
		return errors.New("name an earlier release's binary with -release")
	}
	old := *b
	if old.binary, err = filepath.Abs(b.release); err != nil {
		return err
	}
	header("Job", "Data", "Release, s", "Now, s", "Times as long", "The release's accuracy", "Now")
	return b.eachJob(func(j job) error {
		if j.name == ranking { // It is timed in this process.
			return nil
		}
		ways, title := [2]job{j, j}, j.name
		if j.name == "als" {
			ways[0].name, title = "bpr", "als, against the release's bpr"
		}
		var accuracy [2]string
		then, now, err := b.inTurn(func(way int) (float64, error) {
			seconds, err := []*bench{&old, b}[way].time(ways[way], 0)
			if err == nil && accuracy[way] == "" {
				accuracy[way], err = b.accuracy(j)
			}
			return seconds, err
		})
		if err == nil {
			row(title, j.data, rounded(then), rounded(now), fmt.Sprintf("%.2f", now/then), accuracy[0], accuracy[1])
		}
		return err
	})
}

// threads compares one thread with two.
func (b *bench) threads() error {
	header("Job", "Data", "One thread, s", "Two", "Speed-up")
	compare := func(j job) error {
		one, two, err := b.inTurn(func(way int) (float64, error) { return b.time(j, 1+way) })
		if err == nil {
			row(j.name, j.data, rounded(one), rounded(two), fmt.Sprintf("%.2f", one/two))
		}
		return err
	}
	if err := b.eachJob(compare); err != nil {
		return err
	}
	// On small data, starting and reading are much of the time.
	b.data = b.keep
	for _, set := range []struct{ model, data, flags string }{
		{"pmf", "10M-ratings", "--item-count 10000"}, {"irt", "10M-responses", "--item-count 200 --feedback responses"},
	} {
		if !b.only.MatchString(set.model + " " + set.data) {
			continue
		}
		if _, err := b.kept(set.data, func(folder string) error {
			_, err := b.evenhand("generate --rows 10000000 --user-count 100000 "+set.flags, "--out", folder)
			return err
		}); err != nil {
			return err
		}
		if err := compare(job{name: set.model, data: set.data}); err != nil {
			return err
		}
	}
	return nil
}
