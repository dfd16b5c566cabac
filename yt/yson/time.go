package yson

import (
	"fmt"
	"math"
	"time"
)

// Time is an instant as a cluster writes it: a string in UTC with six fraction digits. The zero
// Time is the string "#".
type Time time.Time

const timeLayout = "2006-01-02T15:04:05.000000Z"

// IsZero reports whether t is the zero Time.
func (t Time) IsZero() bool { return time.Time(t).IsZero() }

// String returns the text that t encodes as.
func (t Time) String() string {
	if t.IsZero() {
		return "#"
	}
	return time.Time(t).UTC().Format(timeLayout)
}

// MarshalText implements [encoding.TextMarshaler].
func (t Time) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler]. It takes any RFC 3339 time.
func (t *Time) UnmarshalText(text []byte) error {
	if string(text) == "#" {
		*t = Time{}
		return nil
	}
	return (*time.Time)(t).UnmarshalText(text)
}

// Duration is a span of time as a cluster writes it: int64 milliseconds.
type Duration time.Duration

// String formats d as a [time.Duration].
func (d Duration) String() string { return time.Duration(d).String() }

// MarshalYSON implements [StreamMarshaler].
func (d Duration) MarshalYSON(w *Writer) error {
	w.Int64(time.Duration(d).Milliseconds())
	return nil
}

// UnmarshalYSON implements [StreamUnmarshaler]. As a cluster does, it also takes a fraction of
// milliseconds and a string such as "15s". A span too long to hold becomes the longest Duration.
func (d *Duration) UnmarshalYSON(r *Reader) error {
	var node any
	if err := r.Decode(&node); err != nil {
		return err
	}
	var millis float64
	switch v := ValueOf(node).(type) {
	case int64:
		millis = float64(v)
	case uint64:
		millis = float64(v)
	case float64:
		millis = v
	case string:
		parsed, err := time.ParseDuration(v)
		*d = Duration(parsed)
		return err
	default:
		millis = math.NaN()
	}
	const longest = math.MaxInt64 / int64(time.Millisecond)
	if math.IsNaN(millis) {
		return fmt.Errorf("yson: cannot parse a duration from %v at offset %d", node, r.tokenOffset())
	}
	whole, fraction := math.Modf(max(min(millis, float64(longest)), -float64(longest)))
	*d = Duration(whole)*Duration(time.Millisecond) + Duration(fraction*float64(time.Millisecond))
	return nil
}
