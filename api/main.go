// Command api shows what a change does to the names that users depend on. Run it in this folder.
//
// It compares the tree with three listings: go.txt for the packages, cli.txt for the miniyt command
// and http.txt for the server. A listing has one feature to a line, in the manner of Go's own
// api/*.txt. Lines are worded so that a compatible change only adds some, and any other loses one.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// checkout is the folder of the main module.
const checkout = ".."

func main() {
	var m mode
	flag.BoolVar(&m.update, "update", false, "add the new lines to each listing that has lost none")
	flag.BoolVar(&m.force, "force", false, "rewrite the listings, dropping lost lines; CHANGELOG.md gives the upgrade step for each that the docs showed")
	flag.Parse()

	compare := func(file string, list func() ([]string, error)) error {
		features, err := list()
		if err != nil {
			return err
		}
		return check(file, features, m)
	}
	if err := errors.Join(compare("go.txt", goFeatures), compare("cli.txt", cliFeatures), compare("http.txt", httpFeatures)); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// output runs a program in the checkout, and returns the lines that it prints.
func output(program string, args ...string) ([]string, error) {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Stderr = checkout, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", cmd, err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n"), nil
}
