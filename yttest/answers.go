package yttest

import (
	"github.com/miniyt/miniyt/internal/fake"
	"github.com/miniyt/miniyt/yt"
)

// Answer is the outcome that a test gives to some queries of the tracker, in place of running them. With
// none of Results, Err and Hang, they complete with no result.
type Answer struct {
	// Engine matches the queries of one engine. The empty one matches all.
	Engine yt.QueryEngine
	// Contains matches the queries that have this in their text. The empty one matches all.
	Contains string

	// Results has the rows of each result: a slice of structs or maps, or a list of them as text YSON.
	// The types of the columns are those of the values.
	Results []any
	// Err fails the query.
	Err error
	// Hang keeps the query running until it is aborted.
	Hang bool
}

// AnswerQueries makes every later query that matches a take its outcome, whichever client starts it and whatever
// its engine. If several answers match, the newest wins. An answer that no query takes fails the test.
func (c *Cluster) AnswerQueries(a Answer) {
	c.t.Helper()
	c.check(c.control.AnswerQueries(fake.Answer(a)))
}
