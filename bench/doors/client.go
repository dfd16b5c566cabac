package doors

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

var ctx = context.Background()

// furnish makes the two tables.
func furnish(b *harness.B, c miniyt.Client) *miniyt.Table[ticket] {
	table, err := miniyt.EnsureTable[ticket](ctx, c, keyedPath)
	b.Check(err)
	b.Check(miniyt.WriteRows(ctx, c, ypath.Path(staticPath), slices.Values([]ticket(nil))))
	return table
}

// bounds returns the first id of a range, and the one after its last.
func bounds(rows []ticket) (from, to int64) { return rows[0].ID, rows[0].ID + int64(len(rows)) }

func staticRange(rows []ticket) ypath.YPath {
	from, to := bounds(rows)
	return ypath.Path(staticPath).Rich().AddRange(ypath.Interval(ypath.RowIndex(from), ypath.RowIndex(to)))
}

func rangeQuery(rows []ticket) string {
	from, to := bounds(rows)
	return fmt.Sprintf("* FROM [%s] WHERE id >= %d AND id < %d", keyedPath, from, to)
}

func (d *digest) addAll(rows iter.Seq2[ticket, error]) error {
	for t, err := range rows {
		if err != nil {
			return err
		}
		d.add(t)
	}
	return nil
}

func typed(b *harness.B) door { return typedOver(b, "typed", open(b)) }

func dialled(b *harness.B) door {
	_, url := serve(b, open(b))
	c, err := miniyt.Dial(url, miniyt.Token("any"))
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	return typedOver(b, "typed through Dial", c)
}

func typedOver(b *harness.B, name string, c miniyt.Client) door {
	table := furnish(b, c)
	return door{
		name: name,
		put:  func(rows []ticket, _ *digest) error { return table.Put(ctx, rows...) },
		get: func(rows []ticket, d *digest) error {
			keys := make([]miniyt.Key, len(rows))
			for i, t := range rows {
				keys[i] = miniyt.Key{t.ID}
			}
			found, err := table.GetMany(ctx, keys...)
			for _, t := range found {
				d.add(t)
			}
			return err
		},
		scan: func(rows []ticket, d *digest) error {
			from, to := bounds(rows)
			return d.addAll(table.Range(ctx, miniyt.Key{from}, miniyt.Key{to}))
		},
		appendStatic: func(rows []ticket, _ *digest) error {
			return miniyt.WriteRows(ctx, c, ypath.Path(staticPath).Rich().SetAppend(), slices.Values(rows))
		},
		readStatic: func(rows []ticket, d *digest) error {
			return d.addAll(miniyt.ReadRows[ticket](ctx, c, staticRange(rows)))
		},
	}
}

type ticketKey struct {
	ID int64 `yson:"id" json:"id"`
}

func boxed[T any](rows []ticket, convert func(ticket) T) []any {
	all := make([]any, len(rows))
	for i, t := range rows {
		all[i] = convert(t)
	}
	return all
}

func whole(t ticket) ticket    { return t }
func keyOf(t ticket) ticketKey { return ticketKey{t.ID} }

func (d *digest) scan(r yt.TableReader, err error) error {
	if err != nil {
		return err
	}
	defer r.Close()
	for r.Next() {
		var t ticket
		if err := r.Scan(&t); err != nil {
			return err
		}
		d.add(t)
	}
	return r.Err()
}

func sdkShaped(b *harness.B) door {
	c := open(b)
	furnish(b, c)
	return door{
		name: "the SDK's shapes",
		put:  func(rows []ticket, _ *digest) error { return c.InsertRows(ctx, keyedPath, boxed(rows, whole), nil) },
		get: func(rows []ticket, d *digest) error {
			return d.scan(c.LookupRows(ctx, keyedPath, boxed(rows, keyOf), nil))
		},
		scan: func(rows []ticket, d *digest) error { return d.scan(c.SelectRows(ctx, rangeQuery(rows), nil)) },
		appendStatic: func(rows []ticket, _ *digest) error {
			w, err := c.WriteTable(ctx, ypath.Path(staticPath).Rich().SetAppend(), nil)
			if err != nil {
				return err
			}
			for _, t := range rows {
				if err := w.Write(t); err != nil {
					return errors.Join(err, w.Rollback())
				}
			}
			return w.Commit()
		},
		readStatic: func(rows []ticket, d *digest) error { return d.scan(c.ReadTable(ctx, staticRange(rows), nil)) },
	}
}
