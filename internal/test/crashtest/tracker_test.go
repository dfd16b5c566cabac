package crashtest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"syscall"
	"time"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func init() { parts["tracker"] = part{trackerSteps, dumpTracker} }

func trackerSteps(rng *rand.Rand) []step {
	run := func(text string) step {
		return func(ctx context.Context, c yt.Client) error {
			id, err := c.StartQuery(ctx, yt.QueryEngineYQL, text, nil)
			if err != nil {
				return err
			}
			return awaitQuery(ctx, c, id)
		}
	}
	return []step{
		run(fmt.Sprintf("INSERT INTO `//tmp/tracked` SELECT %d AS n; SELECT 1 AS n", rng.IntN(100))),
		run("INSERT INTO `//tmp/tracked` SELECT n + 1 AS n FROM `//tmp/tracked`; COMMIT; SELECT SUM(n) AS n FROM `//tmp/tracked`"),
	}
}

func awaitQuery(ctx context.Context, c yt.Client, id yt.QueryID) error {
	for {
		q, err := c.GetQuery(ctx, id, nil)
		switch {
		case err != nil:
			return err
		case q.Err != nil && strings.Contains(fmt.Sprintf("%+v", q.Err), syscall.ENOSPC.Error()):
			return errors.Join(q.Err, syscall.ENOSPC) // a stored error holds its cause as text
		case q.Err != nil:
			return q.Err
		case q.State.IsFinished():
			return nil
		}
		time.Sleep(time.Millisecond)
	}
}

// dumpTracker shows the completed queries beside their table, since one commit makes both.
func dumpTracker(ctx context.Context, c yt.Client) (text string, err error) {
	list, err := c.ListQueries(ctx, nil)
	if err != nil {
		return "", err
	}
	for _, q := range list.Queries {
		if !q.State.IsFinished() {
			return "", errs.Generic("Query %v is still %s", q.ID, *q.State)
		}
		if *q.State != yt.QueryStateCompleted {
			continue
		}
		rows, err := c.ReadQueryResult(ctx, q.ID, 0, nil)
		if err != nil {
			return "", err
		}
		var first map[string]int
		rows.Next()
		if err := errors.Join(rows.Scan(&first), rows.Close()); err != nil {
			return "", err
		}
		text += fmt.Sprintln(*q.Query, first)
	}
	var count int
	if err := c.GetNode(ctx, ypath.Path("//tmp/tracked/@row_count"), &count, nil); !errors.Is(err, yterrors.CodeResolveError) && err != nil {
		return "", err
	}
	return text + fmt.Sprintln(count, "rows"), nil
}
