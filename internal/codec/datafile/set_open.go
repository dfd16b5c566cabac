package datafile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// OpenNamed is [Open] for a file, a folder or a pattern.
func OpenNamed(ctx context.Context, dir Dir, name string, o Options) (*File, error) {
	return (&input{name: name, Options: o}).find(ctx, dir, name)
}

// find opens what a name stands for. A file that has the very name wins over a pattern.
func (in *input) find(ctx context.Context, dir Dir, name string) (*File, error) {
	info, err := dir.Stat(name)
	if err == nil && !info.IsDir() {
		if in.host, err = dir.Open(name); err != nil {
			return nil, notFound(in.name, err)
		}
		return in.file(ctx, in.host)
	}
	if err != nil && !IsPattern(name) {
		return nil, notFound(in.name, err)
	}
	names, err := match(ctx, dir, name, err == nil, in.note)
	if _, ofPath := errors.AsType[*fs.PathError](err); ofPath || errors.Is(err, fs.ErrNotExist) {
		return nil, notFound(in.name, err)
	} else if err != nil {
		return nil, in.explain(err)
	}
	b := &setBuilder{in: in, dir: dir, set: new(set)}
	if err := b.build(ctx, names); err != nil {
		defer in.Close()
		return nil, in.explain(err)
	}
	return &File{b.set, in}, nil
}

// setBuilder surveys the files of a set. Its input has no data, and has theirs as its parts.
type setBuilder struct {
	in  *input
	dir Dir
	*set

	format  string
	surveys []*survey         // of text files
	typedBy map[string]string // the first typed file that has values in each column
}

func (b *setBuilder) build(ctx context.Context, names []string) error {
	if err := b.in.validate(); err != nil {
		return err
	}
	first, _ := FormatOf(names[0])
	for _, name := range names {
		if format, _ := FormatOf(name); format != first {
			return mixedFormats(names[0], name)
		}
	}
	b.typedBy = map[string]string{}
	for i, name := range names {
		if err := cmp.Or(ctx.Err(), b.addFile(ctx, name)); err != nil {
			return err
		}
		if b.in.Progress != nil {
			b.in.Progress(int64(i+1), int64(len(names)))
		}
	}
	if HasTypes(b.format) {
		b.columns = field.Optional(b.columns)
		b.schema = *field.Schema(b.columns)
	} else if err := b.settleTexts(); err != nil {
		return err
	}
	if err := b.addPartitions(b.in.Schema); err != nil {
		return err
	}
	if HasTypes(b.format) {
		return b.in.checkOwnTypes(b.Schema())
	}
	return nil
}

func mixedFormats(one, other string) error {
	return fmt.Errorf("%s and %s have different formats; name those of one with a pattern, such as 'folder/**/*.parquet'", one, other)
}

func (b *setBuilder) addFile(ctx context.Context, name string) (err error) {
	m := &member{name: name, has: map[string]bool{}}
	if m.partition, err = partitionOf(name); err != nil {
		return err
	}
	in := &input{name: name, Options: b.in.Options}
	in.Progress = nil
	if in.host, err = b.dir.Open(name); err != nil {
		return notFound(name, err)
	}
	b.in.parts, b.members = append(b.in.parts, in), append(b.members, m)
	format, err := in.identify(ctx, in.host)
	switch {
	case err != nil:
		return in.explain(err)
	case b.format == "":
		b.format = format
		if err := b.in.admit(format); err != nil {
			return err
		}
	case format != b.format:
		return mixedFormats(b.members[0].name, name)
	}
	if HasTypes(format) {
		return b.addTyped(ctx, in, m)
	}
	s, err := in.survey(ctx, format)
	if errors.Is(err, errEmpty) {
		s, err = &survey{in: in}, nil
	}
	if err != nil {
		return in.explain(err)
	}
	b.surveys = append(b.surveys, s)
	return nil
}

