package evenhand

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evenhand-go/evenhand/internal/audit"
	"github.com/evenhand-go/evenhand/internal/dataset/load"
	"github.com/evenhand-go/evenhand/internal/rerank"
	"github.com/evenhand-go/evenhand/internal/scorer"
	"github.com/evenhand-go/evenhand/internal/setting"
	"github.com/evenhand-go/evenhand/internal/shard"
	"github.com/evenhand-go/evenhand/internal/table"
)

// AuditOptions say what to measure, by default what the models were repaired for.
type AuditOptions struct {
	Protect     []string `yaml:"protect" help:"user attributes to probe for (default: those the models were repaired for)"`
	Balance     string   `yaml:"balance" help:"column of item groups to compare (default: the one the models were repaired for)"`
	Groups      []string `yaml:"groups" help:"item groups to compare (default: all)"`
	K           int      `yaml:"k" help:"length of a list (default 15, or what the models were balanced at)"`
	Attacker    string   `yaml:"attacker" help:"panel, or paper to add FairLISA's own attacker (default panel)"`
	KeepSeen    bool     `yaml:"keep-seen" help:"let lists hold items that the user already has"`
	RankedUsers int      `yaml:"ranked-users" help:"most users whose lists the audit ranks; more are sampled (default 30000)"`
	Reference   []string `yaml:"reference" help:"class that gaps and DIF are measured against, such as gender=M (default: the largest)"`

	// These are as for re-ranking, and say what the groups' shares are measured against.
	Floor           *float64 `yaml:"floor" help:"measure each group's share against this multiple of its share of the items (default 1, unless a cap or targets are given)"`
	Cap             *float64 `yaml:"cap" help:"measure each group's share against this greatest share, such as 0.08"`
	Targets         string   `yaml:"targets" help:"table of group, min_share and max_share, to measure those groups against instead"`
	PositionWeights string   `yaml:"position-weights" help:"what a slot weighs in a group's share: flat, log, or a table of rank and weight (default flat)"`
	Available       string   `yaml:"available" help:"table of the items that may be listed (default: all)"`

	Match     string `yaml:"match" help:"what DIF matches students on: ability, or score for the total score (default ability)"`
	Purify    *bool  `yaml:"purify" help:"take flagged items out of DIF's match, until it holds none (default true)"`
	Anchor    string `yaml:"anchor" help:"file of the items that DIF matches on, in place of purifying"`
	DIFTable  string `yaml:"dif-table" help:"also write each item's DIF, as .csv, .xlsx or another table"`
	ItemTable string `yaml:"item-table" help:"also write the item analysis, as .csv, .xlsx or another table"`

	// Require holds the worst values allowed, such as "leak=0.6,rmse=0.87". If one
	// is not met, the report comes with an error that matches [ErrUnmet]. A limit
	// with a sign, such as "leak=+0.02", is the worst change since the baseline.
	Require []string `yaml:"require"`
	// Baseline names the JSON files of earlier audits, oldest first. Changes are
	// since the last, and the trend is across them all.
	Baseline []string `yaml:"baseline"`
	// Only, if not nil, spares the audit the costly figures that it does not name.
	Only []string
	// Names are what the report calls the models; by default, their files' names.
	Names []string
	// Command is shown in the report as the way to make it again.
	Command string

	Seed uint64
	// Threads limits the cores used; zero uses all.
	Threads int
}

// auditor is the options as the audit takes them, with the files that they name.
type auditor struct {
	options audit.Options
	limits  audit.Limits
	earlier []*audit.Earlier
	// signIgnored says that a limit has a plus sign, and there is no baseline.
	signIgnored bool
}

func (o AuditOptions) inner() (a auditor, err error) {
	a.options = audit.Options{
		Protect: o.Protect, Balance: o.Balance, Groups: o.Groups, K: o.K, Attacker: o.Attacker, KeepSeen: o.KeepSeen,
		Ranked: o.RankedUsers, Reference: o.Reference, Seed: o.Seed,
		Terms: rerank.Terms{Floor: o.Floor, Cap: o.Cap, Targets: o.Targets, PositionWeights: o.PositionWeights, Available: o.Available},
		DIF:   audit.Matching{On: o.Match, Impure: !setting.Or(o.Purify, true)},
	}
	if o.Only != nil {
		a.options = a.options.Only(o.Only)
	}
	if a.limits, err = audit.ParseLimits(o.Require...); err == nil && len(o.Baseline) == 0 {
		a.signIgnored, err = a.limits.AsLevels()
	}
	return a, invalid(cmp.Or(a.options.Validate(), err, table.CheckWritable(o.DIFTable), table.CheckWritable(o.ItemTable)))
}

// read is inner with the files read.
func (o AuditOptions) read(ctx context.Context) (auditor, error) {
	a, err := o.inner()
	if err == nil && a.signIgnored {
		warn(ctx, "Without {{baseline}}, a limit with a plus sign is on the figure itself, and not on its change.")
	}
	if err == nil {
		a.earlier, err = readBaselines(o.Baseline)
	}
	return a, err
}

