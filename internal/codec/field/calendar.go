package field

import (
	"errors"
	"time"

	"github.com/miniyt/miniyt/internal/data/epoch"
)

// Calendar is how a file counts days. Spark 2 and Hive 3 and older change to the Julian calendar
// before 1582-10-15, and later versions do so on request. The zero value never does.
type Calendar struct {
	julian bool
	utc    bool // the writer's time zone is known to have been UTC
}

// CalendarOf returns the calendar that Spark or Hive has noted in the metadata of a Parquet or Avro
// file. Parquet's INT96 timestamps have a note of their own.
func CalendarOf(metadata map[string]string, int96 bool) Calendar {
	mark, modern := "org.apache.spark.legacyDateTime", "3.0"
	if int96 {
		mark, modern = "org.apache.spark.legacyINT96", "3.1"
	}
	version, versioned := metadata["org.apache.spark.version"]
	_, marked := metadata[mark]
	_, spark := metadata["org.apache.spark.sql.parquet.row.metadata"]
	c := Calendar{julian: marked || (spark || versioned) && version < modern}
	if metadata["writer.proleptic"] == "false" || metadata["writer.date.proleptic"] == "false" && !int96 {
		c.julian = true
	}
	switch metadata["org.apache.spark.timeZone"] + metadata["writer.time.zone"] {
	case "UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00":
		c.utc = true
	}
	return c
}

// Julian reports whether [Calendar.Rebase] may change or refuse a value.
func (c Calendar) Julian() bool { return c.julian }

const (
	firstGregorianDay = -141427 // 1582-10-15
	firstZonedDay     = -25567  // 1900-01-01, before which Java's two tables of time zones differ
)

var errLegacyMoment = errors.New("a timestamp before 1900 is in the legacy calendar of Spark or Hive, and in a " +
	"time zone not known to be UTC; write the file again with Spark's rebase mode CORRECTED")

// Rebase turns a stored date or timestamp, in the given unit, into the one that its writer meant.
func (c Calendar) Rebase(n, unit int64) (int64, error) {
	perDay := epoch.Day / unit
	day := epoch.FloorDiv(n, perDay)
	switch {
	case !c.julian || day >= firstZonedDay:
		return n, nil
	case unit != epoch.Day && !c.utc:
		return n, errLegacyMoment
	case day >= firstGregorianDay:
		return n, nil
	}
	return n + (gregorianDay(day)-day)*perDay, nil
}

// gregorianDay returns the day that has the same year, month and day of the month as the given one
// has in the Julian calendar. A February 29 that only that calendar has becomes March 1.
func gregorianDay(day int64) int64 {
	const fourYears, marchOfYearZero = 4*365 + 1, -719470
	year := epoch.FloorDiv(4*(day-marchOfYearZero)+3, fourYears) // which starts in March
	sinceMarch := day - marchOfYearZero - epoch.FloorDiv(fourYears*year, 4)
	return time.Date(int(year), time.March, 1+int(sinceMarch), 0, 0, 0, 0, time.UTC).Unix() / (epoch.Day / epoch.Second)
}
