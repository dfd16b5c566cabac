package yttest_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yttest"
)

// countingMap copies users to node, and counts the rows that its jobs see.
func countingMap(seen *atomic.Int64) *ops.Spec {
	return ops.Map(ops.Mapper(func(_ *ops.Job, u user, emit func(user)) error {
		seen.Add(1)
		emit(u)
		return nil
	})).From(users).To(node)
}

func TestHeldOperation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen atomic.Int64
		c := yttest.New(t, yttest.StaticTable(users, user{1, "first"}))
		release := c.HoldOperations(users)
		op, err := countingMap(&seen).Set("secure_vault", map[string]string{"key": "hunter2"}).Start(t.Context(), c)
		suite.Check(t, err)
		time.Sleep(time.Hour)
		whileHeld := seen.Load()
		release()
		suite.Check(t, op.Wait(t.Context()))
		if whileHeld != 0 || seen.Load() != 1 {
			t.Errorf("jobs saw %d rows while held, and %d in all", whileHeld, seen.Load())
		}
		if calls := fmt.Sprint(c.Calls()); strings.Contains(calls, "hunter2") {
			t.Errorf("the log shows the vault: %s", calls)
		}
	})
}

func TestHostileSplitsAndRestartsJobs(t *testing.T) {
	var rows []user
	for id := range int64(100) {
		rows = append(rows, user{id, "name"})
	}
	var restarted, reordered bool
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			var seen atomic.Int64
			c := yttest.New(t, yttest.HostileSeed(seed), yttest.StaticTable(users, rows...))
			suite.Check(t, countingMap(&seen).Run(t.Context(), c))
			got := collect(t, miniyt.ReadRows[user](t.Context(), c, node))
			restarted, reordered = restarted || seen.Load() > 100, reordered || !slices.Equal(got, rows)
			if slices.SortFunc(got, func(a, b user) int { return int(a.ID - b.ID) }); !slices.Equal(got, rows) {
				t.Errorf("got %v", got)
			}
		})
	}
	if !restarted || !reordered {
		t.Errorf("some job restarted: %v; some output was reordered: %v", restarted, reordered)
	}
}
