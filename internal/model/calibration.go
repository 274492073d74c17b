package model

import (
	"context"
	"errors"
	"fmt"

	"github.com/evenhand-go/evenhand/internal/dataset"
	"github.com/evenhand-go/evenhand/internal/matrices"
	"github.com/evenhand-go/evenhand/internal/model/file"
	"github.com/evenhand-go/evenhand/internal/models/irt"
	"github.com/evenhand-go/evenhand/internal/parallel"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Calibration is a model of one ability as an analyst publishes it: fitted to
// all the answers, so that no split or seed changes it. The model beside it is
// fitted to the training rows alone, so that its accuracy can be measured.
type Calibration struct {
	Users, Items *dataset.IDs
	Parameters   irt.Items
	// StandardErrors is nil once a repair has moved the abilities.
	Abilities, StandardErrors []float32
}

// calibrate fits all of d's answers, and warns of faulty items.
func calibrate(ctx context.Context, d *dataset.Dataset, kind scorer.Kind, settings scorer.Settings) (*Calibration, []string, error) {
	answers := d.All()
	fit, err := irt.Calibrate(ctx, answers, d.Items.Len(), irt.OptionsOf(kind, settings, d.Design().Weights))
	if err != nil {
		return nil, nil, err
	}
	c, notes := &Calibration{Users: d.Users, Items: d.Items, Parameters: fit.Items.Rounded()}, fit.Warnings()
	err = parallel.Do(ctx, func() error {
		notes = append(notes, c.warnings(d, answers)...)
		return nil
	}, func() (err error) {
		c.Abilities, c.StandardErrors, err = c.Parameters.Abilities(ctx, answers)
		return err
	})
	return c, notes, err
}

func (c *Calibration) warnings(d *dataset.Dataset, answers dataset.Rows) []string {
	return c.Parameters.Warnings(d.Items, answers, c.Parameters.Statistics(answers, d.Design()))
}

func (m *Model) ownCalibration() *Calibration {
	return &Calibration{m.Users, m.Items, irt.ItemsOf(m.Scorer), m.Vectors.Data, m.StandardErrors}
}

// Calibrated returns the calibration on all answers, or nil if the model has
// none or was repaired since: it would give back what the repair removed.
func (m *Model) Calibrated() *Calibration {
	if len(m.Repairs) > 0 || len(m.Filters) > 0 {
		return nil
	}
	return m.calibration
}

// Published returns the items and abilities to hand on, with a warning if they
// rest on the training rows alone.
func (m *Model) Published() (c *Calibration, warnings []string, err error) {
	if !m.Spec().OneAbility {
		return nil, nil, fmt.Errorf("only irt, gpcm and rasch have item parameters and one ability for each user, and this model is %s: "+
			"use {{item-vectors}} and {{user-vectors}}", m.Kind)
	}
	if c = m.Calibrated(); c != nil {
		return c, nil, nil
	}
	if m.Split.Shares[0] < 100 {
		remedy := "Train it again to use them all."
		if len(m.Repairs) > 0 {
			remedy = "To use them all, repair a model trained with {{split}} 100,0,0."
		}
		warnings = []string{"This model's items and abilities rest on its training rows alone, and not on all the answers. " + remedy}
	}
	return m.ownCalibration(), warnings, nil
}

const calibrationPart = "calibration"

// put writes ids only where they are not the model's own.
func (c *Calibration) put(a *file.Archive, m *Model) (err error) {
	if !c.Users.Equal(m.Users) {
		err = a.PutIDs(calibrationPart+"."+userIDs, c.Users)
	}
	if !c.Items.Equal(m.Items) {
		err = errors.Join(err, a.PutIDs(calibrationPart+"."+itemIDs, c.Items))
	}
	return err
}

func (c *Calibration) save(to matrices.Set) {
	c.Parameters.Save(to)
	to.PutVector("abilities", c.Abilities)
	to.PutVector("standard_errors", c.StandardErrors)
}

func (m *Model) readCalibration(a *file.Archive, set matrices.Set) (err error) {
	from, c := set.Under(calibrationPart), &Calibration{Users: m.Users, Items: m.Items}
	if !from.Has("abilities") {
		return nil
	}
	if name := calibrationPart + "." + userIDs; a.HasIDs(name) {
		c.Users, err = a.IDs(name)
	}
	if name := calibrationPart + "." + itemIDs; a.HasIDs(name) && err == nil {
		c.Items, err = a.IDs(name)
	}
	if err != nil {
		return err
	}
	c.Parameters = irt.LoadItems(from, c.Items.Len())
	c.Abilities, c.StandardErrors = from.Vector("abilities", c.Users.Len()), from.Vector("standard_errors", c.Users.Len())
	m.calibration = c
	return set.Err()
}
