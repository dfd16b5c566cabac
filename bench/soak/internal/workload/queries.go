package workload

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt/ypath"
)

const (
	staticFacts  = root + "/queries/static"
	dynamicFacts = root + "/queries/dynamic"
	factCount    = 20_000
	factGroups   = 37
)

type fact struct {
	ID    int64 `yson:"id,key"`
	Kind  int64 `yson:"kind"`
	Value int64 `yson:"value"`
}

// facts are the rows that queries and operations read. No two have one value.
var facts = func() []fact {
	all := make([]fact, factCount)
	for i := range int64(factCount) {
		all[i] = fact{i, i % factGroups, i * 7919 % 1_000_003}
	}
	return all
}()

// someFacts returns a run of facts, and its bounds.
func (c Client) someFacts() (rows []fact, from, to int) {
	count := Skewed(c.Rand, factCount)
	from = c.Rand.IntN(factCount - count + 1)
	return facts[from : from+count], from, from + count
}

// pair is a row of an answer.
type pair struct {
	K int64 `yson:"k"`
	V int64 `yson:"v"`
}

// statements are SQL over the facts from one id up to another, each with its model.
var statements = []struct {
	text   string
	answer func([]fact) []pair
}{
	{"SELECT kind AS k, sum(value) AS v FROM [" + string(staticFacts) + "] WHERE id >= ? AND id < ? GROUP BY kind ORDER BY k", sumsByKind},
	{"SELECT s.kind AS k, sum(d.value) AS v FROM [" + string(staticFacts) + "] s JOIN [" + string(dynamicFacts) + "] d ON s.value = d.value " +
		"WHERE s.id >= ? AND s.id < ? GROUP BY s.kind ORDER BY k", sumsByKind},
	{"SELECT id AS k, value AS v FROM [" + string(dynamicFacts) + "] WHERE id >= ? AND id < ? ORDER BY value", byValue},
	{"SELECT id AS k, sum(value) OVER (PARTITION BY kind ORDER BY id) AS v FROM [" + string(staticFacts) + "] WHERE id >= ? AND id < ? ORDER BY k", runningSums},
}

func sumsByKind(rows []fact) (answer []pair) {
	sums := map[int64]int64{}
	for _, f := range rows {
		sums[f.Kind] += f.Value
	}
	for _, kind := range slices.Sorted(maps.Keys(sums)) {
		answer = append(answer, pair{kind, sums[kind]})
	}
	return answer
}

func byValue(rows []fact) (answer []pair) {
	for _, f := range rows {
		answer = append(answer, pair{f.ID, f.Value})
	}
	slices.SortFunc(answer, func(a, b pair) int { return cmp.Compare(a.V, b.V) })
	return answer
}

func runningSums(rows []fact) (answer []pair) {
	var sums [factGroups]int64
	for _, f := range rows {
		sums[f.Kind] += f.Value
		answer = append(answer, pair{f.ID, sums[f.Kind]})
	}
	return answer
}

// analyst queries the facts, and keeps some answers in a table of its own.
type analyst struct {
	saved ypath.Path
	rows  model[[]pair]
}

func prepareQueries(ctx context.Context, c miniyt.Client) error {
	table, err := miniyt.EnsureTable[fact](ctx, c, dynamicFacts)
	if err != nil {
		return err
	}
	if err := table.Put(ctx, facts...); err != nil {
		return err
	}
	return miniyt.WriteRows(ctx, c, staticFacts, slices.Values(facts))
}

func joinQueries(ctx context.Context, c miniyt.Client, number int) (Actor, error) {
	a := &analyst{saved: home("queries", number)}
	return a, miniyt.WriteRows(ctx, c, a.saved, slices.Values([]pair{}))
}

func (a *analyst) Step(ctx context.Context, c Client) error {
	rows, from, to := c.someFacts()
	s := statements[c.Rand.IntN(len(statements))]
	switch c.Rand.IntN(6) {
	case 0:
		query := fmt.Sprintf("kind AS k, sum(value) AS v FROM [%s] WHERE id >= %d AND id < %d GROUP BY kind ORDER BY k LIMIT 100", dynamicFacts, from, to)
		return wantRows(query, miniyt.Select[pair](ctx, c, query), sumsByKind(rows))
	case 1:
		return a.rows.change(sumsByKind(rows), func() error {
			_, err := c.Exec(ctx, fmt.Sprintf("CREATE OR REPLACE TABLE [%s] AS %s", a.saved, statements[0].text), from, to)
			return err
		})
	case 2: // it leaves after the first row
		for got, err := range miniyt.Query[pair](ctx, c, s.text, from, to) {
			return cmp.Or(err, same(s.text, got, s.answer(rows)[0]))
		}
		return fmt.Errorf("%s: no rows", s.text)
	default:
		return wantRows(s.text, miniyt.Query[pair](ctx, c, s.text, from, to), s.answer(rows))
	}
}

func (a *analyst) Check(ctx context.Context, c Client) error {
	rows, err := collect(miniyt.ReadRows[pair](ctx, c, a.saved))
	if err != nil {
		return err
	}
	return a.rows.observe("saved answer", rows)
}
