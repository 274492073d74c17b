package scorer

// Settings are the hyperparameters of training. What is left out takes the
// model's own default.
type Settings struct {
	Dim    int      `yaml:"dim,omitempty" json:"dim,omitempty" help:"number of latent factors (default: by model)"`
	Epochs int      `yaml:"epochs,omitempty" json:"epochs,omitempty" help:"most passes over the training rows (default: by model)"`
	Rate   float64  `yaml:"rate,omitempty" json:"rate,omitempty" help:"first learning rate of training (default: by model)"`
	Decay  *float64 `yaml:"decay,omitempty" json:"decay,omitempty" help:"L2 penalty of training (default: by model)"`
}
