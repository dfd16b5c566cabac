package main

import (
	"errors"
	"fmt"
	"go/types"
	"regexp"
	"strings"
)

// owner is left out of every line.
const owner = "github.com/miniyt/"

// declarations returns a line for each exported constant, variable, function, type, field and method of
// a package. It fails if one of them mentions a type that users cannot name.
func declarations(pkg *types.Package) ([]string, error) {
	l := &lister{prefix: "pkg " + strings.TrimPrefix(pkg.Path(), owner) + ", "}
	for _, name := range pkg.Scope().Names() {
		if object := pkg.Scope().Lookup(name); object.Exported() {
			l.current = name
			l.object(object)
		}
	}
	return l.lines, l.err
}

type lister struct {
	prefix  string
	current string // the name being listed, for errors
	lines   []string
	err     error
}

func (l *lister) add(format string, args ...any) {
	l.lines = append(l.lines, l.prefix+fmt.Sprintf(format, args...))
}

func (l *lister) object(object types.Object) {
	switch o := object.(type) {
	case *types.Const:
		l.add("const %s %s = %s", o.Name(), l.typ(o.Type()), o.Val().ExactString())
	case *types.Var:
		l.add("var %s %s", o.Name(), l.typ(o.Type()))
	case *types.Func:
		l.add("func %s%s%s", o.Name(), l.typeParams(o.Signature().TypeParams()), l.signature(o.Signature()))
	case *types.TypeName:
		switch t := o.Type().(type) {
		case *types.Alias:
			l.add("type %s%s = %s", o.Name(), l.typeParams(t.TypeParams()), l.typ(t.Rhs()))
		case *types.Named:
			l.named(t)
		}
	}
}

func (l *lister) named(t *types.Named) {
	head := "type " + t.Obj().Name() + l.typeParams(t.TypeParams())
	switch u := t.Underlying().(type) {
	case *types.Interface:
		l.iface(head+" interface", u)
		return
	case *types.Struct:
		l.add("%s struct", head)
		l.fields(head+" struct", u)
	default:
		l.add("%s %s", head, l.typ(u))
	}
	l.methods(t)
}

// iface names all the methods of an interface that users can implement on one more line, so that a
// new method loses that line. A sealed interface may grow.
func (l *lister) iface(head string, t *types.Interface) {
	var names []string
	for m := range t.Methods() {
		if m.Exported() {
			names = append(names, m.Name())
			l.add("%s, %s%s", head, m.Name(), l.signature(m.Signature()))
		}
	}
	if len(names) < t.NumMethods() {
		l.add("%s, sealed", head)
	} else {
		l.add("%s { %s }", head, strings.Join(names, ", "))
	}
}

func (l *lister) fields(head string, t *types.Struct) {
	for f := range t.Fields() {
		switch {
		case f.Exported() && f.Embedded():
			l.add("%s, embedded %s", head, l.typ(f.Type()))
		case f.Exported():
			l.add("%s, %s %s", head, f.Name(), l.typ(f.Type()))
		case f.Embedded():
			under := f.Type().Underlying()
			if pointer, ok := under.(*types.Pointer); ok {
				under = pointer.Elem().Underlying()
			}
			if promoted, ok := under.(*types.Struct); ok && promoted != t {
				l.fields(head, promoted)
			}
		}
	}
}

// methods leaves out those that come from an exported embedded field, whose own line stands for them.
func (l *lister) methods(t *types.Named) {
	ofValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		promoted := len(m.Index()) > 1 && t.Underlying().(*types.Struct).Field(m.Index()[0]).Exported()
		if promoted || !m.Obj().Exported() {
			continue
		}
		receiver := t.Obj().Name()
		if ofValue.Lookup(nil, m.Obj().Name()) == nil {
			receiver = "*" + receiver
		}
		l.add("method (%s) %s%s", receiver, m.Obj().Name(), l.signature(m.Type().(*types.Signature)))
	}
}

func (l *lister) typeParams(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	var params []string
	for p := range list.TypeParams() {
		params = append(params, p.Obj().Name()+" "+l.typ(p.Constraint()))
	}
	return "[" + strings.Join(params, ", ") + "]"
}

// signature leaves out the names of parameters, which are free to change.
func (l *lister) signature(s *types.Signature) string {
	params, results := l.tuple(s.Params()), l.tuple(s.Results())
	if last := len(params) - 1; s.Variadic() {
		params[last] = "..." + strings.TrimPrefix(params[last], "[]")
	}
	text := "(" + strings.Join(params, ", ") + ")"
	switch len(results) {
	case 0:
		return text
	case 1:
		return text + " " + results[0]
	}
	return text + " (" + strings.Join(results, ", ") + ")"
}

func (l *lister) tuple(t *types.Tuple) (texts []string) {
	for v := range t.Variables() {
		texts = append(texts, l.typ(v.Type()))
	}
	return texts
}

var unexportedName = regexp.MustCompile(`\w\.[a-z_]`)

func (l *lister) typ(t types.Type) string {
	if s, ok := t.(*types.Signature); ok {
		return "func" + l.signature(s)
	}
	internal := false
	text := types.TypeString(t, func(p *types.Package) string {
		internal = internal || isInternal(p.Path())
		return p.Name()
	})
	if internal || unexportedName.MatchString(text) {
		l.err = errors.Join(l.err, fmt.Errorf("%s%s mentions %s, which users cannot name", l.prefix, l.current, text))
	}
	return text
}
