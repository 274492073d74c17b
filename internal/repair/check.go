package repair

import (
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/evenhand-go/evenhand/internal/probe"
	"github.com/evenhand-go/evenhand/internal/progress"
	"github.com/evenhand-go/evenhand/internal/random"
	"github.com/evenhand-go/evenhand/internal/repair/userside"
)

const (
	// checkedLabels is about how many labels of an attribute a check reads. They
	// tell a leak to about ±0.03.
	checkedLabels = 2000
	// A repair fell short if the whole interval of a leak lies over plainLeak.
	plainLeak = 0.55
)

// checkResult is what checkFix found.
type checkResult struct {
	// Shortfall is a sentence, and empty if no leak was found.
	Shortfall string
	// Useless says that a leak remains and none fell, so the fix should be dropped.
	Useless bool
	// Notes name the attributes that could not be checked.
	Notes []string
}

// checkFix probes a fix among the users whose labels it was fitted to. That
// flatters it, so a leak found here is real, and finding none proves nothing.
func checkFix(ctx context.Context, job userside.Job, fix userside.Fix) (v checkResult, err error) {
	ctx = progress.Muted(ctx)
	sample := checkSample(job)
	after, err := sample.leaks(ctx, fix)
	if err != nil {
		return v, err
	}
	var leaking []int
	for a, leak := range after {
		if leak.Reason != "" {
			v.Notes = append(v.Notes, fmt.Sprintf("The repair could not check its result for %s: %s.", job.Labels[a].Name, leak.Reason))
		} else if leak.Low > plainLeak {
			leaking = append(leaking, a)
		}
	}
	if leaking == nil {
		return v, nil
	}
	before, err := sample.leaks(ctx, userside.Fix{Vectors: job.Model.Vectors})
	if err != nil {
		return v, err
	}
	v.Useless = true
	for a, leak := range after {
		v.Useless = v.Useless && leak.Reason == "" && !fell(before[a], leak)
	}
	var changes []string
	for _, a := range leaking {
		changes = append(changes, fmt.Sprintf("the leak of %s went from %.2f to %.2f", job.Labels[a].Name, before[a].Value, after[a].Value))
	}
	v.Shortfall = "Among the users whose labels the repair saw, " + strings.Join(changes, " and ") + ", where 0.5 is chance."
	if v.Useless {
		v.Shortfall += " That is no gain, so the vectors were left as they were."
	}
	return v, nil
}

// fell compares two leaks to the digits that are shown.
func fell(before, after probe.Result) bool {
	return math.Round(100*after.Value) < math.Round(100*before.Value)
}

// checkSample returns about checkedLabels of each attribute's labelled users.
func checkSample(job userside.Job) searchFold {
	var lists [][]int32
	for _, attribute := range job.Labels {
		lists = append(lists, random.Thin(job.Labelled(attribute), checkedLabels, random.NewStream(job.Seed, "checked labels", 0)))
	}
	sample := searchFold{job: job, held: userside.Union(lists...)}
	for _, attribute := range job.Labels {
		sample.targets = append(sample.targets, targetOf(attribute).Gather(sample.held))
	}
	return sample
}
