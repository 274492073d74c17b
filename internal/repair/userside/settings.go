package userside

// Settings are the hyperparameters of the methods. What is left out takes the
// method's own default.
type Settings struct {
	Train   string `yaml:"train,omitempty" json:"train,omitempty" help:"what a user-side repair trains: filter, items (the filter and the item side) or all (default items; filter for imported models)"`
	Keep    int    `yaml:"keep,omitempty" json:"keep,omitempty" help:"dimensions that the filter keeps (default: by the number of labels)"`
	NoInfer bool   `yaml:"no-infer,omitempty" json:"no-infer,omitempty" help:"never estimate the attributes of users who withheld them"`

	// Of erase.
	Strength     float64  `yaml:"strength,omitempty" json:"strength,omitempty" help:"how much accuracy erase gives up for a smaller leak (default 1)"`
	KernelWeight *float64 `yaml:"kernel-weight,omitempty" json:"kernel-weight,omitempty" help:"weight of erase's penalty on differences other than in the classes' means (default 1)"`

	// Of the adversarial methods.
	Lambda1             *float64 `yaml:"lambda1,omitempty" json:"lambda1,omitempty" help:"weight of the task loss in an adversarial repair (default 1)"`
	Lambda2             *float64 `yaml:"lambda2,omitempty" json:"lambda2,omitempty" help:"weight of the discriminators' loss on labelled users; for fairgnn, on all users (default: by method and task)"`
	Lambda3             *float64 `yaml:"lambda3,omitempty" json:"lambda3,omitempty" help:"weight of the discriminators' entropy on unlabelled users; for fairgnn, of the covariance penalty (default: by method and task)"`
	EqualAttributes     bool     `yaml:"equal-attributes,omitempty" json:"equal-attributes,omitempty" help:"weight all discriminators alike, and not by 2/classes"`
	NoWhiten            bool     `yaml:"no-whiten,omitempty" json:"no-whiten,omitempty" help:"show the discriminators the filter's code as it is, and not whitened"`
	NeighbourWeight     *float64 `yaml:"neighbour-weight,omitempty" json:"neighbour-weight,omitempty" help:"weight of fairgo's loss on neighbourhoods, where that on users has 1 (default 0.5)"`
	ItemDecay           *float64 `yaml:"item-decay,omitempty" json:"item-decay,omitempty" help:"pull of the item side towards its start in an adversarial repair (default 1)"`
	FilterSteps         int      `yaml:"filter-steps,omitempty" json:"filter-steps,omitempty" help:"training steps of a filter (default: by method)"`
	FilterRate          float64  `yaml:"filter-rate,omitempty" json:"filter-rate,omitempty" help:"highest learning rate of a filter (default: by method)"`
	FilterHidden        *int     `yaml:"filter-hidden,omitempty" json:"filter-hidden,omitempty" help:"hidden units of a filter; 0 makes it linear (default 32)"`
	FilterNoise         *float64 `yaml:"filter-noise,omitempty" json:"filter-noise,omitempty" help:"noise on an adversarial filter's input while it trains (default 0.6)"`
	FilterBatch         int      `yaml:"filter-batch,omitempty" json:"filter-batch,omitempty" help:"users drawn for a step of an adversarial filter, and as many labelled ones (default 512)"`
	FilterRows          int      `yaml:"filter-rows,omitempty" json:"filter-rows,omitempty" help:"training rows read in a step of an adversarial filter (default: by model)"`
	DiscriminatorSteps  int      `yaml:"discriminator-steps,omitempty" json:"discriminator-steps,omitempty" help:"steps of the discriminators after each step of the filter (default 2)"`
	DiscriminatorRate   float64  `yaml:"discriminator-rate,omitempty" json:"discriminator-rate,omitempty" help:"learning rate of the discriminators (default 0.01)"`
	DiscriminatorHidden int      `yaml:"discriminator-hidden,omitempty" json:"discriminator-hidden,omitempty" help:"units in each of a discriminator's two hidden layers (default 32)"`
}
