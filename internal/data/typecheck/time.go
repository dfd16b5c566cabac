package typecheck

import (
	"time"

	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// timeText prints a date, datetime or timestamp as the time mode [Text] has it.
func timeText(n int64, t schema.Type) string {
	layout := "2006-01-02T15:04:05.000000Z"
	switch t {
	case schema.TypeDate:
		layout = time.DateOnly
	case schema.TypeDatetime:
		layout = time.RFC3339
	}
	return epoch.Time(n, epoch.Unit(t)).Format(layout)
}

func parseTime(text string, t schema.Type) (row.Value, error) {
	layout, unit := time.RFC3339, epoch.Unit(t) // which takes a fraction of any length
	if t == schema.TypeDate {
		layout = time.DateOnly
	}
	moment, err := time.Parse(layout, text)
	if err != nil || moment.Unix() < 0 || moment.UnixMicro()%unit != 0 {
		return row.Value{}, violation("String %.100q is not a valid %s", text, t)
	}
	return row.Uint64(uint64(moment.UnixMicro() / unit)), nil
}
