package selectrows

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/internal/query/keyrange"
)

// Explanation is the answer of explain_query: upstream's keys that have a meaning here, and the plan.
type Explanation struct {
	UDFRegistryPath string    `yson:"udf_registry_path"`
	Query           QueryInfo `yson:"query"`
	Stages                    // where releases before subqueries have them
	Plan            string    `yson:"plan"`
}

// QueryInfo describes one SELECT.
type QueryInfo struct {
	BottomInfo
	Stages
	Constraints string `yson:"constraints"`
	// Ranges are half-open, as upstream prints them: the keys that start with 1 are [1] to [1, <Max>].
	Ranges [][2]string `yson:"ranges"`
	// GroupedRanges has them by the node that reads them.
	GroupedRanges map[string][][][2]string `yson:"grouped_ranges,omitempty"`
	Subquery      *QueryInfo               `yson:"subquery,omitempty"`
}

// Stages is the two parts that a cluster splits a query into: one for each tablet, and one that merges their results.
type Stages struct {
	Bottom BottomInfo `yson:"bottom_query"`
	Front  FrontInfo  `yson:"front_query"`
}

// BottomInfo says how rows are found.
type BottomInfo struct {
	FrontInfo
	Where string `yson:"where_expression"`
	// Joins has in one group those that need no column of each other.
	Joins [][]JoinInfo `yson:"joins"`
}

// FrontInfo says what the order of the key gives a query.
type FrontInfo struct {
	IsOrderedScan bool   `yson:"is_ordered_scan"`
	ScanOrder     string `yson:"scan_order"`
	// GroupedKeyColumns is set if the keys of GROUP BY determine the whole key of the table.
	GroupedKeyColumns *int `yson:"common_prefix_with_primary_key,omitempty"`
}

// JoinInfo says how a join finds its rows.
type JoinInfo struct {
	LookupType       string `yson:"lookup_type"`
	CommonKeyPrefix  int    `yson:"common_key_prefix"`
	ForeignKeyPrefix int    `yson:"foreign_key_prefix"`
}

// joined is what an explanation needs of a join. That of a list has no key.
type joined struct {
	key         *keyrange.Key
	left, right []*expr.Expr
	added       []*expr.Column
}

// Explain says how the statement would run, without reading a row. If node is not empty, the ranges are also listed under it.
func (s Statement) Explain(node string) Explanation {
	query := s.block.explain(s.params, node)
	return Explanation{UDFRegistryPath: "//sys/udfs", Query: query, Stages: query.Stages, Plan: s.program.Explain()}
}

func (b *block) explain(params []row.Value, node string) (q QueryInfo) {
	q.FrontInfo, q.Where, q.Joins = b.explainOrder(), printCondition(b.where, 0), b.explainJoins()
	q.Stages = Stages{Bottom: q.BottomInfo, Front: q.FrontInfo}
	if b.subquery != nil {
		q.Subquery = new(b.subquery.explain(params, node))
	}
	if b.scan == nil {
		q.Constraints = new(keyrange.Key).Constraints(nil, nil, nil)
		return q
	}
	q.Constraints = b.key.Constraints(b.where, b.ranged, params)
	ranges := b.key.Ranges(b.where, params)
	if ranges == nil {
		ranges = []scan.Range{{}}
	}
	for _, r := range ranges {
		q.Ranges = append(q.Ranges, [2]string{formatBound(r.Lower, r.Lower.Exclusive), formatBound(r.Upper, !r.Upper.Exclusive)})
	}
	if node != "" {
		q.GroupedRanges = map[string][][][2]string{node: {q.Ranges}}
	}
	return q
}

func (b *block) explainOrder() FrontInfo {
	info := FrontInfo{ScanOrder: "unordered"}
	if b.scan == nil {
		return info
	}
	if b.scan.Ordered && !b.scan.Reverse { // a cluster, by default, sorts for a descending order
		info.IsOrderedScan, info.ScanOrder = true, "ordered"
	}
	keys := slices.Collect(maps.Values(b.sources))
	if prefix, named := keyPrefix(b.key, keys); len(keys) > 0 && prefix == len(b.key.Columns()) {
		info.GroupedKeyColumns = &named
	}
	return info
}

// keyPrefix returns how many first columns of a key some expressions determine, and how many of those are among them.
func keyPrefix(key *keyrange.Key, given []*expr.Expr) (prefix, named int) {
	_, prefix = key.Lookup(given)
	for _, column := range key.Columns()[:prefix] {
		if slices.Contains(given, column) {
			named++
		}
	}
	return prefix, named
}

func (b *block) explainJoins() (groups [][]JoinInfo) {
	var added []*expr.Column // by the joins of the last group
	needsAdded := func(key *expr.Expr) bool {
		return key.Contains(func(e *expr.Expr) bool { return slices.Contains(added, e) })
	}
	common := math.MaxInt
	for i, j := range b.joins {
		if i == 0 || j.key == nil || b.joins[i-1].key == nil || slices.ContainsFunc(j.left, needsAdded) {
			groups, added = append(groups, nil), nil
		}
		added = append(added, j.added...)
		info := JoinInfo{LookupType: "IN clause"}
		if j.key != nil {
			common = min(common, j.key.SharedPrefix(b.key, j.left, j.right))
			info = j.describe(common)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], info)
	}
	return groups
}

func (j joined) describe(common int) JoinInfo {
	switch prefix, named := keyPrefix(j.key, j.right); {
	case prefix == 0:
		return JoinInfo{"IN clause", common, prefix}
	case named < len(j.right):
		return JoinInfo{"prefix ranges", common, prefix}
	default:
		return JoinInfo{"source ranges", common, prefix}
	}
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
