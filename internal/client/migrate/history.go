package migrate

import (
	"context"
	"slices"

	"github.com/miniyt/miniyt/yt"
)

// This file remembers the columns that were renamed or dropped. So each such change is made once, even if a newer
// program uses the name again, and a program from before a rename is refused.

// formerAttribute lists them, from the oldest.
const formerAttribute = "miniyt_former_columns"

// former is a column that has got the name To, or was dropped if that is empty.
type former struct {
	From string `yson:"from"`
	To   string `yson:"to,omitempty"`
}

// withFormer returns a history with those renames and drops that it lacks.
func withFormer(history []former, changes []Change) []former {
	history = slices.Clone(history)
	for _, c := range changes {
		if f := (former{c.From, c.To}); c.Conversion == nil && !slices.Contains(history, f) {
			history = append(history, f)
		}
	}
	return history
}

func (m *migration) isDone(c Change) bool {
	if c.Conversion != nil {
		return slices.Contains(m.state.Done, c.Conversion.Name)
	}
	return slices.Contains(m.state.Former, former{c.From, c.To})
}

func (m *migration) isDueConversion(c Change) bool { return c.Conversion != nil && !m.isDone(c) }

// recordStep remembers the changes that found no column, and so needed no copy.
func (m *migration) recordStep(context.Context) (step, error) {
	history := withFormer(m.state.Former, m.Changes)
	if len(history) == len(m.state.Former) {
		return nil, nil
	}
	return m.leased(func(ctx context.Context) error {
		return m.client.SetNode(ctx, m.state.ID.YPath().Attr(formerAttribute), history, &yt.SetNodeOptions{PrerequisiteOptions: m.fenced()})
	}), nil
}

// checkFormerNames refuses a struct that knows a column only by a name that it has lost, and would read it as empty.
func (m *migration) checkFormerNames() error {
	if m.Want == nil || slices.ContainsFunc(m.Changes, m.isDueConversion) {
		return nil
	}
	want, have := &m.Want.Schema, &m.state.Schema
	history := withFormer(m.state.Former, m.Changes)
	for i, f := range history {
		now := lastName(f.From, history[i:])
		switch {
		case want.Index(f.From) < 0 || now == "" || want.Index(now) >= 0:
		case have.Index(f.From) >= 0 && have.Index(now) < 0: // a conversion has brought the name back
		default:
			return m.mismatch("its column %q has been renamed to %q", f.From, now)
		}
	}
	return nil
}

// lastName returns what a column is called after some changes, which is empty if they drop it.
func lastName(name string, history []former) string {
	for _, f := range history {
		if f.From == name {
			name = f.To
		}
	}
	return name
}
