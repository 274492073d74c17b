package userside

import (
	"math/rand/v2"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
)

// crowd holds the users that a game draws from: all whose vector is not zero,
// or as many as its steps can reach. A member is an index into users.
type crowd struct {
	users []int32
	// labels holds each member's class, for each attribute.
	labels [][]int32
	// decks[0] deals any member. The others deal labelled ones, and deckOf names
	// that of each attribute: one with few labels gets a deck to itself.
	decks  []*deck
	deckOf []int
	// sampled says that some users were left out.
	sampled bool
}

func newCrowd(job Job, limit int) *crowd {
	vectors := job.Model.Vectors
	everyone := sampleUsers(vectors, limit, job.Seed)
	c := &crowd{users: slices.Clone(everyone), sampled: len(everyone) == limit && vectors.Rows > limit}
	labelled := make([][]int32, len(job.Labels))
	for a, attribute := range job.Labels {
		for u, class := range attribute.Of {
			if class != dataset.Unknown && !model.IsZero(vectors.Row(u)) {
				labelled[a] = append(labelled[a], int32(u))
			}
		}
		labelled[a] = thin(labelled[a], limit, random.NewStream(job.Seed, "crowd labels", 0))
	}
	anyLabel := sortedUnion(labelled...)
	c.users = sortedUnion(everyone, anyLabel)
	c.addDeck(everyone, job.Seed)
	shared := 0
	for a, attribute := range job.Labels {
		labels := make([]int32, len(c.users))
		for member, u := range c.users {
			labels[member] = int32(attribute.Of[u])
		}
		c.labels = append(c.labels, labels)
		if 2*len(labelled[a]) < len(anyLabel) {
			c.deckOf = append(c.deckOf, c.addDeck(labelled[a], job.Seed))
			continue
		}
		if shared == 0 {
			shared = c.addDeck(anyLabel, job.Seed)
		}
		c.deckOf = append(c.deckOf, shared)
	}
	return c
}

func sortedUnion(lists ...[]int32) []int32 {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// addDeck adds a deck of the users, and returns its index.
func (c *crowd) addDeck(users []int32, seed uint64) int {
	d := &deck{members: make([]int32, len(users)), rng: random.New(seed, "crowd deck", len(c.decks))}
	for i, u := range users {
		member, _ := slices.BinarySearch(c.users, u)
		d.members[i] = int32(member)
	}
	c.decks = append(c.decks, d)
	return len(c.decks) - 1
}

// hand is the members of one step: those from deck d are at start[d] to start[d+1].
type hand struct {
	members, users []int32
	start          []int
}

// deal draws up to size members from each of the first decks.
func (c *crowd) deal(h *hand, decks, size int) {
	h.members, h.users, h.start = h.members[:0], h.users[:0], append(h.start[:0], 0)
	for _, d := range c.decks[:decks] {
		h.members = d.deal(h.members, size)
		h.start = append(h.start, len(h.members))
	}
	for _, member := range h.members {
		h.users = append(h.users, c.users[member])
	}
}

// deck deals its members in a random order, each once before any comes again.
type deck struct {
	members []int32
	left    int
	rng     *rand.Rand
}

func (d *deck) deal(to []int32, size int) []int32 {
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
	for i, row := range rows {
		copy(dst.Row(i), src.Row(int(row)))
	}
}

// zeroLike gives dst the shape of m, and clears it.
func zeroLike(dst *kernel.Matrix, m kernel.Matrix) {
	dst.Resize(m.Rows, m.Cols)
	clear(dst.Data)
}
