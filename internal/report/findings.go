package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/evenhand-go/evenhand/internal/audit"
	"github.com/evenhand-go/evenhand/internal/scorer"
)

// Findings says in plain sentences what the audit shows of its last model, and
// how that differs from its first.
func Findings(r *audit.Report) []string {
	var sentences []string
	for _, attribute := range r.Protect {
		sentences = append(sentences, leakFinding(r, attribute)+listFinding(r, attribute), gapFinding(r, attribute), difFinding(r, attribute))
	}
	if r.Balance != "" {
		sentences = append(sentences, balanceFinding(r))
	}
	sentences = append(sentences, priceFinding(r))
	if r.Models[len(r.Models)-1].Inferred {
		sentences = append(sentences, "The repair estimated the attributes of users who withheld them, in memory only; --no-infer avoids that.")
	}
	return slices.DeleteFunc(sentences, func(s string) bool { return s == "" })
}

// Caveats says what the figures do not show.
func Caveats(r *audit.Report) []string {
	if len(r.Protect) == 0 {
		return nil
	}
	caveats := []string{
		"A low leak means that these probes failed on the users who disclosed. It does not make anyone anonymous, or a system fair in law.",
		"A model file stays sensitive: it marks who disclosed, and can rebuild unfiltered vectors. Hand on the exported vectors.",
	}
	if r.Models[0].Task == scorer.Response {
		caveats = append(caveats, "A leak from ability can be a real gap in attainment, and removing it removes ability. "+
			"Gaps and DIF are unweighted: they describe these students, not a population. A flagged item calls for review, and is no proof of bias.")
	}
	return caveats
}

// change writes a figure's way from the first model to the last.
func change(r *audit.Report, before, after audit.Figure) string {
	if len(r.Models) == 1 || !before.Known() {
		return "is " + Value(after)
	}
	return fmt.Sprintf("went from %s to %s", Value(before), Value(after))
}

func leakFinding(r *audit.Report, attribute string) string {
	before, after := userSide(r.Models[0], attribute), userSide(r.Models[len(r.Models)-1], attribute)
	if !after.Leak.Known() {
		return fmt.Sprintf("The leak of %s cannot be estimated: %s.", attribute, after.Leak.Reason)
	}
	chance := 0.5
	if after.Shuffled.Known() {
		chance = max(chance, after.Shuffled.Value)
	}
	meaning := "give " + attribute + " away"
	switch {
	case after.Leak.Low <= chance && after.Leak.High > 0.6:
		meaning = "may or may not give " + attribute + " away, as there are too few labels to tell"
	case after.Leak.Low <= chance:
		meaning = "reveal no more of " + attribute + " to these probes than chance does"
	case after.Leak.Value < 0.6:
		meaning = "reveal a little of " + attribute
	}
	return fmt.Sprintf("User vectors %s: the leak %s, where %.2f is chance and 1 is certainty.", meaning, change(r, before.Leak, after.Leak), chance)
}

// listFinding speaks up where a low leak from the vectors would mislead.
func listFinding(r *audit.Report, attribute string) string {
	side := userSide(r.Models[len(r.Models)-1], attribute)
	switch {
	case !side.ListLeak.Known():
		return ""
	case !side.Leak.Known():
		return fmt.Sprintf(" From a user's top %d, the leak is %s.", r.K, Value(side.ListLeak))
	case side.ListLeak.Low > side.Leak.High:
		return fmt.Sprintf(" A user's top %d gives away more (%s): a list also shows what it leaves out, such as the user's own items.", r.K, Value(side.ListLeak))
	}
	return ""
}

func balanceFinding(r *audit.Report) string {
	before, after := itemSide(r.Models[0], r.Balance), itemSide(r.Models[len(r.Models)-1], r.Balance)
	name, which, from, to, rate := "RSP", "Items", before.RSP, after.RSP, func(g audit.Group) audit.Figure { return g.Shown }
	if goal(r) == "reo" {
		name, which, from, to, rate = "REO", "Liked items", before.REO, after.REO, func(g audit.Group) audit.Figure { return g.Found }
	}
	groups := slices.DeleteFunc(slices.Clone(after.Groups), func(g audit.Group) bool { return !rate(g).Known() })
	if !to.Known() || len(groups) == 0 {
		return fmt.Sprintf("%s for %s cannot be estimated: %s.", name, r.Balance, to.Reason)
	}
	byRate := func(a, b audit.Group) int { return cmp.Compare(rate(a).Value, rate(b).Value) }
	least, most := slices.MinFunc(groups, byRate), slices.MaxFunc(groups, byRate)
	meaning := fmt.Sprintf("%s of every group reach the top %d about equally often", which, r.K)
	if ratio := rate(most).Value / rate(least).Value; rate(least).Value == 0 {
		meaning = fmt.Sprintf("%s in %s never reach the top %d", which, least.Name, r.K)
	} else if ratio >= 1.1 {
		meaning = fmt.Sprintf("%s in %s reach the top %d %.1f times as often as those in %s", which, most.Name, r.K, ratio, least.Name)
	}
	return fmt.Sprintf("%s: %s %s, where 0 is parity.", meaning, name, change(r, from, to))
}

// Headline returns the figure of accuracy that matters most for a task.
func Headline(task scorer.Task, a audit.Accuracy) audit.Named {
	key := map[scorer.Task]string{scorer.Rating: "rmse", scorer.Ranking: "f1", scorer.Response: "auc"}[task]
	all := a.All()
	if at := slices.IndexFunc(all, func(n audit.Named) bool { return n.Key == key && !n.Figure.IsZero() }); at >= 0 {
		return all[at]
	}
	return all[len(all)-1]
}

func priceFinding(r *audit.Report) string {
	last := r.Models[len(r.Models)-1]
	before, after := Headline(last.Task, r.Models[0].Accuracy), Headline(last.Task, last.Accuracy)
	name := accuracyName(after.Key, r.K)
	switch {
	case after.Figure.IsZero():
		return ""
	case !after.Figure.Known():
		return fmt.Sprintf("Accuracy cannot be estimated: %s.", after.Figure.Reason)
	case after.Key == "reconstruction_error":
		return fmt.Sprintf("The price is a reconstruction error of %s: that share of the vectors' variance was lost.", Value(after.Figure))
	}
	sentence := fmt.Sprintf("%s %s", name, change(r, before.Figure, after.Figure))
	// The last baseline of a task is the hardest to beat.
	for _, baseline := range slices.Backward(r.Baselines) {
		plain := Headline(last.Task, baseline.Accuracy).Figure
		if !plain.Known() {
			continue
		}
		sentence += fmt.Sprintf("; with no personal taste (%s) it is %s", baseline.Name, Value(plain))
		lead, kept := before.Figure.Value-plain.Value, after.Figure.Value-plain.Value
		if len(r.Models) > 1 && before.Figure.Known() && lead != 0 && lead > 0 == after.HigherIsBetter {
			sentence += keptLead(kept / lead)
		}
		break
	}
	return sentence + "."
}

func keptLead(share float64) string {
	if share <= 0 {
		return ", so the model's whole lead over that is lost"
	}
	return fmt.Sprintf(", so %.0f%% of the model's lead over that is kept", 100*share)
}
