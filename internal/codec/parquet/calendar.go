package parquet

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"github.com/miniyt/miniyt/internal/codec/field"
)

// describeMoments tells each date and timestamp how the file's writer counted and ordered it.
func (f *File) describeMoments() {
	metadata := map[string]string{}
	for _, entry := range f.footer.KeyValueMetadata {
		metadata[entry.Key] = entry.Value
	}
	if f.footer.Schema[0].Name == "hive_schema" && metadata["writer.date.proleptic"] == "" {
		// Hive changed its timestamps when it began to note its zone, and its dates only later.
		metadata["writer.date.proleptic"] = "false"
		metadata["writer.proleptic"] = strconv.FormatBool(metadata["writer.time.zone"] != "")
	}
	for _, column := range f.columns {
		for _, n := range column.appendLeaves(nil) {
			if n.Unit() != 0 {
				n.calendar = field.CalendarOf(metadata, n.physical == format.Int96)
				n.ordered = strings.HasPrefix(f.footer.CreatedBy, application+" ")
			}
		}
	}
}

// rebase brings the values of a leaf from its calendar to ours.
func (n *node) rebase(values []int64) (err error) {
	if !n.calendar.Julian() {
		return nil
	}
	unit := n.Unit()
	for i, v := range values {
		values[i], err = n.calendar.Rebase(v, unit)
		if err != nil {
			return fmt.Errorf("column %.64q: %w", n.Name, err)
		}
	}
	return nil
}
