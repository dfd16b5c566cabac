package keyed

import (
	"cmp"
	"context"

	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt"
)

// Session is who reads: a client, or a transaction of it. Its reads hide the rows that have expired. In a
// transaction they show its own writes, and are guarded if its journal asks for that.
type Session struct {
	Client  yt.Client
	Tx      yt.TabletTx     // nil outside a transaction
	Journal *client.Journal // of Tx
}

// Wrapper is a transaction whose own methods are for the user's calls alone.
type Wrapper interface {
	// ForTypedTables returns the transaction beneath.
	ForTypedTables() yt.TabletTx
}

// Join returns the session of a transaction that is to use the table.
func (t *Table) Join(c yt.Client, tx yt.TabletTx) Session {
	if wrapper, ok := tx.(Wrapper); ok {
		tx = wrapper.ForTypedTables()
	}
	journal := client.Behind(tx).Journal()
	journal.Describe(t.Path, t.Home, t.named)
	if t.Expiry != nil {
		journal.OnDuplicate(t.Expiry)
	}
	return Session{c, tx, journal}
}

// Rows returns what takes the commands of the session.
func (s *Session) Rows() yt.TabletClient {
	if s.Tx != nil {
		return s.Tx
	}
	return s.Client
}

// Scan starts to read a range.
func (t *Table) Scan(ctx context.Context, s *Session, r Range) (rows Rows, err error) {
	if s.Tx != nil {
		rows, err = t.ReadIn(ctx, s, r)
	} else {
		rows, err = t.Read(ctx, s.Client, r)
	}
	if err != nil {
		return nil, err
	}
	return t.Expiry.hide(ctx, rows), nil
}

// Count returns the number of rows in a range.
func (t *Table) Count(ctx context.Context, s *Session, r Range) (count int64, _ error) {
	if err := t.checkRange(r); err != nil {
		return 0, err
	}
	if s.Tx == nil && t.Expiry == nil {
		return t.count(ctx, s.Client, nil, r)
	}
	rows, err := t.Scan(ctx, s, r)
	if err != nil {
		return 0, err
	}
	for rows.Next() {
		count++
	}
	return count, cmp.Or(rows.Err(), rows.Close())
}

// Lookup returns the rows that some keys have, in their order. Each key is a *[row.Row].
func (t *Table) Lookup(ctx context.Context, s *Session, keys []any) (Rows, error) {
	rows, err := t.lookup(ctx, s, keys)
	if err != nil {
		return nil, err
	}
	return t.Expiry.hide(ctx, rows), nil
}

// lookup also returns the rows that have expired.
func (t *Table) lookup(ctx context.Context, s *Session, keys []any) (Rows, error) {
	found, err := s.Rows().LookupRows(ctx, t.Path, keys, nil)
	if err != nil || s.Tx == nil {
		return found, err
	}
	return t.amend(s.Journal, keys, found)
}

// chosen is the [Rows] for which a function is true.
type chosen struct {
	Rows
	choose func(row.Row) (bool, error) // it does not keep the row
	cells  row.Row
	err    error
}

func (c *chosen) Next() bool {
	for c.err == nil && c.Rows.Next() {
		var keep bool
		if c.err = c.Scan(&c.cells); c.err == nil {
			keep, c.err = c.choose(c.cells)
		}
		if keep && c.err == nil {
			return true
		}
	}
	return false
}

func (c *chosen) Err() error { return cmp.Or(c.err, c.Rows.Err()) }

// Collect reads up to so many rows, and closes them.
func Collect(rows Rows, most int) (all []row.Row, err error) {
	for err == nil && len(all) < most && rows.Next() {
		var cells row.Row
		err = rows.Scan(&cells)
		all = append(all, cells)
	}
	return all, cmp.Or(err, rows.Err(), rows.Close())
}

// NamedKey returns the cells of a row that name it in a look-up or a deletion.
func (t *Table) NamedKey(cells row.Row) (key row.Row) {
	key = make(row.Row, len(t.named))
	for i, name := range t.named {
		key[i].Name = name
		key[i].Value, _ = cells.Get(name)
	}
	return key
}

// SameKey reports whether two rows have one key in [Table.Order], as far as it is not computed.
func (t *Table) SameKey(a, b row.Row) bool {
	for _, c := range t.Order {
		x, _ := a.Get(c.Name)
		y, _ := b.Get(c.Name)
		if x != y && c.Expression == "" {
			return false
		}
	}
	return true
}

// KeysOf returns the keys of rows, as LookupRows and DeleteRows take them.
func (t *Table) KeysOf(rows []row.Row) []any {
	keys := make([]any, len(rows))
	for i, cells := range rows {
		keys[i] = new(t.NamedKey(cells))
	}
	return keys
}
