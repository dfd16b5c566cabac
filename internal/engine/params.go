package engine

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/yson"
)

// maxKeptDepth bounds a parameter that records and answers hold as YSON, some levels down. One near
// [yson.MaxDepth] would be accepted, and then fail every checkpoint, backup and listing.
const maxKeptDepth = yson.MaxDepth / 2

// checkNesting refuses a value that is too deep to be kept. Its syntax is left to its parser.
func checkNesting(name string, value yson.RawValue) error {
	r := yson.NewReaderFromBytes(value)
	for depth := 0; depth <= maxKeptDepth; {
		switch event, err := r.Next(false); {
		case err != nil || event == yson.EventEOF:
			return nil //nolint:nilerr // The parser reports it, and says more.
		case event == yson.EventBeginList || event == yson.EventBeginMap || event == yson.EventBeginAttrs:
			depth++
		case event == yson.EventEndList || event == yson.EventEndMap || event == yson.EventEndAttrs:
			depth--
		}
	}
	return errs.Generic("Parameter /%s is nested more than %d deep", name, maxKeptDepth)
}
