package suite

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"iter"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// money has the methods of the common decimal libraries.
type money struct{ text string }

func (m money) MarshalText() ([]byte, error) { return []byte(m.text), nil }
func (m money) Value() (driver.Value, error) { return m.text, nil }
func (m money) Cmp(money) int                { return 0 }

func (m *money) UnmarshalText(text []byte) error {
	m.text = string(text)
	return nil
}

func wantEqualRows[T any](t *testing.T, rows iter.Seq2[T, error], want ...T) {
	t.Helper()
	if got := drained(t, rows); !reflect.DeepEqual(got, want) {
		t.Errorf("rows = %+v, want %+v", got, want)
	}
}

func wantPhrase(t *testing.T, err error, phrase string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), phrase) {
		t.Errorf("error = %v, want one with %q", err, phrase)
	}
}

func lastError[T any](rows iter.Seq2[T, error]) (last error) {
	for _, last = range rows {
	}
	return last
}

// inferredTable makes a dynamic table with the columns that [schema.Infer] gives.
func inferredTable[T any](t *testing.T, c miniyt.Client, path ypath.Path, rows ...any) {
	t.Helper()
	attributes := map[string]any{"dynamic": true, "enable_dynamic_store_read": true, "schema": schema.MustInfer(new(T)).WithUniqueKeys()}
	_, err := c.CreateNode(t.Context(), path, yt.NodeTable, &yt.CreateNodeOptions{Attributes: attributes})
	Check(t, errors.Join(err, c.MountTable(t.Context(), path, nil), c.InsertRows(t.Context(), path, rows, nil)))
}

func TestTimesSortAndCompareAsTimes(t *testing.T) {
	type run struct {
		At    time.Time     `yson:"at,key"`
		Took  time.Duration `yson:"took"`
		Ended *time.Time    `yson:"ended"`
	}
	ten := time.Date(2024, 2, 29, 10, 0, 0, 0, time.UTC)
	runs := []run{
		{}, {time.Date(1969, 1, 1, 0, 0, 0, 1000, time.UTC), -time.Hour, nil}, {ten, time.Second, &ten},
		{ten.Add(500 * time.Millisecond), time.Minute, nil}, {ten.Add(550 * time.Millisecond), time.Microsecond, nil},
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table, static := t.Context(), ensured[run](t, c, "//tmp/t"), ypath.Path("//tmp/static")
		Check(t, errors.Join(table.Put(ctx, runs...), miniyt.WriteRows(ctx, c, static, slices.Values(runs))))
		wantEqualRows(t, table.All(ctx), runs...)
		wantEqualRows(t, table.Range(ctx, miniyt.Key{ten}, miniyt.Key{&runs[4].At}), runs[2:4]...)
		wantEqualRows(t, table.Prefix(ctx, schema.Datetime(ten.Unix())), runs[2])
		if got, found, err := table.Get(ctx, runs[3].At.Add(999).In(time.FixedZone("", 3600))); err != nil || !found || got != runs[3] {
			t.Errorf("Get = %v, %t, %v", got, found, err)
		}
		wantEqualRows(t, miniyt.ReadRows[run](ctx, c, static), runs...)
		wantEqualRows(t, miniyt.ReadRows[run](ctx, c, static.Rich().AddRange(ypath.StartingFrom(ypath.Key(ten)))), runs[2:]...)

		named := miniyt.Named{"t": ten, "d": time.Second, "all": []time.Time{ten, {}}}
		wantEqualRows(t, miniyt.Select[run](ctx, c, "* FROM [//tmp/t] WHERE at > {t} ORDER BY at LIMIT 9", named), runs[3:]...)
		wantEqualRows(t, miniyt.Select[run](ctx, c, "* FROM [//tmp/t] r WHERE r.took > {d} AND r.at > {t} - {d}", named), runs[3])
		wantEqualRows(t, miniyt.Select[run](ctx, c, "* FROM [//tmp/t] WHERE at IN {all} LIMIT 9", named), runs[0], runs[2])
		folded := "max(s.at) AS at, sum(s.d) AS took FROM (at, took AS d FROM [//tmp/t] WHERE at >= {t}) s GROUP BY 1"
		wantEqualRows(t, miniyt.Select[run](ctx, c, folded, named), run{At: runs[4].At, Took: 61*time.Second + time.Microsecond})

		wantEqualRows(t, miniyt.Query[run](ctx, c, "SELECT * FROM [//tmp/t] WHERE at > ? ORDER BY at", ten), runs[3:]...)
		wantEqualRows(t, miniyt.Query[run](ctx, c, "SELECT * FROM [//tmp/static] WHERE took > ?", new(time.Second)), runs[3])
		wantSQL(t, c, "SELECT count(*) FROM [//tmp/t] WHERE list_contains(?, at)", "2", named["all"])
		wantSQL(t, c, "SELECT count(*) FROM [//tmp/t] WHERE list_contains(?, took)", "1", []time.Duration{-time.Hour})
		wantPhrase(t, table.Put(ctx, run{At: time.Date(300_000, 1, 1, 0, 0, 0, 0, time.UTC)}), "out of the range")
	})
}

