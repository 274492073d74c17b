// Package model is the seam that every repair and audit is written against:
//
//	history → encoder → user vector → filters → scorer → group offsets
//
// It also trains models and keeps them in files.
package model

import (
	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/kernel"
	"github.com/evenhand-go/evenhand/internal/models"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Imported is the Kind of a model made from outside vectors.
const Imported = "imported"

// Model is a trained model with its repairs. It is never changed once handed
// on: a repair edits a Copy.
type Model struct {
	Info
	// Items is nil for a model of user vectors alone.
	Users, Items *dataset.IDs
	// Vectors holds a row per user, after all filters.
	Vectors kernel.Matrix
	// Encoder is nil for an imported model, and where Retrained or Serving is set.
	Encoder scorer.Encoder
	Filters []Filter
	// Signature describes what the first filter was fitted to.
	Signature *Signature
	// Scorer is the item side in use: Plain with Offsets added. Both are nil for
	// a model of user vectors alone, and are set by SetItemSide.
	Scorer, Plain scorer.Scorer
	Offsets       *Offsets
	// UsedLabels marks the users whose labels a repair saw; nil marks none.
	UsedLabels []bool
	// StandardErrors are those of a model's one ability, until a repair changes them.
	StandardErrors []float32
	// calibration is read through Calibrated.
	calibration *Calibration
	// average is set where Vectors holds only some of the users.
	average []float32
	// Checksum names the file that the model was loaded from.
	Checksum string
}

// Info is the part of a model that is not numbers about users or items.
type Info struct {
	Kind string `json:"kind"`
	// Task is empty for an imported model until Bind sees the data.
	Task     scorer.Task     `json:"task,omitempty"`
	Settings scorer.Settings `json:"settings"`
	Seed     uint64          `json:"seed"`
	Split    dataset.Split   `json:"split"`
	// Fingerprint is that of the training rows, and empty if they are not known.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Scale is the lowest and highest rating, to which predictions are clipped.
	Scale [2]float32 `json:"scale"`
	// Weight names the column of sampling weights that the fit used.
	Weight string `json:"weight,omitempty"`
	// Skills names the coordinates of a user vector, in a model that reads skills.
	Skills []string `json:"skills,omitempty"`
	// Retrained names a method that moved the user vectors themselves, after
	// which no filter leads to them.
	Retrained string   `json:"retrained_by,omitempty"`
	Repairs   []Repair `json:"repairs,omitempty"`
	// Serving marks what ForServing made.
	Serving bool `json:"serving,omitempty"`
	// Source describes an imported model.
	Source *Source `json:"source,omitempty"`
}

// Imported reports whether the model was made from outside vectors.
func (info Info) Imported() bool { return info.Source != nil }

// Spec returns the model's kind, whose fields say what it can do. They are all
// zero for an imported model.
func (info Info) Spec() scorer.Kind {
	kind, _ := models.Find(info.Kind)
	return kind
}

// Source says how outside vectors were imported.
type Source struct {
	// Cosine says that vectors are scaled to unit length on the way in.
	Cosine bool `json:"cosine,omitempty"`
	// UserBias says that the last coordinate of a user vector is its bias.
	UserBias bool `json:"user_bias,omitempty"`
	// GlobalBias was added to every item's bias.
	GlobalBias float32 `json:"global_bias,omitempty"`
	// FairSplit says that the model was trained on the output of split.
	FairSplit bool `json:"fair_split,omitempty"`
}

// Copy returns a model that shares m's matrices, and whose fields may be set.
func (m *Model) Copy() *Model {
	c := *m
	c.Checksum = ""
	c.Filters = m.Filters[:len(m.Filters):len(m.Filters)]
	c.Repairs = m.Repairs[:len(m.Repairs):len(m.Repairs)]
	return &c
}

// SetItemSide sets the scorer and the offsets, which may be nil.
func (m *Model) SetItemSide(plain scorer.Scorer, offsets *Offsets) {
	m.Scorer, m.Plain, m.Offsets = plain, plain, offsets
	if offsets != nil {
		m.Scorer = offsets.Fold(plain)
	}
}