// complete returns the options, with what they leave open as the baseline had it.
func (a auditor) complete(d *Dataset, subjects []audit.Subject) audit.Options {
	a.options.Terms.Encoding = d.options.Encoding
	if n := len(a.earlier); n > 0 {
		return a.earlier[n-1].Complete(a.options, subjects)
	}
	return a.options
}

// Check reports options that are wrong whatever the data.
func (o AuditOptions) Check() error {
	_, err := o.inner()
	return err
}

// Audit measures the models on the same test rows, those of the split that they
// remember, and on the same users: those whose labels no repair of any of them saw.
func Audit(ctx context.Context, d *Dataset, o AuditOptions, models ...*Model) (_ *Report, err error) {
	defer typed(&err)
	a, err := o.read(ctx)
	if err != nil {
		return nil, err
	}
	if err := o.prepareAssessment(ctx, d, &a.options); err != nil {
		return nil, err
	}
	result, err := a.models(WithThreads(ctx, o.Threads), d, o.Names, models)
	if err != nil {
		return nil, err
	}
	o.warnUnread(ctx, result)
	r := newReport(ctx, result, d.inner.Notes, o.Command, o.origin(d, models...), a.limits.Judge(result))
	if err := o.writeTables(ctx, r); err != nil {
		return nil, err
	}
	return r, r.unmet()
}

func (o AuditOptions) warnUnread(ctx context.Context, result *audit.Report) {
	if result.Assessment == nil || len(result.Protect) == 0 {
		warnUnread(ctx, o, "without an assessment model and {{protect}}", "match", "purify", "anchor")
	} else if o.Anchor != "" && setting.Or(o.Purify, false) {
		warnUnread(ctx, o, "with {{anchor}}", "purify")
	}
	if len(result.Protect) == 0 {
		warnUnread(ctx, o, "without {{protect}}", "attacker")
	}
	if result.Models[0].Task == scorer.Response && result.Balance == "" {
		warnUnread(ctx, o, "on an assessment model, which gives no lists", "k", "keep-seen", "ranked-users", "available")
	}
}

func (a auditor) models(ctx context.Context, d *Dataset, names []string, models []*Model) (*audit.Report, error) {
	if len(models) == 0 {
		return nil, errNoModel
	}
	subjects, paths := make([]audit.Subject, len(models)), make([]string, len(models))
	for i, m := range models {
		if err := cmp.Or(m.check(), d.check()); err != nil {
			return nil, err
		}
		subjects[i].Model, subjects[i].Between, paths[i] = m.inner, m.between, cmp.Or(m.path, fmt.Sprint("model ", i))
		if err := m.inner.Whole(); err != nil {
			return nil, fmt.Errorf("%s: %w", paths[i], err)
		}
	}
	for i, name := range namesOf(names, paths, ".safetensors") {
		subjects[i].Name = name
	}
	data, err := d.splitAs(shard.With(ctx, nil), models...) // An audit holds all the rows.
	if err != nil {
		return nil, err
	}
	o := a.complete(d, subjects)
	result, err := audit.Run(ctx, subjects, data, o)
	if err == nil {
		result.Compare(a.earlier)
	}
	return result, err
}

// namesOf calls each file by the name given, else by its own, or by its path where files share that.
func namesOf(given, paths []string, suffix string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = strings.TrimSuffix(filepath.Base(path), suffix)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names) {
		copy(names, paths)
	}
	copy(names, given)
	return names
}

// AuditLists measures any systems' lists side by side. Each file is a table of
// user, item, and rank or score.
func AuditLists(ctx context.Context, d *Dataset, o AuditOptions, files ...string) (_ *Report, err error) {
	defer typed(&err)
	ctx = WithThreads(ctx, o.Threads)
	a, err := o.read(ctx)
	switch err = cmp.Or(err, d.check()); {
	case err != nil:
		return nil, err
	case len(files) == 0:
		return nil, invalidf("name a file of {{lists}}")
	case len(files) == 1 && o.Names == nil:
		o.Names = []string{audit.ListsKind}
	}
	warnUnread(ctx, o, "on lists from a file", "attacker", "ranked-users", "match", "purify", "anchor", "dif-table", "item-table")
	systems := make([]audit.NamedLists, len(files))
	for i, name := range namesOf(o.Names, files, "") {
		systems[i].Name = name
		var notes []string
		if systems[i].Lists, notes, err = load.Lists(ctx, table.Path(files[i]), d.options.Encoding); err != nil {
			return nil, err
		}
		warn(ctx, notes...)
	}
	result, err := audit.Lists(ctx, systems, d.inner, a.complete(d, nil))
	if err != nil {
		return nil, err
	}
	result.Compare(a.earlier)
	r := newReport(ctx, result, d.inner.Notes, o.Command, o.origin(d), a.limits.Judge(result))
	return r, r.unmet()
}
