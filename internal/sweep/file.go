// Package sweep runs the grid of experiments that a YAML file describes, and
// sums it up in a tidy table, Markdown and charts.
package sweep

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"go.yaml.in/yaml/v3"
)

// fileLimit is far above any sweep that a person writes.
const fileLimit = 1 << 20

type file struct {
	Title string `yaml:"title"`
	// DataRoot is the folder that holds the data sets, from the file's own.
	DataRoot string `yaml:"data-root"`
	grid     `yaml:",inline"`
	// Grids each take from the file's own grid what they leave out.
	Grids    []grid      `yaml:"grids"`
	Imported []imported  `yaml:"imported"`
	Figures  words       `yaml:"figures"`
	Charts   []chartSpec `yaml:"charts"`
}

// grid stands for every combination of its values.
type grid struct {
	Data     words `yaml:"data"`
	Models   words `yaml:"models"`
	Methods  words `yaml:"methods"`
	Seeds    words `yaml:"seeds"`
	Settings axes  `yaml:"settings"`
}

// imported is a model made elsewhere, which is audited like a method's result.
type imported struct {
	Name string `yaml:"name"`
	// File may hold {data} and {seed}.
	File string `yaml:"file"`
}

type chartSpec struct {
	X word `yaml:"x"`
	Y word `yaml:"y"`
	// Where keeps the cells whose settings, if they have them, take these values.
	Where axes `yaml:"where"`
}

// word is a scalar as it was typed, with its line for messages.
type word struct {
	text string
	line int
}

func (w *word) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if node.Kind != yaml.ScalarNode || node.Tag == "!!null" {
		return fmt.Errorf("line %d: expected a single value, written as on the command line", node.Line)
	}
	*w = word{node.Value, node.Line}
	return nil
}

func (w word) refuse(err error) error { return fmt.Errorf("line %d: %w", w.line, err) }

// words is a list of scalars, or a single one.
type words []word

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	nodes := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		nodes = node.Content
	}
	if len(nodes) == 0 {
		return fmt.Errorf("line %d: the list is empty", node.Line)
	}
	*w = make(words, len(nodes))
	for i, each := range nodes {
		if err := (*w)[i].UnmarshalYAML(each); err != nil {
			return err
		}
	}
	return nil
}

// axis is a flag with the values that it takes.
type axis struct {
	name   word
	values words
}

// axes is a mapping that keeps its order.
type axes []axis

func (a *axes) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected flag names with values, such as keep: [4, 8]", node.Line)
	}
	for i := 0; i < len(node.Content); i += 2 {
		var next axis
		if err := errors.Join(next.name.UnmarshalYAML(node.Content[i]), next.values.UnmarshalYAML(node.Content[i+1])); err != nil {
			return err
		}
		if a.find(next.name.text) >= 0 {
			return next.name.refuse(fmt.Errorf("%s is given twice", next.name.text))
		}
		*a = append(*a, next)
	}
	return nil
}

func (a axes) find(name string) int {
	for i := range a {
		if a[i].name.text == name {
			return i
		}
	}
	return -1
}

var unknownKey = regexp.MustCompile(`field (\S+) not found in type \S+`)

func readFile(path string) (file, error) {
	var f file
	in, err := os.Open(path)
	if err != nil {
		return f, fmt.Errorf("%w: name a sweep file, such as those under examples/", errors.Unwrap(err))
	}
	defer in.Close()
	if stat, err := in.Stat(); err == nil && stat.Size() > fileLimit {
		return f, errors.New("it is over 1 MiB, so not a sweep file")
	}
	decoder := yaml.NewDecoder(io.LimitReader(in, fileLimit))
	decoder.KnownFields(true)
	if err := decoder.Decode(&f); errors.Is(err, io.EOF) {
		return f, errors.New("it is empty: name at least data, models and methods")
	} else if err != nil {
		return f, errors.New(unknownKey.ReplaceAllString(err.Error(), "there is no key $1 here: check its spelling, and put flags under settings"))
	}
	return f, nil
}
