package suite

import (
	"testing"

	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

func TestSQLPassesOverAnIndexWhoseKeyHasGrownFirst(t *testing.T) {
	ctx, c := t.Context(), Open(t)
	key := func(name string) schema.Column {
		return schema.Column{Name: name, Type: schema.TypeInt64, SortOrder: schema.SortAscending}
	}
	for path, columns := range map[ypath.Path][]schema.Column{
		"//home/t": {key("k"), {Name: "v", Type: schema.TypeInt64}},
		"//home/x": {key("v"), key("k"), key("later"), {Name: "$empty", Type: schema.TypeInt64}},
	} {
		_, err := c.CreateNode(ctx, path, yt.NodeTable, &yt.CreateNodeOptions{Attributes: map[string]any{"dynamic": true, "schema": columns}})
		Check(t, err)
	}
	_, err := c.CreateObject(ctx, yt.NodeSecondaryIndex, &yt.CreateObjectOptions{Attributes: map[string]any{
		"table_path": "//home/t", "index_table_path": "//home/x", "table_to_index_correspondence": "bijective",
	}})
	Check(t, err)
	Check(t, c.MountTable(ctx, ypath.Path("//home/t"), nil))
	Check(t, c.MountTable(ctx, ypath.Path("//home/x"), nil))
	_, err = c.Exec(ctx, "INSERT INTO t VALUES (1, 5), (2, 6)")
	Check(t, err)
	wantSQL(t, c, "SELECT k FROM t WHERE v = 6", "2")
	wantSQL(t, c, "SELECT count(*) FROM x WHERE later IS NULL", "2")
}
