package temporal

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/evenhand-go/evenhand/internal/job"
)

// The names under which Temporal knows the code.
const (
	workflowName  = "evenhand-job"
	activityName  = "evenhand-part"
	progressQuery = "progress"
)

const (
	// A worker that is silent for this long is taken for dead.
	heartbeatTimeout = 10 * time.Second
	// attempts keeps a part that kills its workers from going round for ever.
	attempts = 10
	// partsPerRun keeps a run well within Temporal's limits on pending
	// activities (2,000) and on the length of its history.
	partsPerRun = 1500
)

// state is all that Temporal knows of a job.
type state struct {
	Folder string
	// Stages holds each stage's number of parts.
	Stages []int
	// Stage and Next say where a continued run goes on.
	Stage, Next int
	// Done counts the finished parts, and Worked those that did new work.
	Done, Worked int
}

// runJob runs the stages in order, and returns state.Worked.
func runJob(ctx workflow.Context, s state) (int, error) {
	if err := workflow.SetQueryHandler(ctx, progressQuery, func() (int, error) { return s.Done, nil }); err != nil {
		return 0, err
	}
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: 7 * 24 * time.Hour, HeartbeatTimeout: heartbeatTimeout,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: time.Second, MaximumInterval: 10 * time.Second, MaximumAttempts: attempts},
	})
	for room := partsPerRun; s.Stage < len(s.Stages); s.Stage, s.Next = s.Stage+1, 0 {
		n := min(room, s.Stages[s.Stage]-s.Next)
		if err := s.runParts(ctx, n); err != nil {
			return 0, err
		}
		if room -= n; s.Next < s.Stages[s.Stage] {
			return 0, workflow.NewContinueAsNewError(ctx, workflowName, s)
		}
	}
	return s.Worked, nil
}

// runParts runs the next n parts at once, and stops at the first that fails for good.
func (s *state) runParts(ctx workflow.Context, n int) (err error) {
	finished := workflow.NewSelector(ctx)
	for range n {
		part := job.Part{Folder: s.Folder, Stage: s.Stage, Index: s.Next}
		s.Next++
		finished.AddFuture(workflow.ExecuteActivity(ctx, activityName, part), func(result workflow.Future) {
			var worked bool
			if err = result.Get(ctx, &worked); worked {
				s.Worked++
			}
			s.Done++
		})
	}
	for ; n > 0 && err == nil; n-- {
		finished.Select(ctx)
	}
	return err
}
