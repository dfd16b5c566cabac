package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// whileServing runs `miniyt serve` on a free port, calls use if it starts, and interrupts it.
func whileServing(t *testing.T, flags []string, use func(url string)) error {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out, stdout := io.Pipe()
	root := newRootCommand()
	root.SetArgs(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...))
	root.SetOut(stdout)
	root.SetErr(io.Discard)
	ended := make(chan error, 1)
	go func() {
		ended <- root.ExecuteContext(ctx)
		stdout.Close()
	}()
	if line, err := bufio.NewReader(out).ReadString('\n'); err == nil {
		use(strings.TrimSpace(line))
	}
	interrupt()
	return <-ended
}

func dialServer(t *testing.T, url, token string) miniyt.Client {
	c, err := miniyt.Dial(url, miniyt.Token(token))
	suite.Check(t, err)
	t.Cleanup(func() { suite.Check(t, c.Close()) })
	return c
}

func fileWith(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	suite.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestServeKeepsData(t *testing.T) {
	flags, path, got := []string{"--data", t.TempDir(), "--memory-budget", "8MiB"}, ypath.Path("//home/n"), 0
	suite.Check(t, whileServing(t, flags, func(url string) { suite.Check(t, dialServer(t, url, "").SetNode(t.Context(), path, 7, nil)) }))
	suite.Check(t, whileServing(t, flags, func(url string) { suite.Check(t, dialServer(t, url, "").GetNode(t.Context(), path, &got, nil)) }))
	if got != 7 {
		t.Errorf("got %d after a restart", got)
	}
}

func TestServeWithTokens(t *testing.T) {
	flags := []string{"--testing", "--tokens", fileWith(t, "\ufeff# who may call\n\nroot  r\nguest g\n")}
	suite.Check(t, whileServing(t, flags, func(url string) {
		suite.Check(t, dialServer(t, url, "r").SetNode(t.Context(), ypath.Path("//tmp/n"), 1, nil))
		suite.WantCode(t, dialServer(t, url, "g").RemoveNode(t.Context(), ypath.Path("//tmp/n"), nil), yterrors.CodeAuthorizationError)
		for token, status := range map[string]int{"": 401, "g": 403, "r": 200} {
			req, err := http.NewRequest(http.MethodPost, url+"/testing/reset", nil)
			suite.Check(t, err)
			req.Close = true
			req.Header.Set("Authorization", "OAuth "+token)
			resp, err := http.DefaultClient.Do(req)
			suite.Check(t, err)
			if resp.Body.Close(); resp.StatusCode != status {
				t.Errorf("reset with token %q: status %d", token, resp.StatusCode)
			}
		}
		suite.WantCode(t, dialServer(t, url, "r").RemoveNode(t.Context(), ypath.Path("//tmp/n"), nil), yterrors.CodeResolveError)
	}))
}

func TestServeRefuses(t *testing.T) {
	for want, flags := range map[string][]string{
		"without tokens":              {"--listen", "0.0.0.0:0"},
		"holds no credentials":        {"--tokens", fileWith(t, "# none\n")},
		":1: want USER KEY_ID SECRET": {"--access-keys", fileWith(t, "a secret")},
		":2: want USER TOKEN":         {"--tokens", fileWith(t, "a b\nsecret\n")},
		":2: the TOKEN is":            {"--tokens", fileWith(t, "a secret\nb secret\n")},
		"tls-key":                     {"--tls-cert", "cert.pem"},
		"512MiB":                      {"--memory-budget", "1GB"},
		"TiB":                         {"--max-body-size", "9999999999TiB"},
		"must be positive":            {"--max-requests", "0"},
		"--seed: open":                {"--seed", filepath.Join(t.TempDir(), "absent")},
		"file.meta":                   {"--seed", filepath.Dir(fileWith(t, "no meta beside it"))},
		"[data testing] are":          {"--testing", "--data", t.TempDir()},
	} {
		err := whileServing(t, flags, func(string) {})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", flags, err, want)
		}
	}
}
