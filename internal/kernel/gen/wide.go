package main

import "github.com/mmcloughlin/avo/reg"

const wideBytes = 2 * vectorBytes

var wideRegisters = []vec{
	reg.Z0, reg.Z1, reg.Z2, reg.Z3, reg.Z4, reg.Z5, reg.Z6, reg.Z7,
	reg.Z8, reg.Z9, reg.Z10, reg.Z11, reg.Z12, reg.Z13, reg.Z14, reg.Z15,
	reg.Z16, reg.Z17, reg.Z18, reg.Z19, reg.Z20, reg.Z21, reg.Z22, reg.Z23,
	reg.Z24, reg.Z25, reg.Z26, reg.Z27, reg.Z28, reg.Z29, reg.Z30, reg.Z31,
}

// wideKernels use AVX-512. Each adds in the order of its AVX2 twin, so that
// machines with and without it give the same bits.
func wideKernels() {
	wideTiles()
	widePeak()
	descendComparisons(true)
	wideGatherAxpy()
	wideGatherGradient()
}

// beginWide starts the function nameAVX512, whose vectors have 16 lanes.
func beginWide(name, signature string) { beginWith(wideRegisters, name+"AVX512", signature) }
