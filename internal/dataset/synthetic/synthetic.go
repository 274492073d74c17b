// Package synthetic generates data with a planted leak and a planted item bias.
package synthetic

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/table"
)

// Options size generated data. The zero value gives the demonstration.
type Options struct {
	// Users is 3,000 by default, and Items 600, or 60 for responses.
	Users, Items int
	// Rows is 80 a user by default, or 40 for responses, and is met unless it
	// would give some user over half of the items (for responses, over all).
	Rows int
	Seed uint64
	// Feedback is Ratings by default.
	Feedback dataset.Feedback
}

func (o Options) withDefaults() Options {
	o.Users, o.Feedback = cmp.Or(o.Users, 3000), cmp.Or(o.Feedback, dataset.Ratings)
	if o.Feedback == dataset.Responses {
		o.Items, o.Rows = cmp.Or(o.Items, 60), cmp.Or(o.Rows, 40*o.Users)
	}
	o.Items, o.Rows = cmp.Or(o.Items, 600), cmp.Or(o.Rows, 80*o.Users)
	return o
}

// bytes is about the most memory that writing the data takes.
func (o Options) bytes(wide bool) float64 {
	// Peaks measured at a million users, a million items and five million rows, rounded up.
	const perItem, perRow, perHeldUser, perUser = 450, 16, 350, 16
	users, items := float64(o.Users), float64(o.Items)
	if wide {
		return perHeldUser*users + perItem*items + perRow*min(float64(o.Rows), users*items)
	}
	return perUser*users + perItem*items
}

// The planted structure. The first factor follows gender and the second age.
const (
	factors     = 6
	genderShift = 0.8
	ageShift    = 0.6
)

var (
	ages   = []string{"18-29", "30-49", "50+"}
	skills = []string{"algebra", "geometry", "number", "statistics"}
	// Later groups are both less often seen and rated lower.
	groups = [...]struct {
		name          string
		seen, quality float64
	}{{"mainstream", 1, 0.25}, {"classic", 0.7, 0.05}, {"indie", 0.45, -0.1}, {"foreign", 0.3, -0.25}}
)

type userParams struct {
	gender, age int
	bias        float64
	factors     [factors]float64
}

// itemParams are what choosing an item reads, kept small for the cache's sake.
type itemParams struct {
	factors [factors]float64
	// id counts from 0.
	id                        int32
	group, skill, secondSkill uint8
}

type generator struct {
	Options
	// items, quality and sharpness are in order of popularity, the most popular first.
	items              []itemParams
	quality, sharpness []float64
	rankOf             []int32
	// start has the first row of each user, and then the number of rows.
	start   []int
	batches []batch
}

// batch is the users [lo, hi), whose parameters are drawn from stream.
type batch struct {
	lo, hi int
	stream random.Stream
}

// users draws the parameters again, since holding them all would take 72 bytes a user.
func (b batch) users() []userParams {
	rng, users := rand.New(&b.stream), make([]userParams, b.hi-b.lo)
	for u := range users {
		users[u] = newUser(rng)
	}
	return users
}

// New generates data whose activity and popularity are skewed, whose
// users' preferences give away their "gender" and "age", and whose items' "groups"
// are unequally popular. Responses have "skills" as well, and ability rises
// with age. Ids count from 1, and time and memory are linear in the rows.
func New(o Options) *dataset.Dataset {
	g := newGenerator(o.withDefaults(), batchRows)
	all := batch{0, g.Users, g.batches[0].stream}
	// This fails only when its context ends.
	d, _ := g.divided(context.Background(), all, countingIDs("", 0, g.Items))
	b := dataset.NewTableBuilder("the synthetic users", []string{"gender", "age"}, table.Numbers{})
	for u, user := range all.users() {
		b.Add(d.Users.At(u), 0, func(column int) []byte { return []byte(user.attributes()[column]) })
	}
	d.UserTable, d.ItemTable = b.Finish(), g.itemTable(d.Items)
	return d
}

// divided returns a batch's rows, split, with no tables.
func (g *generator) divided(ctx context.Context, b batch, items *dataset.IDs) (*dataset.Dataset, error) {
	d := &dataset.Dataset{
		Users: countingIDs("", b.lo, b.hi), Items: items, Feedback: g.Feedback,
		Split: dataset.Split{By: dataset.ByHash, Shares: [3]float64{70, 10, 20}, Seed: g.Seed}, Origin: dataset.Origin{Layout: "synthetic"},
	}
	rows, err := g.rows(ctx, b)
	if err != nil {
		return nil, err
	}
	return d, d.Divide(ctx, rows, nil)
}

// countingIDs counts from lo+1 to hi.
func countingIDs(prefix string, lo, hi int) *dataset.IDs {
	names := make([]string, hi-lo)
	for i := range names {
		names[i] = prefix + strconv.Itoa(lo+i+1)
	}
	ids, _ := dataset.OrderedIDs(names) // Shorter numbers come first.
	return ids
}

// A batch ends at this many rows or users.
const batchRows, batchUsers = 1 << 20, 1 << 16

func newGenerator(o Options, rowsABatch int) *generator {
	stream := random.NewStream(o.Seed, "synthetic", 0)
	rng := rand.New(&stream)
	g := &generator{Options: o, items: make([]itemParams, o.Items), quality: make([]float64, o.Items), sharpness: make([]float64, o.Items), rankOf: make([]int32, o.Items)}
	g.start = g.activity()
	dataset.Accumulate(g.start)
	byPopularity := rng.Perm(o.Items)
	for u := 0; u < o.Users; {
		b := batch{lo: u, stream: stream}
		for ; u < min(o.Users, b.lo+batchUsers) && g.start[u]-g.start[b.lo] < rowsABatch; u++ {
			newUser(rng)
		}
		b.hi = u
		g.batches = append(g.batches, b)
	}
	for rank, i := range byPopularity {
		item := itemParams{id: int32(i), group: uint8(rank % len(groups)), skill: uint8(i % len(skills)), secondSkill: uint8(rng.IntN(len(skills)))}
		g.quality[rank], g.sharpness[rank], item.factors = rng.NormFloat64(), 1.3*math.Exp(0.3*rng.NormFloat64()), normals(rng)
		g.items[rank], g.rankOf[i] = item, int32(rank)
	}
	return g
}

func normals(rng *rand.Rand) (v [factors]float64) {
	for i := range v {
		v[i] = rng.NormFloat64()
	}
	return v
}

func newUser(rng *rand.Rand) userParams {
	user := userParams{gender: rng.IntN(2), age: rng.IntN(len(ages)), bias: rng.NormFloat64(), factors: normals(rng)}
	user.factors[0] = 0.7*user.factors[0] + genderShift*float64(2*user.gender-1)
	user.factors[1] = 0.7*user.factors[1] + ageShift*float64(2*user.age-2)
	return user
}

func (u *userParams) attributes() [2]string {
	return [2]string{"FM"[u.gender : u.gender+1], ages[u.age]}
}

func (g *generator) itemTable(ids *dataset.IDs) *dataset.Table {
	header := []string{"groups"}
	if g.Feedback == dataset.Responses {
		header = append(header, dataset.SkillsColumn)
	}
	b := dataset.NewTableBuilder("the synthetic items", header, table.Numbers{})
	for i, rank := range g.rankOf {
		item := &g.items[rank]
		cells := [...]string{groups[item.group].name, skills[item.skill] + "|" + skills[item.secondSkill]}
		b.Add(ids.At(i), 0, func(column int) []byte { return []byte(cells[column]) })
	}
	return b.Finish()
}