func TestQueueMessagesKeepTheirTimes(t *testing.T) {
	type tick struct {
		At    struct{ time.Time }
		Every time.Duration
	}
	c, want := Open(t), tick{Every: time.Second}
	want.At.Time = time.UnixMicro(7).UTC()
	table := ensured[tick](t, c, "//tmp/q")
	Check(t, table.Put(t.Context(), want))
	wantSQL(t, c, "SELECT At + Every FROM [//tmp/q]", "1970-01-01 00:00:01.000007")
	for got, err := range table.Follow(t.Context(), 0, 0) {
		if err != nil || got.Value != want {
			t.Errorf("message = %+v, %v", got, err)
		}
		break
	}
}

func TestPlainColumnsKeepTheirValuesWhole(t *testing.T) {
	type order struct {
		ID    int64          `yson:"id,key"`
		At    time.Time      `yson:"at"`
		Took  time.Duration  `yson:"took"`
		Total money          `yson:"total"`
		Tax   money          `yson:"tax" miniyt:"decimal(9,2)"`
		Note  sql.NullString `yson:"note"`
		Ref   uuid.NullUUID  `yson:"ref"`
	}
	at := time.Date(2024, 2, 29, 10, 0, 0, 123456789, time.UTC)
	orders := []order{
		{1, at, 1500, money{"9.555"}, money{"1.25"}, sql.NullString{String: "a", Valid: true}, uuid.NullUUID{UUID: uuid.Max, Valid: true}},
		{ID: 2, At: at.Add(1), Took: 7},
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx := t.Context()
		inferredTable[order](t, c, "//tmp/t", orders[0], orders[1])
		table := ensured[order](t, c, "//tmp/t")
		wantEqualRows(t, table.All(ctx), orders...)
		Check(t, table.Put(ctx, orders...))
		wantEqualRows(t, miniyt.ReadRows[order](ctx, c, table.Path()), orders...)
		named := miniyt.Named{"t": at, "d": orders[0].Took, "m": orders[0].Total}
		wantEqualRows(t, miniyt.Select[order](ctx, c, "* FROM [//tmp/t] WHERE at = {t} AND took >= {d} AND total = {m}", named), orders[0])
		wantEqualRows(t, miniyt.Query[order](ctx, c, "SELECT * FROM [//tmp/t] ORDER BY id"), orders...)
		wantPhrase(t, lastError(miniyt.Select[order](ctx, c, "* FROM [//tmp/t] WHERE at > {t}", named)), "does not sort")
	})
}

