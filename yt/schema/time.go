package schema

import (
	"time"

	"github.com/miniyt/miniyt/yt/yterrors"
)

// Date is a value of [TypeDate]: days since 1970.
type Date uint64

// Datetime is a value of [TypeDatetime]: seconds since 1970.
type Datetime uint64

// Timestamp is a value of [TypeTimestamp]: microseconds since 1970.
type Timestamp uint64

// Interval is a value of [TypeInterval]: microseconds.
type Interval int64

const (
	secondsPerDay = 24 * 60 * 60
	maxSeconds    = 49673 * secondsPerDay // the start of 2106
)

// NewDate returns the day of t in UTC. It fails outside the years 1970 to 2105.
func NewDate(t time.Time) (Date, error) { return Date(t.Unix() / secondsPerDay), checkTime(t) }

// NewDatetime returns the second of t. It fails outside the years 1970 to 2105.
func NewDatetime(t time.Time) (Datetime, error) { return Datetime(t.Unix()), checkTime(t) }

// NewTimestamp returns the microsecond of t. It fails outside the years 1970 to 2105.
func NewTimestamp(t time.Time) (Timestamp, error) { return Timestamp(t.UnixMicro()), checkTime(t) }

// NewInterval returns d in whole microseconds. It fails from 136 years up.
func NewInterval(d time.Duration) (Interval, error) {
	if d.Abs() >= maxSeconds*time.Second {
		return 0, yterrors.Errorf(yterrors.CodeSchemaViolation, "Duration %v is too long for an interval", d)
	}
	return Interval(d.Microseconds()), nil
}

func checkTime(t time.Time) error {
	if t.Unix() < 0 || t.Unix() >= maxSeconds {
		return yterrors.Errorf(yterrors.CodeSchemaViolation, "Time %v is outside the years 1970 to 2105", t)
	}
	return nil
}

// Time returns the start of the day, in UTC.
func (d Date) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// Time returns the moment, in UTC.
func (d Datetime) Time() time.Time { return time.Unix(int64(d), 0).UTC() }

// Time returns the moment, in UTC.
func (t Timestamp) Time() time.Time { return time.UnixMicro(int64(t)).UTC() }

// Duration returns the length of the interval.
func (i Interval) Duration() time.Duration { return time.Duration(i) * time.Microsecond }
