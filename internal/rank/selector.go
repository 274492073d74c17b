// Package rank keeps the best k of a stream of scores.
package rank

// Entry is an item with its score.
type Entry struct {
	Item  int32
	Score float32
}
