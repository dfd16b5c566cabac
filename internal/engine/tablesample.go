package engine

import (
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
)

// readerSample returns the sample that the parameter table_reader asks for, or nil.
func readerSample(config any) (*static.Sample, error) {
	if config == nil {
		return nil, nil
	}
	var settings command.Params
	var rate *float64
	var seed *uint64
	err := rowcodec.Convert(config, &settings)
	if err == nil {
		err = settings.Get("sampling_rate", &rate)
	}
	if err == nil {
		err = settings.Get("sampling_seed", &seed)
	}
	if err != nil {
		return nil, errs.BadParameter("table_reader", err)
	}
	return static.NewSample(rate, seed)
}

// sampledRows thins out a stream that has row and tablet indexes, where its table has them. It gives
// the control records that were asked for, each before a row that it keeps.
type sampledRows struct {
	row.Stream
	sample *static.Sample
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
		s.index, s.indexed, s.gap = record.Index, true, true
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
	s.ready, s.gap = append(s.ready, *record), false
}

// withEndMark adds the record that ends a stream, if that was asked for.
func withEndMark(rows row.Stream, asked yt.ControlAttributes) row.Stream {
	if !asked.EnableEndOfStream {
		return rows
	}
	return &markedRows{Stream: rows}
}

type markedRows struct {
	row.Stream
	ended bool
}

func (m *markedRows) Next() (*row.Record, error) {
	record, err := m.Stream.Next()
	if err != io.EOF || m.ended {
		return record, err
	}
	m.ended = true
	return &row.Record{Type: row.RecordEndOfStream}, nil
}