func TestDecimalsAreExact(t *testing.T) {
	type order struct {
		Total money    `yson:"total,key" miniyt:"decimal(18,2)"`
		Tax   string   `yson:"tax,omitempty" miniyt:"decimal(5,3)"`
		Units *big.Int `yson:"units" miniyt:"decimal(38,1)"`
	}
	huge, _ := new(big.Int).SetString(strings.Repeat("9", 37), 10)
	orders := []order{{money{"-0.01"}, "", nil}, {money{"9.50"}, "0.100", huge}, {money{"20.00"}, "", nil}, {money{"100.00"}, "", nil}}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table, static := t.Context(), ensured[order](t, c, "//tmp/t"), ypath.Path("//tmp/static")
		Check(t, table.Put(ctx, order{Total: money{"1e2"}}, order{money{"9.500"}, ".1", huge}, orders[2], orders[0]))
		Check(t, miniyt.WriteRows(ctx, c, static, slices.Values(orders)))
		wantEqualRows(t, table.All(ctx), orders...)
		wantEqualRows(t, table.Range(ctx, miniyt.Key{9}, miniyt.Key{money{"50"}}), orders[1:3]...)
		wantEqualRows(t, table.Prefix(ctx, 9.5), orders[1])
		wantEqualRows(t, miniyt.ReadRows[order](ctx, c, static+"[9:50]"), orders[1:3]...)
		for _, least := range []any{50, "50", money{"50.0"}, big.NewRat(101, 2)} {
			wantEqualRows(t, miniyt.Select[order](ctx, c, "* FROM [//tmp/t] WHERE total > {n}", miniyt.Named{"n": least}), orders[3])
		}
		type summary struct {
			Text  string
			Float float64
			Whole int
		}
		wantEqualRows(t, miniyt.Select[summary](ctx, c, "max(total) AS text, min(total) AS float, max(total) AS whole FROM [//tmp/t] GROUP BY 1"),
			summary{"100.00", -0.01, 100})
		wantPhrase(t, lastError(miniyt.Select[order](ctx, c, `* FROM [//tmp/t] WHERE total > "50"`)), "as a parameter")
		wantEqualRows(t, miniyt.Query[order](ctx, c, "SELECT * FROM [//tmp/t] WHERE total > ?", money{"50"}), orders[3])
		wantEqualRows(t, miniyt.Query[order](ctx, c, "SELECT * FROM [//tmp/static] ORDER BY total"), orders...)
		wantSQL(t, c, "SELECT count(*) FROM [//tmp/t] WHERE list_contains(?, total)", "2", []any{money{"9.5"}, 20, nil})
		for _, bad := range []string{"1.005", "1e16", "1e999", "abcdefgh", "1/3", "1.0.0", "."} {
			WantCode(t, table.Put(ctx, order{Total: money{bad}}), yterrors.CodeSchemaViolation)
		}
	})
}

func TestSQLDecimalsScanByTheirTarget(t *testing.T) {
	c := Open(t)
	const long = "123456789012345678.91"
	wantScanned(t, c, "SELECT 12.30", "12.30")
	wantScanned(t, c, "SELECT 12.30", 12.3)
	wantScanned(t, c, "SELECT 12.00", uint8(12))
	wantScanned(t, c, "SELECT 12.30", money{"12.30"})
	wantScanned(t, c, "SELECT count(*)", money{"1"})
	wantScanned(t, c, "SELECT 12.30", sql.NullFloat64{Float64: 12.3, Valid: true})
	wantScanned(t, c, "SELECT 12.30, 0.00, "+long, []any{12.3, 0.0, long})
	wantScanned(t, c, "SELECT 12.30 a, "+long+" b", struct{ A, B any }{12.3, long})
	wantScanned(t, c, "SELECT 12.30 a, 1 b", map[string]float64{"a": 12.3, "b": 1})
	wantPhrase(t, lastError(miniyt.Query[int](t.Context(), c, "SELECT 12.30")), "not a whole number")
}

func TestAnUntaggedNumberIsRefusedForANewColumn(t *testing.T) {
	type untagged struct {
		counter
		Total *money
	}
	type asText struct {
		Total money     `yson:"total,key" miniyt:"plain"`
		At    time.Time `miniyt:"plain"`
	}
	ctx, c := t.Context(), Open(t)
	ensured[counter](t, c, "//tmp/old")
	for _, path := range []ypath.Path{"//tmp/new", "//tmp/old"} {
		_, err := miniyt.EnsureTable[untagged](ctx, c, path)
		wantPhrase(t, err, `miniyt:"decimal(18,2)"`)
	}
	wantPhrase(t, miniyt.WriteRows(ctx, c, ypath.Path("//tmp/new"), slices.Values([]untagged{})), `miniyt:"decimal(18,2)"`)

	table, want := ensured[asText](t, c, "//tmp/text"), asText{money{"9.5"}, time.Unix(0, 1).UTC()}
	Check(t, table.Put(ctx, want))
	wantEqualRows(t, table.Prefix(ctx, want.Total), want)
	wantPhrase(t, lastError(table.Range(ctx, miniyt.Key{money{"9"}}, nil)), "does not sort")
}

