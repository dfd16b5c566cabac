package sql

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/yt/schema"
)

// asText returns the columns of a result with utf8 for each string that can hold nothing else. SQL has one type for
// text and bytes, and a file has two.
func (b *binder) asText(r relation, columns *schema.Schema) *schema.Schema {
	origins := textOrigins{logical: b.logical, sources: sourcesOf(r.node), settled: map[*expr.Expr]bool{}}
	refined := &schema.Schema{Columns: slices.Clone(columns.Columns)}
	for i, c := range refined.Columns {
		switch {
		case origins.mayBeBytes(r.columns[i].expr):
		case c.ComplexType != nil:
			refined.Columns[i].ComplexType = withText(c.ComplexType)
		case c.Type == schema.TypeBytes:
			refined.Columns[i].Type = schema.TypeString
		}
	}
	return refined
}

// sourcesOf returns what each computed column of a plan takes its values from.
func sourcesOf(root plan.Node) map[*expr.Column][]*expr.Expr {
	sources := map[*expr.Column][]*expr.Expr{}
	bind := func(bindings []plan.Binding) {
		for _, binding := range bindings {
			sources[binding.Out] = append(sources[binding.Out], binding.Expr)
		}
	}
	align := func(out []*expr.Column, lists ...[]*expr.Expr) {
		for _, list := range lists {
			for i, e := range list {
				sources[out[i]] = append(sources[out[i]], e)
			}
		}
	}
	plan.WalkAll(&root, func(place *plan.Node) {
		switch n := (*place).(type) {
		case *plan.Project:
			bind(n.Add)
		case *plan.ArrayJoin:
			bind(n.Lists)
		case *plan.Group:
			bind(n.Keys)
			for _, a := range n.Aggregates {
				sources[a.Out] = a.Args
			}
		case *plan.Window:
			for _, call := range n.Calls {
				sources[call.Out] = call.Args
			}
		case *plan.Values:
			align(n.Out, n.Rows...)
		case *plan.UnionAll:
			for _, part := range n.Parts {
				align(n.Out, part.Output)
			}
		case *plan.Reuse:
			align(n.Out, n.Of.Output)
		case *plan.Recursive:
			align(n.Out, n.Base.Output, n.Step.Output)
		case *plan.Previous:
			align(n.Out, n.Of.Out)
		}
	})
	return sources
}

// ofLambdas has the names of the functions that give what a lambda makes, which a plan does not show.
var ofLambdas = strings.Fields("list_transform list_apply array_transform array_apply apply list_reduce array_reduce reduce")

// textOrigins follows values back to where they come from.
type textOrigins struct {
	logical map[*expr.Expr]schema.ComplexType
	sources map[*expr.Column][]*expr.Expr
	settled map[*expr.Expr]bool // these are text
}

// mayBeBytes reports whether e draws on anything that need not be UTF-8.
func (o textOrigins) mayBeBytes(e *expr.Expr) bool {
	met := map[*expr.Expr]bool{}
	for queue := []*expr.Expr{e}; len(queue) > 0; queue = queue[1:] {
		if met[queue[0]] || o.settled[queue[0]] {
			continue
		}
		met[queue[0]] = true
		origins, isBytes := o.of(queue[0])
		if isBytes {
			return true
		}
		queue = append(queue, origins...)
	}
	maps.Copy(o.settled, met)
	return false
}

// of returns what the strings of e are made of, or says that it makes bytes itself. Most functions make text of text.
func (o textOrigins) of(e *expr.Expr) (origins []*expr.Expr, isBytes bool) {
	switch kind := e.Type.Kind(); {
	case kind != row.KindString && kind != row.KindAny, e.Type.IsDecimal():
		return nil, false
	case o.logical[e] != nil:
		return nil, holdsBytes(o.logical[e])
	case e.Op == expr.OpConst:
		return nil, !isText(e.Value)
	case e.Op == expr.OpColumn, e.Op == expr.OpParam:
		return o.sources[e], o.sources[e] == nil
	case e.Op == expr.OpCall && e.Func.Name == "decode":
		return nil, false
	case e.Op == expr.OpCall && (e.Func.Name == "unhex" || e.Func.Name == "from_base64"):
		return nil, true
	case e.Op == expr.OpCall && slices.Contains(ofLambdas, e.Func.Name):
		return nil, true
	}
	return e.Args, false
}

func isText(v row.Value) bool {
	if v.Kind() != row.KindAny {
		return utf8.ValidString(v.Bytes())
	}
	items, isList := row.AppendItems(nil, v)
	return isList && !slices.ContainsFunc(items, func(item row.Value) bool { return !isText(item) })
}

func holdsBytes(t schema.ComplexType) bool {
	t = typecheck.ValueType(t)
	parts, _ := typecheck.Parts(t)
	return t == schema.TypeBytes || t == schema.TypeAny || slices.ContainsFunc(parts, holdsBytes)
}

// withText returns t with utf8 for each string in it.
func withText(t schema.ComplexType) schema.ComplexType {
	switch t := t.(type) {
	case schema.Optional:
		return schema.Optional{Item: withText(t.Item)}
	case schema.List:
		return schema.List{Item: withText(t.Item)}
	case schema.Dict:
		return schema.Dict{Key: withText(t.Key), Value: withText(t.Value)}
	case schema.Struct:
		t.Members = slices.Clone(t.Members)
		for i, member := range t.Members {
			t.Members[i].Type = withText(member.Type)
		}
		return t
	case schema.Tuple:
		t.Elements = slices.Clone(t.Elements)
		for i, element := range t.Elements {
			t.Elements[i].Type = withText(element.Type)
		}
		return t
	}
	if t == schema.TypeBytes {
		return schema.TypeString
	}
	return t
}
