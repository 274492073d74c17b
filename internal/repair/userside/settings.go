package userside

// Settings are the hyperparameters of the methods. What is left out takes the
// method's own default.
type Settings struct {
	Train   string `yaml:"train,omitempty" json:"train,omitempty" help:"what a user-side repair trains: filter, items (the filter and the item side) or all (default items; filter for imported models)"`
	Keep    int    `yaml:"keep,omitempty" json:"keep,omitempty" help:"dimensions that the filter keeps (default: by the number of labels)"`
	NoInfer bool   `yaml:"no-infer,omitempty" json:"no-infer,omitempty" help:"never estimate the attributes of users who withheld them"`

	// Of erase.

	// Of the adversarial methods.
}
