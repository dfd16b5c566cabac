package command

import (
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

// Path is a path parameter, as the caller spelt it: with attributes, inline syntax, both or neither.
type Path struct {
	Given ypath.YPath
}

// PathOf wraps what a caller gave.
func PathOf(path ypath.YPath) Path { return Path{path} }

// PathsOf wraps each of paths.
func PathsOf[P ypath.YPath](paths []P) []Path {
	wrapped := make([]Path, len(paths))
	for i, path := range paths {
		wrapped[i].Given = path
	}
	return wrapped
}

// Rich returns the plain path with all its attributes. It fails if the parameter is missing.
func (p Path) Rich() (ypath.Rich, error) {
	if p.Given == nil {
		return ypath.Rich{}, errs.Generic("Missing required parameter: a path")
	}
	return ypath.Normalize(p.Given)
}

// Plain is [Path.Rich] for the commands that ignore attributes.
func (p Path) Plain() (string, error) {
	rich, err := p.Rich()
	return string(rich.Path), err
}

// MarshalYSON writes the path as it was given, or an entity, which means "not given".
func (p Path) MarshalYSON() ([]byte, error) { return yson.MarshalFormat(p.Given, yson.FormatBinary) }

// UnmarshalYSON reads a string with any attributes.
func (p *Path) UnmarshalYSON(data []byte) error {
	var rich *ypath.Rich
	if err := yson.Unmarshal(data, &rich); err != nil || rich == nil {
		return err
	}
	p.Given = rich
	return nil
}
