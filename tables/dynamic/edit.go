package dynamic

import (
	"cmp"
	"fmt"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/tables/sorted"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// Edit is the writes of one SQL statement to a table. Unlike those of a command, they may be of any
// number, and may depend on whether a key is taken.
type Edit struct {
	batch  *Batch
	view   *View // of the table before the statement
	tablet int   // that rows are appended to
	keys   map[string]keyState
	// contested counts the keys in that state.
	contested int
}

// keyState is what the statement has done to a key.
type keyState uint8

const (
	untouched keyState = iota
	vacated            // its row has moved away
	taken
	contested // a row has moved here, and the one that was here is yet to move away
)

// Edit has fill make writes to the table of v, which shows the transaction's own, and keeps them for the
// commit. If fill fails, the transaction is as it was. From then on, [Tx.Edited] is true.
func (tx *Tx) Edit(v *View, spelling typecheck.Options, fill func(*Edit) error) error {
	if err := tx.CheckUnaltered(v.Table); err != nil {
		return err
	}
	b, l := v.NewBatch(), v.Format.layout()
	b.account = &tx.account
	b.parser.start(l, len(l.columns), nil)
	b.parser.options = spelling
	e := &Edit{batch: b, view: v, tablet: v.anyMounted(), keys: map[string]keyState{}}
	err := unmarked(fill(e))
	if err == nil {
		err = tx.checkUnique(e)
	}
	if err == nil {
		err = e.finish(tx.options.Mode)
	}
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err == nil && tx.finished {
		err = errNoTx(tx.id)
	}
	if err != nil {
		tx.drop(b)
		return err
	}
	tx.edited = true
	tx.keepLocked(b)
	return nil
}

// Edited reports whether SQL has written in the transaction. All its reads then show its writes.
func (tx *Tx) Edited() bool {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	return tx.edited
}

func (e *Edit) finish(mode Mode) error {
	for key, state := range e.keys {
		if e.contested == 0 {
			break
		} else if state == contested {
			return e.duplicate(key)
		}
	}
	if err := e.view.admit(e.batch, mode); err != nil {
		return err
	}
	return e.batch.settle()
}

func (e *Edit) duplicate(key string) error {
	var values []any
	for i, v := range row.DecodeKey(key)[:e.batch.parser.keys] {
		if c := &e.batch.parser.columns[i]; c.computed == nil {
			v, _ = c.check.Present(v, e.batch.parser.options) // it has passed the check
			values = append(values, plainValue(v))
		}
	}
	return yterrors.Errorf(yterrors.CodeUniqueKeyViolation, "Duplicate key %.400s in table %s", fmt.Sprint(values), e.view.Path).
		With("key", values)
}

// parse takes a row, or a key if it has so many columns, and returns the stored key.
func (e *Edit) parse(cells row.Row, columns int) (string, error) {
	p := &e.batch.parser
	p.values, p.given = p.values[:columns], p.given[:columns]
	if err := p.parse(cells); err != nil {
		return "", err
	}
	e.batch.key = sorted.AppendKey(e.batch.key[:0], p.values[:p.keys])
	return string(e.batch.key), nil
}

func (e *Edit) parseRow(cells row.Row) (string, error) {
	return e.parse(cells, len(e.batch.parser.columns))
}

func (e *Edit) mark(key string, state keyState) error {
	const entrySize = 40
	e.keys[key] = state
	return e.batch.grow(entrySize + int64(len(key)))
}

// existed reports whether the table had a key before the statement.
func (e *Edit) existed(key string) (bool, error) {
	if e.view.Replicated {
		return false, errs.Generic("Replicated table %s holds no rows to check a key against: use INSERT OR REPLACE", e.view.Path)
	}
	found, err := e.view.find(key, e.view.At)
	return found.Live() && !e.view.expired(found), cmp.Or(err, e.view.checkRetained(e.view.At))
}

// put writes the row that was just parsed.
func (e *Edit) put(key string, state keyState) error {
	if err := e.mark(key, state); err != nil {
		return err
	}
	return e.batch.writeParsed(sorted.Put, InsertMode{})
}

// Append adds a row to an ordered table.
func (e *Edit) Append(cells row.Row) error { return e.batch.append(cells, e.tablet) }

// AddNew adds a row unless its key is taken, and reports whether it did.
func (e *Edit) AddNew(cells row.Row) (added bool, err error) {
	key, err := e.parseRow(cells)
	if err != nil || e.keys[key] != untouched {
		return false, err
	}
	if existed, err := e.existed(key); existed || err != nil {
		return false, err
	}
	return true, e.put(key, taken)
}

// Add adds a row, and fails if its key is taken.
func (e *Edit) Add(cells row.Row) error {
	added, err := e.AddNew(cells)
	if err == nil && !added {
		return e.duplicate(string(e.batch.key))
	}
	return err
}

// Put writes a whole row.
func (e *Edit) Put(cells row.Row) error {
	if _, err := e.parseRow(cells); err != nil {
		return err
	}
	return e.batch.writeParsed(sorted.Put, InsertMode{})
}

// PutOnce writes a whole row, and fails if it has been called for that key before.
func (e *Edit) PutOnce(cells row.Row) error {
	key, err := e.parseRow(cells)
	if err != nil {
		return err
	}
	if e.keys[key] != untouched {
		return errs.Generic("ON CONFLICT DO UPDATE cannot write a row twice: %w", e.duplicate(key))
	}
	return e.put(key, taken)
}

// Update writes the columns that a row has, and keeps the others.
func (e *Edit) Update(cells row.Row) error {
	if _, err := e.parseRow(cells); err != nil {
		return err
	}
	return e.batch.writeParsed(sorted.Update, InsertMode{Update: true})
}

// Delete deletes a key.
func (e *Edit) Delete(key row.Row) error {
	stored, err := e.parse(key, e.batch.parser.keys)
	if err != nil {
		return err
	}
	return e.delete(stored)
}

// delete deletes the key that was just parsed.
func (e *Edit) delete(key string) error {
	e.batch.add(sorted.Delete, nil)
	return e.batch.grow(keyOverhead + int64(len(key)))
}

// Move deletes a key and adds a row, whose key must be free once all rows have moved.
func (e *Edit) Move(key, cells row.Row) error {
	if err := e.vacate(key); err != nil {
		return err
	}
	to, err := e.parseRow(cells)
	switch {
	case err != nil:
		return err
	case e.keys[to] == vacated:
		return e.put(to, taken)
	case e.keys[to] != untouched:
		return e.duplicate(to)
	}
	if existed, err := e.existed(to); err != nil {
		return err
	} else if !existed {
		return e.put(to, taken)
	}
	e.contested++
	return e.put(to, contested)
}

func (e *Edit) vacate(key row.Row) error {
	from, err := e.parse(key, e.batch.parser.keys)
	if err != nil {
		return err
	}
	if e.keys[from] == contested {
		e.keys[from] = taken
		e.contested--
		return nil
	}
	if err := e.mark(from, vacated); err != nil {
		return err
	}
	return e.delete(from)
}
