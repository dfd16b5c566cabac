package yqlfn

import (
	"slices"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
)

func lists() section {
	return section{
		"ListLength":   takes(1, 1, func(c *Call) value { return c.count(c.list()) }),
		"ListHasItems": takes(1, 1, func(c *Call) value { return c.hasItems(c.list()) }),
		"ListHead":     takes(1, 1, func(c *Call) value { return c.pick(func(_, _ []row.Value) int { return 0 }) }),
		"ListLast":     takes(1, 1, func(c *Call) value { return c.pick(func(items, _ []row.Value) int { return len(items) - 1 }) }),
		"ListTake":     takes(2, 2, listTake),
		"ListSkip":     takes(2, 2, listSkip),
		"ListReverse": takes(1, 1, func(c *Call) value {
			return c.rearrange(func(items, _ []row.Value) []row.Value {
				slices.Reverse(items)
				return items
			})
		}),
		"ListUniq, ListUniqStable": takes(1, 1, func(c *Call) value { return c.unique(c.list()) }),
		"ListSort, ListSortAsc":    takes(1, 2, listSort(1)),
		"ListSortDesc":             takes(1, 2, listSort(-1)),
		"ListNotNull":              takes(1, 1, notNull),
		"ListFlatten":              takes(1, 1, flatten),
		"ListExtend":               takes(1, many, func(c *Call) value { return flattenOrNull(c, asList(c)) }),
		"ListMap":                  takes(2, 2, listMap),
		"ListFilter":               takes(2, 2, listFilter),
		"ListFlatMap":              takes(2, 2, func(c *Call) value { return flatten(c.with(listMap(c))) }),
		"ListExtract": takes(2, 2, func(c *Call) value {
			return c.mapped(func(item value) value { return Member(c, item, c.text(1)) })
		}),
		"ListHas":       takes(2, 2, func(c *Call) value { return yqlval.IsSet(indexOf(c)) }),
		"ListIndexOf":   takes(2, 2, indexOf),
		"ListCollect":   takes(1, 1, (*Call).list),
		"ListZip":       takes(1, 8, zip),
		"ListZipAll":    takes(1, 8, zipAll),
		"ListEnumerate": takes(1, 1, enumerate),
		"ListConcat":    takes(1, 2, listConcat),
		"ListAny":       takes(1, 1, quantifier(true)),
		"ListAll":       takes(1, 1, quantifier(false)),
		"ListMax":       takes(1, 1, listExtreme(1)),
		"ListMin":       takes(1, 1, listExtreme(-1)),
		"ListSum":       takes(1, 1, listSum),
		"ListAvg": takes(1, 1, func(c *Call) value {
			doubles := c.mapped(func(item value) value { return c.with(item).arg(0, yqlval.Double) })
			return value{Expr: c.sql("list_avg", nil, asSQL(doubles)), Type: yqlval.OrNull(yqlval.Double)}
		}),
	}
}

// list returns the first argument, which must be a list that may be null.
func (c *Call) list() value {
	if c.Args[0].Type == yqlval.Null {
		return null(yqlval.ListOf(yqlval.Void))
	}
	if _, isList := yqlval.Bare(c.Args[0].Type).(schema.List); !isList {
		c.refuse(c.Args[0])
	}
	return c.Args[0]
}

func itemOf(list value) yqlval.Type { return yqlval.Bare(list.Type).(schema.List).Item }

// overItems calls eval with the items of a list or the pairs of a dict, and with the values of more.
func (c *Call) overItems(result yqlval.Type, list value, eval func(items, more []row.Value) (row.Value, error), more ...value) value {
	return c.apply(result, func(args []row.Value) (row.Value, error) {
		return eval(yqlval.Items(args[0]), args[1:])
	}, append([]value{list}, more...)...)
}

// as returns the call under another name, for a step that does not do what the whole call does.
func (c *Call) as(name string) *Call {
	other := *c
	other.Name = name
	return &other
}

func (c *Call) count(list value) value {
	return c.as("Length").overItems(yqlval.Uint64, list, func(items, _ []row.Value) (row.Value, error) {
		return row.Uint64(uint64(len(items))), nil
	})
}

func (c *Call) hasItems(list value) value {
	return c.Compare(expr.OpGt, c.count(list), unsigned(0))
}

