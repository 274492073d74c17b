package rerank

import (
	"context"
	"slices"

	"github.com/evenhand-go/evenhand/internal/rank"
	"github.com/evenhand-go/evenhand/internal/shard"
)

// An effect is what a pass does to the candidates.
type effect int

const (
	reads effect = iota
	// reorders may also cut a user's candidates short, and the rest are kept.
	reorders
	replaces
)

// A pass is work on every user's candidates. On a cluster it is done for each
// part, and what it returns must add up exactly, however the users are cut.
type pass[In, Out any] struct {
	work   func(p *Problem, ctx context.Context, in In) (Out, error)
	effect effect
	remote shard.Func[passOrder[In], passResult[Out]]
}

// A store holds a problem's candidates in the files of a cluster's job.
type store struct {
	parts []shard.Ref[rank.Packed]
	// firsts has each part's first user, and then the number of users.
	firsts []int
	items  shard.Ref[itemFacts]
}

// itemFacts are the parts of a Problem that grow with the items.
type itemFacts struct {
	Constraints *Constraints
	Groups      [][]int32
	Only        []int32
}

type passOrder[In any] struct {
	In    In
	Items shard.Ref[itemFacts]
	// Lists is empty before the first draw.
	Lists         shard.Ref[rank.Packed]
	First, Others int
	// Sizes cut the users' candidates short, and Held stands in for those of the HeldUsers.
	Sizes, HeldUsers shard.Raw[int32]
	Held             rank.Packed
	Noise, Window    float64
	Slots            [][]int64
	// Most and Lengths are those of the listLimit, if Most is set.
	Most    int
	Lengths shard.Raw[int]
}

type passResult[Out any] struct {
	Out Out
	// The rest is set unless the pass only reads.
	Lists   shard.Ref[rank.Packed]
	Sizes   shard.Raw[int32]
	Lengths shard.Raw[int]
	Doubt   shard.Raw[float64]
}

func definePass[In, Out any](name string, e effect, work func(*Problem, context.Context, In) (Out, error)) pass[In, Out] {
	return pass[In, Out]{work, e, shard.Define(name, func(ctx context.Context, o passOrder[In]) (r passResult[Out], err error) {
		p, whole, err := o.open(ctx)
		if err != nil {
			return r, err
		}
		if r.Out, err = work(p, ctx, o.In); err != nil || e == reads {
			return r, err
		}
		for _, list := range p.Candidates {
			r.Sizes = append(r.Sizes, int32(len(list)))
		}
		if p.limit != nil {
			r.Lengths, r.Doubt = p.limit.lengths, p.limit.doubt
		}
		if e == replaces {
			whole = rank.Pack(p.Candidates)
		}
		r.Lists, err = shard.Put(ctx, whole)
		return r, err
	})}
}

// open returns the part's problem, whose candidates lie in whole.
func (o passOrder[In]) open(ctx context.Context) (p *Problem, whole rank.Packed, err error) {
	items, err := shard.Shared(ctx, o.Items, shard.AsItIs)
	if whole.Lengths = o.Sizes; err == nil && o.Lists.Path != "" {
		whole, err = o.Lists.Get()
	}
	if err != nil {
		return nil, whole, err
	}
	p = &Problem{
		Candidates: whole.Lists(), Groups: items.Groups, Weights: items.Constraints.Weights, constraints: items.Constraints,
		only: items.Only, noise: o.Noise, window: o.Window, slots: o.Slots, first: o.First, others: o.Others,
	}
	for user, size := range o.Sizes {
		p.Candidates[user] = p.Candidates[user][:size]
	}
	for at, list := range o.Held.Lists() {
		copy(p.Candidates[o.HeldUsers[at]], list)
	}
	if o.Most > 0 {
		p.limit = &listLimit{o.Most, o.Lengths, make([]float64, len(o.Sizes))}
	}
	return p, whole, nil
}

// run hands collect what the pass makes of all users, or of each part in order.
func (w pass[In, Out]) run(ctx context.Context, p *Problem, in In, collect func(Out)) error {
	return w.runEach(ctx, p, func(int) In { return in }, collect)
}

