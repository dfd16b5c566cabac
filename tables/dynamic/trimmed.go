package dynamic

import (
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
)

// trimmedUnflushed reports whether a mounted tablet has been trimmed of every row, some of which were
// never flushed. If it has rows left, the chunk that holds them tells.
func (t *Table) trimmedUnflushed(r store.Reader, index int) bool {
	tablet := t.Tablets[index]
	if !t.hasRowIndexes() || tablet.State != yt.TabletMounted {
		return false
	}
	info := orderedRows(r, t.ID).Info(index, Latest)
	return info.Trimmed == info.Total && info.LastWrite > tablet.Flushed
}
