package main

import (
	"go/importer"
	"go/token"
	"io"
	"os"
	"regexp"
	"strings"
)

// goFeatures lists the packages that other modules can import, as the compiler has exported them.
func goFeatures() (features []string, err error) {
	const libraries = `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}} {{.Export}}{{end}}`
	lines, err := output("go", "list", "-export", "-f", libraries, "./...")
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		path, export, _ := strings.Cut(line, " ")
		if isInternal(path) {
			continue
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(export) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		if err != nil {
			return nil, err
		}
		declared, err := declarations(pkg)
		if err != nil {
			return nil, err
		}
		features = append(features, declared...)
	}
	return features, nil
}

// ownPackages matches what only miniyt uses: internal, and the engine beneath four of the five parts.
var ownPackages = regexp.MustCompile(`/internal(/|$)|^github\.com/miniyt/miniyt/(cypress|tx|tables|ops)/`)

func isInternal(path string) bool { return ownPackages.MatchString(path) }
