package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// Paging selects one page of a listing.
type Paging struct {
	// PageNo counts from 1, which is the default.
	PageNo int
	// PageSize is at most 1000. The default is 10.
	PageSize int
}

// Page is one page of a listing. Past the last page it has no items.
type Page[T any] struct {
	Items      []T
	PageNo     int
	PageSize   int
	TotalCount int // of the matches on all pages
}

const (
	defaultPageSize = 10
	maxPageSize     = 1000
)

func paginate[T any](all []T, p Paging) (Page[T], error) {
	page := Page[T]{Items: []T{}, PageNo: cmp.Or(p.PageNo, 1), PageSize: cmp.Or(p.PageSize, defaultPageSize), TotalCount: len(all)}
	if page.PageNo < 1 || page.PageSize < 1 || page.PageSize > maxPageSize {
		return Page[T]{}, badRequest("pageNo must be at least 1, and pageSize from 1 to %d", maxPageSize)
	}
	if skipped := page.PageNo - 1; skipped <= len(all)/page.PageSize {
		rest := all[skipped*page.PageSize:]
		page.Items = append(page.Items, rest[:min(len(rest), page.PageSize)]...)
	}
	return page, nil
}

const summaryAttribute = stored.SummaryAttribute

// summary is the value of that attribute.
type summary[T any] struct {
	Value T `yson:"value"`
	// Order grows with each node that is created, and survives a rename.
	Order uint64 `yson:"order"`
}

// listSummaries returns the summaries of the children of path that keep accepts, oldest first.
func listSummaries[T any](ctx context.Context, c *Catalog, path ypath.Path, keep func(T) bool) ([]T, error) {
	var children []struct {
		Name    string        `yson:",value"`
		Summary yson.RawValue `yson:"summary,attr"`
	}
	if err := c.cypress.ListNode(ctx, path, &children, &yt.ListNodeOptions{Attributes: []string{summaryAttribute}}); err != nil {
		return nil, err
	}
	var kept []summary[T]
	for _, child := range children {
		var s *summary[T]
		// A node that is not the catalog's must not hide those that are.
		if yson.Unmarshal(child.Summary, &s) == nil && s != nil && keep(s.Value) {
			kept = append(kept, *s)
		}
	}
	slices.SortFunc(kept, func(a, b summary[T]) int { return cmp.Compare(a.Order, b.Order) })
	values := make([]T, len(kept))
	for i, s := range kept {
		values[i] = s.Value
	}
	return values, nil
}

func matches(name, pattern string) bool { return strings.Contains(name, strings.ToLower(pattern)) }
