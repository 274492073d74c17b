package job

import (
	"context"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/rank"
)

type listsOrder struct {
	Shards   shards
	K        int
	KeepSeen bool
}

// Ranked returns the lists of the users from lo to hi, as model.Audience does.
type Ranked func(ctx context.Context, lo, hi int) ([][]rank.Entry, error)

// Lists has the workers rank for every user of the audience, and hands the
// result to use. m and the audience are what the inputs hold.
func (c Client) Lists(ctx context.Context, in Inputs, m *model.Model, audience *model.Audience, k int, keepSeen bool, use func(Ranked) error) error {
	cut, err := c.cut(in, audienceKey(m, audience), audience.Users.Len())
	if err != nil {
		return err
	}
	return c.run(ctx, order{Lists: &listsOrder{cut, k, keepSeen}}, []int{cut.count()}, func(folder string, _ int) error {
		held, shard := -1, [][]rank.Entry{}
		return use(func(ctx context.Context, lo, hi int) (lists [][]rank.Entry, err error) {
			for u := lo; u < hi; u++ {
				if u/cut.Size != held {
					held = u / cut.Size
					if shard, err = fetch[[][]rank.Entry](resultPath(folder, held)); err != nil {
						return nil, err
					}
				}
				lists = append(lists, shard[u%cut.Size])
			}
			return lists, ctx.Err()
		})
	})
}

func audienceKey(m *model.Model, audience *model.Audience) string {
	return fmt.Sprint(m.Checksum, audience.Users.Len(), audience.History.Len())
}

func (o *listsOrder) open(ctx context.Context, folder string) (runner, error) {
	models, d, err := o.Shards.load(ctx)
	if err != nil {
		return nil, err
	}
	audience, err := models[0].NewAudience(d)
	if err == nil && audienceKey(models[0], audience) != o.Shards.Key {
		err = errChanged
	}
	return func(ctx context.Context, _, index int) (bool, error) {
		lo, hi := o.Shards.bounds(index)
		lists, err := audience.Lists(ctx, lo, hi, o.K, o.KeepSeen)
		if err != nil {
			return false, err
		}
		return true, store(resultPath(folder, index), lists)
	}, err
}
