package extsort

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/base/budget"
	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/spill"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func mixedValue(r *rand.Rand) row.Value {
	switch r.IntN(7) {
	case 0:
		return row.Value{}
	case 1:
		return row.Int64(r.Int64N(600) - 300)
	case 2:
		return row.Uint64(r.Uint64())
	case 3:
		return row.Double([]float64{math.NaN(), math.Copysign(0, -1), 0, r.NormFloat64()}[r.IntN(4)])
	case 4:
		return row.Boolean(r.IntN(2) == 0)
	default:
		return row.String(strings.Repeat("x\x00", r.IntN(4)*5) + fmt.Sprint(r.IntN(300)))
	}
}

func mixedRows(n int) []row.Row {
	r := rand.New(rand.NewPCG(uint64(n), 1))
	rows := make([]row.Row, n)
	for i := range rows {
		rows[i] = row.Row{{Name: "seq", Value: row.Int64(int64(i))}, {Name: "a", Value: mixedValue(r)}}
		if r.IntN(4) > 0 {
			rows[i] = append(rows[i], row.Cell{Name: []string{"b", "c"}[r.IntN(2)], Value: mixedValue(r)})
		}
	}
	return rows
}

func sortRows(ctx context.Context, space spill.Space, rows []row.Row, each func(row.Row)) error {
	s, packing := New(ctx, Config{Space: space, Workers: 3}), NewRows([]SortColumn{{Name: "a"}, {Name: "b", Descending: true}})
	defer s.Close()
	if err := row.Copy(packing.Sink(s.Writer()), row.StreamOf(nil, rows...)); err != nil {
		return err
	}
	cursors, err := s.Sort()
	for source := packing.Source(cursors...); err == nil; {
		var record *row.Record
		if record, err = source.Next(); err == nil {
			each(record.Row)
		} else if err == io.EOF {
			return nil
		}
	}
	return err
}

func TestSortsMixedRowsStably(t *testing.T) {
	for _, c := range []struct {
		name         string
		rows, budget int
	}{
		{"empty", 0, 1 << 30}, {"few", 20, 1 << 30}, {"serial", 5000, 1 << 30},
		{"parallel", parallelMin + 100, 1 << 30}, {"two merge passes", 50000, 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			rows := mixedRows(c.rows)
			space := spill.Space{Budget: budget.New(int64(c.budget)), Scratch: vfs.NewScratch(vfs.NewMem(), "tmp")}
			var last row.Row
			count := 0
			err := sortRows(t.Context(), space, rows, func(r row.Row) {
				original := rows[r[0].Value.Int64()]
				if !slices.Equal(r, original) || last != nil && compareRows(last, r) >= 0 {
					t.Fatalf("%v follows %v and was %v", r, last, original)
				}
				last, count = original, count+1
			})
			if err != nil || count != c.rows || space.Budget.Used() != 0 {
				t.Fatalf("%d rows, error %v, %d bytes still held", count, err, space.Budget.Used())
			}
		})
	}
}

func compareRows(x, y row.Row) int {
	key := func(r, other row.Row) []row.Value {
		b, _ := other.Get("b")
		return []row.Value{r[1].Value, b, r[0].Value}
	}
	return slices.CompareFunc(key(x, y), key(y, x), row.Compare)
}

func TestRecordsLargerThanAPage(t *testing.T) {
	rows := mixedRows(6)
	for i := 0; i < len(rows); i += 2 {
		rows[i] = append(rows[i], row.Cell{Name: "big", Value: row.String(strings.Repeat("v", maxPage+i))})
	}
	var weight int64
	err := sortRows(t.Context(), spill.Space{}, rows, func(r row.Row) { weight += r.Weight() })
	for _, r := range rows {
		weight -= r.Weight()
	}
	if err != nil || weight != 0 {
		t.Fatalf("error %v, weight off by %d", err, weight)
	}
}

type brokenScratch struct{}

func (brokenScratch) Create() (vfs.TempFile, error) { return nil, io.ErrShortWrite }

func TestFailures(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	rows := mixedRows(10000)
	for _, c := range []struct {
		ctx     context.Context
		scratch vfs.Scratch
		want    error
	}{
		{t.Context(), nil, yterrors.CodeMemoryLimitExceeded},
		{t.Context(), brokenScratch{}, io.ErrShortWrite},
		{cancelled, nil, context.Canceled},
	} {
		space := spill.Space{Budget: budget.New(1000), Scratch: c.scratch}
		if err := sortRows(c.ctx, space, rows, func(row.Row) {}); !errors.Is(err, c.want) || space.Budget.Used() != 0 {
			t.Errorf("error %v, want %v; %d bytes still held", err, c.want, space.Budget.Used())
		}
	}
}
