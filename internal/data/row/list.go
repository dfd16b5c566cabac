package row

import (
	"sync"

	"github.com/miniyt/miniyt/yt/yson"
)

type listReader struct {
	in      *yson.Reader
	decoder Decoder
}

var listReaders = sync.Pool{New: func() any { return &listReader{in: yson.NewReaderFromBytes(nil)} }}

// AppendItems appends the items of v, and reports whether it is a list. Attributes on the list itself
// are passed over.
func AppendItems(dst []Value, v Value) (_ []Value, isList bool) {
	if v.kind != KindAny {
		return dst, false
	}
	r := listReaders.Get().(*listReader)
	defer listReaders.Put(r)
	r.in.Reset(v.YSON())
	defer r.in.Reset(nil) // or the pool would keep the list's block in memory
	if event, _ := r.in.Next(true); event != yson.EventBeginList {
		return dst, false
	}
	for {
		if more, err := r.in.NextListItem(); !more {
			return dst, err == nil
		}
		item, err := r.decoder.Value(r.in)
		if err != nil {
			return dst, false
		}
		dst = append(dst, item)
	}
}
