package static

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/data/rowcodec"
	"github.com/miniyt/miniyt/yt/ypath"
)

// PathAttribute reads an attribute for which a rich path has no field. It is zero if it is absent.
func PathAttribute[T any](path ypath.Rich, name string) (value T, err error) {
	given := path.Attributes[name]
	if _, flag := any(value).(bool); flag && (given == "true" || given == "false") {
		given = given == "true"
	}
	if given == nil {
		return value, nil
	}
	if err := rowcodec.Convert(given, &value); err != nil {
		return value, errs.Generic("Error parsing attribute %q of path %s: %w", name, path.Path, err)
	}
	return value, nil
}
