package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/server"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"miniyt": main}) }

// TestScripts runs testdata/script. Besides testscript's commands, "serve" starts an instance and sets
// $PROXY, and "exits N ARG..." runs miniyt and wants that exit code.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"serve": scriptServe, "exits": scriptExits},
	})
}

func scriptServe(ts *testscript.TestScript, _ bool, _ []string) {
	c, err := miniyt.Open()
	ts.Check(err)
	ts.Defer(func() { ts.Check(c.Close()) })
	l, err := server.New(c, server.Config{}).Listen("127.0.0.1:0")
	ts.Check(err)
	ts.Defer(func() { ts.Check(l.Close()) })
	ts.Setenv("PROXY", l.URL())
}

func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec("miniyt", args[1:]...); err == nil || err.Error() != "exit status "+args[0] {
		ts.Fatalf("miniyt ended with %v, want exit status %s", err, args[0])
	}
}
