package server

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yson"
)

const maxQueryDepth = 32

// parseQuery reads parameters from a query string, in which a[b]=x, a[0]=x and a[]=x nest. Unlike
// [url.ParseQuery] it keeps their order, and takes a semicolon, which YSON is full of, as text.
func parseQuery(query string) (command.Params, error) {
	if query == "" {
		return nil, nil
	}
	tree := map[string]any{}
	for pair := range strings.SplitSeq(query, "&") {
		if err := addQueryPair(tree, pair); err != nil {
			return nil, err
		}
	}
	params := command.Params{}
	for name, node := range tree {
		raw, err := yson.MarshalFormat(withAttributes(node), yson.FormatBinary)
		if err != nil {
			return nil, err
		}
		params[name] = raw
	}
	return params, nil
}

func addQueryPair(tree map[string]any, pair string) error {
	key, text, _ := strings.Cut(pair, "=")
	key, keyErr := url.QueryUnescape(key)
	text, textErr := url.QueryUnescape(text)
	if keyErr != nil || textErr != nil {
		return errs.Generic("The query string has a malformed escape")
	}
	var value any = text
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		value = n
	}
	name, rest, nested := strings.Cut(key, "[")
	var steps []string
	if nested {
		steps = strings.Split(strings.TrimSuffix(rest, "]"), "][")
	}
	ok := len(steps) <= maxQueryDepth && (!nested || strings.HasSuffix(rest, "]"))
	if ok {
		tree[name], ok = insert(tree[name], steps, value)
	}
	if !ok {
		return errs.Generic("Parameter %.200q of the query string is malformed, or does not fit those before it", key)
	}
	return nil
}

// insert puts value at steps below node, and returns the changed node.
func insert(node any, steps []string, value any) (_ any, ok bool) {
	if len(steps) == 0 {
		return value, true
	}
	index, err := strconv.Atoi(steps[0])
	if steps[0] != "" && err != nil {
		m, isMap := node.(map[string]any)
		if node == nil {
			m = map[string]any{}
		} else if !isMap {
			return nil, false
		}
		m[steps[0]], ok = insert(m[steps[0]], steps[1:], value)
		return m, ok
	}
	list, isList := node.([]any)
	if steps[0] == "" || index == len(list) {
		index, list = len(list), append(list, nil)
	}
	if node != nil && !isList || index < 0 || index >= len(list) {
		return nil, false
	}
	list[index], ok = insert(list[index], steps[1:], value)
	return list, ok
}

func withAttributes(node any) any {
	m, _ := node.(map[string]any)
	value, ok := m["$value"]
	if !ok {
		return node
	}
	attributes, _ := m["$attributes"].(map[string]any)
	return &yson.ValueWithAttrs{Attrs: attributes, Value: value}
}
