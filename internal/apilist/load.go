package apilist

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Load returns the packages of the current module that other modules can import, as the compiler
// has exported them.
func Load() ([]*types.Package, error) {
	all, err := goList(`{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./...")
	if err != nil {
		return nil, err
	}
	lines, err := goList("{{.ImportPath}}\t{{.Dir}}\t{{.Export}}", append([]string{"-export"}, slices.DeleteFunc(all, isInternal)...)...)
	if err != nil {
		return nil, err
	}
	var packages []*types.Package
	for _, line := range lines {
		fields := strings.Split(line, "\t")
		path, dir, export := fields[0], fields[1], fields[2]
		// go test runs a test again only if a file that it has opened changes.
		if _, err := os.ReadDir(dir); err != nil {
			return nil, err
		}
		open := func(string) (io.ReadCloser, error) { return os.Open(export) }
		pkg, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(path)
		if err != nil {
			return nil, err
		}
		packages = append(packages, pkg)
	}
	return packages, nil
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

func goList(format string, args ...string) ([]string, error) {
	var stderr strings.Builder
	cmd := exec.Command("go", append([]string{"list", "-f", format}, args...)...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &stderr)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n"), nil
}
