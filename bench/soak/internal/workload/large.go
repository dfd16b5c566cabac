package workload

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"math/rand/v2"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// A table has 16 MiB, so that those of a few clients outweigh the server's memory budget.
const (
	largeRows    = 4096
	largeRowSize = 4 << 10
	turnRows     = 4
	cycleTurns   = largeRows / turnRows
)

// largeRow returns a row as so many turns leave it. The turns go round the table, each writing rows from all over it.
func largeRow(key, turns int64) entry {
	cycles := (turns + cycleTurns - 1 - key%cycleTurns) / cycleTurns
	random := rand.NewChaCha8([32]byte{byte(key), byte(key >> 8), byte(cycles), byte(cycles >> 8)})
	noise := make([]byte, largeRowSize/2)
	_, _ = random.Read(noise) // it cannot fail
	return entry{Key: key, Stamp: cycles, Payload: hex.EncodeToString(noise)}
}

func largeRange(from, to, turns int64) (rows []entry) {
	for key := from; key < to; key++ {
		rows = append(rows, largeRow(key, turns))
	}
	return rows
}

// rewriter keeps rewriting a large sorted table of its own.
type rewriter struct {
	path  ypath.Path
	turns model[int64]
}

func joinLarge(ctx context.Context, c miniyt.Client, number int) (Actor, error) {
	const batch = 256
	r := &rewriter{path: home("large", number)}
	table, err := miniyt.EnsureTable[entry](ctx, c, r.path, miniyt.Retention(retention))
	for from := int64(0); from < largeRows && err == nil; from += batch {
		err = table.Put(ctx, largeRange(from, from+batch, 0)...)
	}
	return r, err
}

func (r *rewriter) Step(ctx context.Context, c Client) error {
	var rows []any
	for key := r.turns.known % cycleTurns; key < largeRows; key += cycleTurns {
		rows = append(rows, largeRow(key, r.turns.known+1))
	}
	return r.turns.change(r.turns.known+1, func() error { return c.InsertRows(ctx, r.path, rows, nil) })
}

func (r *rewriter) Check(ctx context.Context, c Client) error {
	const sampleRows = 64
	table, err := miniyt.OpenTable[entry](ctx, c, r.path)
	if err != nil {
		return err
	}
	turns := r.turns.known
	next, found, err := table.Get(ctx, turns%cycleTurns)
	if err != nil || !found {
		return cmp.Or(err, errors.New("a row is missing"))
	}
	if next != largeRow(next.Key, turns) {
		turns++
	}
	if err := r.turns.observe("turns", turns); err != nil {
		return err
	}
	from := c.Rand.Int64N(largeRows - sampleRows)
	return wantRows("range", table.Range(ctx, miniyt.Key{from}, miniyt.Key{from + sampleRows}), largeRange(from, from+sampleRows, turns))
}
