package field

import "fmt"

// Subtype is a type of Iceberg's whose values are those of a plainer type. Besides the constants
// there is "fixed[N]", for bytes of one length.
type Subtype string

// The subtypes.
const (
	Zoned      Subtype = "timestamptz"    // a timestamp, in UTC
	Nanos      Subtype = "timestamp_ns"   // a timestamp, of which a value has only the microseconds
	ZonedNanos Subtype = "timestamptz_ns" // the same, in UTC
	TimeOfDay  Subtype = "time"           // an integer: the microseconds since midnight
	UUIDBytes  Subtype = "uuid"           // 16 bytes
)

// Length returns how many bytes each value has, or 0 if the values are not bytes.
func (s Subtype) Length() (n int) {
	if s == UUIDBytes {
		return 16
	}
	if _, err := fmt.Sscanf(string(s), "fixed[%d]", &n); err != nil || n > maxFixed {
		return 0
	}
	return max(n, 0)
}

// maxFixed is the longest that the Parquet library writes.
const maxFixed = 1<<15 - 1

// Binary reports whether the values are bytes.
func (s Subtype) Binary() bool { return s.Length() > 0 }
