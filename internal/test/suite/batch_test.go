package suite

import (
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestBatchAnswersEachPartAndRepeatsOnRetry(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, id := t.Context(), yt.MutationID(guid.New())
		Check(t, c.SetNode(ctx, ypath.Path("//tmp/n"), 7, nil))
		var first yt.NodeID
		for _, retry := range []bool{false, true} {
			b, err := c.NewBatchRequest()
			Check(t, err)
			var n int
			created, _ := b.CreateNode(ctx, ypath.Path("//tmp/new"), yt.NodeMap, nil)
			got, _ := b.GetNode(ctx, ypath.Path("//tmp/n"), &n, nil)
			removed, _ := b.RemoveNode(ctx, ypath.Path("//tmp/absent"), nil)
			if got.Error() == nil {
				t.Fatal("a response was ready before the batch ran")
			}
			Check(t, b.ExecuteBatch(ctx, &yt.ExecuteBatchOptions{MutatingOptions: &yt.MutatingOptions{MutationID: id, Retry: retry}}))
			Check(t, got.Error())
			WantCode(t, removed.Error(), yterrors.CodeResolveError)
			node, err := created.Result()
			Check(t, err)
			if n != 7 || retry && node != first {
				t.Fatalf("got %d and node %v, want 7 and %v", n, node, first)
			}
			first = node
		}
	})
}
