package typecheck

import (
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/yson"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// CheckKey refuses, with code 303, a value that has no place in the order of keys: one that holds
// a map or attributes.
func CheckKey(v row.Value) error {
	if v.Kind() != row.KindAny {
		return nil
	}
	for r := yson.NewReaderFromBytes(v.YSON()); ; {
		switch event, err := r.Next(false); {
		case err != nil || event == yson.EventEOF:
			return err
		case event == yson.EventBeginMap || event == yson.EventBeginAttrs:
			return yterrors.Errorf(yterrors.CodeIncomparableTypes, "A key cannot hold a map or attributes, which are not comparable")
		}
	}
}
