//go:build linux

package main

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/evenhand-go/evenhand/internal/audit"
)

//go:embed review.R
var reviewScript string

// review times all of run on pisa2009, from reading to the web page, turn about with TAM.
func (b *bench) review() error {
	const data = "pisa2009"
	if !installed("the review", b.rscript, "-e", "library(TAM)") {
		return nil
	}
	var (
		own, peers []float64
		report     audit.Report
		last       verdict
	)
	for range b.rounds {
		c, err := b.evenhand("run --data @" + data + " --protect gender --reference gender=M --out review --json")
		if err == nil {
			err = json.Unmarshal(c.output, &report)
		}
		if err != nil {
			return err
		}
		peer := exec.Command(b.rscript, "-", filepath.Join(b.data, data))
		peer.Stdin = strings.NewReader(reviewScript)
		if last, err = ask(peer); err != nil {
			return err
		}
		own, peers = append(own, c.seconds), append(peers, last.Seconds)
	}
	header("Job", "Data", "evenhand, s", "TAM, s", "Times faster", "evenhand's gap", "TAM's")
	row("review by gender", data, rounded(median(own)), rounded(median(peers)), rounded(median(peers)/median(own)),
		fmt.Sprintf("%.3f", report.Models[0].Figure("ability_gap.gender.F").Value), fmt.Sprintf("%.3f", last.Quality))
	return nil
}
