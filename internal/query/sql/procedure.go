package sql

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/query/sql/ast"
	"github.com/miniyt/miniyt/yt/schema"
)

// The procedures that a [Lake] runs. They and their parameters are named as in Spark.
const (
	RewriteDataFiles  = "rewrite_data_files"
	ExpireSnapshots   = "expire_snapshots"
	RemoveOrphanFiles = "remove_orphan_files"
)

// procedure is the parameters of one, in their order, and the names of its results.
type procedure struct{ parameters, results []string }

var procedures = map[string]procedure{
	RewriteDataFiles:  {[]string{"table"}, []string{"rewritten_files", "added_files"}},
	ExpireSnapshots:   {[]string{"table", "older_than", "retain_last"}, []string{"expired_snapshots", "removed_files"}},
	RemoveOrphanFiles: {[]string{"table", "older_than", "dry_run"}, []string{"removed_files"}},
}

var parameterTypes = map[string]expr.Type{
	"table": expr.String, "older_than": expr.Timestamp, "retain_last": expr.Int64, "dry_run": expr.Boolean,
}

// callProcedure plans a CALL.
func (b *binder) callProcedure(s *Statement, call *ast.Call) {
	p, known := procedures[call.Name]
	if !known {
		b.failf(call.Pos, "CALL %.64s is not supported: the procedures are %s",
			call.Name, strings.Join(slices.Sorted(maps.Keys(procedures)), ", "))
	}
	arguments, lake := b.procedureArguments(call, p), must(b.Target.Lake())
	columns := &schema.Schema{}
	for _, name := range p.results {
		columns.Columns = append(columns.Columns, schema.Column{Name: name, Type: schema.TypeInt64})
	}
	s.answer = newAnswer(columns)
	s.write = func(ctx context.Context, f *feed) error {
		results, err := lake.Call(ctx, call.Name, arguments)
		if err != nil {
			return err
		}
		answer := &row.Batch{Len: 1}
		for _, n := range results {
			answer.Cols = append(answer.Cols, row.Vector{Kind: row.KindInt64, Bits: []uint64{uint64(n)}})
		}
		return f.returned.Add(answer)
	}
}

func (b *binder) procedureArguments(call *ast.Call, p procedure) (arguments row.Row) {
	for i, given := range call.Args {
		name := strings.ToLower(call.Names[i])
		if name == "" && i < len(p.parameters) {
			name = p.parameters[i]
		}
		if _, repeated := arguments.Get(name); repeated || !slices.Contains(p.parameters, name) {
			b.failf(given.Start(), "%s takes each of these once: %s", call.Name, strings.Join(p.parameters, ", "))
		}
		cast := b.at(given.Start()).ImplicitCast(b.constant(given, "CALL"), parameterTypes[name])
		value, err := expr.Env{Context: b.ctx}.EvalRow(cast, nil, nil)
		b.check(given.Start(), err)
		if value.IsNull() {
			b.failf(given.Start(), "The argument %s cannot be null", name)
		}
		arguments = append(arguments, row.Cell{Name: name, Value: value})
	}
	if _, given := arguments.Get("table"); !given {
		b.failf(call.Pos, "%s needs the name of a table, as in %[1]s('database.table')", call.Name)
	}
	return arguments
}
