package suite

import (
	"runtime"
	"testing"

	"github.com/miniyt/miniyt"
)

// The tables of this file have several blocks, each of 32,768 rows.

func TestMinAndMaxAgreeWithTheRowsOfBlocks(t *testing.T) {
	Run(t, func(t *testing.T, c miniyt.Client) {
		execSQL(t, c, `create table t as
			select i id, case when i % 3 = 1 then 50000 - i end gaps, case when i >= 40000 then i end late, cast(null as bigint) void,
				cast(i as ubigint) + 9223372036854775000 huge, date '2000-01-01' + i % 366 born, cast(i as decimal(9, 1)) price
			from range(70000) r(i)`)
		for _, step := range [][2]string{
			{"select min(id), max(id) from t", "0|69999"},
			{"select min(gaps), max(gaps), min(late), max(late) from t", "-19997|49999|40000|69999"},
			{"select min(void), max(void), max(id) from t", "null|null|69999"},
			{"select min(huge), max(huge) from t", "9223372036854775000|9223372036854844999"},
			{"select min(born), max(born), max(price) from t", "2000-01-01|2000-12-31|69999"},
			{"select min(id), max(id), count(*) from t", "0|69999|70000"},
			{"select min(id), max(id) from [//home/t[#5:#66000]]", "5|65999"},
			{"select min(id), max(late) from [//home/t[#7:#9,#32768:#39000]]", "7|null"},
			{"select min(id), max(id) from [//home/t[#9:#9]]", "null|null"},
			{"select min(id), max(id) from t where gaps < 0 and id < 60000", "50002|59998"},
			{"select min(id) filter (where late > 0), max(id) from t", "40000|69999"},
			{"select min(id), max(id) from (from t order by id limit 40000 offset 3)", "3|40002"},
		} {
			wantRows(t, c, step[1], step[0])
		}
		for _, step := range [][2]string{
			{"insert into t (id) values (-1), (null)", "-1|69999"},
			{"delete from t where id < 2 or id > 69000", "2|69000"},
			{"delete from t", "null|null"},
		} {
			execSQL(t, c, step[0])
			wantRows(t, c, step[1], "select min(id), max(id) from t")
		}
	})
}

func TestWindowsKeepEachPartitionWholeOnManyCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	c := Open(t)
	execSQL(t, c, "create table t as select i id, i % 700 part, i // 700 place from range(70000) r(i)")
	for _, partition := range []string{"part", "nullif(part, 3)", "cast(part as text)", "part % 7, part // 7 * 0.5"} {
		wantRows(t, c, "70000", `select count(*) from (
				select *, row_number() over w n, lag(id, 1, part - 700) over w previous, count(*) over (partition by `+partition+`) size
				from t window w as (partition by `+partition+` order by id))
			where n = place + 1 and previous = id - 700 and size = 100`)
	}
	// These partitions are longer than a split.
	wantRows(t, c, "1;69999", "select distinct count(*) over (partition by id > 0) n from t order by n")
	wantRows(t, c, "35000", "select distinct count(*) over (partition by id % 2) from t")
}
