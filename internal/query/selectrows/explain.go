package selectrows

import (
	"strings"

	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
)

// Explanation is the answer of explain_query: upstream's keys that have a meaning here, and the plan.
type Explanation struct {
	UDFRegistryPath string `yson:"udf_registry_path"`
	Query           struct {
		Where         string       `yson:"where_expression"`
		IsOrderedScan bool         `yson:"is_ordered_scan"`
		ScanOrder     string       `yson:"scan_order"`
		Joins         [][]JoinInfo `yson:"joins"`
		// Ranges are half-open, as upstream prints them: the keys that start with 1 are [1] to [1, <Max>].
		Ranges [][2]string `yson:"ranges"`
	} `yson:"query"`
	Plan string `yson:"plan"`
}

// JoinInfo says how a join finds its rows.
type JoinInfo struct {
	LookupType       string `yson:"lookup_type"`
	ForeignKeyPrefix int    `yson:"foreign_key_prefix"`
}

func describeJoin(prefix, equations int) JoinInfo {
	switch {
	case prefix == 0:
		return JoinInfo{"IN clause", prefix}
	case prefix < equations:
		return JoinInfo{"prefix ranges", prefix}
	}
	return JoinInfo{"source ranges", prefix}
}

// Explain says how the statement would run, without reading a row.
func (s Statement) Explain() Explanation {
	e := Explanation{UDFRegistryPath: "//sys/udfs", Plan: s.program.Explain()}
	e.Query.ScanOrder = "unordered"
	b := s.block
	if b.where != nil {
		e.Query.Where = b.where.Replace(func(n *expr.Expr) *expr.Expr {
			if n.Op == expr.OpParam {
				return expr.Const(n.Type, s.params[n.Index])
			}
			return nil
		}).String()
	}
	for _, join := range b.joins {
		e.Query.Joins = append(e.Query.Joins, []JoinInfo{join})
	}
	if b.scan == nil {
		return e
	}
	e.Query.IsOrderedScan = b.scan.Ordered
	if b.scan.Ordered {
		e.Query.ScanOrder = "ordered"
	}
	ranges := b.key.Ranges(b.where, s.params)
	if ranges == nil {
		ranges = []scan.Range{{}}
	}
	for _, r := range ranges {
		e.Query.Ranges = append(e.Query.Ranges, [2]string{formatBound(r.Lower, r.Lower.Exclusive), formatBound(r.Upper, !r.Upper.Exclusive)})
	}
	return e
}

func formatBound(b scan.Bound, after bool) string {
	var parts []string
	for _, v := range b.Prefix {
		parts = append(parts, syntax.FormatValue(v))
	}
	if after {
		parts = append(parts, "<Max>")
	} else if parts == nil {
		parts = append(parts, "<Min>")
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
