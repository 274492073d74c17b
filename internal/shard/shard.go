// Package shard lets a use case hand work that is cut into parts to other
// machines, through its context, so that the public API says nothing of them.
// Inputs and results pass through files in a folder that all machines share, and
// a part keeps nothing in memory, so any worker can run it, and run it again.
package shard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/evenhand-go/evenhand/internal/memory"
)

// A Job is one call's use of a cluster.
type Job struct {
	// Folder is the job's own, and exists.
	Folder string
	// Shards is the number of parts that the users are cut into; zero chooses.
	Shards int
	// Run has workers call Work with this name and folder, for each of the parts.
	Run func(ctx context.Context, name, folder string, parts int) error

	steps int
}

type jobKey struct{}

// With returns a context whose calls use the job. Nil keeps them on this machine.
func With(ctx context.Context, job *Job) context.Context {
	return context.WithValue(ctx, jobKey{}, job)
}

// Of returns the job of ctx, or nil.
func Of(ctx context.Context) *Job {
	job, _ := ctx.Value(jobKey{}).(*Job)
	return job
}

// Parts returns how many parts to cut n things into, where usual of them make a good part.
func (j *Job) Parts(n, usual int) int {
	const fewest = 16
	if j.Shards > 0 {
		return max(1, min(j.Shards, n))
	}
	return max(1, min(max(fewest, (n+usual-1)/usual), n))
}

// Cut returns the first user of each part, and then the number of users.
func (j *Job) Cut(users int) []int {
	// A part then takes seconds at 100,000 items, which dwarfs the cost of handing it out.
	const usual = 20_000
	firsts := make([]int, j.Parts(users, usual)+1)
	for part := range firsts {
		firsts[part] = part * users / (len(firsts) - 1)
	}
	return firsts
}

// A Func is work on one part. Gob must be able to encode In and Out.
type Func[In, Out any] struct{ name string }

// funcs is filled while the program starts, and only read afterwards.
var funcs = map[string]func(ctx context.Context, folder string, part int) error{}

// outcome is the file of a part's result.
type outcome[Out any] struct {
	// Result is nil after a failure, and where gob leaves a zero out.
	Result *Out
	// Failure may quote the data, so it goes through the folder and not the scheduler.
	Failure string
}

// Define makes work known to workers under a name. It is for package-level variables.
func Define[In, Out any](name string, work func(context.Context, In) (Out, error)) Func[In, Out] {
	guarded := func(ctx context.Context, in In) (_ Out, err error) {
		defer memory.Recover(&err)
		return work(ctx, in)
	}
	funcs[name] = func(ctx context.Context, folder string, part int) error {
		in, err := Decode[In](partPath(folder, "input", part))
		if err != nil {
			return err
		}
		o := outcome[Out]{Result: new(Out)}
		// The files that a part makes outlast its step.
		if *o.Result, err = guarded(With(ctx, &Job{Folder: filepath.Dir(folder)}), in); ctx.Err() != nil || errors.Is(err, ErrUnseen) {
			return errors.Join(err, ctx.Err())
		} else if err != nil {
			o = outcome[Out]{Failure: err.Error()}
		}
		return Store(partPath(folder, "result", part), o)
	}
	return Func[In, Out]{name}
}

// Work does one part of a step. To do one twice does no harm.
func Work(ctx context.Context, name, folder string, part int) error {
	if funcs[name] == nil {
		return fmt.Errorf("no work is called %q", name)
	}
	return funcs[name](ctx, folder, part)
}

func partPath(folder, kind string, part int) string {
	return filepath.Join(folder, fmt.Sprint(kind, "-", part))
}

// A Step is a Func with the inputs of its parts, and after Run their results.
type Step[In, Out any] struct {
	job          *Job
	name, folder string
	Parts        int
}

// Begin starts a step of ctx's job.
func (f Func[In, Out]) Begin(ctx context.Context) *Step[In, Out] {
	job := Of(ctx)
	job.steps++
	return &Step[In, Out]{job: job, name: f.name, folder: filepath.Join(job.Folder, fmt.Sprint(filepath.Base(job.Folder), "-", job.steps))}
}

// Add gives the step one more part.
func (s *Step[In, Out]) Add(in In) error {
	if s.Parts++; s.Parts == 1 {
		if err := os.Mkdir(s.folder, 0o777); err != nil {
			return err
		}
	}
	return Store(partPath(s.folder, "input", s.Parts-1), in)
}

// Run has the workers do every part.
func (s *Step[In, Out]) Run(ctx context.Context) error {
	if s.Parts == 0 {
		return nil
	}
	return s.job.Run(ctx, s.name, s.folder, s.Parts)
}

// Result returns that of one part, or its error.
func (s *Step[In, Out]) Result(part int) (Out, error) {
	o, err := Decode[outcome[Out]](partPath(s.folder, "result", part))
	if err == nil && o.Failure != "" {
		err = errors.New(o.Failure)
	}
	return *cmp.Or(o.Result, new(Out)), err
}

// Finish runs the step, hands the results to collect in order, and removes them.
func (s *Step[In, Out]) Finish(ctx context.Context, collect func(part int, result Out) error) error {
	err := s.Run(ctx)
	for part := 0; part < s.Parts && err == nil; part++ {
		var result Out
		if result, err = s.Result(part); err == nil {
			err = collect(part, result)
		}
	}
	_ = os.RemoveAll(s.folder) // What is left goes with the job's folder.
	return err
}

func (f Func[In, Out]) with(ctx context.Context, n int, input func(part int) (In, error)) (*Step[In, Out], error) {
	step := f.Begin(ctx)
	for part := range n {
		in, err := input(part)
		if err == nil {
			err = errors.Join(step.Add(in), ctx.Err())
		}
		if err != nil {
			return nil, err
		}
	}
	return step, nil
}

// Start runs a step of n parts, and leaves their results to be read.
func (f Func[In, Out]) Start(ctx context.Context, n int, input func(part int) (In, error)) (*Step[In, Out], error) {
	step, err := f.with(ctx, n, input)
	if err != nil {
		return nil, err
	}
	return step, step.Run(ctx)
}

// Map finishes a step of n parts.
func (f Func[In, Out]) Map(ctx context.Context, n int, input func(part int) In, collect func(part int, result Out) error) error {
	step, err := f.with(ctx, n, func(part int) (In, error) { return input(part), nil })
	if err != nil {
		return err
	}
	return step.Finish(ctx, collect)
}

// ErrUnseen reads on from the name of a worker. The errors that wrap it hold paths, and nothing of the data.
var ErrUnseen = errors.New("cannot see the shared folder")

// Unseen returns the error of a worker that lacks a file.
func Unseen(cause error) error {
	return fmt.Errorf("%w (%w): mount it, and the inputs, at the same paths as where the job was started", ErrUnseen, cause)
}
