package workload

import (
	"fmt"
	"iter"
)

// model is what an actor knows of a state that only it changes. States are compared as they print.
type model[S any] struct {
	known S
	maybe *S // the outcome of a change that was not acknowledged
}

// change runs apply, which takes the state to next, whole or not at all.
func (m *model[S]) change(next S, apply func() error) error {
	m.maybe = &next
	if err := apply(); err != nil {
		return err
	}
	m.resolve(true)
	return nil
}

// resolve says whether the change in doubt, if there is one, has happened.
func (m *model[S]) resolve(happened bool) {
	if happened && m.maybe != nil {
		m.known = *m.maybe
	}
	m.maybe = nil
}

// observe fails unless the model allows a state, and otherwise knows it from now on.
func (m *model[S]) observe(what string, got S) error {
	if m.maybe != nil && same(what, got, *m.maybe) == nil {
		m.known = got
	}
	err := same(what, got, m.known)
	if err != nil && m.maybe != nil {
		return fmt.Errorf("%w or %.400s", err, fmt.Sprintf("%+v", *m.maybe))
	}
	m.maybe = nil
	return err
}

func same[T any](what string, got, want T) error {
	if g, w := fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want); g != w {
		return fmt.Errorf("%s: got %.400s, want %.400s", what, g, w)
	}
	return nil
}

// sameRows is [same] for long lists.
func sameRows[T comparable](what string, got, want []T) error {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return same(fmt.Sprintf("%s, row %d", what, i), got[i], want[i])
		}
	}
	return same(what+", rows", len(got), len(want))
}

// wantRows reads rows to their end, and compares them.
func wantRows[T comparable](what string, rows iter.Seq2[T, error], want []T) error {
	got, err := collect(rows)
	if err != nil {
		return err
	}
	return sameRows(what, got, want)
}
