//go:build linux

package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

//go:embed mirt.R
var mirtScript string

//go:embed implicit_als.py
var implicitScript string

//go:embed torch_peers.py
var torchScript string

// verdict is what a peer prints. Its seconds leave out start-up and reading.
type verdict struct{ Seconds, Quality, Passes float64 }

// peerOf returns the name of a job's peer and what starts it on the folder
// "split", or nil. dpr has none, since the authors' schedule takes hours.
func (b *bench) peerOf(j job) (string, func() *exec.Cmd) {
	split, needer := filepath.Join(b.dir, "split"), "the peer of "+j.name
	switch j.name {
	case "dpr":
		return "none", nil
	case "irt":
		if installed(needer, b.rscript, "-e", "library(mirt)") {
			return "R's mirt", func() *exec.Cmd {
				cmd := exec.Command(b.rscript, "-", split)
				cmd.Stdin = strings.NewReader(mirtScript)
				return cmd
			}
		}
	case "als":
		if installed(needer, b.python, "-c", "import implicit.cpu.als") {
			return "`implicit`", func() *exec.Cmd { return exec.Command(b.python, "-c", implicitScript, split) }
		}
	default:
		if installed(needer, b.python, "-c", "import torch") {
			return "PyTorch", func() *exec.Cmd { return exec.Command(b.python, "-c", torchScript, j.name, split) }
		}
	}
	return "not installed", nil
}

// share gives a peer the rows, the labels and the base model that evenhand has.
func (b *bench) share(j job) error {
	if err := os.RemoveAll(filepath.Join(b.dir, "split")); err != nil {
		return err
	}
	if err := b.all("split --holdout 0 --out split --data @" + j.data); err != nil || j.base == "" {
		return err
	}
	return b.all("export base.safetensors --user-vectors split/user-vectors.csv --item-vectors split/item-vectors.csv")
}

func ask(peer *exec.Cmd) (v verdict, err error) {
	c, err := measure(peer)
	if err != nil {
		return v, err
	}
	err = json.Unmarshal(c.output, &v)
	v.Seconds = v.Seconds / max(1, v.Passes)
	return v, err
}

// againstPeer runs evenhand and the peer turn about, so that both meet the same machine.
func (b *bench) againstPeer() error {
	header("Job", "Data", "Peer", "evenhand, s", "Peer, s", "Times faster", "evenhand's accuracy", "Peer's")
	return b.eachJob(func(j job) error {
		var (
			own, peers []float64
			last       verdict
		)
		name, peer := b.peerOf(j)
		if peer != nil {
			if err := b.share(j); err != nil {
				return err
			}
		}
		for range b.rounds {
			seconds, err := b.time(j, 0)
			if peer != nil && err == nil {
				last, err = ask(peer())
				peers = append(peers, last.Seconds)
			}
			if err != nil {
				return err
			}
			own = append(own, seconds)
		}
		accuracy, err := b.accuracy(j)
		var seconds, ratio, quality string
		if peers != nil {
			seconds, ratio = rounded(median(peers)), rounded(median(peers)/median(own))
		}
		if last.Quality > 0 {
			quality = fmt.Sprintf("%.3f", last.Quality)
		}
		row(j.name, j.data, name, rounded(median(own)), seconds, ratio, accuracy, quality)
		return err
	})
}
