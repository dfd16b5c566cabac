package analytics

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/miniyt/miniyt/yt/schema"
)

// The tables have TPC-H's sizes and distributions, but only the columns that the four queries read,
// with doubles for money, and come from this generator rather than dbgen. The figures are therefore
// not TPC-H results.

type lineitem struct {
	OrderKey      int64       `yson:"l_orderkey"`
	SuppKey       int64       `yson:"l_suppkey"`
	Quantity      float64     `yson:"l_quantity"`
	ExtendedPrice float64     `yson:"l_extendedprice"`
	Discount      float64     `yson:"l_discount"`
	Tax           float64     `yson:"l_tax"`
	ReturnFlag    string      `yson:"l_returnflag"`
	LineStatus    string      `yson:"l_linestatus"`
	ShipDate      schema.Date `yson:"l_shipdate"`
}

type order struct {
	Key          int64       `yson:"o_orderkey"`
	CustKey      int64       `yson:"o_custkey"`
	Date         schema.Date `yson:"o_orderdate"`
	ShipPriority int64       `yson:"o_shippriority"`
}

type customer struct {
	Key       int64  `yson:"c_custkey"`
	NationKey int64  `yson:"c_nationkey"`
	Segment   string `yson:"c_mktsegment"`
}

type supplier struct {
	Key       int64 `yson:"s_suppkey"`
	NationKey int64 `yson:"s_nationkey"`
}

type nation struct {
	Key       int64  `yson:"n_nationkey"`
	Name      string `yson:"n_name"`
	RegionKey int64  `yson:"n_regionkey"`
}

type region struct {
	Key  int64  `yson:"r_regionkey"`
	Name string `yson:"r_name"`
}

func day(year int, month time.Month, dayOfMonth int) schema.Date {
	return schema.Date(time.Date(year, month, dayOfMonth, 0, 0, 0, 0, time.UTC).Unix() / (24 * 60 * 60))
}

// tpchTables returns the tables of scale 1 for 10,000 suppliers.
func tpchTables(suppliers int) []table {
	const nations = 25
	regions := []string{"AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST"}
	segments := []string{"AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"}
	customers, first, last := 15*suppliers, day(1992, 1, 1), day(1998, 8, 2)
	orders := generate(1, 150*suppliers, func(r *rand.Rand, i int64) order {
		// Order keys are sparse, and every third customer has no order.
		return order{
			Key: i/8*32 + i%8 + 1, CustKey: r.Int64N(int64(customers/3))*3 + 1 + r.Int64N(2),
			Date: first + schema.Date(r.Uint64N(uint64(last-first+1))),
		}
	})
	lineitems := func(yield func(lineitem) bool) {
		r := rand.New(rand.NewPCG(2, 2))
		for o := range orders {
			for range 1 + r.IntN(7) {
				if !yield(newLineitem(r, o, suppliers)) {
					return
				}
			}
		}
	}
	return []table{
		newTable("lineitem", lineitems),
		newTable("orders", orders),
		newTable("customer", generate(3, customers, func(r *rand.Rand, i int64) customer {
			return customer{i + 1, r.Int64N(nations), pick(r, segments)}
		})),
		newTable("supplier", generate(4, suppliers, func(r *rand.Rand, i int64) supplier { return supplier{i + 1, r.Int64N(nations)} })),
		newTable("nation", generate(5, nations, func(_ *rand.Rand, i int64) nation { return nation{i, fmt.Sprint("NATION ", i), i % 5} })),
		newTable("region", generate(6, len(regions), func(_ *rand.Rand, i int64) region { return region{i, regions[i]} })),
	}
}

var currentDate = day(1995, 6, 17)

func newLineitem(r *rand.Rand, o order, suppliers int) lineitem {
	l := lineitem{
		OrderKey: o.Key, SuppKey: 1 + r.Int64N(int64(suppliers)), Quantity: float64(1 + r.IntN(50)),
		Discount: float64(r.IntN(11)) / 100, Tax: float64(r.IntN(9)) / 100,
		ReturnFlag: "N", LineStatus: "F", ShipDate: o.Date + 1 + schema.Date(r.IntN(121)),
	}
	l.ExtendedPrice = l.Quantity * float64(90_000+r.IntN(120_000)) / 100
	if received := l.ShipDate + 1 + schema.Date(r.IntN(30)); received <= currentDate {
		l.ReturnFlag = pick(r, []string{"A", "R"})
	}
	if l.ShipDate > currentDate {
		l.LineStatus = "O"
	}
	return l
}

var tpchQueries = []query{
	{name: "TPC-H 1", text: `SELECT l_returnflag, l_linestatus, sum(l_quantity) AS sum_qty, sum(l_extendedprice) AS sum_base_price,
			sum(l_extendedprice * (1 - l_discount)) AS sum_disc_price, sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge,
			avg(l_quantity) AS avg_qty, avg(l_extendedprice) AS avg_price, avg(l_discount) AS avg_disc, count(*) AS count_order
		FROM {lineitem} WHERE l_shipdate <= DATE '1998-09-02'
		GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus`},
	{name: "TPC-H 3", text: `SELECT l_orderkey, sum(l_extendedprice * (1 - l_discount)) AS revenue,
			CAST(o_orderdate AS VARCHAR) AS ordered, o_shippriority
		FROM {customer}, {orders}, {lineitem}
		WHERE c_mktsegment = 'BUILDING' AND c_custkey = o_custkey AND l_orderkey = o_orderkey
			AND o_orderdate < DATE '1995-03-15' AND l_shipdate > DATE '1995-03-15'
		GROUP BY l_orderkey, o_orderdate, o_shippriority ORDER BY revenue DESC, o_orderdate LIMIT 10`},
	{name: "TPC-H 5", text: `SELECT n_name, sum(l_extendedprice * (1 - l_discount)) AS revenue
		FROM {customer}, {orders}, {lineitem}, {supplier}, {nation}, {region}
		WHERE c_custkey = o_custkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND c_nationkey = s_nationkey
			AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey AND r_name = 'ASIA'
			AND o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
		GROUP BY n_name ORDER BY revenue DESC`},
	{name: "TPC-H 6", text: `SELECT sum(l_extendedprice * l_discount) AS revenue FROM {lineitem}
		WHERE l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01' AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24`},
}
