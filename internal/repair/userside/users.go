package userside

import (
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
)

// SampleUsers returns the ascending rows of vectors that are not all zero, or
// limit of them, drawn evenly.
func SampleUsers(vectors kernel.Matrix, limit int, seed uint64) []int32 {
	users := memory.Large[int32](vectors.Rows)[:0]
	for u := range vectors.Rows {
		if !model.IsZero(vectors.Row(u)) {
			users = append(users, int32(u))
		}
	}
	return random.Thin(users, limit, random.NewStream(seed, "basis users", 0))
}

// Labelled returns the ascending users who gave an attribute and have a vector.
func (job Job) Labelled(attribute dataset.Attribute) (users []int32) {
	for u, class := range attribute.Of {
		if class != dataset.Unknown && !model.IsZero(job.Model.Vectors.Row(u)) {
			users = append(memory.Grown(users, 1), int32(u))
		}
	}
	return users
}

// Union returns the ascending users who are in any of the lists.
func Union(lists ...[]int32) []int32 {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
