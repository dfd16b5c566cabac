package orc

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/miniyt/miniyt/internal/codec/field"
)

// Survey opens a file for which nobody has declared types. It reads the fractions of the timestamps:
// a column that has one finer than a microsecond becomes text, and notice is told.
func Survey(ctx context.Context, r io.ReaderAt, size int64, notice func(string)) (*File, error) {
	f, err := Open(r, size)
	if err != nil {
		return nil, err
	}
	for i := range f.stripes {
		if err := f.surveyStripe(ctx, &f.stripes[i], notice); err != nil {
			return nil, err
		}
	}
	f.keepWhole(f.fine)
	return f, nil
}

func (f *File) surveyStripe(ctx context.Context, s *stripe, notice func(string)) (err error) {
	var r *stripeReader // opened only for a timestamp
	for _, column := range f.columns {
		for _, n := range column.appendTree(nil) {
			if statsFields[n.kind] != statsTimestamp || n.Type == field.FineTimestamp || s.rows == 0 {
				continue
			}
			if r == nil {
				if r, err = f.openStripe(s); err != nil {
					return err
				}
			}
			fine, err := hasNanos(ctx, r.integers(n.column, secondaryStream, unsigned))
			r.close()
			if err != nil {
				return err
			}
			if fine {
				n.Type, f.fine = field.FineTimestamp, append(f.fine, n.column)
				notice(fmt.Sprintf("column %q is read as text, because it has a value finer than a microsecond", column.Name))
			}
		}
	}
	return nil
}

// hasNanos reports whether a stream of fractions has one that is not whole microseconds.
func hasNanos(ctx context.Context, fractions *runs[uint64]) (bool, error) {
	buf := make([]uint64, 0, maxRun)
	for ctx.Err() == nil {
		if rest, err := fractions.in.peek(1); len(rest) == 0 {
			return false, err
		}
		run, err := fractions.nextRun(buf)
		if err != nil {
			return false, err
		}
		for _, packed := range run {
			if nanos, _ := decodeNanos(packed); nanos%nanosPerMicro != 0 {
				return true, nil
			}
		}
	}
	return false, ctx.Err()
}

// keepWhole makes text of the timestamps that have these column numbers.
func (f *File) keepWhole(fine []int) {
	slices.Sort(fine)
	for _, column := range f.columns {
		for _, n := range column.appendTree(nil) {
			if _, found := slices.BinarySearch(fine, n.column); found && statsFields[n.kind] == statsTimestamp {
				n.Type = field.FineTimestamp
			}
		}
	}
	f.listFields()
}

// Reopener returns a function that opens a surveyed file again with the same types. It does not hold on to f.
func (f *File) Reopener() func(io.ReaderAt, int64) (field.File, error) {
	fine := f.fine
	return func(r io.ReaderAt, size int64) (field.File, error) {
		again, err := Open(r, size)
		if err != nil {
			return nil, err
		}
		again.keepWhole(slices.Clone(fine))
		return again, nil
	}
}
