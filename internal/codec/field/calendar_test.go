package field

import (
	"testing"

	"github.com/miniyt/miniyt/internal/data/epoch"
)

func TestJulianDaysKeepTheirNames(t *testing.T) {
	legacy := CalendarOf(map[string]string{"org.apache.spark.version": "2.4.8"}, false)
	// The numbers are those of java.sql.Date.
	for day, want := range map[int64]string{
		-719164: "0001-01-01", -354280: "1000-01-01", -171597: "1500-02-28", -171596: "1500-03-01", -171595: "1500-03-01",
		-141428: "1582-10-04", -141427: "1582-10-15", 0: "1970-01-01",
	} {
		n, err := legacy.Rebase(day, epoch.Day)
		if got := epoch.Text(n, epoch.Day); got != want || err != nil {
			t.Errorf("day %d is %s, %v; want %s", day, got, err, want)
		}
	}
}
