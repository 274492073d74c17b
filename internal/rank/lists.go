package rank

import "github.com/evenhand-go/evenhand/internal/shard"

// Packed is some users' lists as they are stored.
type Packed struct {
	Lengths shard.Raw[int32]
	Entries shard.Raw[Entry]
}

// Pack copies the lists.
func Pack(lists [][]Entry) Packed {
	p, size := Packed{Lengths: make([]int32, len(lists))}, 0
	for at, list := range lists {
		p.Lengths[at], size = int32(len(list)), size+len(list)
	}
	p.Entries = make([]Entry, 0, size)
	for _, list := range lists {
		p.Entries = append(p.Entries, list...)
	}
	return p
}

// Lists undoes Pack, in p's storage.
func (p Packed) Lists() [][]Entry {
	lists, rest := make([][]Entry, len(p.Lengths)), p.Entries
	for at, n := range p.Lengths {
		lists[at], rest = rest[:n:n], rest[n:]
	}
	return lists
}

// Lists are each user's entries: Held, or else in the files of a cluster's job.
type Lists struct {
	Held  [][]Entry
	Parts []shard.Ref[Packed]
	// Firsts has each part's first user, and then the number of users.
	Firsts []int
	// Sizes counts each user's entries in the Parts.
	Sizes []int32
}

// Gather returns the lists in memory.
func (l Lists) Gather() (Lists, error) {
	for _, ref := range l.Parts {
		part, err := ref.Get()
		if err != nil {
			return l, err
		}
		l.Held = append(l.Held, part.Lists()...)
	}
	return Lists{Held: l.Held}, nil
}
