package crashtest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

func init() { parts["cypress"] = part{cypressSteps, dumpCypress} }

const treeRoot = ypath.Path("//tmp/tree")

// cypressSteps commits one transaction and leaves another open, with a branch and a lock.
func cypressSteps(rng *rand.Rand) []step {
	var tx yt.TransactionOptions
	begin := func(ctx context.Context, c yt.Client) (err error) {
		tx.TransactionID, err = c.StartTx(ctx, &yt.StartTxOptions{Timeout: new(yson.Duration(time.Hour))})
		return err
	}
	set := func(path ypath.Path, in *yt.TransactionOptions) step {
		value := map[string]any{"n": rng.Int64()}
		return func(ctx context.Context, c yt.Client) error {
			return c.SetNode(ctx, path, value, &yt.SetNodeOptions{TransactionOptions: in})
		}
	}
	return []step{
		set(treeRoot, nil),
		begin,
		set(treeRoot.Child("committed"), &tx),
		set(treeRoot.Attr("note"), nil),
		func(ctx context.Context, c yt.Client) error { return c.CommitTx(ctx, tx.TransactionID, nil) },
		begin,
		set(treeRoot.Child("pending"), &tx),
	}
}

// dumpCypress shows the tree from outside, and from every transaction but those of uploads, which
// have a title.
func dumpCypress(ctx context.Context, c yt.Client) (text string, err error) {
	var transactions []struct {
		ID    yt.TxID `yson:",value"`
		Title string  `yson:"title,attr"`
	}
	views := []yt.TxID{{}}
	err = c.ListNode(ctx, ypath.Path("//sys/transactions"), &transactions, &yt.ListNodeOptions{Attributes: []string{"title"}})
	if err != nil {
		return "", err
	}
	for _, tx := range transactions {
		if tx.Title == "" {
			views = append(views, tx.ID)
		}
	}
	for _, id := range views {
		var value yson.RawValue
		options := &yt.GetNodeOptions{
			Attributes: []string{"note", "lock_count"}, TransactionOptions: &yt.TransactionOptions{TransactionID: id},
		}
		if err := c.GetNode(ctx, treeRoot, &value, options); err != nil {
			return text, err
		}
		line, err := yson.Marshal(value)
		if err != nil {
			return text, err
		}
		text += fmt.Sprintf("%s; ", line)
	}
	return text, nil
}
