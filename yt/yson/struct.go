package yson

import (
	"errors"
	"fmt"
	"path"
	"reflect"

	"github.com/miniyt/miniyt/internal/base/tags"
)

// structCodec converts a struct as its tags say.
type structCodec struct {
	fields, attrs fieldList
	value         *field
	allAttrs      *tags.Field
	allAttrsMap   *mapCodec // nil if allAttrs is not a map
}

type field struct {
	tags.Field
	codec     *codec
	binaryKey []byte // the name and "=", encoded
}

type fieldList struct {
	list  []field
	index map[string]int
}

func (cc compiler) structCodec(t reflect.Type) *structCodec {
	layout := tags.Of(t)
	s := &structCodec{fields: cc.fieldList(layout.Fields), attrs: cc.fieldList(layout.Attrs), allAttrs: layout.AllAttrs}
	if f := layout.Value; f != nil {
		s.value = &field{Field: *f, codec: cc.codec(f.Type)}
	}
	if f := layout.AllAttrs; f != nil && f.Type.Kind() == reflect.Map {
		s.allAttrsMap = cc.mapCodec(f.Type)
	}
	return s
}

func (cc compiler) fieldList(fields []tags.Field) fieldList {
	l := fieldList{list: make([]field, len(fields)), index: make(map[string]int, len(fields))}
	for i, f := range fields {
		l.list[i] = field{Field: f, codec: cc.codec(f.Type), binaryKey: binaryKey(f.Name)}
		l.index[f.Name] = i
	}
	return l
}

func (s *structCodec) attrsNotAMap() error {
	return fmt.Errorf("yson: field %s has the option attrs, but is not a map", s.allAttrs.Name)
}

func (s *structCodec) encode(w *Writer, v reflect.Value) {
	if s.allAttrs != nil {
		s.encodeAllAttrs(w, v)
	} else if s.attrs.anyPresent(v) {
		w.BeginAttrs()
		s.attrs.encode(w, v)
		w.EndAttrs()
	}
	if s.value == nil {
		w.BeginMap()
		s.fields.encode(w, v)
		w.EndMap()
	} else if value, ok := s.value.Get(v); ok {
		s.value.codec.encode(w, value)
	} else {
		w.Entity()
	}
}

func (s *structCodec) encodeAllAttrs(w *Writer, v reflect.Value) {
	if s.allAttrsMap == nil {
		w.fail(s.attrsNotAMap())
	} else if attrs, ok := s.allAttrs.Get(v); ok && attrs.Len() > 0 {
		w.BeginAttrs()
		s.allAttrsMap.encodeItems(w, attrs)
		w.EndAttrs()
	}
}

func (l *fieldList) anyPresent(v reflect.Value) bool {
	for i := range l.list {
		if value, ok := l.list[i].Get(v); ok && !l.list[i].Omitted(value) {
			return true
		}
	}
	return false
}

func (l *fieldList) encode(w *Writer, v reflect.Value) {
	for i := 0; i < len(l.list) && w.err == nil; i++ {
		f := &l.list[i]
		value, ok := f.Get(v)
		if !ok || (f.OmitEmpty || f.OmitZero) && f.Omitted(value) {
			continue
		}
		if w.config.Format == FormatBinary && w.state == wantKey {
			w.buf, w.state = append(w.buf, f.binaryKey...), wantValue
		} else {
			w.MapKeyString(f.Name)
		}
		f.codec.encode(w, value)
	}
}

func (s *structCodec) decode(r *Reader, v reflect.Value) error {
	if s.allAttrs != nil || len(s.attrs.list) > 0 {
		if err := s.decodeAttrs(r, v); err != nil {
			return err
		}
	}
	if s.value != nil {
		value, err := s.value.Alloc(v)
		if err != nil {
			return err
		}
		return s.value.codec.decode(r, value)
	}
	if ok, err := r.enter(v, EventBeginMap); !ok {
		return err
	}
	return s.fields.decode(r, v)
}

func (s *structCodec) decodeAttrs(r *Reader, v reflect.Value) error {
	event, err := r.next()
	switch {
	case err != nil:
		return err
	case event != EventBeginAttrs:
		r.Undo(event)
		return nil
	case s.allAttrs == nil:
		return s.attrs.decode(r, v)
	case s.allAttrsMap == nil:
		return s.attrsNotAMap()
	}
	attrs, err := s.allAttrs.Alloc(v)
	if err != nil {
		return err
	}
	return s.allAttrsMap.decodeItems(r, attrs)
}

// decode reads items up to the closing token, and that too.
func (l *fieldList) decode(r *Reader, v reflect.Value) error {
	// Keys mostly come in the order of the fields, which saves looking them up.
	for next := 0; ; {
		event, err := r.next()
		if event != EventKey {
			return err
		}
		i, known := next, true
		if i == len(l.list) || l.list[i].Name != string(r.str) {
			i, known = l.index[string(r.str)]
		}
		if known {
			next, err = i+1, l.list[i].decode(r, v)
		} else {
			err = r.Skip()
		}
		if err != nil {
			return err
		}
	}
}

func (f *field) decode(r *Reader, v reflect.Value) error {
	value, err := f.Alloc(v)
	if err == nil {
		err = f.codec.decode(r, value)
	}
	if err == nil {
		return nil
	}
	if mismatch, ok := errors.AsType[*TypeError](err); ok {
		mismatch.Field = path.Join(f.Name, mismatch.Field)
	}
	return err
}
