package queue

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/dynamic"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

const sequenceColumn = "$sequence_number"

// ProducerSchema returns the schema of a producer.
func ProducerSchema() schema.Schema {
	return stateSchema(
		keyColumn("session_id", schema.TypeBytes),
		schema.Column{Name: "sequence_number", Type: schema.TypeInt64, Required: true},
		schema.Column{Name: "epoch", Type: schema.TypeInt64, Required: true},
		schema.Column{Name: "user_meta", Type: schema.TypeAny},
		schema.Column{Name: "system_meta", Type: schema.TypeAny},
	)
}

// Session is a producer's row for one writer of one queue.
type Session struct {
	Epoch    int64 // -1 until the session is first opened
	Sequence int64 // of the last row pushed
	UserMeta row.Value

	id  string
	key row.Row
}

// ReadSession returns a session as v, a view of its producer, shows it.
func ReadSession(producer *dynamic.View, queue Ref, id string) (*Session, error) {
	if err := checkSchema(producer.Table, ProducerSchema(), "producer"); err != nil {
		return nil, err
	}
	s := &Session{Epoch: -1, Sequence: -1, id: id, key: stateKey(queue, "session_id", row.String(id))}
	stored, err := producer.Get(row.StreamOf(nil, s.key))
	if stored != nil {
		epoch, _ := stored.Get("epoch")
		sequence, _ := stored.Get("sequence_number")
		s.Epoch, s.Sequence = epoch.Int64(), sequence.Int64()
		s.UserMeta, _ = stored.Get("user_meta")
	}
	return s, err
}

// Write adds the session's row to a batch of its producer.
func (s *Session) Write(b *dynamic.Batch) error {
	cells := append(row.Row{{Name: "sequence_number", Value: row.Int64(s.Sequence)}, {Name: "epoch", Value: row.Int64(s.Epoch)}}, s.key...)
	if !s.UserMeta.IsNull() {
		cells = append(cells, row.Cell{Name: "user_meta", Value: s.UserMeta})
	}
	return b.Insert(row.StreamOf(nil, cells), dynamic.InsertMode{Update: true})
}

// Delete adds the deletion of the session's row to a batch of its producer.
func (s *Session) Delete(b *dynamic.Batch) error { return b.Delete(row.StreamOf(nil, s.key)) }

// CheckEpoch refuses a writer that does not have the session's current epoch.
func (s *Session) CheckEpoch(epoch int64) error {
	switch {
	case s.Epoch < 0:
		return errs.Generic("Unknown queue producer session %.256q", s.id)
	case epoch < s.Epoch:
		return yterrors.Errorf(yterrors.CodeZombieEpoch,
			"Received session epoch %d is less than the actual %d epoch, probably it is a zombie", epoch, s.Epoch)
	case epoch > s.Epoch:
		return yterrors.Errorf(yterrors.CodeInvalidEpoch, "Received session epoch %d is greater than the actual %d epoch", epoch, s.Epoch)
	}
	return nil
}

// Push is the rows of a source that a session has not pushed before, without their numbers. Reading
// it advances the session.
type Push struct {
	Skipped int64

	session  *Session
	source   row.Source
	first    *int64 // the number of the first row, unless each has its own
	count    int64
	previous int64
	record   row.Record
}

// Push returns the new rows of source.
func (s *Session) Push(source row.Source, first *int64) *Push {
	return &Push{session: s, source: source, first: first}
}

// TypeOptions passes on how the source spells its values.
func (p *Push) TypeOptions() typecheck.Options { return typecheck.OptionsOf(p.source) }

// BindSchema passes on the schema of the queue.
func (p *Push) BindSchema(s *schema.Schema) { typecheck.Bind(p.source, s) }

// Next implements [row.Source].
func (p *Push) Next() (*row.Record, error) {
	for {
		record, err := p.source.Next()
		if err != nil || record.Type != row.RecordRow {
			return record, err
		}
		number, err := p.number(record.Row)
		if err != nil {
			return nil, err
		}
		p.previous, p.count = number, p.count+1
		if number <= p.session.Sequence {
			p.Skipped++
			continue
		}
		p.session.Sequence, p.record.Row = number, p.record.Row[:0]
		for _, cell := range record.Row {
			if cell.Name != sequenceColumn {
				p.record.Row = append(p.record.Row, cell)
			}
		}
		return &p.record, nil
	}
}

func (p *Push) number(cells row.Row) (int64, error) {
	own, _ := cells.Get(sequenceColumn)
	number, problem := own.Int64(), ""
	if p.first != nil {
		number = *p.first + p.count
	}
	switch {
	case p.first != nil && !own.IsNull():
		problem = `both the parameter "sequence_number" and the column "$sequence_number" are given`
	case p.first == nil && own.Kind() != row.KindInt64:
		problem = `give the parameter "sequence_number", or the int64 column "$sequence_number" in every row`
	case number < 0:
		problem = "they cannot be negative"
	case p.count > 0 && number <= p.previous:
		problem = "they must strictly increase"
	default:
		return number, nil
	}
	return 0, yterrors.Errorf(yterrors.CodeInvalidRowSequenceNumbers, "Invalid sequence numbers: %s", problem)
}
