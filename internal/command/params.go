package command

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/setting"
	"github.com/miniyt/miniyt/internal/base/tags"
	"github.com/miniyt/miniyt/yt/yson"
)

// Params are the parameters of a command as they cross the wire.
type Params map[string]yson.RawValue

// InProcess is implemented by a command that can hold something that does not cross the wire.
type InProcess interface {
	// InProcessOnly returns the refusal for a dialled client, or nil if the command can be sent.
	InProcessOnly() error
}

// synonyms maps a parameter to the other name that it goes by.
var synonyms = map[string]string{
	"ping_ancestor_transactions": "ping_ancestors",
	"include_runtime":            "include_scheduler",
	"preserve_modification_time": "preserve_modifcation_time",
}

// ParamsOf returns the parameters of cmd, in binary YSON.
func ParamsOf(cmd Command) (Params, error) {
	params, v := Params{}, reflect.ValueOf(cmd).Elem()
	for _, field := range InfoOf(cmd).fields() {
		value, ok := field.Get(v)
		if !ok || field.Omitted(value) {
			continue
		}
		raw, err := yson.MarshalFormat(value.Addr().Interface(), yson.FormatBinary)
		if err != nil {
			return nil, errs.Generic("Error writing parameter /%s: %w", field.Name, err)
		}
		if !isEntity(raw) {
			params[field.Name] = raw
		}
	}
	return params, nil
}

func (i *Info) fields() []tags.Field { return tags.Of(i.typ).Fields }

// Parameters returns the names of the command's parameters, in the order of their declaration.
func (i *Info) Parameters() []string {
	var names []string
	for _, field := range i.fields() {
		names = append(names, field.Name)
	}
	return names
}

// Takes reports whether the command declares a parameter.
func (i *Info) Takes(name string) bool {
	return slices.ContainsFunc(i.fields(), func(f tags.Field) bool { return f.Name == name })
}

// DecodeParams builds a command as leniently as a cluster does: unknown names are ignored, an
// entity means "not given", and a boolean may be spelt as a string. It refuses [Info.Unsupported].
func (i *Info) DecodeParams(params Params) (Command, error) {
	cmd := i.New()
	if err := i.Fill(cmd, params); err != nil {
		return nil, err
	}
	return cmd, nil
}

// Fill is [Info.DecodeParams] into a command that [Info.New] has made.
func (i *Info) Fill(cmd Command, params Params) error {
	if err := setting.Check(i.Unsupported(), "parameter", params); err != nil {
		return err
	}
	v := reflect.ValueOf(cmd).Elem()
	for _, field := range i.fields() {
		raw, given := params[field.Name]
		if synonym, has := synonyms[field.Name]; has && !given {
			raw, given = params[synonym]
		}
		if !given || isEntity(raw) {
			continue
		}
		target, err := field.Alloc(v)
		if err == nil {
			err = decodeLeniently(raw, target)
		}
		if err != nil {
			return errs.BadParameter(field.Name, err)
		}
	}
	return nil
}

// Get decodes one parameter as [Info.DecodeParams] would, and leaves target alone if it is not given.
func (p Params) Get(name string, target any) error {
	raw, given := p[name]
	if !given || isEntity(raw) {
		return nil
	}
	if err := decodeLeniently(raw, reflect.ValueOf(target).Elem()); err != nil {
		return errs.BadParameter(name, err)
	}
	return nil
}

func isEntity(raw yson.RawValue) bool { return len(raw) == 1 && raw[0] == '#' }

// decodeLeniently pays for a tree of values only when the plain reading fails.
func decodeLeniently(raw yson.RawValue, target reflect.Value) error {
	err := yson.Unmarshal(raw, target.Addr().Interface())
	if _, mistyped := errors.AsType[*yson.TypeError](err); !mistyped {
		return err
	}
	var tree any
	if err := yson.Unmarshal(raw, &tree); err != nil {
		return err
	}
	if raw, err = yson.MarshalFormat(coerce(tree, target.Type()), yson.FormatBinary); err != nil {
		return err
	}
	return yson.Unmarshal(raw, target.Addr().Interface())
}

// coerce respells the scalars of a decoded value to suit the Go type t. It changes v.
func coerce(v any, t reflect.Type) any {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch v := v.(type) {
	case string:
		if t.Kind() == reflect.Bool && (v == "true" || v == "false") {
			return v == "true"
		}
		// A query string has no other way to give these.
		if n, err := strconv.ParseFloat(v, 64); err == nil && t.Kind() == reflect.Float64 {
			return n
		}
		if n, err := strconv.ParseUint(v, 10, 64); err == nil && t.Kind() == reflect.Uint64 {
			return n
		}
	case int64:
		if t.Kind() == reflect.Float64 {
			return float64(v)
		}
		if t.Kind() == reflect.Bool && (v == 0 || v == 1) {
			return v == 1
		}
	case []any:
		for i := 0; i < len(v) && t.Kind() == reflect.Slice; i++ {
			v[i] = coerce(v[i], t.Elem())
		}
	case map[string]any:
		if t.Kind() == reflect.Struct {
			coerceFields(v, tags.Of(t).Fields)
		}
	case *yson.ValueWithAttrs:
		if t.Kind() != reflect.Struct {
			v.Value = coerce(v.Value, t)
		} else if fields := tags.Of(t); fields.Value != nil {
			coerceFields(v.Attrs, fields.Attrs)
			v.Value = coerce(v.Value, fields.Value.Type)
		}
	}
	return v
}

func coerceFields(m map[string]any, fields []tags.Field) {
	for _, field := range fields {
		if item := m[field.Name]; item != nil {
			m[field.Name] = coerce(item, field.Type)
		} else {
			delete(m, field.Name)
		}
	}
}
