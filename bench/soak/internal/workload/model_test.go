package workload

import (
	"errors"
	"testing"
)

func TestModel(t *testing.T) {
	lost := errors.New("lost")
	for _, c := range []struct {
		name    string
		outcome error // of a change from 0 to 1
		seen    []int
		sound   bool
	}{
		{"an acknowledged change stays", nil, []int{1, 1}, true},
		{"an acknowledged change is gone", nil, []int{0}, false},
		{"a change is applied twice", lost, []int{2}, false},
		{"a lost change has happened", lost, []int{1, 1}, true},
		{"a lost change has not happened", lost, []int{0, 0}, true},
		{"a lost change comes late", lost, []int{0, 1}, false},
		{"a lost change is seen and then gone", lost, []int{1, 0}, false},
	} {
		var m model[int]
		if err := m.change(1, func() error { return c.outcome }); !errors.Is(err, c.outcome) {
			t.Fatalf("%s: change = %v", c.name, err)
		}
		var err error
		for _, state := range c.seen {
			err = errors.Join(err, m.observe("state", state))
		}
		if (err == nil) != c.sound {
			t.Errorf("%s: observe = %v", c.name, err)
		}
	}
}