// addTyped widens the columns to take those of a file, and closes it until it is read.
func (b *setBuilder) addTyped(ctx context.Context, in *input, m *member) error {
	file, err := in.openTyped(ctx, b.format)
	if err != nil {
		return in.explain(err)
	}
	for i, c := range file.Columns() {
		m.has[c.Name] = !file.Blank(i)
		if m.has[c.Name] || b.typedBy[c.Name] == "" {
			if err := b.mergeColumn(c, m); err != nil {
				return err
			}
		}
	}
	m.rows = file.EstimateRows()
	reopen, size, staysOpen := file.Reopener(), in.data.Size(), in.spool != nil || b.dir == nil
	m.scan = func(ctx context.Context, req *scan.Request, constants row.Row) ([]row.BatchStream, func() error, error) {
		data, release := io.ReaderAt(in.data), keepOpen
		if !staysOpen {
			host, err := b.dir.Open(m.name)
			if err != nil {
				return nil, nil, notFound(m.name, err)
			}
			data, release = host.(io.ReaderAt), host.Close
		}
		file, err := reopen(data, size)
		if err != nil {
			return nil, release, err
		}
		splits, err := field.Scan(ctx, file, b.columns, constants, req)
		return splits, release, err
	}
	if staysOpen {
		return nil
	}
	return in.Close()
}

func keepOpen() error { return nil }

// mergeColumn lets a column that has only had nulls so far take any type.
func (b *setBuilder) mergeColumn(c field.Field, m *member) error {
	at, earlier := field.Index(b.columns, c.Name), b.typedBy[c.Name]
	if earlier == "" && m.has[c.Name] {
		b.typedBy[c.Name] = m.name
	}
	switch {
	case at < 0 && len(b.columns) == row.MaxCells:
		return fmt.Errorf("there are over %d columns", row.MaxCells)
	case at < 0:
		b.columns = append(b.columns, c)
	case earlier == "":
		b.columns[at] = c
	default:
		merged, ok := field.Merge(b.columns[at], c)
		if !ok {
			return fmt.Errorf("column %q is %v in %s and %v in %s; read them apart, and join them with CAST and UNION ALL",
				c.Name, &b.columns[at], earlier, &c, m.name)
		}
		b.columns[at] = merged
	}
	return nil
}

// settleTexts gives the columns the types that they would have if all the rows were in one file.
func (b *setBuilder) settleTexts() error {
	var names []string
	fields := map[string]*fieldProfile{}
	for i, s := range b.surveys {
		for _, name := range s.names {
			if fields[name] == nil {
				names, fields[name] = append(names, name), new(fieldProfile)
			}
			fields[name].merge(s.fields[name].inPart(i))
		}
	}
	if len(names) > row.MaxCells {
		return fmt.Errorf("there are over %d columns", row.MaxCells)
	}
	if slices.ContainsFunc(b.surveys, func(s *survey) bool { return s.in.Delimiter == ';' }) {
		b.in.Delimiter = ';' // which tells how numbers are spelled
	}
	declared := b.in.Schema
	b.in.Schema = b.withoutPartitions(declared, fields)
	columns, err := b.in.settleColumns(b.format, names, fields)
	b.in.Schema = declared
	if err != nil {
		return err
	}
	for _, c := range columns {
		b.add(c.Column)
		lacks := slices.IndexFunc(b.surveys, func(s *survey) bool { return s.rows > 0 && s.fields[c.Name] == nil })
		if lacks >= 0 && b.format != JSON && b.format != YSON {
			b.in.note(fmt.Sprintf("%s has no column %q, which is null in its rows", b.members[lacks].name, c.Name))
		}
	}
	for i, s := range b.surveys {
		t, m := s.table(columns), b.members[i]
		for _, name := range s.names {
			m.has[name] = true
		}
		m.rows = s.rows
		m.scan = func(ctx context.Context, req *scan.Request, constants row.Row) ([]row.BatchStream, func() error, error) {
			splits, err := field.Scan(ctx, t, b.columns, constants, req)
			return splits, keepOpen, err
		}
	}
	return nil
}

// withoutPartitions leaves out of a schema the columns that only the names of folders have.
func (b *setBuilder) withoutPartitions(s *schema.Schema, fields map[string]*fieldProfile) *schema.Schema {
	if s == nil {
		return nil
	}
	rest := *s
	rest.Columns = slices.DeleteFunc(slices.Clone(s.Columns), func(c schema.Column) bool {
		return fields[c.Name] == nil && slices.ContainsFunc(b.members, func(m *member) bool {
			_, ok := m.partition.Get(c.Name)
			return ok
		})
	})
	return &rest
}