func TestNullTypesAreOptionalColumns(t *testing.T) {
	type person struct {
		Ref  uuid.NullUUID           `yson:"ref,key"`
		Name sql.NullString          `yson:"name"`
		Seen sql.NullTime            `yson:"seen"`
		Wait sql.Null[time.Duration] `yson:"wait"`
		Debt sql.Null[money]         `yson:"debt" miniyt:"decimal(9,2)"`
		Tags sql.Null[[]string]      `yson:"tags"`
	}
	bob := person{
		uuid.NullUUID{UUID: uuid.Max, Valid: true}, sql.NullString{String: "bob", Valid: true}, sql.NullTime{Valid: true},
		sql.Null[time.Duration]{V: time.Second, Valid: true}, sql.Null[money]{V: money{"1.50"}, Valid: true}, sql.Null[[]string]{V: []string{"a"}, Valid: true},
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table := t.Context(), ensured[person](t, c, "//tmp/t")
		Check(t, table.Put(ctx, person{}, bob))
		wantEqualRows(t, table.All(ctx), person{}, bob)
		wantEqualRows(t, table.Prefix(ctx, bob.Ref), bob)
		wantEqualRows(t, miniyt.Select[person](ctx, c, "* FROM [//tmp/t] WHERE name = {n}", miniyt.Named{"n": bob.Name}), bob)
		wantEqualRows(t, miniyt.Query[person](ctx, c, "SELECT * FROM [//tmp/t] WHERE (name, seen, wait, ref) = (?, ?, ?, ?)", bob.Name, bob.Seen, &bob.Wait, bob.Ref), bob)
		wantEqualRows(t, miniyt.Query[sql.NullString](ctx, c, "SELECT name FROM [//tmp/t] ORDER BY ref"), sql.NullString{}, bob.Name)
		wantSQL(t, c, "SELECT count(name), count(seen), count(tags) FROM [//tmp/t]", "1|1|1")
		wantSQL(t, c, "SELECT ? IS NULL, ? IS NULL, ? IS NULL, ?", "true|true|true|18446744073709551615",
			sql.NullInt64{}, (*money)(nil), []byte(nil), sql.Null[uint]{V: math.MaxUint, Valid: true})
	})
}

func TestAZeroIsStoredAsAZero(t *testing.T) {
	type Extra struct{ Rank int }
	type flag struct {
		ID   int64    `yson:"id,key,omitempty"`
		On   bool     `yson:"b,omitempty"`
		Size int32    `yson:"size,omitzero"`
		Text string   `yson:"text,omitempty"`
		Tags []string `yson:"tags,omitempty"`
		*Extra
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table := t.Context(), ensured[flag](t, c, "//tmp/t")
		Check(t, errors.Join(table.Put(ctx, flag{}), miniyt.WriteRows(ctx, c, ypath.Path("//tmp/static"), slices.Values([]flag{{}}))))
		wantEqualRows(t, table.Prefix(ctx, 0), flag{})
		for _, path := range []string{"//tmp/t", "//tmp/static"} {
			wantEqualRows(t, miniyt.Query[flag](ctx, c, "SELECT * FROM ["+path+"] WHERE NOT b AND size = 0 AND text = ''"), flag{})
		}
	})
}

