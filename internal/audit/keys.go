package audit

import (
	"maps"
	"slices"
	"strings"
)

// Figures returns the figures that were asked for, under keys such as rmse,
// leak.gender, rsp and shown.Comedy.
func (r Result) Figures() []Named {
	all := r.Accuracy.All()
	for _, attribute := range slices.Sorted(maps.Keys(r.Users)) {
		side := r.Users[attribute]
		for _, named := range append(side.limited(), Named{Key: "shuffled", Figure: side.Shuffled}) {
			named.Key = dotted(named.Key, attribute)
			all = append(all, named)
		}
	}
	for _, side := range r.Items {
		all = append(all, side.limited()...)
		for _, group := range side.Groups {
			all = append(all, Named{Key: dotted("shown", group.Name), Figure: group.Shown}, Named{Key: dotted("found", group.Name), Figure: group.Found})
		}
	}
	return slices.DeleteFunc(all, func(named Named) bool { return named.Figure.IsZero() })
}

// Figure returns the one of Figures with this key, or the zero Figure.
func (r Result) Figure(key string) Figure {
	for _, named := range r.Figures() {
		if strings.EqualFold(named.Key, key) {
			return named.Figure
		}
	}
	return Figure{}
}

// FigureNames lists what a key of Figures may have before its dot: for figures
// of a whole model, of an attribute, and of an item group.
func FigureNames() (whole, attribute, group []string) {
	return slices.Concat(keysOf(Accuracy{}.All()), itemKeys()), append(userKeys(), "shuffled"), []string{"shown", "found"}
}
