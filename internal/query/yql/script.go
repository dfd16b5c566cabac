package yql

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/expr"
	"github.com/miniyt/miniyt/internal/expr/textpos"
	"github.com/miniyt/miniyt/internal/query/exec"
	"github.com/miniyt/miniyt/internal/query/plan"
	"github.com/miniyt/miniyt/internal/query/sql/typing"
	"github.com/miniyt/miniyt/internal/query/yql/syntax"
	"github.com/miniyt/miniyt/internal/query/yql/yqlval"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// script is one run. At the first error it panics with a refusal, which [Run] recovers.
type script struct {
	Request
	settings
	ctx context.Context
	// written has the paths that have been changed since the last commit.
	written map[string]bool
	changed bool // something has been written or dropped since then
	terms   int
	// seed is unique to the run. It names its temporary tables, and draws its random numbers.
	seed        string
	temporaries map[string]bool
	marks       map[*syntax.Mark]vantage
	variables   map[*syntax.Variable]value
}

type refusal struct{ error }

// Run runs the statements of a script in turn, until one fails.
func Run(ctx context.Context, r Request) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case refusal:
			err = yterrors.Errorf(codeOfIssues, "There are some issues: %w", cause.error)
		default:
			panic(cause)
		}
	}()
	s := &script{
		Request: r, ctx: ctx, seed: rand.Text(), written: map[string]bool{}, temporaries: map[string]bool{},
		marks: map[*syntax.Mark]vantage{}, variables: map[*syntax.Variable]value{},
	}
	parsed, err := syntax.Parse(r.Text)
	check(err)
	s.runAll(parsed.Statements)
	for path := range s.temporaries {
		check(s.Host.Drop(path))
	}
	return nil
}

// check stops the script with an error that needs no place in its text.
func check(err error) {
	if err != nil {
		panic(refusal{err})
	}
}

func (s *script) failf(at syntax.Node, format string, args ...any) {
	panic(refusal{textpos.Errorf(s.Text, int(at.Start()), format, args...)})
}

// because stops the script at a place in its text, if there is a cause.
func (s *script) because(cause error, at syntax.Node, format string, args ...any) {
	if cause != nil {
		located := textpos.Errorf(s.Text, int(at.Start()), format, args...)
		located.InnerErrors = append(located.InnerErrors, yterrors.Convert(cause))
		panic(refusal{located})
	}
}

// at returns the rules of types, applied at a place in the text.
func (s *script) at(n syntax.Node) yqlval.Site {
	return yqlval.Site{Failf: func(format string, args ...any) { s.failf(n, format, args...) }}
}

func (s *script) runAll(statements []syntax.Node) {
	for _, statement := range statements {
		s.run(statement)
	}
}

func (s *script) run(statement syntax.Node) {
	b := &binder{script: s, opened: map[opening]int{}}
	b.spend(statement, &b.terms, maxTerms, "terms")
	switch statement := statement.(type) {
	case *syntax.Mark:
		s.marks[statement] = vantage{s.Host.Keep(), s.pathPrefix}
	case *syntax.Evaluate:
		b.branch(statement)
	case *syntax.Discard:
		b.execute(b.query(statement.Query), nil, drain)
	case *syntax.Pragma:
		b.pragma(statement)
	case *syntax.Use:
		s.because(s.Host.CheckCluster(statement.Cluster), statement, "Cannot use the cluster")
	case *syntax.Commit:
		s.commit()
	case *syntax.Drop:
		path := b.writtenPath(statement.Table)
		s.because(s.Host.Drop(path), statement, "Cannot drop table %s", path)
	case *syntax.Insert:
		b.insert(statement)
	case *syntax.Query:
		b.answer(statement)
	}
	if s.autoCommit {
		s.commit()
	}
}

// branch runs the body of an EVALUATE as many times as it asks, or else what follows its ELSE.
func (b *binder) branch(e *syntax.Evaluate) {
	if e.Item == nil {
		if b.evaluate(e.Over, yqlval.Bool, "The condition of EVALUATE IF").Boolean() {
			b.runAll(e.Body)
		} else {
			b.runAll(e.Else)
		}
		return
	}
	const place = "The list of EVALUATE FOR"
	list, isList := yqlval.Bare(b.constant(e.Over, place).Type).(schema.List)
	if !isList {
		b.failf(e.Over, "EVALUATE FOR takes a list")
	}
	items := yqlval.Items(b.evaluate(e.Over, list, place))
	for _, item := range items {
		b.spend(e, &b.terms, maxTerms, "terms")
		b.variables[e.Item] = yqlval.Const(list.Item, item)
		b.runAll(e.Body)
	}
	if len(items) == 0 {
		b.runAll(e.Else)
	}
}

func drain(rows *row.Unbatched) error {
	for {
		if _, err := rows.Next(); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *script) commit() {
	if !s.changed {
		return
	}
	s.changed = false
	clear(s.written)
	check(s.Host.Commit(s.ctx))
}

func (b *binder) answer(q *syntax.Query) {
	r := b.query(q)
	for i, c := range r.columns {
		if parts, _ := yqlval.PartsOf(c.Type); parts != nil && parts[0] == yqlval.Void {
			r.columns[i].value = yqlval.Const(yqlval.Null, row.Value{}) // as a cluster shows [] and {}
		}
	}
	b.execute(r, b.schemaOf(q, r.columns), func(rows *row.Unbatched) error {
		if b.Dry {
			return nil
		}
		return b.Result(rows)
	})
}

// schemaOf returns the strict schema that holds some columns.
func (b *binder) schemaOf(at syntax.Node, columns []column) *schema.Schema {
	s := &schema.Schema{Strict: new(true)}
	for _, c := range columns {
		t := c.Type
		if t == yqlval.YSON {
			t = yqlval.OrNull(t) // no column of that type is required
		}
		if !yqlval.IsStorable(t) {
			b.failf(at, "A value of type %.200s cannot be a result or be stored", yqlval.NameOf(t))
		}
		s.Columns = append(s.Columns, schema.Column{Name: c.name, ComplexType: t}.Normalize())
	}
	return s
}

// execute runs a plan, and hands its rows to use.
func (b *binder) execute(r relation, s *schema.Schema, use func(*row.Unbatched) error) {
	if b.Dry {
		r.node = &plan.Limit{Input: r.node, Count: typing.Integer(0)}
	}
	options := b.Options
	options.Tables = b.tables
	program, err := exec.Prepare(r.plan(), exec.NewSampler(b.ctx, b.tables, nil, new(exec.Distincts)))
	check(err)
	batches, err := program.Run(b.ctx, options)
	check(err)
	check(errors.Join(use(row.Unbatch(batches, r.names(), s)), batches.Close()))
}

// evaluate returns the value of an expression that draws on no rows.
func (b *binder) evaluate(n syntax.Node, t yqlval.Type, place string) row.Value {
	v := b.at(n).Convert(b.constant(n, place), yqlval.OrNull(t), place)
	result, err := expr.Env{Context: b.ctx}.EvalRow(v.Expr, nil, nil)
	b.because(err, n, "Cannot compute %s", strings.ToLower(place))
	return result
}

// constant binds an expression that draws on no rows.
func (b *binder) constant(n syntax.Node, place string) yqlval.Value {
	k := b.newBlock(nil)
	v := k.whole(n)
	if !v.Expr.Invariant() {
		b.at(n).Unsupported(place + " that depends on a query")
	}
	return v
}
