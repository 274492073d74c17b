package adversarial

import (
	"math/rand/v2"
	"slices"

	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

// pool holds the users that a trainer draws from: all whose vector is not zero,
// or as many as its steps can reach. A member is an index into users.
type pool struct {
	users []int32
	// labels holds each member's class, for each attribute.
	labels [][]int32
	// samplers[0] draws any member. The others draw labelled ones, and samplerOf names
	// that of each attribute: one with few labels gets a sampler to itself.
	samplers  []*sampler
	samplerOf []int
	// sampled says that some users were left out.
	sampled bool
}

func newPool(job userside.Job, limit int) *pool {
	vectors := job.Model.Vectors
	everyone := userside.SampleUsers(vectors, limit, job.Seed)
	c := &pool{users: slices.Clone(everyone), sampled: len(everyone) == limit && vectors.Rows > limit}
	labelled := make([][]int32, len(job.Labels))
	for a, attribute := range job.Labels {
		labelled[a] = random.Thin(job.Labelled(attribute), limit, random.NewStream(job.Seed, "crowd labels", 0))
	}
	anyLabel := userside.Union(labelled...)
	c.users = userside.Union(everyone, anyLabel)
	c.addSampler(everyone, job.Seed)
	shared := 0
	for a, attribute := range job.Labels {
		labels := make([]int32, len(c.users))
		for member, u := range c.users {
			labels[member] = int32(attribute.Of[u])
		}
		c.labels = append(c.labels, labels)
		if 2*len(labelled[a]) < len(anyLabel) {
			c.samplerOf = append(c.samplerOf, c.addSampler(labelled[a], job.Seed))
			continue
		}
		if shared == 0 {
			shared = c.addSampler(anyLabel, job.Seed)
		}
		c.samplerOf = append(c.samplerOf, shared)
	}
	return c
}

// addSampler adds a sampler of the users, and returns its index.
func (c *pool) addSampler(users []int32, seed uint64) int {
	d := &sampler{members: make([]int32, len(users)), rng: random.New(seed, "crowd deck", len(c.samplers))}
	for i, u := range users {
		member, _ := slices.BinarySearch(c.users, u)
		d.members[i] = int32(member)
	}
	c.samplers = append(c.samplers, d)
	return len(c.samplers) - 1
}

// batch is the members of one step: those from sampler d are at start[d] to start[d+1].
type batch struct {
	members, users []int32
	start          []int
}

// draw draws up to size members from each of the first samplers.
func (c *pool) draw(h *batch, samplers, size int) {
	h.members, h.users, h.start = h.members[:0], h.users[:0], append(h.start[:0], 0)
	for _, d := range c.samplers[:samplers] {
		h.members = d.draw(h.members, size)
		h.start = append(h.start, len(h.members))
	}
	for _, member := range h.members {
		h.users = append(h.users, c.users[member])
	}
}

// sampler draws its members in a random order, each once before any comes again.
type sampler struct {
	members []int32
	left    int
	rng     *rand.Rand
}

func (d *sampler) draw(to []int32, size int) []int32 {
	for range min(size, len(d.members)) {
		if d.left == 0 {
			d.left = len(d.members)
		}
		i := d.rng.IntN(d.left)
		d.left--
		d.members[i], d.members[d.left] = d.members[d.left], d.members[i]
		to = append(to, d.members[d.left])
	}
	return to
}

// pickRows sets dst to the given rows of src.
func pickRows(dst *kernel.Matrix, src kernel.Matrix, rows []int32) {
	dst.Resize(len(rows), src.Cols)
	src.GatherInto(*dst, rows)
}

// zeroLike gives dst the shape of m, and clears it.
func zeroLike(dst *kernel.Matrix, m kernel.Matrix) {
	dst.Resize(m.Rows, m.Cols)
	clear(dst.Data)
}