func TestFieldsMatchColumnsInOneWay(t *testing.T) {
	type stored struct {
		OrderID int64 `yson:"order_id,key"`
		Total   int64 `yson:"total"`
	}
	type untagged struct{ OrderID, Total int64 }
	type misspelt struct{ OrderID, Totl int64 }
	Run(t, func(t *testing.T, c miniyt.Client) {
		ctx, table, weak := t.Context(), ensured[stored](t, c, "//tmp/t"), ypath.Path("//tmp/weak")
		Check(t, table.Put(ctx, stored{1, 7}))
		Check(t, miniyt.WriteRows(ctx, c, weak, slices.Values([]map[string]int{{"order_id": 1}, {"total": 7}})))
		wantYield(t, miniyt.Select[stored](ctx, c, "o.order_id, o.total FROM [//tmp/t] o"), stored{1, 7})
		wantYield(t, miniyt.Select[untagged](ctx, c, "* FROM [//tmp/t]"), untagged{1, 7})
		wantYield(t, miniyt.Select[untagged](ctx, c, "total FROM [//tmp/t]"), untagged{0, 7})
		wantYield(t, miniyt.ReadRows[untagged](ctx, c, table.Path()), untagged{1, 7})
		wantYield(t, miniyt.ReadRows[misspelt](ctx, c, table.Path()+"{order_id}"), misspelt{1, 0})
		Check(t, miniyt.WriteRows(ctx, c, ypath.Path("//tmp/static"), slices.Values([]stored{{1, 7}})))
		wantYield(t, miniyt.ReadRows[misspelt](ctx, c, ypath.Path("//tmp/static{order_id}")), misspelt{1, 0})
		wantYield(t, miniyt.ReadRows[misspelt](ctx, c, ypath.Path("<rename_columns={total=totl}>//tmp/static")), misspelt{1, 7})
		wantYield(t, miniyt.ReadRows[untagged](ctx, c, weak), untagged{1, 0}, untagged{0, 7})
		for _, err := range []error{
			lastError(miniyt.Select[misspelt](ctx, c, "* FROM [//tmp/t]")),
			lastError(miniyt.ReadRows[misspelt](ctx, c, table.Path())),
			lastError(miniyt.ReadRows[misspelt](ctx, c, weak)),
			lastError(miniyt.Query[stored](ctx, c, "SELECT order_id, sum(total) FROM [//tmp/t] GROUP BY 1")),
		} {
			wantPhrase(t, err, "no column fills its field")
		}
		joined := "a.total, b.total FROM [//tmp/t] a JOIN [//tmp/t] b ON a.order_id = b.order_id"
		wantPhrase(t, lastError(miniyt.Select[stored](ctx, c, joined)), "both the columns")
		_, err := miniyt.OpenTable[untagged](ctx, c, table.Path())
		WantCode(t, err, yterrors.CodeIncompatibleSchemas)
	})
}

func TestOnlyATableInThisProcessGetsAShortRetention(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		set, err := c.NodeExists(t.Context(), ensured[counter](t, c, "//tmp/t").Path().Attr("min_data_ttl"), nil)
		if local := client.Behind(c).InProcess(); err != nil || set != local {
			t.Errorf("@min_data_ttl is set: %t, in this process: %t; %v", set, local, err)
		}
	})
}

func TestARowWhoseZeroKeyWasLeftOutStaysOneRow(t *testing.T) {
	type setting struct {
		Scope string `yson:"scope,key"`
		ID    int64  `yson:"id,key,omitempty"`
		Value int64  `yson:"value"`
	}
	Run(t, func(t *testing.T, c miniyt.Client) {
		inferredTable[setting](t, c, "//tmp/t", setting{"a", 0, 1})
		table := ensured[setting](t, c, "//tmp/t")
		Check(t, table.Put(t.Context(), setting{"a", 0, 2}, setting{"a", 1, 3}))
		wantYield(t, table.All(t.Context()), setting{"a", 0, 2}, setting{"a", 1, 3})
		wantYield(t, table.Prefix(t.Context(), "a", 0), setting{"a", 0, 2})
	})
}

func TestWriteRowsNeedsOnlyTheRightToWrite(t *testing.T) {
	ctx, c, path := t.Context(), Open(t), ypath.Path("//tmp/t")
	_, err := c.CreateObject(ctx, yt.NodeUser, &yt.CreateObjectOptions{Attributes: map[string]any{"name": "ada"}})
	Check(t, errors.Join(err, miniyt.WriteRows(ctx, c, path, slices.Values([]counter{}))))
	Check(t, c.SetNode(ctx, path.Attr("acl"), yson.RawValue("[{action=deny; subjects=[ada]; permissions=[read]}]"), nil))
	Check(t, miniyt.WriteRows(ctx, c.As("ada"), path, slices.Values([]counter{{1, 7}})))
	wantYield(t, miniyt.ReadRows[counter](ctx, c, path), counter{1, 7})
}
