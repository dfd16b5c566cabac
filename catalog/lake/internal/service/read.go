package service

import (
	"context"
	"errors"
	"io"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/tableformat"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/schema"
)

func (c caller) read(ctx context.Context, cmd *command.ReadLakeTable) error {
	set, err := c.files(ctx, cmd.Table, tableformat.AsOf{ID: c.snapshotID(ctx, cmd.Table, cmd.SnapshotID), Time: cmd.AsOf})
	if err != nil {
		return err
	}
	if err = set.stream(ctx, cmd); err != nil {
		set.table.release()
	}
	return err
}

// stream answers a read with rows that release the table when they are closed.
func (v *view) stream(ctx context.Context, cmd *command.ReadLakeTable) (err error) {
	columns := v.Columns
	if len(cmd.Columns) > 0 {
		if columns, err = pick(columns, cmd.Columns); err != nil {
			return err
		}
	}
	s := &selection{width: len(columns), columns: field.Columns(columns), lease: v.table.leased}
	if err := s.restrict(v.Table, cmd.Where); err != nil {
		return err
	}
	names := make([]string, len(columns))
	for i := range columns {
		names[i] = columns[i].Name
	}
	if cmd.YTTypes {
		described := field.Schema(columns)
		cmd.Result = command.Rows{Stream: row.Unbatch(s, names, described), Parameters: map[string]any{"schema": described}}
	} else if cmd.Result.Stream, err = newPlainRows(row.Unbatch(s, names, nil), field.Optional(columns)); err != nil {
		return err
	}
	s.splits, err = v.Scan(ctx, &scan.Request{Columns: s.columns, Splits: 1, Skip: s.skip})
	return err
}

// selection gives the rows in which some columns have given values.
type selection struct {
	columns []row.Column // the width columns that it gives, then those that it compares
	width   int
	values  []row.Value
	splits  []row.BatchStream
	lease   leased

	positions []uint32
	batch     row.Batch
}

// restrict adds the conditions, and drops the files whose partitions rule them out.
func (s *selection) restrict(set *fileset.Table, where row.Row) error {
	names := make([]string, len(where))
	for i := range where {
		names[i] = where[i].Name
	}
	compared, err := pick(set.Columns, names)
	if err != nil {
		return err
	}
	in, err := newInput(field.Optional(compared), nil, typecheck.Options{})
	if err != nil {
		return err
	}
	if s.values, err = in.convert(where); err != nil {
		return err
	}
	s.columns = append(s.columns, field.Columns(compared)...)
	for i, name := range names {
		set.Exclude(row.Cell{Name: name, Value: s.values[i]})
	}
	return nil
}

func (s *selection) skip(block []scan.Stats) bool {
	for i, v := range s.values {
		stats := block[s.width+i]
		below := stats.Min.Kind() == v.Kind() && row.Compare(v, stats.Min) < 0
		above := stats.Max.Kind() == v.Kind() && row.Compare(v, stats.Max) > 0
		if v.IsNull() && stats.NoNulls || !v.IsNull() && (stats.AllNulls || below || above) {
			return true
		}
	}
	return false
}

func (s *selection) Next() (*row.Batch, error) {
	for len(s.splits) > 0 {
		in, err := s.splits[0].Next()
		if err == io.EOF {
			err, s.splits = s.splits[0].Close(), s.splits[1:]
			if err == nil {
				continue
			}
		}
		if err != nil || len(s.values) == 0 {
			return in, err
		}
		s.positions = s.positions[:0]
		for i := range in.Len {
			if s.matches(in, i) {
				s.positions = append(s.positions, uint32(i))
			}
		}
		if len(s.positions) > 0 {
			s.batch.Gather(&row.Batch{Len: in.Len, Cols: in.Cols[:s.width]}, s.positions)
			return &s.batch, nil
		}
	}
	return nil, io.EOF
}

func (s *selection) matches(b *row.Batch, at int) bool {
	for i, v := range s.values {
		if row.Compare(b.Cols[s.width+i].Value(at), v) != 0 {
			return false
		}
	}
	return true
}

func (s *selection) Close() (err error) {
	for _, split := range s.splits {
		err = errors.Join(err, split.Close())
	}
	s.splits = nil
	s.lease.release()
	return err
}

// plainRows spells rows for a reader that knows no YT types.
type plainRows struct {
	row.Stream
	converters []field.Converter
	presenter  *typecheck.Presenter
	record     row.Record
}

func newPlainRows(rows row.Stream, columns []field.Field) (_ row.Stream, err error) {
	plain := spelt(columns, schema.TypeString)
	p := &plainRows{Stream: rows, converters: make([]field.Converter, len(columns))}
	spelling := typecheck.Options{StringKeyedDictMode: typecheck.Named, PairsIfRepeated: true}
	p.presenter = typecheck.NewPresenter(field.Schema(plain), spelling)
	for i := 0; err == nil && i < len(columns); i++ {
		p.converters[i], err = field.Convert(&columns[i], &plain[i])
	}
	return p, err
}

func (p *plainRows) Next() (*row.Record, error) {
	record, err := p.Stream.Next()
	if err != nil {
		return nil, err
	}
	p.record.Row = append(p.record.Row[:0], record.Row...)
	for i, convert := range p.converters {
		if p.record.Row[i].Value, err = convert.Apply(record.Row[i].Value); err != nil {
			return nil, err
		}
	}
	p.record.Row, err = p.presenter.Cells(&p.record)
	return &p.record, err
}
