package hudi

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/avro"
	"github.com/miniyt/miniyt/internal/codec/field"
)

// schemas say which columns of base files hold those of the catalog.
type schemas struct {
	bindings []foreign.Binding
	history  *history // nil if columns go by name
}

// bind matches the catalog's columns with the table's after some of its commits.
func (t *Table) bind(dir storage.Dir, l *timeline, past []*commit) (s schemas, err error) {
	latest, then := lastWithSchema(l.commits), lastWithSchema(past)
	if latest != nil && latest.internalSchema != "" {
		if s.history, err = readHistory(dir, l); err != nil {
			return s, err
		}
	}
	present, err := t.columnsAfter(latest, l, s.history)
	if err != nil {
		return s, err
	}
	snapshot, err := t.columnsAfter(then, l, s.history)
	if err != nil {
		return s, err
	}
	s.bindings, err = foreign.Bind(t.Columns, present, snapshot)
	return s, err
}

// lastWithSchema passes over the work of table services, which may end after a change that began later.
func lastWithSchema(commits []*commit) *commit {
	services := []string{"CLUSTER", "COMPACT", "LOG_COMPACT", "INDEX"}
	for _, c := range slices.Backward(commits) {
		if strings.HasPrefix(strings.TrimSpace(c.avroSchema), "{") && !slices.Contains(services, c.operation) {
			return c
		}
	}
	return nil
}

// columnsAfter returns the schema that a commit left. Without one, it is taken to be the catalog's.
func (t *Table) columnsAfter(c *commit, l *timeline, h *history) (columns []foreign.Column, err error) {
	switch {
	case c == nil:
		return foreign.ByName(t.Columns), l.checkPlainColumns()
	case h != nil:
		columns, err = h.at(c.instant)
	default:
		var fields []field.Field
		fields, err = avro.ParseFields(c.avroSchema)
		columns = foreign.ByName(fields)
	}
	if err != nil {
		return nil, fmt.Errorf("the schema in %s: %w", c.name, err)
	}
	if !l.properties.dropsKeys() {
		return columns, nil
	}
	// The schema lacks what the files do, so the catalog has to say what types those have.
	columns = slices.Clone(columns)
	for _, key := range l.properties.keys() {
		at := foreign.Named(t.Columns, key)
		if at >= 0 && !slices.ContainsFunc(columns, func(c foreign.Column) bool { return strings.EqualFold(c.Name, key) }) {
			column := foreign.ByName(t.Columns[at : at+1])[0]
			column.Name = key
			columns = append(columns, column)
		}
	}
	return columns, nil
}

// checkPlainColumns refuses to go by the names in files where columns may have been renamed or left out.
func (l *timeline) checkPlainColumns() error {
	if slices.ContainsFunc(l.commits, func(c *commit) bool { return c.internalSchema != "" || l.properties.dropsKeys() }) {
		return errors.New("the active Hudi timeline has no commit that gives the table's schema")
	}
	return nil
}

// label is for [fileset.Relabel].
func (s schemas) label(name string, columns []field.Field) ([]field.Field, error) {
	if s.history != nil {
		file, _ := parseBaseFile(name)
		written, err := s.history.at(file.instant)
		if err != nil {
			return nil, err
		}
		columns = identify(columns, written)
	}
	return foreign.Label(s.bindings, columns)
}
