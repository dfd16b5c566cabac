package suite

import (
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/sqldriver"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

type balance struct {
	ID     int64 `yson:"id,key"`
	Amount int64 `yson:"amount"`
}

func TestSQLJoinsATransactionOfTypedTables(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table := t.Context(), ensured[balance](t, c, "//home/balances")
		mountFilled(t, c, "//home/outbox", "[{name=n; type=int64}]", "[{n=1}]")
		Check(t, table.Put(ctx, balance{1, 100}, balance{3, 5}))
		Check(t, miniyt.Transact(ctx, c, func(tx yt.TabletTx) error {
			Check(t, table.In(tx).Put(ctx, balance{1, 70}, balance{2, 30}))
			wantSQL(t, c, "from balances", "1|70;2|30;3|5", tx)
			wantSQL(t, c, "update balances set amount = amount + 1; delete from balances where id = 3; select 1 / 'x'", "!x", tx)
			wantYield(t, table.In(tx).All(ctx), balance{1, 71}, balance{2, 31})
			Check(t, table.In(tx).Put(ctx, balance{4, 0}))
			wantYield(t, table.In(tx).All(ctx), balance{1, 71}, balance{2, 31}, balance{4, 0})
			wantSQL(t, c, "insert into outbox select id from balances; select [$row_index], n from outbox where n != 2", "0|1;1|1;3|4", tx)
			wantSQL(t, c, "from [//home/balances{id}]", "!cannot read that back", tx)
			wantSQL(t, c, "select (select sum(amount) from balances), count(*) from outbox", "105|1")
			return nil
		}))
		wantYield(t, table.All(ctx), balance{1, 71}, balance{2, 31}, balance{4, 0})
	})
}

func TestSQLCommitsBothKindsOfTableOrNeither(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		db := sqldriver.OpenDB(c)
		defer func() { Check(t, db.Close()) }()
		wantSQL(t, c, "create table k (id int primary key, n int); create table log (n int); insert into k values (1, 0)", "1")
		begin := func(n int) *sql.Tx {
			tx, err := db.Begin()
			Check(t, err)
			_, err = tx.Exec("update k set n = $1; insert into log values ($1)", n)
			Check(t, err)
			return tx
		}
		winner, loser, undone := begin(1), begin(2), begin(3)
		_, err := winner.Exec("insert into k values (2, 0), (1, 0)")
		WantCode(t, err, yterrors.CodeUniqueKeyViolation)
		Check(t, undone.Rollback())
		Check(t, winner.Commit())
		WantCode(t, loser.Commit(), yterrors.CodeTransactionLockConflict)
		wantSQL(t, c, "from k, log", "1|1|1")
		var open []string
		Check(t, c.ListNode(t.Context(), ypath.Path("//sys/transactions"), &open, nil))
		if len(open) > 0 {
			t.Errorf("transactions are left: %v", open)
		}
	})
}

func TestConcurrentStatementsLoseNoWrite(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		wantSQL(t, c, "create table k (id int primary key, n int); create table s as select 0 n", "1")
		var wg sync.WaitGroup
		for range 4 {
			wg.Go(func() {
				for range 10 {
					wantSQL(t, c, "insert into k values (1, 1) on conflict do update set n = n + 1; update s set n = n + 1", "1")
				}
			})
		}
		wg.Wait()
		wantSQL(t, c, "select k.n, s.n from k, s", "40|40")
	})
}

func TestASQLTransactionMayBeLong(t *testing.T) {
	c := Open(t)
	wantSQL(t, c, "create table k (id int primary key)", "")
	tx, err := c.BeginTabletTx(t.Context(), &yt.StartTabletTxOptions{Timeout: new(yson.Duration(time.Hour))})
	Check(t, err)
	wantSQL(t, c, "insert into k values (1)", "1", tx)
	passTime(c, 5*time.Minute)
	Check(t, tx.Commit())
	wantSQL(t, c, "from k", "1")
}

func TestUpdateRewritesOnlyItsChunks(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, path := t.Context(), ypath.Path("//home/loose")
		Check(t, miniyt.WriteRows(ctx, c, path, slices.Values([]map[string]any{{"a": 1}, {"a": 2, "b": "x"}})))
		wantSQL(t, c, "insert into loose (a) values (3); insert into loose (a) values (4)", "1")
		chunks := func() (ids []string) {
			Check(t, c.GetNode(ctx, path.Attr("chunk_ids"), &ids, nil))
			return ids
		}
		before := chunks()
		wantSQL(t, c, "update loose set a = 0, c = true where b = 'x'; delete from loose where a = 4", "1")
		if after := chunks(); len(after) != 2 || after[0] == before[0] || after[1] != before[1] {
			t.Errorf("chunks %v became %v", before, after)
		}
		var rows []string
		for row, err := range miniyt.ReadRows[map[string]any](ctx, c, path) {
			Check(t, err)
			rows = append(rows, fmt.Sprint(row))
		}
		if want := []string{"map[a:1]", "map[a:0 b:x c:true]", "map[a:3]"}; !slices.Equal(rows, want) {
			t.Errorf("rows = %v, want %v", rows, want)
		}
	})
}

func TestSQLStatementsKeepToTheACL(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": "clerk"}})
		Check(t, err)
		clerk := c.As("clerk")
		for _, key := range []string{"primary key", ""} {
			wantSQL(t, c, "drop table if exists t; create table t (id int "+key+", open int, secret int); insert into t values (1, 2, 3)", "1")
			wantSQL(t, c, "create or replace view v as select secret from t", "")
			Check(t, c.SetNode(ctx, ypath.Path("//home/t/@acl"), yson.RawValue(`[{action=allow; subjects=[clerk]; permissions=[read; write; mount]};
				{action=deny; subjects=[clerk]; permissions=[read]; columns=[secret]}]`), nil))
			wantSQL(t, clerk, "update t set open = open + 1 returning open", "3")
			for _, statement := range []string{
				"update t set open = secret", "delete from t returning secret", "delete from t where secret = 3", "from v",
				"alter table t alter secret type text",
			} {
				if _, err := clerk.Exec(ctx, statement); !errors.Is(err, yterrors.CodeAuthorizationError) {
					t.Errorf("%s: %v", statement, err)
				}
			}
			wantSQL(t, c, "alter table t rename secret to told", "!An ACL has a rule")
			wantSQL(t, c, "from t", "1|3|3")
		}
	})
}

func TestNestedResultsScanAsColumnsDo(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		type visit struct {
			Day   time.Time
			Spent []float64
		}
		day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
		wantScanned(t, c, "select [{'day': date '2024-02-29', 'spent': [1.25]}]", []visit{{day, []float64{1.25}}})
		type user struct {
			ID int64 `yson:"user_id"`
		}
		wantScanned(t, c, "select [{'UserId': 1, 'more': 2}]", []user{{1}})
		wantScanned(t, c, "select [{'userid': 1, 'user_id': 2}]", []user{{2}})
		for _, err := range miniyt.Query[[]user](t.Context(), c, "select [{'usr': 1}]") {
			WantCode(t, err, yterrors.CodeSchemaViolation)
		}
		wantScanned(t, c, "select array_agg(1.50)", []string{"1.50"})
		wantScanned(t, c, "select map {'a': interval 1 hour} m", struct{ M map[string]time.Duration }{map[string]time.Duration{"a": time.Hour}})
	})
}
