package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"
)

const releasedSource = `package p
const Limit = 10
type Open interface { A() }
type Sealed interface { A(); sealed() }
type base struct { Promoted int }
type Options struct { base; Size int }
func (o Options) Get(key string) {}
func Run[T any](name string, fn func(row T) error) {}
`

func TestListingTellsBreaksFromAdditions(t *testing.T) {
	const same, addition, broken = "", "lacks these lines", "loses lines"
	for _, c := range []struct{ old, new, want string }{
		{"name string, fn func(row T)", "title string, f func(T)", same},
		{"Size int", "Size int; hidden bool", same},
		{"Size int", "Size, More int", addition},
		{"A(); sealed()", "A(); B(); sealed()", addition},
		{"const Limit", "var More int\nconst Limit", addition},
		{"Limit = 10", "Limit = 11", broken},
		{"func Run", "func run", broken},
		{"[T any]", "[T comparable]", broken},
		{"Size int", "Size int64", broken},
		{"Promoted int", "", broken},
		{"key string", "key string, more ...int", broken},
		{"(o Options)", "(o *Options)", broken},
		{"{ A() }", "{ A(); B() }", broken},
		{"{ A() }", "{ A(); sealed() }", broken},
	} {
		t.Run(c.new, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "api.txt")
			released, changed := featuresOf(t, releasedSource), featuresOf(t, strings.Replace(releasedSource, c.old, c.new, 1))
			must(t, check(file, released, mode{update: true}))

			err := check(file, changed, mode{})
			if (err == nil) != (c.want == same) || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Fatalf("check = %v, want %q", err, c.want)
			}
			if err := check(file, changed, mode{update: true}); (err != nil) != (c.want == broken) {
				t.Fatalf("check that may extend = %v", err)
			}
			if c.want == broken {
				must(t, check(file, released, mode{}))
				must(t, check(file, changed, mode{force: true}))
			}
			must(t, check(file, changed, mode{}))
		})
	}
}

func TestListingRefusesTypesThatUsersCannotName(t *testing.T) {
	for path, source := range map[string]string{
		"m/p":          "package p; type config struct{}; type Option func(*config)",
		"m/internal/p": "package p; type Config struct{}; func New() []Config { return nil }",
	} {
		if _, err := declarations(typeCheck(t, path, source)); err == nil {
			t.Errorf("%s passes: %s", path, source)
		}
	}
}

func featuresOf(t *testing.T, source string) []string {
	features, err := declarations(typeCheck(t, "p", source))
	must(t, err)
	return features
}

func typeCheck(t *testing.T, path, source string) *types.Package {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", source, 0)
	must(t, err)
	pkg, err := new(types.Config).Check(path, files, []*ast.File{file}, nil)
	must(t, err)
	return pkg
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
