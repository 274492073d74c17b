package evenhand

import (
	"context"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/model"
)

// List is one user's recommendations, best first.
type List struct {
	User   string
	Items  []string
	Scores []float32
	// Personalised is false for a new user with no item that the model knows.
	Personalised bool
}

// Recommend returns the best k items for each user of d, without the user's own
// items in d. A user whom the model does not know is fitted from those items
// and then filtered; a model that cannot do that, such as an imported one,
// gives that user an empty list.
func (m *Model) Recommend(ctx context.Context, d *Dataset, k int) ([]List, error) {
	if err := check(d, m); err != nil {
		return nil, err
	}
	if k < 1 {
		return nil, fmt.Errorf("k is %d: give a list length of 1 or more", k)
	}
	audience, err := m.inner.NewAudience(d.inner)
	if err != nil {
		return nil, err
	}
	entries, err := audience.Lists(ctx, 0, audience.Users.Len(), k, false)
	if err != nil {
		return nil, err
	}
	lists := make([]List, len(entries))
	for u := range lists {
		origin := audience.Origin(u)
		list := List{User: audience.Users.At(u), Personalised: origin == model.Stored || origin == model.Encoded}
		for _, entry := range entries[u] {
			list.Items, list.Scores = append(list.Items, m.inner.Items.At(int(entry.Item))), append(list.Scores, entry.Score)
		}
		lists[u] = list
	}
	return lists, nil
}
