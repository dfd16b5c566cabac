package suite

import (
	"slices"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/sqldriver"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

func TestSQLKeepsTheMeaningOfNestedValues(t *testing.T) {
	const columns = `[
		{name=days; type_v3={type_name=list; item=date32}};
		{name=times; type_v3={type_name=list; item={type_name=optional; item=timestamp64}}};
		{name=prices; type_v3={type_name=list; item={type_name=decimal; precision=5; scale=2}}};
		{name=counts; type_v3={type_name=list; item=int64}};
		{name=s; type_v3={type_name=struct; members=[{name=at; type=datetime64}; {name=wait; type=interval}]}};
		{name=byday; type_v3={type_name=dict; key=date32; value=float}};
		{name=either; type_v3={type_name=variant; members=[{name=n; type=int64}; {name=d; type=date32}]}};
		{name=id; type=uuid}]`
	Run(t, func(t *testing.T, c miniyt.Client) {
		options := &yt.CreateNodeOptions{Attributes: map[string]any{"schema": yson.RawValue(columns)}}
		_, err := c.CreateNode(t.Context(), ypath.Path("//tmp/n"), yt.NodeTable, options)
		Check(t, err)
		runSteps(t, c, readScript(t, "sql_nested.txt"))
	})
}

func TestSQLNeverOrdersADecimalParameterAsText(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		wantSQL(t, c, "create table [//tmp/t] as select * from (values ('9.5'), ('100')) t(total)", "2")
		const totals = "select total from [//tmp/t] where "
		wantSQL(t, c, totals+"total > ?", "!does not sort", money{"50"})
		wantSQL(t, c, totals+"total between ? and '99'", "!does not sort", &money{"50"})
		wantSQL(t, c, totals+"total::decimal(9, 2) > ?", "100", money{"50"})
		wantSQL(t, c, totals+"total = ?", "9.5", money{"9.5"})
		wantSQL(t, c, totals+"total > ?", "9.5", "50")
		wantSQL(t, c, "insert into [//tmp/t] values (?)", "1", money{"1.50"})

		db := sqldriver.OpenDB(c)
		var total string
		if err := db.QueryRow(totals+"total > ?", money{"50"}).Scan(&total); err == nil {
			t.Errorf("database/sql finds %s above 50", total)
		}
		Check(t, db.Close())
	})
}

func TestInsertOrReplaceKeepsTheColumnsThatItDoesNotList(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		const columns = "[{name=k; type=int64; sort_order=ascending}; {name=a; type=int64}; {name=b; type=int64}]"
		mountFilled(t, c, "//tmp/t", columns, "[{k=1; a=1; b=1}]")
		wantSQL(t, c, "insert or replace into [//tmp/t] (k, a) values (1, 2), (2, 2)", "2")
		wantSQL(t, c, "insert into [//tmp/t] (k) values (3), (1)", "!Duplicate key [1]")
		wantSQL(t, c, "select * from [//tmp/t] order by k", "1|2|1;2|2|null")
	})
}

type waits[T any] struct {
	Waits []T `yson:"waits"`
}

func TestNestedTimesKeepTheirUnit(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, path := t.Context(), ypath.Path("//tmp/t")
		createTyped(t, c, path, []schema.Column{{Name: "waits", ComplexType: schema.List{Item: schema.TypeInterval}}})
		if miniyt.WriteRows(ctx, c, path, slices.Values([]waits[time.Duration]{{[]time.Duration{1}}})) == nil {
			t.Error("nanoseconds were stored as microseconds")
		}
		right := waits[schema.Interval]{[]schema.Interval{1}}
		Check(t, miniyt.WriteRows(ctx, c, path, slices.Values([]waits[schema.Interval]{right})))
		wantEqualRows(t, miniyt.ReadRows[waits[schema.Interval]](ctx, c, path), right)
		for got, err := range miniyt.ReadRows[waits[time.Duration]](ctx, c, path) {
			if err == nil {
				t.Errorf("ReadRows gives a microsecond as %v", got)
			}
		}
		wantScanned(t, c, "select * from [//tmp/t]", waits[time.Duration]{[]time.Duration{time.Microsecond}})
	})
}
