package selectrows

import (
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/expr/fn"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/internal/rowcodec"
)

// maxListDepth is how deep a placeholder's lists may nest. The grammar has use for two levels.
const maxListDepth = 16

// placeholders is the placeholder_values of a request, split into what a plan depends on and what
// it takes as parameters.
type placeholders struct {
	cells   row.Row // by name
	values  []syntax.Placeholder
	scalars []row.Value
	shape   []byte // the names, the kinds of the scalars, and the brackets of the lists
	// extracted tells that the scalars are literals of the text.
	extracted bool
}

// extract stands in for the placeholders of a query that has none, and returns the rest of its text.
func (p *placeholders) extract(text string, version2 bool) (template string) {
	template, p.scalars = syntax.Template(text, version2)
	for _, v := range p.scalars {
		p.shape = append(p.shape, byte(v.Kind()))
	}
	p.extracted = true
	return template
}

func (p *placeholders) read(given any) (err error) {
	if given == nil {
		return nil
	}
	if p.cells, err = rowcodec.AppendRow(nil, given); err != nil {
		return fn.Errorf("Incorrect placeholder argument: a map is expected: %w", err)
	}
	slices.SortFunc(p.cells, func(a, b row.Cell) int { return strings.Compare(a.Name, b.Name) })
	p.values, p.scalars = make([]syntax.Placeholder, len(p.cells)), make([]row.Value, 0, len(p.cells))
	p.shape = make([]byte, 0, 64)
	for i, cell := range p.cells {
		p.shape = append(append(strconv.AppendInt(p.shape, int64(len(cell.Name)), 10), ':'), cell.Name...)
		var ok bool
		if p.values[i], ok = p.add(cell.Value, 0); !ok {
			return fn.Errorf("Incorrect YSON placeholder %q: it may hold scalars and lists, but no maps or attributes", cell.Name)
		}
	}
	return nil
}

func (p *placeholders) add(v row.Value, depth int) (_ syntax.Placeholder, ok bool) {
	if v.Kind() != row.KindAny {
		p.scalars, p.shape = append(p.scalars, v), append(p.shape, byte(v.Kind()))
		return syntax.Placeholder{Literal: syntax.Literal{Value: v, Param: len(p.scalars)}}, true
	}
	items, err := fn.Items(v)
	if err != nil || v.Bytes()[0] != '[' || depth == maxListDepth {
		return syntax.Placeholder{}, false
	}
	list := syntax.Placeholder{IsList: true, Items: make([]syntax.Placeholder, len(items))}
	p.shape = append(p.shape, '[')
	for i, item := range items {
		if list.Items[i], ok = p.add(item, depth+1); !ok {
			return list, false
		}
	}
	p.shape = append(p.shape, ']')
	return list, true
}

func (p *placeholders) find(name string) (syntax.Placeholder, error) {
	i, found := slices.BinarySearchFunc(p.cells, name, func(c row.Cell, name string) int { return strings.Compare(c.Name, name) })
	if !found {
		return syntax.Placeholder{}, fn.Errorf("Placeholder was not found: placeholder_values has no %q", name)
	}
	return p.values[i], nil
}
