package main

import (
	"bufio"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// victimVariable makes the test binary act as the miniyt command, so that a test can kill it.
const victimVariable = "MINIYT_TEST_VICTIM"

func init() {
	if os.Getenv(victimVariable) != "" {
		main()
		os.Exit(0)
	}
}

const (
	accountsTable  = ypath.Path("//tmp/accounts")
	transfersTable = ypath.Path("//tmp/transfers")
	accountCount   = 20
	tellerCount    = 6
)

// bankAccount starts at zero, so the balances always add up to zero.
type bankAccount struct {
	ID      int64 `yson:"id,key"`
	Balance int64 `yson:"balance"`
}

type payment struct {
	ID     int64 `yson:"id,key"`
	From   int64 `yson:"source"`
	To     int64 `yson:"target"`
	Amount int64 `yson:"amount"`
}

func TestKillKeepsEveryAcknowledgedTransfer(t *testing.T) {
	kills, _ := strconv.Atoi(os.Getenv("MINIYT_KILLS"))
	dir := t.TempDir()
	var acknowledged sync.Map
	for round := range max(kills, 5) {
		c, kill := startVictim(t, dir)
		if round == 0 {
			openBank(t, c)
		}
		auditBank(t, c, &acknowledged)
		transferUntilKilled(t, c, kill, &acknowledged)
	}
	auditBank(t, suite.Open(t, miniyt.Dir(dir)), &acknowledged)
}

func startVictim(t *testing.T, dir string) (c miniyt.Client, kill func() error) {
	cmd := exec.CommandContext(t.Context(), os.Args[0], "serve", "--listen", "127.0.0.1:0", "--data", dir)
	cmd.Env, cmd.Stderr = append(os.Environ(), victimVariable+"=1"), t.Output()
	out, err := cmd.StdoutPipe()
	suite.Check(t, err)
	suite.Check(t, cmd.Start())
	wait := sync.OnceFunc(func() { _ = cmd.Wait() }) // it reports the kill
	t.Cleanup(wait)
	url, err := bufio.NewReader(out).ReadString('\n')
	suite.Check(t, err)
	c, err = miniyt.Dial(strings.TrimSpace(url))
	suite.Check(t, err)
	t.Cleanup(func() { suite.Check(t, c.Close()) })
	return c, func() error {
		defer wait()
		return cmd.Process.Kill()
	}
}

func openBank(t *testing.T, c yt.Client) {
	for path, row := range map[ypath.Path]any{accountsTable: bankAccount{}, transfersTable: payment{}} {
		attributes := map[string]any{"dynamic": true, "schema": schema.MustInfer(row).WithUniqueKeys()}
		_, err := c.CreateNode(t.Context(), path, yt.NodeTable, &yt.CreateNodeOptions{Attributes: attributes})
		suite.Check(t, err)
		suite.Check(t, c.MountTable(t.Context(), path, nil))
	}
}

// transferUntilKilled has the teller who makes the last transfer of a random quota kill the server,
// while the others are at any point of theirs.
func transferUntilKilled(t *testing.T, c yt.Client, kill func() error, acknowledged *sync.Map) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var quota atomic.Int64
	quota.Store(20 + rand.Int64N(40))
	var tellers sync.WaitGroup
	for range tellerCount {
		tellers.Go(func() {
			defer cancel()
			for ctx.Err() == nil {
				from := rand.Int64N(accountCount)
				tr := payment{rand.Int64(), from, (from + 1 + rand.Int64N(accountCount-1)) % accountCount, 1 + rand.Int64N(99)}
				switch err := makeTransfer(ctx, c, tr); {
				case err == nil:
					if acknowledged.Store(tr.ID, tr); quota.Add(-1) == 0 {
						if err := kill(); err != nil {
							t.Error(err)
						}
						return
					}
				case quota.Load() > 0 && !errors.Is(err, yterrors.CodeTransactionLockConflict):
					t.Errorf("a transfer failed before the kill: %+v", err)
					return
				}
			}
		})
	}
	if tellers.Wait(); t.Failed() {
		t.FailNow()
	}
}

// makeTransfer uses a bare transaction id, which does not try to abort itself on a dead server.
func makeTransfer(ctx context.Context, c yt.Client, tr payment) error {
	id, err := c.StartTabletTx(ctx, nil)
	if err != nil {
		return err
	}
	tx := &yt.TransactionOptions{TransactionID: id}
	keys := []any{map[string]any{"id": tr.From}, map[string]any{"id": tr.To}}
	found, err := allRows[bankAccount](c.LookupRows(ctx, accountsTable, keys, &yt.LookupRowsOptions{TransactionOptions: tx}))
	if err != nil {
		return err
	}
	balances, write := balancesOf(found), &yt.InsertRowsOptions{TransactionOptions: tx}
	changed := []any{bankAccount{tr.From, balances[tr.From] - tr.Amount}, bankAccount{tr.To, balances[tr.To] + tr.Amount}}
	if err := c.InsertRows(ctx, accountsTable, changed, write); err != nil {
		return err
	}
	if err := c.InsertRows(ctx, transfersTable, []any{tr}, write); err != nil {
		return err
	}
	return c.CommitTx(ctx, id, nil)
}

// auditBank checks that the balances are exactly the sum of the stored transfers, which keeps the
// total, and that no acknowledged transfer is missing.
func auditBank(t *testing.T, c yt.Client, acknowledged *sync.Map) {
	accounts, err := allRows[bankAccount](c.SelectRows(t.Context(), "* FROM ["+string(accountsTable)+"]", nil))
	suite.Check(t, err)
	transfers, err := allRows[payment](c.SelectRows(t.Context(), "* FROM ["+string(transfersTable)+"]", nil))
	suite.Check(t, err)
	stored, want := map[any]any{}, map[int64]int64{}
	for _, tr := range transfers {
		stored[tr.ID] = tr
		want[tr.From] -= tr.Amount
		want[tr.To] += tr.Amount
	}
	if got := balancesOf(accounts); !maps.Equal(got, want) {
		t.Fatalf("the balances are %v, but the transfers add up to %v", got, want)
	}
	for id, tr := range acknowledged.Range {
		if stored[id] != tr {
			t.Fatalf("acknowledged transfer %v is stored as %v", tr, stored[id])
		}
	}
}

func balancesOf(accounts []bankAccount) map[int64]int64 {
	balances := map[int64]int64{}
	for _, a := range accounts {
		balances[a.ID] = a.Balance
	}
	return balances
}

func allRows[T any](r yt.TableReader, err error) (rows []T, _ error) {
	if err != nil {
		return nil, err
	}
	for err == nil && r.Next() {
		var row T
		err = r.Scan(&row)
		rows = append(rows, row)
	}
	return rows, errors.Join(err, r.Err(), r.Close())
}