func (c *Call) rearrange(change func(items, more []row.Value) []row.Value, more ...value) value {
	return c.overItems(c.list().Type, c.list(), func(items, more []row.Value) (row.Value, error) {
		return yqlval.Pack(change(items, more))
	}, more...)
}

// pick gives the item at the position that choose returns, if there is one.
func (c *Call) pick(choose func(items, more []row.Value) int, more ...value) value {
	item := itemOf(c.list())
	if item == yqlval.Void {
		return null(yqlval.Null)
	}
	return c.overItems(schema.Optional{Item: item}, c.list(), func(items, more []row.Value) (row.Value, error) {
		if at := choose(items, more); at >= 0 && at < len(items) {
			return yqlval.Wrap(item, items[at])
		}
		return row.Value{}, nil
	}, more...)
}

func position(at int) row.Value {
	if at < 0 {
		return row.Value{}
	}
	return row.Uint64(uint64(at))
}

func listTake(c *Call) value {
	return c.as("ListTake").rearrange(func(items, args []row.Value) []row.Value {
		return items[:min(countOr(args[0], 0), len(items))]
	}, c.arg(1, yqlval.Uint64))
}

func listSkip(c *Call) value {
	return c.as("ListSkip").rearrange(func(items, args []row.Value) []row.Value {
		return items[min(countOr(args[0], 0), len(items)):]
	}, c.arg(1, yqlval.Uint64))
}

// unique keeps the first item for each of some keys, of which there is one for each item.
func (c *Call) unique(keys value) value {
	return c.as("ListUniq").rearrange(func(items, args []row.Value) (kept []row.Value) {
		seen := map[string]bool{}
		for i, key := range yqlval.Items(args[0]) {
			encoded := string(row.AppendKey(nil, key))
			if !seen[encoded] {
				kept = append(kept, items[i])
			}
			seen[encoded] = true
		}
		return kept
	}, yqlval.Canonical(keys))
}

func listSort(sign int) func(*Call) value {
	return func(c *Call) value {
		keys := c.list()
		if len(c.Args) == 2 {
			keys = listMap(c)
		}
		c.Key(keys, "The key of "+c.Name)
		return c.rearrange(func(items, args []row.Value) []row.Value {
			keys, order := yqlval.Items(args[0]), make([]int, len(items))
			for i := range order {
				order[i] = i
			}
			slices.SortStableFunc(order, func(a, b int) int { return sign * row.Compare(keys[a], keys[b]) })
			for i, at := range order {
				keys[i] = items[at]
			}
			return keys
		}, keys)
	}
}

func notNull(c *Call) value {
	present := c.filtered(yqlval.IsSet)
	return c.with(present).mapped(yqlval.Inside)
}

// flatten joins the lists, or the optionals, that a list has.
func flatten(c *Call) value {
	present := notNull(c)
	if _, nested := itemOf(present).(schema.List); !nested {
		return present
	}
	return flattenOrNull(c, present)
}

// flattenOrNull joins lists, and gives null if one is.
func flattenOrNull(c *Call, lists value) value {
	result := c.with(null(itemOf(lists))).list().As(itemOf(lists))
	return c.as("ListFlatten").overItems(result.Type, lists, func(lists, _ []row.Value) (row.Value, error) {
		var all []row.Value
		for _, list := range lists {
			if list.IsNull() {
				return list, nil
			}
			all = append(all, yqlval.Items(list)...)
		}
		return yqlval.Pack(all)
	})
}

// indexOf finds the second argument, which may be null, among the items.
func indexOf(c *Call) value {
	tests := c.mapped(func(item value) value { return c.NotDistinct(item, c.Args[1]) })
	return c.overItems(yqlval.OrNull(yqlval.Uint64), tests, func(items, _ []row.Value) (row.Value, error) {
		return position(slices.Index(items, row.Boolean(true))), nil
	})
}

// zip is as long as the shortest list.
func zip(c *Call) value { return c.zipped(slices.Min) }

// zipAll is as long as the longest, and has nulls past the ends of the others.
func zipAll(c *Call) value {
	for i, arg := range c.Args {
		c.Args[i] = c.with(arg).mapped(yqlval.Just)
	}
	return c.zipped(slices.Max)
}

