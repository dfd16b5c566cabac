package orc

import (
	"time"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	nanosPerMicro  = 1000
	nanosPerMilli  = 1_000_000
	nanosPerSecond = 1_000_000_000
	// maxSeconds keeps a moment within the range of a timestamp64.
	maxSeconds = 4_600_000_000_000
)

// calendarOf returns how the writer counted the days of a column. Java's marks a file as hybrid unless it
// is told otherwise, and Iceberg hands it Gregorian days without telling it.
func (f *File) calendarOf(n *node) field.Calendar {
	if n.ID == 0 && (f.calendar == hybridCalendar || f.calendar == 0 && f.writer == javaWriter) {
		return field.Hybrid
	}
	return field.Calendar{}
}

func rebaseDays(calendar field.Calendar, days []int64) {
	const firstGregorianDay = -141427
	if !calendar.Julian() {
		return
	}
	for i, day := range days {
		if day < firstGregorianDay {
			days[i], _ = calendar.Rebase(day, epoch.Day) // it cannot fail
		}
	}
}

// decodeNanos undoes the packing of a fraction, whose low three bits count zeros that it has dropped.
// Arrow's is negative before 1970.
func decodeNanos(packed uint64) (_ int64, ok bool) {
	nanos := int64(packed) >> 3
	if nanos <= -nanosPerSecond || nanos >= nanosPerSecond {
		return 0, false
	}
	nanos *= [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}[packed&7]
	return nanos, nanos > -nanosPerSecond && nanos < nanosPerSecond
}

func (c *column) timestampDecoder() (decoder, error) {
	name := c.stripe.zone
	if c.kind == kindInstant {
		name = "UTC"
	}
	zone, err := loadZone(name, c.stripe.file.writer == javaWriter)
	if err != nil {
		return nil, err
	}
	wholes, fractions := c.integers(dataStream, signed), c.integers(secondaryStream, unsigned)
	calendar, base := c.stripe.file.calendarOf(c.node), zone.base()
	var out row.Vector
	return func(n int) (row.Vector, error) {
		seconds, err := wholes.read(n)
		if err != nil {
			return out, err
		}
		packed, err := fractions.read(n)
		if err != nil {
			return out, err
		}
		out.Resize(c.form, n)
		for i, second := range row.As[int64](seconds) {
			nanos, ok := decodeNanos(packed[i])
			if !ok || second < -maxSeconds || second > maxSeconds {
				return out, c.outOfRange()
			}
			second += base
			if second < 0 && nanos >= nanosPerMilli { // writers round the milliseconds toward zero
				second--
			}
			second += zone.offset(second)
			if second < firstZonedSecond {
				second, _ = calendar.Rebase(second, epoch.Second) // it cannot fail
			}
			if c.form == row.KindString {
				out.Strs[i] = field.FineText(time.Unix(second, nanos))
			} else {
				out.Bits[i] = uint64(second*epoch.Second + epoch.FloorDiv(nanos, nanosPerMicro))
			}
		}
		return out, nil
	}, nil
}
