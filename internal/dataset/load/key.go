package load

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/table"
)

// answerKey holds the right answers to the items whose cells are raw answers.
type answerKey struct {
	path string
	// right has the ValueKey of each right answer, by the ValueKey of the item.
	right map[string][]string
	// items has each item as the key spells it.
	items map[string]string
}

func itemKey(item string) string { return dataset.ValueKey(item, table.Numbers{}) }

// of returns an item's right answers, or nil if its cells are scores.
func (k *answerKey) of(item string) []string {
	if k == nil {
		return nil
	}
	return k.right[itemKey(item)]
}

func (o Options) scoresAnswers() bool { return o.Key != "" || len(o.Omitted)+len(o.NotReached) > 0 }

// readKey reads item,key. An item with several right answers has several rows, or "A|C".
func readKey(ctx context.Context, o Options) (*answerKey, error) {
	items := Options{}.itemRole().orPlainID()
	keys := role{tiers: [][]string{{"key", "answerkey"}, {"correctanswer", "correctresponse", "correct", "answer", "solution"}}}
	t, err := table.Open(table.Path(o.Key), table.Options{Encoding: o.Encoding, IsHeader: keys.in})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	item, key := 0, 1
	if t.Recognised {
		key = keys.candidates(t.Header)[0]
		if found := items.candidates(t.Header); found != nil {
			item = found[0]
		}
	} else if len(t.Header) == 2 && !items.in(t.Header) {
		t.Headerless()
	}
	if item == key || !t.Recognised && len(t.Header) != 2 {
		return nil, fmt.Errorf("%s must have a row for each item, under the header item,key; its columns are %s", t.Name, table.List(t.Header, 10))
	}
	k := &answerKey{path: t.Name, right: map[string][]string{}, items: map[string]string{}}
	err = t.Each(ctx, func(row *table.Rows) error {
		name := string(row.Cell(item))
		if name == "" {
			return row.Errorf("the row has no item id; fill it in or remove the row")
		}
		k.items[itemKey(name)] = name
		for answer := range strings.SplitSeq(string(row.Cell(key)), "|") {
			if !table.IsMissing(answer) {
				k.right[itemKey(name)] = append(k.right[itemKey(name)], dataset.ValueKey(answer, t.Numbers))
			}
		}
		return nil
	})
	if err == nil && len(k.right) == 0 {
		err = fmt.Errorf("%s gives no item a key; it must have a row for each item, under the header item,key", t.Name)
	}
	return k, err
}

// noteScoring tells what the options for raw answers did, where that may not be what was meant.
func (d builder) noteScoring(s *settings, sources []*source) error {
	var counts [outcomes]int
	var wrong []string
	for _, source := range sources {
		counts[omitted], counts[notReached] = counts[omitted]+source.Outcomes[omitted], counts[notReached]+source.Outcomes[notReached]
		wrong = append(wrong, source.WrongAnswers...)
	}
	if len(s.Omitted) > 0 && counts[omitted] == 0 {
		d.Notef("No answer is %s, so {{omitted}} had no effect.", table.List(s.Omitted, 5))
	} else if counts[omitted] > 0 {
		d.Notef("Scored %s as wrong.", dataset.Count(counts[omitted], "omitted answer"))
	}
	if len(s.NotReached) > 0 && counts[notReached] == 0 {
		d.Notef("No answer is %s, so {{not-reached}} had no effect.", table.List(s.NotReached, 5))
	}
	if s.key == nil {
		return nil
	}
	var unkeyed []string
	unused := maps.Clone(s.key.items)
	for _, item := range d.Items.All() {
		if delete(unused, itemKey(item)); s.key.of(item) == nil {
			unkeyed = append(unkeyed, item)
		}
	}
	absent := slices.Sorted(maps.Values(unused))
	if len(unkeyed) == d.Items.Len() {
		return fmt.Errorf("%s has a key for none of the items: it has %s, and the data has %s", s.key.path, table.List(absent, 3), d.Items.Examples())
	} else if unkeyed != nil {
		d.Notef("%s has no key for %s, so their values were taken as scores.", s.key.path, table.List(unkeyed, 10))
	}
	if absent != nil {
		d.Notef("%s has %s, which no one answered.", s.key.path, table.List(absent, 10))
	}
	keys := slices.Concat(slices.Collect(maps.Values(s.key.right))...)
	wrong = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(wrong))), func(answer string) bool { return slices.Contains(keys, itemKey(answer)) })
	if len(wrong) > 0 {
		d.Notef("Answers that are no item's key were scored as wrong: %s. If one is a code, name it with {{omitted}} or {{not-reached}}.", table.List(wrong, 10))
	}
	return nil
}
