//go:build linux

// Bench measures a built evenhand from outside, and prints Markdown tables.
//
//	go run ./bench -data DATA -only als peer
//	go run ./bench -keep DIR -only '^(10M|100M) inspect' growth
//
// Run it while nothing else does. docs/performance.md has the method.
package main

import (
	"cmp"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const module = "github.com/evenhand-go/evenhand"

type bench struct {
	// dir is a scratch folder, and binary the evenhand in it. keep holds generated inputs.
	dir, binary, keep              string
	data, rscript, python, release string
	only                           *regexp.Regexp
	rounds, users                  int
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() (err error) {
	var b bench
	flag.StringVar(&b.data, "data", "data", "folder of the real data sets, such as ml-1m from evenhand download")
	flag.StringVar(&b.rscript, "rscript", "Rscript", "Rscript of an R that has the packages mirt and TAM, as the peers of irt and of the review")
	flag.StringVar(&b.python, "python", "python3", "a Python that has the packages torch and implicit, as the other peers")
	flag.StringVar(&b.release, "release", "", "an earlier release's binary, for the table \"release\"")
	flag.IntVar(&b.rounds, "rounds", 5, "times to run each job; the median is shown")
	flag.IntVar(&b.users, "users", 0, "users of the tables vectors (default 10,000,000), rerank and cluster (1,000,000), and catalogue (50,000)")
	flag.StringVar(&b.keep, "keep", "", "folder in which generated data is kept, and found again")
	only := flag.String("only", "", "regular expression for the rows to measure")
	flag.Usage = func() {
		log.Print("usage: go run ./bench [flags] [peer|review|release|threads|growth|generate|formats|vectors|catalogue|serve|rerank|cluster]")
		flag.PrintDefaults()
	}
	flag.Parse()
	table, ok := map[string]func() error{
		"peer": b.againstPeer, "review": b.review, "release": b.againstRelease, "threads": b.threads, "growth": b.growth, "formats": b.formats, "vectors": b.vectors, "catalogue": b.catalogue, "serve": b.serve,
		"rerank": b.rerank, "generate": b.generate, "cluster": b.cluster,
	}[cmp.Or(flag.Arg(0), "peer")]
	if !ok || flag.NArg() > 1 || b.rounds < 1 || b.users < 0 {
		flag.Usage()
		os.Exit(2)
	}
	if b.only, err = regexp.Compile(*only); err != nil {
		return err
	}
	if b.data, err = filepath.Abs(b.data); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "evenhand-bench"); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(b.dir) }()
	if b.keep, err = filepath.Abs(cmp.Or(b.keep, b.dir)); err != nil {
		return err
	}
	if flag.Arg(0) == "generate" {
		return table()
	}
	b.binary = filepath.Join(b.dir, "evenhand")
	if _, err := measure(exec.Command("go", "build", "-o", b.binary, module+"/cmd/evenhand")); err != nil {
		return err
	}
	return table()
}

func header(cells ...string) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func row(cells ...string) { fmt.Println("| " + strings.Join(cells, " | ") + " |") }
