package testenv

// Must returns value, and panics on an error in a test's set-up.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
