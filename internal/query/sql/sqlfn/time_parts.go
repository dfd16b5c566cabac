package sqlfn

import (
	"math"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/epoch"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/sql/sqltime"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
)

// This file has the functions that take a moment apart, or measure it in a unit.

func fieldEntries() []Entry {
	field := func(names, doc string) Entry {
		name, _, _ := strings.Cut(names, " ")
		return define(names, "t", doc, func(c *Call) *expr.Expr { return c.field(name, c.Args[0]) })
	}
	count := func(name, doc string, scale func(micros int64) (int64, error)) Entry {
		f := fn.Try1(name, scale)
		return define(name, "t", doc, func(c *Call) *expr.Expr {
			if name == "epoch_ms" && c.Args[0].Type.IsInteger() {
				return fromMilliseconds(c)
			}
			return expr.Call(f, expr.Int64, c.micros(c.Args[0]))
		})
	}
	return []Entry{
		define("date_part datepart", "field, t", "one of the fields below, also written `EXTRACT(field FROM t)`", datePart),
		field("year", "the year, or the years of an interval"),
		field("quarter", "1 to 4"),
		field("month", "1 to 12"),
		field("day dayofmonth", "the day of the month"),
		field("hour", "0 to 23"),
		field("minute", "0 to 59"),
		field("second", "0 to 59"),
		field("millisecond", "the milliseconds of the minute"),
		field("microsecond", "the microseconds of the minute"),
		field("dow dayofweek weekday", "0 for Sunday to 6"),
		field("isodow", "1 for Monday to 7"),
		field("doy dayofyear", "1 to 366"),
		field("week weekofyear", "the week of ISO 8601"),
		field("isoyear", "the year to which that week belongs"),
		field("yearweek", "both, as in 202409"),
		field("decade", "the year divided by 10"),
		field("century", "21 for the years 2001 to 2100"),
		field("millennium", "3 for the years 2001 to 3000"),
		field("era", "1, or 0 before the year 1"),
		field("julian", "the Julian day, a double"),
		field("epoch", "the seconds since 1970, or in an interval, as a double"),
		count("epoch_ms", "the milliseconds; for an integer it is `make_timestamp_ms`",
			func(micros int64) (int64, error) { return epoch.FloorDiv(micros, 1000), nil }),
		count("epoch_us", "the microseconds", func(micros int64) (int64, error) { return micros, nil }),
		count("epoch_ns", "the nanoseconds", nanoseconds),
	}
}

func nanoseconds(micros int64) (int64, error) {
	if max(micros, -micros) > math.MaxInt64/1000 {
		return 0, errs.Generic("Integer overflow in epoch_ns: it counts only the years 1678 to 2261")
	}
	return micros * 1000, nil
}

// micros returns a value of any type of time as a count of microseconds.
func (c *Call) micros(t *expr.Expr) *expr.Expr {
	if t.Type.IsInterval() {
		return typing.Length(t)
	}
	if t.Type == expr.Time {
		return t
	}
	return c.Coerce(t, expr.Timestamp, "This argument of "+c.Name)
}

func datePart(c *Call) *expr.Expr {
	if c.Args[0].Op == expr.OpConst && c.Args[0].Value.IsNull() {
		return typing.Null(expr.Int64)
	}
	return c.field(strings.ToLower(c.constant(0, expr.String, "field").Bytes()), c.Args[1])
}

