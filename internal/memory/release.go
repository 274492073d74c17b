package memory

import "context"

type releaseKey struct{}

// WithRelease has work under ctx call free between its steps on large data. A
// program that owns its process can hand spent memory back there, where the
// collector would let the heap double.
func WithRelease(ctx context.Context, free func()) context.Context {
	return context.WithValue(ctx, releaseKey{}, free)
}

// Release marks the end of a step over that many rows.
func Release(ctx context.Context, rows int) {
	if free, ok := ctx.Value(releaseKey{}).(func()); ok && rows >= 8<<20 {
		free()
	}
}

type spentKey struct{}

// WithSpentInput says that the caller has no more use for the model that it hands
// to the call under ctx, which may then overwrite its tables.
func WithSpentInput(ctx context.Context) context.Context {
	return context.WithValue(ctx, spentKey{}, true)
}

// InputIsSpent reports whether ctx is under WithSpentInput.
func InputIsSpent(ctx context.Context) bool { return ctx.Value(spentKey{}) != nil }
