package sqljson

import (
	"slices"
	"strconv"
	"strings"

	"github.com/miniyt/miniyt/internal/base/errs"
)

// Path leads to parts of a value. The zero value leads to the whole.
type Path []step

// step takes a member by its name, an item by its index, or, in a pointer, whichever there is.
type step struct {
	name          string
	index         int64 // from 0, or back from -1
	member, item  bool
	takesEveryOne bool
}

// Index returns the path to an item of an array.
func Index(i int64) Path { return Path{{index: i, item: true}} }

// Name returns the path to a member of an object.
func Name(name string) Path { return Path{{name: name, member: true}} }

// ParsePath reads "$.a[0]", the pointer "/a/0", or else the name of a member.
func ParsePath(text string) (path Path, err error) {
	switch {
	case strings.HasPrefix(text, "/"):
		return parsePointer(text), nil
	case text != "" && text[0] != '$':
		return Name(text), nil
	}
	for rest := strings.TrimPrefix(text, "$"); rest != ""; {
		s, after, ok := cutStep(rest)
		if !ok || len(path) == maxDepth {
			return nil, errs.Generic("Cannot read the JSON path %.100q: write it as $.name[0]", text)
		}
		path, rest = append(path, s), after
	}
	return path, nil
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

func parsePointer(text string) (path Path) {
	for _, name := range strings.SplitN(text[1:], "/", maxDepth+2) {
		index, err := strconv.ParseUint(name, 10, 63)
		path = append(path, step{name: pointerEscapes.Replace(name), index: int64(index), member: true, item: err == nil})
	}
	return path
}

func cutStep(text string) (s step, rest string, ok bool) {
	switch {
	case strings.HasPrefix(text, `."`):
		n := 1 + stringLength(text[1:])
		ok = n > 2 && text[n-1] == '"'
		return step{name: Unquote(text[1:n]), member: true}, text[n:], ok
	case text[0] == '.':
		n := 1 + strings.IndexAny(text[1:]+".", ".[")
		name := text[1:n]
		return step{name: name, member: true, takesEveryOne: name == "*"}, text[n:], name != "" && name != "**"
	case text[0] != '[':
		return s, "", false
	}
	index, rest, ok := strings.Cut(text[1:], "]")
	if index == "*" || index == "#" { // the second is past the end
		return step{item: true, index: 1 << 62, takesEveryOne: index == "*"}, rest, ok
	}
	n, err := strconv.ParseInt(strings.TrimPrefix(index, "#"), 10, 64)
	return step{item: true, index: n}, rest, ok && err == nil
}

// Wild reports whether the path has a "*", so that it may lead to many parts.
func (p Path) Wild() bool {
	return slices.ContainsFunc(p, func(s step) bool { return s.takesEveryOne })
}

// Find returns the part that a path with no "*" leads to.
func (p Path) Find(value string) (_ string, found bool) {
	value, found = Trim(value), true
	for i := 0; found && i < len(p); i++ {
		value, found = p[i].find(value)
	}
	return value, found
}

// Each visits every part that the path leads to.
func (p Path) Each(value string, visit func(string)) {
	switch value = Trim(value); {
	case len(p) == 0:
		visit(value)
	case !p[0].takesEveryOne:
		if part, found := p[0].find(value); found {
			p[1:].Each(part, visit)
		}
	case p[0].item:
		for item := range Items(value) {
			p[1:].Each(item, visit)
		}
	default:
		for _, member := range Members(value) {
			p[1:].Each(member, visit)
		}
	}
}

func (s step) find(value string) (_ string, found bool) {
	if s.member && IsObject(value) {
		return Member(value, s.name)
	}
	skip := s.index
	if skip < 0 {
		skip += Length(value)
	}
	for item := range Items(value) {
		if s.item && skip == 0 {
			return item, true
		}
		skip--
	}
	return "", false
}

// Length counts the items of an array. Any other value has none.
func Length(value string) (n int64) {
	for range Items(value) {
		n++
	}
	return n
}