func (c *Call) zipped(length func([]int) int) value {
	var items []yqlval.Type
	for i, arg := range c.Args {
		c.Args[i] = c.with(arg).list()
		items = append(items, itemOf(c.Args[i]))
	}
	return c.apply(yqlval.ListOf(yqlval.TupleOf(items...)), func(args []row.Value) (_ row.Value, err error) {
		lists, lengths := make([][]row.Value, len(args)), make([]int, len(args))
		for i, arg := range args {
			lists[i] = yqlval.Items(arg)
			lengths[i] = len(lists[i])
		}
		zipped, tuple := make([]row.Value, length(lengths)), make([]row.Value, len(lists))
		for at := range zipped {
			for i, list := range lists {
				tuple[i] = row.Value{}
				if at < len(list) {
					tuple[i] = list[at]
				}
			}
			if zipped[at], err = yqlval.Pack(tuple); err != nil {
				return row.Value{}, err
			}
		}
		return yqlval.Pack(zipped)
	}, c.Args...)
}

// In tests a value against the items of a list or the keys of a dict, with the standard's rules for null.
func In(c *Call, tested, collection value) value {
	tests := c.with(c.with(collection).keys(0)).mapped(func(item value) value { return c.Compare(expr.OpEq, tested, item) })
	result := yqlval.OrNullIf(yqlval.Bool, value{Type: itemOf(tests)})
	return c.overItems(result, tests, func(tests, _ []row.Value) (row.Value, error) {
		found := slices.Contains(tests, row.Boolean(true))
		if !found && slices.Contains(tests, row.Value{}) {
			return row.Value{}, nil
		}
		return row.Boolean(found), nil
	})
}

func enumerate(c *Call) value {
	result := yqlval.ListOf(yqlval.TupleOf(yqlval.Uint64, itemOf(c.list())))
	return c.overItems(result, c.list(), func(items, _ []row.Value) (_ row.Value, err error) {
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = yqlval.Pack([]row.Value{position(i), items[i]})
		}
		if err != nil {
			return row.Value{}, err
		}
		return yqlval.Pack(items)
	})
}

func joined(items []row.Value, separator string) (row.Value, error) {
	var text []byte
	for i, item := range items {
		if i > 0 {
			text = append(text, separator...)
		}
		text = append(text, item.Bytes()...)
		if err := fn.CheckLength(int64(len(text))); err != nil {
			return row.Value{}, err
		}
	}
	return row.String(string(text)), nil
}

func listConcat(c *Call) value {
	separator := yqlval.Const(yqlval.String, row.String(""))
	if len(c.Args) == 2 {
		separator = c.arg(1, yqlval.String)
	}
	texts := c.with(notNull(c)).arg(0, yqlval.ListOf(yqlval.String))
	return c.overItems(yqlval.OrNull(yqlval.String), texts, func(items, args []row.Value) (row.Value, error) {
		if len(items) == 0 {
			return row.Value{}, nil
		}
		return joined(items, args[0].Bytes())
	}, separator)
}

// quantifier makes ListAny, which looks for a true item, or ListAll, which looks for a false one.
func quantifier(sought bool) func(*Call) value {
	return func(c *Call) value {
		return c.overItems(yqlval.Bool, c.arg(0, yqlval.ListOf(yqlval.Bool)), func(items, _ []row.Value) (row.Value, error) {
			return row.Boolean(slices.Contains(items, row.Boolean(sought)) == sought), nil
		})
	}
}

func listExtreme(sign int) func(*Call) value {
	return func(c *Call) value {
		c.Key(c.list(), "The argument of "+c.Name)
		return c.overItems(yqlval.OrNull(itemOf(c.list())), c.list(), func(items, _ []row.Value) (row.Value, error) {
			return best(items, sign), nil
		})
	}
}

func listSum(c *Call) value {
	item := yqlval.Bare(itemOf(c.list()))
	if item == yqlval.Void {
		return null(yqlval.Null)
	}
	if !yqlval.IsNumber(item) {
		c.refuse(c.list())
	}
	return yqlval.Narrowed(c.overItems(yqlval.OrNull(item), c.list(), func(items, _ []row.Value) (sum row.Value, _ error) {
		for _, v := range items {
			switch {
			case v.IsNull():
			case v.Kind() == row.KindDouble:
				sum = row.Double(sum.Double() + v.Double())
			default:
				sum = row.FromBits(v.Kind(), sum.Bits()+v.Bits())
			}
		}
		return sum, nil
	}))
}
