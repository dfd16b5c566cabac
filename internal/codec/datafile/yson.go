package datafile

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/yt/yson"
)

// surveyYSON reads a list fragment, as one block: it may be binary, and cannot be cut without parsing.
func (in *input) surveyYSON(ctx context.Context) (*survey, error) {
	s, d := in.newRecordSurvey(), &ysonDecoder{in: in}
	if err := d.start(in.body); err != nil {
		return nil, err
	}
	for {
		r, err := d.next()
		if err == io.EOF {
			break
		} else if err == nil {
			err = cmp.Or(ctx.Err(), s.add(r, d.reader.InputOffset()))
		}
		if err != nil {
			return nil, err
		}
	}
	in.advance(in.body)
	s.blocks = []span{in.body}
	s.newDecoder = func(columns []*column) decoder { return &ysonDecoder{in: in, columns: columns} }
	return &s.survey, nil
}

type ysonDecoder struct {
	in      *input
	columns []*column
	reader  *yson.Reader
	decoder row.Decoder
	rows    int64
}

func (d *ysonDecoder) start(block span) error {
	d.reader = yson.NewReaderKind(d.in.section(block), yson.StreamListFragment)
	return nil
}

func (d *ysonDecoder) next() (row.Row, error) {
	d.rows++
	record, err := d.decoder.Record(d.reader)
	switch {
	case err == io.EOF:
		return nil, err
	case err != nil:
		return nil, fmt.Errorf("row %d: %w", d.rows, err)
	case record.Type != row.RecordRow || len(record.Attrs) > 0:
		return nil, fmt.Errorf("row %d: expected a map without attributes", d.rows)
	}
	return record.Row, nil
}

func (d *ysonDecoder) fill(b *row.Batch) error {
	for b.Len < row.BatchRows {
		r, err := d.next()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		if err := d.appendRecord(b, r); err != nil {
			return fmt.Errorf("row %d: %w", d.rows, err)
		}
	}
	return nil
}

func (d *ysonDecoder) appendRecord(b *row.Batch, r row.Row) (err error) {
	for i, c := range d.columns {
		var v row.Value
		if c != nil {
			v = valueAt(r, c.field, c.Name)
			if v.Kind() == row.KindString && slices.Contains(d.in.Nulls, v.Bytes()) {
				v = row.Value{}
			}
			if v, err = c.check.Check(v, typecheck.Options{IntegralToDouble: true}); err != nil {
				return err
			}
		}
		b.Cols[i].Append(v)
	}
	b.Len++
	return nil
}
