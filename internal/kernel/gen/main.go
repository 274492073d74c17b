// Command gen writes the assembly of package kernel. Run it by go generate in
// that package.
//
// To add kernels, write a file here with a function that emits them, list it
// in sets, and add a go:generate line for its name to ../doc.go.
package main

import (
	"errors"
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
)

// sets maps NAME to the function that emits NAME_amd64.s and NAME_amd64.go.
var sets = map[string]func(){
	"vector":   vectorKernels,
	"function": functionKernels,
	"gather":   gatherKernels,
	"descend":  descendKernels,
	"tile":     tileKernels,
	"wide":     wideKernels,
}

func main() {
	flag.Parse()
	name := flag.Arg(0)
	emit, ok := sets[name]
	if !ok {
		log.Fatalf("no set of kernels is called %q", name)
	}
	path := "../" + name + "_amd64"
	if err := errors.Join(flag.Set("out", path+".s"), flag.Set("stubs", path+".go"), flag.Set("pkg", "kernel")); err != nil {
		log.Fatal(err)
	}
	ConstraintExpr("!purego")
	emit()
	Generate()
}