// runEach is run with an input for each part.
func (w pass[In, Out]) runEach(ctx context.Context, p *Problem, in func(part int) In, collect func(Out)) error {
	if p.store == nil {
		out, err := w.work(p, ctx, in(0))
		if err == nil && collect != nil {
			collect(out)
		}
		return err
	}
	parts, firsts := p.store.parts, p.store.firsts
	return w.remote.Map(ctx, len(parts), func(i int) passOrder[In] {
		lo, hi := firsts[i], firsts[i+1]
		o := passOrder[In]{
			In: in(i), Items: p.store.items, Lists: parts[i], First: lo, Others: len(p.Candidates) - (hi - lo),
			Sizes: p.sizes[lo:hi], Noise: p.noise, Window: p.window, Slots: p.slots,
		}
		if p.limit != nil {
			o.Most, o.Lengths = p.limit.most, p.limit.lengths[lo:hi]
		}
		var held [][]rank.Entry
		for user, list := range p.Candidates[lo:hi] {
			if list != nil {
				o.HeldUsers, held = append(o.HeldUsers, int32(user)), append(held, list)
			}
		}
		o.Held = rank.Pack(held)
		return o
	}, func(i int, r passResult[Out]) error {
		if lo := firsts[i]; w.effect != reads {
			parts[i].Remove()
			parts[i] = r.Lists
			clear(p.Candidates[lo:firsts[i+1]])
			if copy(p.sizes[lo:], r.Sizes); p.limit != nil {
				copy(p.limit.lengths[lo:], r.Lengths)
				copy(p.limit.doubt[lo:], r.Doubt)
			}
		}
		if collect != nil {
			collect(r.Out)
		}
		return nil
	})
}

// problemOf takes over stored lists, and shares the entries of held ones.
func problemOf(ctx context.Context, lists rank.Lists, c *Constraints) (*Problem, error) {
	p := &Problem{Candidates: slices.Clone(lists.Held), Groups: c.Groups.Of, Weights: c.Weights, constraints: c}
	if lists.Parts != nil {
		p.Candidates, p.sizes, p.store = make([][]rank.Entry, len(lists.Sizes)), lists.Sizes, &store{parts: lists.Parts, firsts: lists.Firsts}
	}
	return p, p.shareItems(ctx)
}

// lists undoes problemOf, after a pass that replaces.
func (p *Problem) lists() rank.Lists {
	if p.store == nil {
		return rank.Lists{Held: p.Candidates}
	}
	return rank.Lists{Parts: p.store.parts, Firsts: p.store.firsts, Sizes: p.sizes}
}

// shareItems tells the workers the items' groups.
func (p *Problem) shareItems(ctx context.Context) (err error) {
	if p.store != nil {
		p.store.items, err = shard.Put(ctx, itemFacts{p.constraints, p.Groups, p.only})
	}
	return err
}

var fetchPass = definePass("fetch", reads, func(p *Problem, _ context.Context, users []int32) (rank.Packed, error) {
	lists := make([][]rank.Entry, len(users))
	for at, user := range users {
		lists[at] = p.Candidates[int(user)-p.first]
	}
	return rank.Pack(lists), nil
})

// hold makes sure that Candidates has those of some users. They may be reordered
// there, until the next pass that does more than read takes them back.
func (p *Problem) hold(ctx context.Context, users ...[]int32) error {
	if p.store == nil {
		return nil
	}
	missing := slices.DeleteFunc(slices.Concat(users...), func(user int32) bool { return p.Candidates[user] != nil || p.sizes[user] == 0 })
	if slices.Sort(missing); len(missing) == 0 {
		return nil
	}
	missing = slices.Compact(missing)
	next := 0
	return fetchPass.runEach(ctx, p, func(part int) []int32 {
		from, _ := slices.BinarySearch(missing, int32(p.store.firsts[part]))
		to, _ := slices.BinarySearch(missing, int32(p.store.firsts[part+1]))
		return missing[from:to]
	}, func(lists rank.Packed) {
		for _, list := range lists.Lists() {
			p.Candidates[missing[next]], next = list, next+1
		}
	})
}
