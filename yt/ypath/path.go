// Package ypath holds YPath, the language of paths in Cypress: plain paths, and rich ones that also
// select columns and ranges of rows or say how to write.
package ypath

import "strings"

// YPath is a [Path] or a [Rich].
type YPath interface {
	// YPath returns the path without the attributes of a Rich.
	YPath() Path
}

// Path is the text of a path, such as "//home/app/@owner". It may use the inline syntax of [Parse].
type Path string

// Root is the path of the root of Cypress.
const Root Path = "/"

// YPath returns p.
func (p Path) YPath() Path { return p }

// String returns the text of p.
func (p Path) String() string { return string(p) }

// Child appends a step as it is written, so name may hold further steps and escapes. For a key
// that comes from outside the program, use [Path.ChildKey].
func (p Path) Child(name string) Path { return p + "/" + Path(name) }

// ChildKey appends the step to the child with exactly this key.
func (p Path) ChildKey(key string) Path { return p.Child(Escape(key)) }

// JoinChild applies [Path.Child] to each name in turn.
func (p Path) JoinChild(names ...string) Path {
	for _, name := range names {
		p = p.Child(name)
	}
	return p
}

// Attr appends the step to an attribute, as it is written.
func (p Path) Attr(name string) Path { return p.Attrs() + Path(name) }

// Attrs returns the path of all the node's attributes.
func (p Path) Attrs() Path { return p + "/@" }

// SuppressSymlink returns the path of a link itself, not of its target.
func (p Path) SuppressSymlink() Path { return p + "&" }

// Rich returns a rich path over p, to add attributes to.
func (p Path) Rich() *Rich { return &Rich{Path: p} }

// Escape returns the step of a path that stands for exactly this key.
func Escape(key string) string {
	const hex = "0123456789abcdef"
	if !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > 127 || isSpecial(byte(r)) }) {
		return key
	}
	var step []byte
	for _, c := range []byte(key) {
		switch {
		case isSpecial(c):
			step = append(step, '\\', c)
		case c < ' ' || c > 127:
			step = append(step, '\\', 'x', hex[c>>4], hex[c&15])
		default:
			step = append(step, c)
		}
	}
	return string(step)
}

func isSpecial(c byte) bool {
	return c == '\\' || c == '/' || c == '@' || c == '&' || c == '*' || c == '[' || c == '{'
}
