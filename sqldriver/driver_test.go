package sqldriver_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"math"
	"math/big"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/sqldriver"
	"github.com/miniyt/miniyt/yt/schema"
)

func Example() {
	db, err := sql.Open("miniyt", ":memory:")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()

	_, err = db.Exec("CREATE TABLE [//tmp/sales] AS SELECT * FROM (VALUES ('tea', 3), ('tea', 4), ('jam', 5)) t(item, n)")
	if err != nil {
		log.Fatal(err)
	}
	var total int
	if err := db.QueryRow("SELECT sum(n) FROM [//tmp/sales] WHERE item = ?", "tea").Scan(&total); err != nil {
		log.Fatal(err)
	}
	fmt.Println(total)
	// Output: 7
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, name string) *sql.DB {
	db := must(sql.Open("miniyt", name))
	t.Cleanup(func() { must(0, db.Close()) })
	must(0, db.Ping())
	return db
}

func count(q interface {
	QueryRow(string, ...any) *sql.Row
},
) (n int) {
	must(0, q.QueryRow("SELECT count(*) FROM [//tmp/t]").Scan(&n))
	return n
}

func TestValuesComeBackAsTheyWent(t *testing.T) {
	type record struct {
		big   uint64
		at    time.Time
		span  time.Duration
		text  sql.NullString
		bytes string
		list  string
	}
	want := record{math.MaxUint64, time.Date(1969, 2, 3, 4, 5, 6, 7000, time.UTC), time.Hour, sql.NullString{}, "\xff'; --", "[1;]"}
	statement := must(open(t, ":memory:").Prepare("SELECT $1, $2, $3, $4, :raw, make_list(1)"))
	defer statement.Close()
	rows := must(statement.Query(want.big, want.at, want.span, want.text, sql.Named("raw", []byte(want.bytes))))
	defer rows.Close()

	var types []string
	for _, column := range must(rows.ColumnTypes()) {
		types = append(types, column.DatabaseTypeName())
	}
	if got := strings.Join(types, " "); got != "UBIGINT TIMESTAMP INTERVAL ANY TEXT ANY" {
		t.Errorf("types = %s", got)
	}
	var got record
	rows.Next()
	if err := rows.Scan(&got.big, &got.at, &got.span, &got.text, &got.bytes, &got.list); err != nil || got != want {
		t.Errorf("row = %+v, %v; want %+v", got, err, want)
	}
	must(0, rows.Err())
}

func TestTransactions(t *testing.T) {
	db := open(t, ":memory:")
	must(db.Exec("CREATE TABLE [//tmp/t] AS SELECT 1 AS n"))
	for want, end := range map[int]func(*sql.Tx) error{0: (*sql.Tx).Rollback, 2: (*sql.Tx).Commit} {
		before, tx := count(db), must(db.Begin())
		if n := must(must(tx.Exec("INSERT INTO [//tmp/t] VALUES (2), (3)")).RowsAffected()); n != 2 {
			t.Errorf("RowsAffected = %d", n)
		}
		if inside, outside := count(tx), count(db); inside != before+2 || outside != before {
			t.Errorf("%d rows inside the transaction and %d outside, from %d", inside, outside, before)
		}
		if must(0, end(tx)); count(db) != before+want {
			t.Errorf("%d rows after the transaction, want %d", count(db), before+want)
		}
	}
	tx := must(db.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true}))
	if _, err := tx.Exec("INSERT INTO [//tmp/t] VALUES (4)"); err == nil {
		t.Error("a read-only transaction wrote")
	}
	must(0, tx.Rollback())
	if _, err := db.BeginTx(t.Context(), &sql.TxOptions{Isolation: sql.LevelSerializable}); err == nil {
		t.Error("a serializable transaction began")
	}
}

func TestDirectoryOutlivesTheDB(t *testing.T) {
	name := "dir:" + t.TempDir()
	first := open(t, name)
	must(first.Exec("CREATE TABLE [//tmp/t] AS VALUES (1), (2)"))
	must(0, first.Close())

	second := open(t, name+"?read_only=true")
	if _, err := second.Exec("INSERT INTO [//tmp/t] VALUES (3)"); err == nil || count(second) != 2 {
		t.Errorf("insert = %v, and the table has %d rows", err, count(second))
	}
}

func TestOpenDBLeavesTheClientOpen(t *testing.T) {
	c := must(miniyt.Open())
	defer c.Close()
	db := sqldriver.OpenDB(c)
	must(db.Exec("CREATE TABLE [//tmp/t] AS SELECT 1"))
	must(0, db.Close())
	if n := count(sqldriver.OpenDB(c)); n != 1 {
		t.Errorf("the table has %d rows", n)
	}
}

func TestBadNamesAreRefusedUnquoted(t *testing.T) {
	for _, name := range []string{"", "secret", "dir:", ":memory:?token=secret", ":memory:?true"} {
		if _, err := sql.Open("miniyt", name); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("Open(%q) = %v", name, err)
		}
	}
}

func TestParametersKeepTheirValues(t *testing.T) {
	type id uint
	db := open(t, ":memory:")
	for _, c := range []struct{ given, want any }{
		{[]byte(nil), nil},
		{json.RawMessage(nil), nil},
		{[]byte{}, ""},
		{uint(math.MaxUint), uint64(math.MaxUint)},
		{new(id(math.MaxUint)), uint64(math.MaxUint)},
		{id(7), int64(7)},
		{new(time.Second), time.Second},
		{sql.Null[time.Duration]{V: time.Second, Valid: true}, time.Second},
		{new(schema.Date(1)), time.Unix(86400, 0).UTC()},
		{big.NewInt(12), "12"},
	} {
		var got any
		if err := db.QueryRow("SELECT ?", c.given).Scan(&got); err != nil || got != c.want {
			t.Errorf("%#v came back as %#v, %v; want %#v", c.given, got, err, c.want)
		}
	}
	for _, bad := range []any{struct{ cents int }{5}, miniyt.QueryOptions{}} {
		if _, err := db.Exec("SELECT ?", bad); err == nil {
			t.Errorf("%#v was taken", bad)
		}
	}
}

func TestADecimalIsItsText(t *testing.T) {
	rows := must(open(t, ":memory:").Query("SELECT CAST(12.3 AS decimal(9,2)) d, d"))
	defer rows.Close()
	column := must(rows.ColumnTypes())[0]
	if precision, scale, _ := column.DecimalSize(); column.DatabaseTypeName() != "DECIMAL" || precision != 9 || scale != 2 {
		t.Errorf("type = %s(%d,%d)", column.DatabaseTypeName(), precision, scale)
	}
	var text any
	var number float64
	rows.Next()
	if err := rows.Scan(&text, &number); err != nil || text != "12.30" || number != 12.3 {
		t.Errorf("Scan = %#v, %v, %v", text, number, err)
	}
}
