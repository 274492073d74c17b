package repair

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/memory"
	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/setting"
)

const (
	defaultHoldout = 0.25
	// A repair needs fewestLabels of an attribute, and fewestInClass in each of
	// two classes; with less, the direction to remove is mere noise.
	fewestLabels  = 20
	fewestInClass = 5
)

// Labels say whose disclosed attributes a repair may see. The audit gets the rest.
type Labels struct {
	Holdout       *float64 `yaml:"holdout,omitempty" help:"share of the known labels kept from the repair for the audit; 0 uses all (default 0.25)"`
	SimulateKnown float64  `yaml:"simulate-known,omitempty" help:"let the repair see only this share of the labels, in place of --holdout"`
}

// Check reports shares that make no sense.
func (l Labels) Check() error {
	holdout := setting.Or(l.Holdout, defaultHoldout)
	switch {
	case !(holdout >= 0 && holdout < 1):
		return fmt.Errorf("{{holdout}} is %g: give a share from 0 to under 1, such as 0.25", holdout)
	case !(l.SimulateKnown >= 0 && l.SimulateKnown <= 1):
		return fmt.Errorf("{{simulate-known}} is %g: give a share above 0 and up to 1, such as 0.2", l.SimulateKnown)
	case l.Holdout != nil && l.SimulateKnown != 0:
		return errors.New("{{simulate-known}} takes the place of {{holdout}}: give one of them")
	}
	return nil
}

// Visible reports whether a repair may see this user's labels. The held-out
// users do not depend on the seed, so stacked repairs spare the same ones.
func (l Labels) Visible(user string, seed uint64) bool {
	if l.SimulateKnown != 0 {
		return random.Unit(random.Hash(random.Hash(seed, "known"), user)) < l.SimulateKnown
	}
	return random.Unit(random.Hash(random.Hash(0, "holdout"), user)) >= setting.Or(l.Holdout, defaultHoldout)
}

// Attribute returns an attribute as a repair sees it. Held-out labels play no
// part in it, not even in how values become classes.
func (l Labels) Attribute(d *dataset.Dataset, name string, seed uint64) (dataset.Attribute, error) {
	return d.VisibleAttribute(name, func(user string) bool { return l.Visible(user, seed) })
}

// Marked returns m as if a repair had seen these labels.
func (l Labels) Marked(m *model.Model, seed uint64) *model.Model {
	marked := m.Copy()
	marked.UsedLabels = make([]bool, m.Users.Len())
	copy(marked.UsedLabels, m.UsedLabels)
	for u, used := range marked.UsedLabels {
		marked.UsedLabels[u] = used || l.Visible(m.Users.At(u), seed)
	}
	return marked
}

// errFewLabels marks an attribute that more labels would make repairable.
var errFewLabels = errors.New("too few labels")

// visible returns the named attributes without the labels that are held out.
func (l Labels) visible(d *dataset.Dataset, names []string, seed uint64) ([]dataset.Attribute, error) {
	var attributes []dataset.Attribute
	for _, name := range names {
		attribute, err := l.Attribute(d, name, seed)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(attributes, func(a dataset.Attribute) bool { return a.Name == attribute.Name }) {
			continue
		}
		if err := checkCounts(attribute); err != nil {
			// A column that nobody could use has a more telling error.
			_, whole := d.Attribute(name)
			return nil, cmp.Or(whole, err)
		}
		attributes = append(attributes, attribute)
	}
	return attributes, nil
}

func checkCounts(attribute dataset.Attribute) error {
	total, filled, counts := 0, 0, make([]int, len(attribute.Classes))
	for _, class := range attribute.Of {
		if class == dataset.Unknown {
			continue
		}
		total++
		if counts[class]++; counts[class] == fewestInClass {
			filled++
		}
	}
	if total >= fewestLabels && filled >= 2 {
		return nil
	}
	return fmt.Errorf("%w of %s to repair it: the repair may see %d, and needs %d or more, with %d in each of two classes; label more users, or let it see more with {{holdout}} 0",
		errFewLabels, attribute.Name, total, fewestLabels, fewestInClass)
}

// joinUsed returns the mask of users whose labels this or an earlier repair saw.
func joinUsed(earlier []bool, attributes []dataset.Attribute) []bool {
	used := memory.Large[bool](len(attributes[0].Of))
	copy(used, earlier)
	for _, attribute := range attributes {
		for u, class := range attribute.Of {
			used[u] = used[u] || class != dataset.Unknown
		}
	}
	return used
}
