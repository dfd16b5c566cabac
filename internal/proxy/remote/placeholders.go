package remote

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/internal/expr/ytql/syntax"
	"github.com/miniyt/miniyt/yt/yson"
)

// spellDoubles writes into the text of a query the placeholders whose doubles a cluster would round.
// Most versions turn a placeholder into text with six decimals, but read a literal exactly.
func spellDoubles(params command.Params) error {
	var (
		values  map[string]any
		query   string
		version int
	)
	// The cluster says what is wrong with parameters of other shapes.
	if yson.Unmarshal(params["placeholder_values"], &values) != nil || yson.Unmarshal(params["query"], &query) != nil {
		return nil //nolint:nilerr // see above
	}
	literals := map[string]string{}
	for name, value := range values {
		if !wouldBeRounded(value) {
			continue
		}
		if text, ok := literal(value); ok {
			literals[name] = text
		}
	}
	if len(literals) == 0 {
		return nil
	}
	_ = yson.Unmarshal(params["syntax_version"], &version) // it may be absent
	spelt, err := yson.MarshalFormat(syntax.Substitute(query, version >= 2, literals), yson.FormatBinary)
	params["query"] = spelt
	return err
}

func wouldBeRounded(value any) bool {
	switch v := value.(type) {
	case []any:
		return slices.ContainsFunc(v, wouldBeRounded)
	case float64:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'f', 6, 64), 64)
		return rounded != v && !math.IsNaN(v)
	}
	return false
}

// literal spells a scalar or a list, and reports false for what no placeholder may hold.
func literal(value any) (text string, ok bool) {
	if list, isList := value.([]any); isList {
		items := make([]string, len(list))
		for i := range list {
			items[i], ok = literal(list[i])
			if !ok {
				return "", false
			}
		}
		return "(" + strings.Join(items, ", ") + ")", true
	}
	v, err := rowcodec.ToValue(value)
	switch {
	case err != nil || v.Kind() == row.KindAny:
		return "", false
	case v.Kind() != row.KindDouble:
		return syntax.FormatValue(v), true
	case math.IsInf(v.Double(), 0):
		return syntax.FormatValue(v), true
	}
	// All 17 digits, and the point that a cluster's lexer needs before an exponent.
	return strconv.FormatFloat(v.Double(), 'e', 16, 64), !math.IsNaN(v.Double())
}
