package repair

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/model"
	"github.com/evenhand-go/evenhand/internal/probe"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/repair/carry"
	"github.com/evenhand-go/evenhand/internal/repair/itemside"
	"github.com/evenhand-go/evenhand/internal/repair/refit"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

// By how much a carried filter may be worse than a new one.
const (
	// leakMargin is in AUC. On 1,200 labels of ml-1m, two filters that are equally
	// good on other users read up to 0.05 apart.
	leakMargin = 0.05
	// accuracyMargin is a share of the new filter's accuracy.
	accuracyMargin = 0.02
)

// mostDrift bounds a record's Drift. A filter slowly stops removing what is not
// linear, which the few labels of a repair do not show. On ml-1m the leak rose by
// about 0.13 times the drift, whether that came at once or over nine trainings.
const mostDrift = 0.2

// Inherited completes o with what the repair in o.From was told. If o names
// nothing to repair, that is all of it, and otherwise the method and its settings.
func (o Options) Inherited() (Options, error) {
	if o.From == nil {
		return o, nil
	}
	hidden, hides := o.From.Hidden()
	balanced, balances := o.From.Balanced()
	if !hides && !balances {
		return o, errors.New("{{from}} names a model that was never repaired: give it the output of the earlier repair, and today's model as the one to repair")
	}
	if len(o.Protect) == 0 && o.Balance == "" {
		o.Protect, o.Balance, o.MaxLeak = o.From.Protected(), balanced.Balance, cmp.Or(o.MaxLeak, hidden.Limit)
		o.MaxLoss = cmp.Or(o.MaxLoss, hidden.MaxLoss)
		if o.Groups == nil {
			o.Groups = balanced.Groups
		}
		o.K, o.KeepSeen, o.ForServing = cmp.Or(o.K, balanced.K), o.KeepSeen || balanced.KeepSeen, o.ForServing || balanced.ForServing
		if o.Goal == "" && o.MaxRSP == 0 && o.MaxREO == 0 {
			if o.Goal, o.MaxRSP = balanced.Goal, balanced.Limit; o.Goal == "reo" {
				o.MaxRSP, o.MaxREO = 0, balanced.Limit
			}
		}
	}
	users, items := MethodNames()
	var errs [2]error
	if hides && len(o.Protect) > 0 {
		errs[0] = inheritMethod(&o.Method, users, &o.Users, hidden)
	}
	if balances && o.Balance != "" {
		errs[1] = inheritMethod(&o.Method, items, &o.Items, balanced)
	}
	return o, errors.Join(errs[:]...)
}

// inheritMethod adds a record's method to chosen, unless that has one of its
// side. If the method stays, so do the settings that were not given anew.
func inheritMethod[S any](chosen *[]string, side []string, settings *S, record model.Repair) error {
	at := slices.IndexFunc(*chosen, func(name string) bool { return slices.Contains(side, methodName(name)) })
	if at < 0 {
		*chosen = append(slices.Clip(*chosen), record.Method)
	} else if methodName((*chosen)[at]) != record.Method {
		return nil
	}
	given, err := json.Marshal(settings)
	if err != nil || record.Settings == nil {
		return err
	}
	var merged S
	err = errors.Join(json.Unmarshal(record.Settings, &merged), json.Unmarshal(given, &merged))
	*settings = merged
	return err
}

// usedEarlier marks m's users whose labels an earlier model's repairs saw.
func usedEarlier(m, earlier *model.Model) []bool {
	used := make([]bool, m.Users.Len())
	copy(used, m.UsedLabels)
	rowOf, _ := m.Users.Match(earlier.Users)
	for u, row := range rowOf {
		used[u] = used[u] || row >= 0 && earlier.UsedLabels != nil && earlier.UsedLabels[row]
	}
	return used
}

// whyNotCarried returns why the earlier filter cannot serve the repair in record.
func whyNotCarried(earlier, today *model.Model, record model.Repair) string {
	hidden, hides := earlier.Hidden()
	switch {
	case !hides || len(earlier.Filters) == 0:
		return "the earlier model has none"
	case len(earlier.Filters) > 1 || len(today.Filters) > 0:
		return "stacked filters cannot be; hide all attributes in one repair"
	case !slices.Equal(slices.Sorted(slices.Values(hidden.Protect)), slices.Sorted(slices.Values(record.Protect))):
		return "it hides " + strings.Join(hidden.Protect, ", ")
	case hidden.Method != record.Method || !bytes.Equal(hidden.Settings, record.Settings) || hidden.Limit != record.Limit || hidden.MaxLoss != record.MaxLoss:
		return "it was made by another method, or with other settings"
	}
	return ""
}

