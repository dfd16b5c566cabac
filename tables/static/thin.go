package static

import (
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
)

// Thin returns the rows that the sample keeps. The stream must have row and tablet indexes, where its
// table has them. The result has the control records that were asked for.
func (s *Sample) Thin(rows row.Stream, asked yt.ControlAttributes) row.Stream {
	return &sampledRows{Stream: rows, sample: s, asked: asked}
}

// sampledRows gives each control record before a row that it keeps.
type sampledRows struct {
	row.Stream
	sample *Sample
	asked  yt.ControlAttributes

	tablet, index int64        // of the next row
	indexed, gap  bool         // the stream has row indexes; the last that was given does not lead to the next row
	held          []row.Record // the latest control record of each other type
	ready         []row.Record
}

func (s *sampledRows) Next() (*row.Record, error) {
	for len(s.ready) == 0 {
		record, err := s.Stream.Next()
		if err != nil {
			return nil, err
		}
		if record.Type == row.RecordRow {
			s.takeRow(record)
		} else {
			s.takeControl(record)
		}
	}
	record := &s.ready[0]
	s.ready = s.ready[1:]
	return record, nil
}

func (s *sampledRows) takeControl(record *row.Record) {
	switch record.Type {
	case row.RecordRowIndex:
		s.index = record.Index
		s.indexed, s.gap = true, true
		return
	case row.RecordTabletIndex:
		s.tablet = record.Index
		if !s.asked.EnableTabletIndex {
			return
		}
	}
	s.held = slices.DeleteFunc(s.held, func(old row.Record) bool { return old.Type == record.Type })
	s.held = append(s.held, *record)
}

func (s *sampledRows) takeRow(record *row.Record) {
	index := s.index
	s.index++
	if !s.sample.Keeps(s.tablet, index) {
		s.gap = true
		return
	}
	s.ready, s.held = s.held, nil
	if s.gap && s.indexed && s.asked.EnableRowIndex {
		s.ready = append(s.ready, row.Record{Type: row.RecordRowIndex, Index: index})
	}
	s.ready = append(s.ready, *record)
	s.gap = false
}

// WithEndMark adds the record that ends a stream, if that was asked for.
func WithEndMark(rows row.Stream, asked yt.ControlAttributes) row.Stream {
	if !asked.EnableEndOfStream {
		return rows
	}
	return &markedRows{Stream: rows}
}

type markedRows struct {
	row.Stream
	ended bool
}

// Batches serves [row.BatchesOf]. Whoever writes batches marks their end by itself.
func (m *markedRows) Batches() row.BatchSource { return row.BatchesOf(m.Stream) }

func (m *markedRows) Next() (*row.Record, error) {
	record, err := m.Stream.Next()
	if err != io.EOF || m.ended {
		return record, err
	}
	m.ended = true
	return &row.Record{Type: row.RecordEndOfStream}, nil
}
