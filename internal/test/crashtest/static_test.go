package crashtest

import (
	"context"
	"fmt"
	"hash/crc32"
	"math/rand/v2"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

func init() { parts["static tables"] = part{staticSteps, dumpStatic} }

const staticA, staticB = ypath.Path("//tmp/static/a"), ypath.Path("//tmp/static/b")

type staticRow struct {
	Key  int    `yson:"key,key"`
	Data []byte `yson:"data"`
}

func staticSteps(rng *rand.Rand) []step {
	// The data is random so that compression cannot bring a large chunk back into the journal.
	write := func(path ypath.YPath, key, size int) step {
		data := make([]byte, size)
		for i := range data {
			data[i] = byte(rng.Uint32())
		}
		return func(ctx context.Context, c yt.Client) error {
			return miniyt.WriteRows(ctx, c, path, func(yield func(staticRow) bool) {
				_ = yield(staticRow{key, data}) && yield(staticRow{key + 1, nil})
			})
		}
	}
	narrow := schema.MustInfer(staticRow{})
	wide := narrow.Append(schema.Column{Name: "note", Type: schema.TypeString})
	return []step{
		create(staticA, yt.NodeTable, map[string]any{"schema": narrow}),
		write(staticA, 0, 5*blob.MaxInline), // large enough for an upload transaction
		write("<append=%true>"+staticA, 2, 10),
		create(staticB, yt.NodeTable, nil),
		func(ctx context.Context, c yt.Client) error {
			return c.Concatenate(ctx, []ypath.YPath{staticA, staticA}, staticB, nil)
		},
		func(ctx context.Context, c yt.Client) error {
			return c.AlterTable(ctx, staticA, &yt.AlterTableOptions{Schema: &wide})
		},
		write(staticA, 7, 10),
	}
}

func dumpStatic(ctx context.Context, c yt.Client) (text string, err error) {
	for _, path := range []ypath.Path{staticA, staticB} {
		var s schema.Schema
		if err := c.GetNode(ctx, path.Attr("schema"), &s, nil); err != nil {
			return text, err
		}
		text += fmt.Sprintf("%s: %d columns, key %v;", path, len(s.Columns), s.KeyColumns())
		for r, err := range miniyt.ReadRows[staticRow](ctx, c, path) {
			if err != nil {
				return text, err
			}
			text += fmt.Sprintf(" %d=%x;", r.Key, crc32.ChecksumIEEE(r.Data))
		}
	}
	return text, nil
}
