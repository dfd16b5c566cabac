package rowcodec

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// nameRank is a way in which a column's name can match a field's. The earlier one wins.
type nameRank int

const (
	sameName nameRank = iota
	looseName
	sameBareName // after the alias of a table, as in o.id
	looseBareName
	nameRanks
)

type columnName struct{ whole, loose, bare, looseBare string }

func nameOf(name string) columnName {
	n := columnName{whole: name, loose: loosen(name)}
	n.bare, n.looseBare = n.whole, n.loose
	if alias, bare, dotted := strings.Cut(name, "."); dotted && !strings.ContainsAny(alias, "( ") {
		n.bare, n.looseBare = bare, loosen(bare)
	}
	return n
}

// loosen drops case and underscores.
func loosen(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func (n *columnName) matches(f *layoutField, rank nameRank) bool {
	switch rank {
	case sameName:
		return n.whole == f.Name
	case looseName:
		return n.loose == f.loose
	case sameBareName:
		return n.bare == f.Name
	}
	return n.looseBare == f.loose
}

// sparseMatching extends a plan with the columns that no schema lists, as rows bring them.
type sparseMatching struct {
	plan   *plan
	met    map[string]bool
	last   []string // the names of the last row, which the next one mostly repeats
	filled []bool
	unread string
}

func newSparseMatching(p *plan, listed []schema.Column, filled []bool, unread string) *sparseMatching {
	m := &sparseMatching{plan: p, met: map[string]bool{}, filled: filled, unread: unread}
	for _, c := range listed {
		m.met[c.Name] = true
	}
	return m
}

func (m *sparseMatching) meet(l *layout, cells row.Row) {
	const maxRemembered = 1 << 16
	m.last = row.Sized(m.last, len(cells))
	for i := range cells {
		name := cells[i].Name
		if m.last[i] == name {
			continue
		}
		m.last[i] = name
		if _, planned := m.plan.index[name]; planned || m.met[name] {
			continue
		}
		if !m.add(l, name) && len(m.met) < maxRemembered {
			m.met[name] = true
		}
	}
}

// add gives a column to the field of its name, or else to one that has no column yet.
func (m *sparseMatching) add(l *layout, name string) bool {
	n := nameOf(name)
	for rank := range nameRanks {
		for i := range l.fields {
			if f := &l.fields[i]; n.matches(f, rank) && (rank == sameName || !m.filled[i]) {
				m.filled[i] = true
				m.plan.add(f.bind(name, untyped))
				return true
			}
		}
	}
	if m.unread == "" && !isSystem(name) {
		m.unread = name
	}
	return false
}
