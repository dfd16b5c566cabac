package suite

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// wantRows runs a query often enough for a plan to be kept and then served.
func wantRows(t *testing.T, c miniyt.Client, want, query string, args ...any) {
	t.Helper()
	for range 3 {
		if got, err := sqlText(t.Context(), c, query, args...); got != want || err != nil {
			t.Errorf("%s with %v: %s, %v; want %s", query, args, got, err, want)
		}
	}
}

func execSQL(t *testing.T, c miniyt.Client, script string) {
	t.Helper()
	_, err := c.Exec(t.Context(), script)
	Check(t, err)
}

func TestAKeptPlanFollowsItsParameters(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		execSQL(t, c, `create table t (id bigint primary key, u ubigint, name text, day date, ref uuid);
			insert into t values (1, 10, 'a', '2024-01-01', '6ba7b810-9dad-11d1-80b4-00c04fd430c8'), (2, 18446744073709551615, 'b', '2024-01-02', null)`)
		for _, step := range []struct {
			condition string
			arg       any
			want      string
		}{
			{"id = ?", 1, "1"}, {"id = ?", 2, "2"}, {"id = ?", nil, ""}, {"id = ?", 1.0, "1"}, {"id = ?", 1.5, ""}, {"id = ?", "2", "2"},
			{"u >= ?", 11, "2"}, {"u >= ?", -1, "1;2"}, {"u >= ?", uint64(math.MaxUint64), "2"},
			{"name > ?", "", "1;2"}, {"name > ?", "a", "2"},
			{"day = ?", "2024-01-01", "1"}, {"day = ?", "2024-01-02", "2"},
			{"ref = ?", "x", ""}, {"ref = ?", "6BA7B810-9DAD-11D1-80B4-00C04FD430C8", "1"},
			{"id between $1 and $1 + 0", 1, "1"}, {"id between $1 and $1 + 0", 2, "2"},
			{"id > 0 limit ?", 1, "1"}, {"id > 0 limit ?", 2, "1;2"},
		} {
			wantRows(t, c, step.want, "select id from t where "+step.condition, step.arg)
		}
		text := []byte("a")
		wantRows(t, c, "a", "select cast(? as text)", text)
		text[0] = 'b'
		wantRows(t, c, "a", "select cast(? as text)", []byte("a"))

		wantRows(t, c, "1", "select id from t where id = :id", miniyt.Named{"id": 1})
		if _, err := sqlText(t.Context(), c, "select id from t where id = :id"); err == nil || !strings.Contains(err.Error(), "No value") {
			t.Errorf("with no argument: %v", err)
		}
	})
}

func TestAKeptPlanFollowsItsTables(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		for _, step := range [][2]string{
			{"create table T (k bigint primary key, v text); insert into T values (1, 'a')", "1|a"},
			{"insert into T values (2, 'b')", "1|a;2|b"},
			{"alter table T add column w bigint", "1|a|null;2|b|null"},
			{`create table "t" (v text, k bigint primary key); insert into "t" values ('c', 3)`, "c|3"},
			{`drop table "t"; create table "t" (k bigint primary key, v text); insert into "t" values (4, 'd')`, "4|d"},
			{`drop table "t"; create table "t" as select 5.5 k`, "5.5"},
			{`drop table "t"; create view "t" as select 6 k`, "6"},
			{`create or replace view "t" as select 7 k`, "7"},
			{`drop view "t"`, "1|a|null;2|b|null"},
		} {
			execSQL(t, c, step[0])
			wantRows(t, c, step[1], "select * from t")
		}
		execSQL(t, c, "create table [//tmp/t] as select 8 k")
		wantRows(t, c, "8", "select * from t", miniyt.QueryOptions{Folder: "//tmp"})

		const pivot = "pivot (select v from T) on v using count(*)"
		wantRows(t, c, "1|1", pivot)
		execSQL(t, c, "insert into T (k, v) values (3, 'c')")
		wantRows(t, c, "1|1|1", pivot)
	})
}

func TestAKeptPlanHasNoRightsAndNoTime(t *testing.T) {
	c := Open(t)
	ctx := t.Context()
	execSQL(t, c, "create table t (k bigint primary key, v text); insert into t values (1, 'a')")
	_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": "clerk"}})
	Check(t, err)
	const query = "select v from t where k = ?"
	for _, acl := range []string{"", "columns=[v]"} {
		Check(t, c.SetNode(ctx, ypath.Path("//home/t/@acl"), yson.RawValue("[]"), nil))
		wantRows(t, c.As("clerk"), "a", query, 1)
		denial := fmt.Sprintf("[{action=deny; subjects=[clerk]; permissions=[read]; %s}]", acl)
		Check(t, c.SetNode(ctx, ypath.Path("//home/t/@acl"), yson.RawValue(denial), nil))
		wantRows(t, c, "a", query, 1)
		_, err = sqlText(ctx, c.As("clerk"), query, 1)
		WantCode(t, err, yterrors.CodeAuthorizationError)
	}

	before, err := sqlText(ctx, c, "select current_date")
	Check(t, err)
	passTime(c, 48*time.Hour)
	if after, _ := sqlText(ctx, c, "select current_date"); after == before {
		t.Errorf("two days later the date is still %s", after)
	}
}

func TestAKeptPlanServesManyAtOnce(t *testing.T) {
	c := Open(t)
	execSQL(t, c, "create table t (k bigint primary key, v bigint); insert into t select i, i * i from range(100) r(i)")
	var clients sync.WaitGroup
	for first := range 4 {
		clients.Go(func() {
			for k := first; k < 100; k += 4 {
				wantRows(t, c, fmt.Sprint(k*k), "select v from t where k = ?", k)
				wantRows(t, c, fmt.Sprint(k), "select count(*) from t a join t b using (k) where a.k < ?", k)
			}
		})
	}
	clients.Wait()
}
