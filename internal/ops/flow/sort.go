package flow

import (
	"context"
	"io"
	"runtime"

	"github.com/miniyt/miniyt/internal/extsort"
	"github.com/miniyt/miniyt/internal/parallel"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/spill"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/internal/tables/static"
	"github.com/miniyt/miniyt/yt/schema"
)

// Env is what the sinks of a job work with.
type Env struct {
	Context context.Context
	Storage static.Storage
	Space   spill.Space
}

// minSortRows is the fewest rows that are worth a goroutine of a sort, and so a chunk.
const minSortRows = 64 << 10

func (o Order) sortColumns() []extsort.SortColumn {
	columns := make([]extsort.SortColumn, len(o))
	for i, c := range o {
		columns[i] = extsort.SortColumn{Name: c.Name, Descending: c.SortOrder == schema.SortDescending}
	}
	return columns
}

// Sort returns the rows of a slice as the chunks of a sorted table. It uses all cores, and spills
// what the budget has no room for.
func Sort(env Env, s Slice, inputs []*schema.Schema, to Table) (chunks chunklist.List, err error) {
	workers := int(min(int64(runtime.GOMAXPROCS(0)), 1+s.Rows()/minSortRows))
	sorter := extsort.New(env.Context, extsort.Config{Space: env.Space, Workers: workers})
	defer func() { _ = sorter.Close() }() // it only removes scratch files
	packing, shares := extsort.NewRows(Order(to.Rows.SortColumns()).sortColumns()), s.InOrder(int64(workers))
	err = parallel.Each(workers, len(shares), func(_, i int) error {
		in, err := new(Feed).Open(env.Context, shares[i], inputs)
		if err != nil {
			return err
		}
		defer in.Close()
		sink, record := packing.Sink(sorter.Writer()), new(row.Record)
		return in.CopyTo(func(cells row.Row) error {
			record.Row = cells
			return sink.Write(record)
		}, to.Rows)
	})
	if err != nil {
		return chunks, err
	}
	cursors, err := sorter.Sort()
	if err != nil {
		return chunks, err
	}
	written := make([]Written, min(workers, len(cursors)))
	err = parallel.Each(workers, len(written), func(_, i int) (err error) {
		sink := to.Open(env, Copied())
		defer sink.Close()
		share := cursors[i*len(cursors)/len(written) : (i+1)*len(cursors)/len(written)]
		if err = drain(env.Context, packing.Source(share...), sink.WriteRow); err == nil {
			written[i], err = sink.Finish()
		}
		return err
	})
	for _, w := range written {
		chunks = chunks.Concat(w.Chunks)
	}
	return chunks, err
}

func drain(ctx context.Context, rows row.Source, write func(row.Row) error) error {
	for n := 0; n%1024 != 0 || ctx.Err() == nil; n++ {
		record, err := rows.Next()
		if err == io.EOF {
			return nil
		} else if err == nil {
			err = write(record.Row)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