// carried returns the earlier repair's filter in place of the new one in fresh,
// unless it has aged, or would leak more or cost more.
func (r *repairer) carried(ctx context.Context, job userside.Job, fresh userside.Fix, record *model.Repair) (userside.Fix, error) {
	earlier := r.options.From
	refuse := func(reason string) (userside.Fix, error) {
		r.Warnings = append(r.Warnings, "The earlier filter was not carried over: "+reason+". A new one was fitted, so the lists may change more than usual.")
		return fresh, nil
	}
	if reason := whyNotCarried(earlier, job.Model, *record); reason != "" {
		return refuse(reason)
	}
	filter, drift, err := carry.Filter(ctx, job, earlier)
	if errors.Is(err, carry.ErrFewUsers) {
		return refuse(err.Error())
	} else if err != nil {
		return fresh, err
	}
	hidden, _ := earlier.Hidden()
	if drift += hidden.Drift; !(drift <= mostDrift) {
		return refuse(fmt.Sprintf("since it was fitted, the users have changed by %.2f of their variance, and it holds up to %g", drift, mostDrift))
	}
	fix := userside.Fix{Filter: filter, Inferred: fresh.Inferred}
	if fresh.Items.Rows > 0 {
		if fix.Items, err = refit.Items(ctx, job, filter); err != nil {
			return fresh, err
		}
	}
	if err := carry.Blend(ctx, job, fix, earlier); err != nil {
		return fresh, err
	}
	reason, err := r.whyWorse(ctx, job, fix, fresh)
	if err != nil {
		return fresh, err
	} else if reason != "" {
		return refuse(reason)
	}
	record.Carried, record.Drift = true, drift
	return fix, nil
}

// whyWorse compares a carried fix with a new one, on the labels and the rows
// that the repair may see. It returns "" if the carried one will do.
func (r *repairer) whyWorse(ctx context.Context, job userside.Job, carried, fresh userside.Fix) (string, error) {
	ctx = progress.Muted(ctx)
	all, validation := allLabels(job), userside.NewValidation(job)
	var leaks [2][]probe.Result
	var accuracies [2]float64
	for i, fix := range []userside.Fix{carried, fresh} {
		var errs [2]error
		leaks[i], errs[0] = all.leaks(ctx, fix)
		accuracies[i], errs[1] = validation.Accuracy(ctx, fix)
		if err := cmp.Or(errs[:]...); err != nil {
			return "", err
		}
	}
	for a, leak := range leaks[0] {
		name, limit := job.Labels[a].Name, r.options.MaxLeak
		switch {
		case leak.Reason != "":
			return fmt.Sprintf("its leak of %s cannot be checked, since %s", name, leak.Reason), nil
		case leak.Value > max(0.5, leaks[1][a].Value)+leakMargin || limit != 0 && leak.High > limit:
			return fmt.Sprintf("on today's vectors it leaks %s at %.2f, and a new one at %.2f", name, leak.Value, leaks[1][a].Value), nil
		}
	}
	if budget := r.options.MaxLoss; budget != 0 {
		if _, loss, err := userside.NewValidationOf(job, searchedUsers).Loss(ctx, carried); err != nil || loss > budget {
			return fmt.Sprintf("on today's vectors it loses %.4f, which is over {{max-loss}}", loss), err
		}
	}
	if validation.Better(accuracies[1], accuracies[0]) && math.Abs(accuracies[0]-accuracies[1]) > accuracyMargin*accuracies[1] {
		return fmt.Sprintf("on today's vectors it gives %s %.4f, and a new one %.4f", validation.Measure, accuracies[0], accuracies[1]), nil
	}
	return "", nil
}

// earlierPrices returns the prices of the earlier repair for b's groups, or nil
// if it has none for the same aim.
func (r *repairer) earlierPrices(ctx context.Context, b *balancing) (*itemside.Start, error) {
	earlier := r.options.From
	if earlier == nil {
		return nil, nil
	}
	was, _ := earlier.Balanced()
	if is := b.record; earlier.Offsets == nil || b.method.Retrains || was.Balance != is.Balance || was.Goal != is.Goal || was.Limit != is.Limit {
		r.Warnings = append(r.Warnings, fmt.Sprintf("No prices were carried over: that takes offset in both repairs, for the same column, goal and limit. %s started anew.", b.method.Name))
		return nil, nil
	}
	prices, err := earlier.GroupPrices(ctx, r.Model.Items, b.groups)
	if earlier.Offsets.Loads != nil {
		return &itemside.Start{Prices: prices.Loads.ByGroup, Scaled: true}, err
	}
	return &itemside.Start{Prices: prices.Items.ByGroup}, err
}