func (c *Call) field(name string, t *expr.Expr) *expr.Expr {
	const julianDayOf1970 = 2440588
	named := &Call{Site: c.Site, Name: name}
	field, known := sqltime.FieldOf(name)
	switch {
	case name == "epoch" && t.Type == expr.MonthInterval:
		return named.apply(expr.Double, func(args []row.Value) (row.Value, error) {
			const yearBeyondItsMonths = 5.25 * epoch.Day
			span := sqltime.SpanOf(args[0])
			return row.Double(float64(span.Length()+span.Months/12*yearBeyondItsMonths) / epoch.Second), nil
		}, t)
	case name == "epoch":
		seconds := fn.Of1("", func(micros int64) float64 { return float64(micros) / epoch.Second })
		return named.instance(seconds, expr.Double, c.micros(t))
	case name == "julian" && t.Type != expr.Time && !t.Type.IsInterval():
		days := fn.Of1("", func(micros int64) float64 { return float64(micros)/epoch.Day + julianDayOf1970 })
		return named.instance(days, expr.Double, c.micros(t))
	case !known:
		c.Failf("Unknown field of a date %.40q: there are year, month, day, hour, dow, epoch and others", name)
	case t.Type.IsInterval() && field.OfSpan == nil, t.Type == expr.Time && !field.OfClock:
		c.Failf("A value of type %s has no field %s", t.Type, name)
	case t.Type.IsInterval():
		return named.apply(expr.Int64, func(args []row.Value) (row.Value, error) {
			return row.Int64(field.OfSpan(sqltime.SpanOf(args[0]))), nil
		}, t)
	}
	return named.instance(fn.Of1("", field.OfMoment), expr.Int64, c.micros(t))
}

// unitOf returns how a function gets the unit that its first argument names. A constant is read once.
func (c *Call) unitOf() func(name string) (sqltime.Span, error) {
	if !typing.IsConst(c.Args[0], expr.String) {
		return sqltime.Unit
	}
	unit, err := sqltime.Unit(c.Args[0].Value.Bytes())
	c.Check(err)
	return func(string) (sqltime.Span, error) { return unit, nil }
}

func dateTrunc(c *Call) *expr.Expr {
	name, unitOf := c.arg(0, expr.String), c.unitOf()
	if t := c.Args[1]; t.Type.IsInterval() {
		return c.Cast(c.apply(expr.MonthInterval, func(args []row.Value) (row.Value, error) {
			unit, err := unitOf(args[0].Bytes())
			if err != nil {
				return row.Value{}, err
			}
			return sqltime.SpanOf(args[1]).Truncate(unit).Value()
		}, name, t), t.Type)
	}
	t := c.moment(1)
	return c.likeArg(1, c.instance(fn.Try2("", func(name string, micros int64) (int64, error) {
		unit, err := unitOf(name)
		if err != nil {
			return 0, err
		}
		return sqltime.Truncate(unit, micros), nil
	}), t.Type, name, t))
}

func difference(count func(unit sqltime.Span, from, to int64) int64) binder {
	return func(c *Call) *expr.Expr {
		args, unitOf := []*expr.Expr{c.arg(0, expr.String), c.Args[1], c.Args[2]}, c.unitOf()
		if args[1].Type != expr.Time || args[2].Type != expr.Time {
			args[1], args[2] = c.moment(1), c.moment(2)
		}
		return c.instance(fn.Try3("", func(name string, from, to int64) (int64, error) {
			unit, err := unitOf(name)
			if err != nil {
				return 0, err
			}
			return count(unit, from, to), nil
		}), expr.Int64, args...)
	}
}

func age(c *Call) *expr.Expr {
	if len(c.Args) == 1 {
		return c.call("age", c.call("today"), c.Args[0])
	}
	return c.apply(expr.MonthInterval, func(args []row.Value) (row.Value, error) {
		return sqltime.Age(args[0].Int64(), args[1].Int64()).Value()
	}, c.moment(0), c.moment(1))
}

func timeBucket(c *Call) *expr.Expr {
	width, t := c.interval(0), c.moment(1)
	if len(c.Args) == 3 && c.Args[2].Type.IsInterval() {
		bucket := c.call("time_bucket", width, typing.Fold(c.Calculate(expr.OpSub, t, c.Args[2])))
		return c.likeArg(1, c.Calculate(expr.OpAdd, bucket, c.Args[2]))
	}
	months, micros := typing.SplitInterval(width)
	origin := c.argOr(2, expr.Const(expr.Timestamp, row.Int64(sqltime.BucketOrigin)))
	return c.likeArg(1, c.apply(t.Type, func(args []row.Value) (row.Value, error) {
		start, err := sqltime.Bucket(sqltime.Span{Months: args[0].Int64(), Micros: args[1].Int64()}, args[2].Int64(), args[3].Int64())
		return row.Int64(start), err
	}, months, micros, t, origin))
}
