package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/epoch"
)

// julianEpoch is the Julian day of 1970-01-01, which INT96 timestamps count from.
const julianEpoch = 2440588

var (
	errFinerThanMicros = errors.New("it has a value finer than a microsecond")
	errMonths          = errors.New("it has an interval of months, which have no fixed length")
)

// rescale brings counts of the file's unit to that of the leaf's type.
func (n *node) rescale(ints []int64) error {
	if n.multiplier != 0 {
		limit := math.MaxInt64 / n.multiplier
		for i, v := range ints {
			if v > limit || v < -limit {
				return fmt.Errorf("%d in column %q is out of the range of %v", v, n.Name, &n.Field)
			}
			ints[i] = v * n.multiplier
		}
	}
	if n.divisor != 0 {
		for i, v := range ints {
			ints[i] = epoch.FloorDiv(v, n.divisor)
			if n.exact && ints[i]*n.divisor != v {
				return errFinerThanMicros
			}
		}
	}
	return nil
}

func splitInt96(v deprecated.Int96) (days, nanos int64) {
	return int64(int32(v[2])) - julianEpoch, int64(v[1])<<32 | int64(v[0])
}

func (n *node) decodeInt96(values []deprecated.Int96, out []int64) error {
	for i, v := range values {
		days, nanos := splitInt96(v)
		if n.exact && nanos%1000 != 0 {
			return errFinerThanMicros
		}
		out[i] = days*epoch.Day + epoch.FloorDiv(nanos, 1000)
	}
	return nil
}

func (n *node) decodeFineTimestamps(page encoding.Values, from int, out []string) error {
	for i := range out {
		var days, nanos int64
		if n.physical == format.Int96 {
			days, nanos = splitInt96(page.Int96()[from+i])
		} else {
			nanos = page.Int64()[from+i]
		}
		seconds, err := n.calendar.Rebase(days*(epoch.Day/epoch.Second), epoch.Second)
		if err != nil {
			return fmt.Errorf("column %.64q: %w", n.Name, err)
		}
		out[i] = field.FineText(time.Unix(seconds, nanos))
	}
	return nil
}

// splitInterval returns value i of a page of INTERVAL, which counts months, days and milliseconds.
func splitInterval(page encoding.Values, i int) (months, micros int64, _ error) {
	data, size := page.FixedLenByteArray()
	part := func(at int) uint32 { return binary.LittleEndian.Uint32(data[i*size+at:]) }
	days := int64(part(4))
	if days > math.MaxInt64/epoch.Day-50 { // the milliseconds add under 50 days
		return 0, 0, fmt.Errorf("an interval of %d days is out of range", days)
	}
	return int64(part(0)), days*epoch.Day + int64(part(8))*1000, nil
}

func decodeIntervals(page encoding.Values, from int, out []int64) error {
	for i := range out {
		months, micros, err := splitInterval(page, from+i)
		if err != nil {
			return err
		} else if months != 0 {
			return errMonths
		}
		out[i] = micros
	}
	return nil
}

func decodeIntervalTexts(page encoding.Values, from int, out []string) error {
	for i := range out {
		months, micros, err := splitInterval(page, from+i)
		if err != nil {
			return err
		}
		monthsText := fmt.Sprint(months, " months")
		if months == 1 {
			monthsText = fmt.Sprint(months, " month")
		}
		switch {
		case months == 0:
			out[i] = epoch.IntervalText(micros)
		case micros == 0:
			out[i] = monthsText
		default:
			out[i] = monthsText + " " + epoch.IntervalText(micros)
		}
	}
	return nil
}
