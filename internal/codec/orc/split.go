package orc

import (
	"context"
	"fmt"
	"io"

	"github.com/miniyt/miniyt/internal/data/decimal"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
)

// split reads a range of a file's rows, which starts and ends with a stripe or a group.
type split struct {
	ctx     context.Context
	file    *File
	columns []int
	request *scan.Request
	at, end int64 // the rows that are yet to be given or skipped

	stripe  *stripeReader // nil between stripes
	readers []*column
	index   *rowIndex // nil if the stripe is read whole
	decoded int64     // the row that the readers are at
	left    int64     // rows that they owe from there
	batch   row.Batch
}

func (s *split) Next() (*row.Batch, error) {
	for s.left == 0 {
		if s.at == s.end {
			return nil, io.EOF
		}
		if err := s.advance(); err != nil {
			return nil, s.fail(err)
		}
	}
	if err := s.readBatch(); err != nil {
		return nil, s.fail(err)
	}
	s.at = s.decoded
	return &s.batch, nil
}

// fail leaves the split so that another Next starts its stripe anew, and not in the middle of a value.
func (s *split) fail(err error) error {
	s.closeStripe()
	return err
}

// Position implements [field.Positioned].
func (s *split) Position() int64 { return s.at - int64(s.batch.Len) }

// readBatch takes as many of the rows that are owed as every column has ready.
func (s *split) readBatch() error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	rows := int(min(s.left, row.BatchRows))
	for _, c := range s.readers {
		ready, err := c.fill()
		if err != nil {
			return err
		}
		rows = min(rows, ready)
	}
	s.batch.Len, s.batch.Cols = rows, row.Sized(s.batch.Cols, len(s.readers))
	for i, c := range s.readers {
		s.batch.Cols[i] = c.take(rows)
	}
	s.left -= int64(rows)
	s.decoded += int64(rows)
	return nil
}

// advance skips the next stripe or group, or starts to read it.
func (s *split) advance() error {
	if err := s.ctx.Err(); err != nil {
		return err
	}
	number := s.file.stripeOf(s.at)
	stripe := &s.file.stripes[number]
	end := min(s.end, stripe.first+stripe.rows)
	if s.stripe == nil || s.stripe.stripe != stripe {
		s.closeStripe()
		skip, err := s.skipsStripe(number)
		if err != nil {
			return err
		}
		if skip {
			s.at = end
			return nil
		}
		if err := s.openStripe(stripe); err != nil {
			return err
		}
	}
	if s.index != nil {
		s.index.moveTo((s.at - stripe.first) / s.file.groupRows)
		end = min(end, stripe.first+(s.index.group+1)*s.file.groupRows)
		if s.skipsGroup(end - s.at) {
			s.at = end
			return nil
		}
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	s.owe(end - s.at)
	return nil
}

func (s *split) owe(rows int64) {
	s.left = rows
	for _, c := range s.readers {
		c.owed = rows
	}
}

// catchUp brings the readers to the next row that is wanted. Where the index cannot, it decodes the rows between.
func (s *split) catchUp() error {
	if s.decoded == s.at {
		return nil
	}
	if s.index != nil && (s.at-s.stripe.first)%s.file.groupRows == 0 {
		if moved, err := s.index.seek(); moved || err != nil {
			s.decoded = s.at
			return err
		}
	}
	for s.owe(s.at - s.decoded); s.left > 0; {
		if err := s.readBatch(); err != nil {
			return err
		}
	}
	return nil
}

func (s *split) skipsStripe(number int) (bool, error) {
	if s.request.Skip == nil {
		return false, nil
	}
	all, err := s.file.stripeStats()
	if err != nil {
		return false, err
	}
	stats := make([]scan.Stats, len(s.columns))
	if all != nil {
		encoded := entriesOf(all[number], len(s.file.types))
		for i, c := range s.columns {
			if n := s.file.columns[c]; n.column < len(encoded) {
				stats[i] = s.file.statsOf(n, encoded[n.column], s.file.stripes[number].rows)
			}
		}
	}
	return s.request.Skip(stats), nil
}

func (s *split) skipsGroup(rows int64) bool {
	if s.request.Skip == nil {
		return false
	}
	stats := make([]scan.Stats, len(s.readers))
	for i, c := range s.readers {
		stats[i] = c.groupStats(rows)
	}
	return s.request.Skip(stats)
}

func (s *split) openStripe(stripe *stripe) (err error) {
	if s.stripe, err = s.file.openStripe(stripe); err != nil {
		return err
	}
	s.decoded = stripe.first
	for i, c := range s.columns {
		n := s.file.columns[c]
		for _, part := range n.appendTree(nil) {
			if part.unread != "" {
				return fmt.Errorf("column %.64q has ORC's type %s, which cannot be read", n.Name, part.unread)
			}
		}
		form := n.Kind()
		if n.kind == kindDecimal && n.Precision <= decimal.NarrowDigits && s.request.Columns != nil && s.request.Columns[i].Digits > 0 {
			form = row.KindInt64
		}
		reader, err := s.stripe.openColumn(n, form)
		if err != nil {
			return err
		}
		s.readers = append(s.readers, reader)
	}
	if s.file.indexed(stripe) && len(s.readers) > 0 && (s.request.Skip != nil || s.at > stripe.first) {
		s.index, err = s.stripe.openIndex(s.readers)
	}
	return err
}

func (s *split) closeStripe() {
	if s.stripe != nil {
		s.stripe.close()
	}
	s.stripe, s.readers, s.index, s.left = nil, nil, nil, 0
}

func (s *split) Close() error {
	s.closeStripe()
	s.at = s.end
	return nil
}
