// Package synthetic generates data with a planted leak and a planted item bias.
package synthetic

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/parallel"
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

// bytes is about the most memory that generating takes.
func (o Options) bytes() float64 {
	// Peaks measured at a million users, a million items and five million rows, rounded up.
	const perUser, perItem, perRow = 350, 450, 16
	users, items := float64(o.Users), float64(o.Items)
	return perUser*users + perItem*items + perRow*min(float64(o.Rows), users*items)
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
	groups = []struct {
		name          string
		seen, quality float64
	}{{"mainstream", 1, 0.25}, {"classic", 0.7, 0.05}, {"indie", 0.45, -0.1}, {"foreign", 0.3, -0.25}}
)

type userParams struct {
	gender, age int
	bias        float64
	factors     [factors]float64
}

type itemParams struct {
	group, skill, secondSkill int
	quality, sharpness        float64
	factors                   [factors]float64
}

type generator struct {
	Options
	users []userParams
	items []itemParams
	// byPopularity lists the items, the most popular first.
	byPopularity []int
}

// New generates data whose activity and popularity are skewed, whose
// users' preferences give away their "gender" and "age", and whose items' "groups"
// are unequally popular. Responses have "skills" as well, and ability rises
// with age. Ids count from 1, and time and memory are linear in the rows.
func New(o Options) *dataset.Dataset {
	o = o.withDefaults()
	g := newGenerator(o)
	d := &dataset.Dataset{
		Users: countingIDs("", o.Users), Items: countingIDs("", o.Items), Feedback: o.Feedback,
		Split: dataset.Split{By: dataset.ByHash, Shares: [3]float64{70, 10, 20}, Seed: o.Seed}, Origin: dataset.Origin{Layout: "synthetic"},
	}
	d.UserTable, d.ItemTable = g.tables(d.Users, d.Items)

	// The steps below fail only when their context ends.
	ctx := context.Background()
	rows := dataset.Rows{Start: g.activity()}
	rows.Item = make([]int32, dataset.Accumulate(rows.Start))
	if o.Feedback != dataset.Implicit {
		rows.Value = make([]float32, rows.Len())
	}
	taken := parallel.NewScratch(ctx, func() []uint8 { return make([]uint8, o.Items) })
	_ = parallel.For(ctx, o.Users, dataset.UserGrain, func(worker, lo, hi int) {
		for u := lo; u < hi; u++ {
			g.interact(u, rows.Items(u), rows.Values(u), taken.Of(worker))
		}
	})
	_ = d.Divide(ctx, rows, nil)
	return d
}

func countingIDs(prefix string, n int) *dataset.IDs {
	names := make([]string, n)
	for i := range names {
		names[i] = prefix + strconv.Itoa(i+1)
	}
	ids, _ := dataset.OrderedIDs(names) // Shorter numbers come first.
	return ids
}

func newGenerator(o Options) *generator {
	rng := random.New(o.Seed, "synthetic", 0)
	g := &generator{o, make([]userParams, o.Users), make([]itemParams, o.Items), rng.Perm(o.Items)}
	normals := func() (v [factors]float64) {
		for i := range v {
			v[i] = rng.NormFloat64()
		}
		return v
	}
	for u := range g.users {
		user := userParams{gender: rng.IntN(2), age: rng.IntN(len(ages)), bias: rng.NormFloat64(), factors: normals()}
		user.factors[0] = 0.7*user.factors[0] + genderShift*float64(2*user.gender-1)
		user.factors[1] = 0.7*user.factors[1] + ageShift*float64(2*user.age-2)
		g.users[u] = user
	}
	for rank, i := range g.byPopularity {
		g.items[i] = itemParams{
			group: rank % len(groups), skill: i % len(skills), secondSkill: rng.IntN(len(skills)),
			quality: rng.NormFloat64(), sharpness: 1.3 * math.Exp(0.3*rng.NormFloat64()), factors: normals(),
		}
	}
	return g
}

