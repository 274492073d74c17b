// Package kernel holds the hot float32 loops, in assembly with portable Go
// beside it. Every routine runs on the calling goroutine, and panics on a slice
// that is too short, a shape that does not fit or a row that does not exist.
//
// Element-wise routines give a number the same bits at any position. Their
// output may be one of their inputs, but must not overlap one otherwise.
package kernel

//go:generate go run -C gen . vector
//go:generate go run -C gen . function
//go:generate go run -C gen . gather
//go:generate go run -C gen . tile
//go:generate go run -C gen . descend
//go:generate go run -C gen . wide
//go:generate go run -C gen ./neon