func (g *generator) tables(users, items *dataset.IDs) (userTable, itemTable *dataset.Table) {
	b := dataset.NewTableBuilder("the synthetic users", []string{"gender", "age"}, table.Numbers{})
	for u, user := range g.users {
		cells := [...]string{"FM"[user.gender : user.gender+1], ages[user.age]}
		b.Add(users.At(u), 0, func(column int) []byte { return []byte(cells[column]) })
	}
	userTable = b.Finish()
	header := []string{"groups"}
	if g.Feedback == dataset.Responses {
		header = append(header, dataset.SkillsColumn)
	}
	b = dataset.NewTableBuilder("the synthetic items", header, table.Numbers{})
	for i, item := range g.items {
		cells := [...]string{groups[item.group].name, skills[item.skill] + "|" + skills[item.secondSkill]}
		b.Add(items.At(i), 0, func(column int) []byte { return []byte(cells[column]) })
	}
	return userTable, b.Finish()
}

// activity returns a zero and then each user's number of rows: a floor, and a
// log-normal share of the rest.
func (g *generator) activity() []int {
	most, spread := max(1, g.Items/2), 0.9
	if g.Feedback == dataset.Responses {
		most, spread = g.Items, 0.3
	}
	rng := random.New(g.Seed, "synthetic activity", 0)
	weights, total := make([]float64, g.Users), 0.0
	for u := range weights {
		weights[u] = math.Exp(spread * rng.NormFloat64())
		total += weights[u]
	}
	left := min(g.Rows, most*g.Users)
	floor := left / g.Users / 4
	shared := float64(left - floor*g.Users)
	counts := make([]int, g.Users+1)
	for u, weight := range weights {
		counts[u+1] = min(most, floor+int(shared*weight/total))
		left -= counts[u+1]
	}
	for u := 0; left > 0; u = (u + 1) % g.Users {
		if counts[u+1] < most {
			counts[u+1]++
			left--
		}
	}
	return counts
}

// interact fills in one user's rows. taken holds one more than the value of
// each item so far, and is all 0 before and after.
func (g *generator) interact(u int, items []int32, values []float32, taken []uint8) {
	rng, user := random.New(g.Seed, "synthetic rows", u), &g.users[u]
	for n := range items {
		i := g.choose(rng, user, taken)
		items[n], taken[i] = int32(i), 1
		switch item := &g.items[i]; g.Feedback {
		case dataset.Ratings:
			mean := 3.5 + 0.3*user.bias + 0.3*item.quality + groups[item.group].quality + 0.3*affinity(user, item)
			taken[i] += uint8(min(5, max(1, math.Round(mean+0.5*rng.NormFloat64()))))
		case dataset.Responses:
			ability := 0.85*user.bias + 0.3*user.factors[1] + 0.3*(user.factors[2+item.skill]+user.factors[2+item.secondSkill])
			if rng.Float64() < sigmoid(item.sharpness*(ability+item.quality)) {
				taken[i]++
			}
		case dataset.Implicit:
		}
	}
	slices.Sort(items)
	for n, i := range items {
		if values != nil {
			values[n] = float32(taken[i] - 1)
		}
		taken[i] = 0
	}
}

// choose offers items by popularity until the user takes one. After some
// refusals any free item will do, which bounds the work.
func (g *generator) choose(rng *rand.Rand, user *userParams, taken []uint8) int {
	for try := 0; try < 40 && g.Feedback != dataset.Responses; try++ {
		x := rng.Float64()
		i := g.byPopularity[int(x*x*float64(g.Items))]
		if item := &g.items[i]; taken[i] == 0 && rng.Float64() < groups[item.group].seen*sigmoid(affinity(user, item)-1) {
			return i
		}
	}
	for {
		if i := rng.IntN(g.Items); taken[i] == 0 {
			return i
		}
	}
}

func affinity(user *userParams, item *itemParams) (sum float64) {
	for t, factor := range user.factors {
		sum += factor * item.factors[t]
	}
	return sum
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
