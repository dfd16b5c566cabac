package remote_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"go.uber.org/goleak"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/proxy/remote"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	table = ypath.Path("//tmp/t")
	file  = ypath.Path("//tmp/f")
)

type item struct {
	ID   int64  `yson:"id,key"`
	Note string `yson:"note"`
}

func dial(t *testing.T, address string, options ...miniyt.DialOption) miniyt.Client {
	t.Helper()
	c, err := miniyt.Dial(address, append([]miniyt.DialOption{miniyt.Token("")}, options...)...)
	suite.Check(t, err)
	t.Cleanup(func() { suite.Check(t, c.Close()) })
	return c
}

func exists(t *testing.T, c miniyt.Client) error {
	_, err := c.NodeExists(t.Context(), table, nil)
	return err
}

// proxy is one of several servers of the same instance. It notes the requests that it gets.
type proxy struct {
	*httptest.Server
	mu   sync.Mutex
	seen []string
}

func newProxy(t *testing.T, c miniyt.Client, heavy ...*proxy) *proxy {
	p, api := &proxy{}, server.New(c, server.Config{})
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.mu.Lock()
		p.seen = append(p.seen, path.Base(r.URL.RequestURI()))
		p.mu.Unlock()
		if r.URL.Path != "/hosts" {
			api.ServeHTTP(w, r)
			return
		}
		var hosts []string
		for _, h := range heavy {
			hosts = append(hosts, h.Listener.Addr().String())
		}
		_ = json.NewEncoder(w).Encode(hosts)
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *proxy) take() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	seen := slices.DeleteFunc(p.seen, func(name string) bool { return name == "ping_transaction" })
	p.seen = nil
	return strings.Join(seen, " ")
}

func TestHeavyProxiesAndStickyTransactions(t *testing.T) {
	t.Parallel()
	cluster, ctx := yttest.New(t, yttest.DynamicTable[item](table)), t.Context()
	a, b := newProxy(t, cluster), newProxy(t, cluster)
	light := newProxy(t, cluster, a, b, a, b)
	c := dial(t, light.URL, miniyt.ProxyRole("data"))
	suite.Check(t, exists(t, c))
	for range 8 {
		tx, err := c.BeginTabletTx(ctx, nil)
		suite.Check(t, err)
		suite.Check(t, tx.InsertRows(ctx, table, []any{item{ID: 1}}, nil))
		suite.Check(t, tx.Commit())
		if x, y := a.take(), b.take(); x != "" && y != "" || x+y != "start_transaction insert_rows commit_transaction" {
			t.Fatalf("the heavy proxies got %q and %q", x, y)
		}
	}
	if got := light.take(); got != "exists hosts?role=data" {
		t.Errorf("the light proxy got %q", got)
	}
	suite.Check(t, dial(t, light.URL, miniyt.NoProxyDiscovery()).InsertRows(ctx, table, []any{item{ID: 2}}, nil))
	if got := light.take(); got != "insert_rows" {
		t.Errorf("without discovery, the light proxy got %q", got)
	}
}

func TestUnreachableHeavyProxy(t *testing.T) {
	t.Parallel()
	cluster := yttest.New(t, yttest.DynamicTable[item](table))
	gone := newProxy(t, cluster)
	c := dial(t, newProxy(t, cluster, gone).URL)
	gone.Close()
	suite.Check(t, c.InsertRows(t.Context(), table, []any{item{ID: 1}}, nil))
}

func TestWrongAddressFailsAtOnce(t *testing.T) {
	gone := httptest.NewServer(http.NotFoundHandler())
	gone.Close()
	suite.WantCode(t, exists(t, dial(t, gone.URL)), yterrors.CodeTransportError)
}

func TestLostAnswerOfMutationIsRetriedOnce(t *testing.T) {
	t.Parallel()
	cluster, ctx := yttest.New(t, yttest.Document("//tmp/list", "[]")), t.Context()
	c := dial(t, cluster.Addr())
	for _, name := range []string{"start_transaction", "set", "create", "lock", "commit_transaction"} {
		cluster.Inject(yttest.Fault{Command: name, LoseAnswer: true, Times: 2})
	}
	tx, err := c.BeginTx(ctx, nil)
	suite.Check(t, err)
	suite.Check(t, tx.SetNode(ctx, ypath.Path("//tmp/list/end"), 1, nil))
	_, err = tx.CreateNode(ctx, table, yt.NodeTable, nil)
	suite.Check(t, err)
	_, err = tx.LockNode(ctx, table, yt.LockExclusive, nil)
	suite.Check(t, err)
	suite.Check(t, tx.Commit())
	var list []int
	suite.Check(t, c.GetNode(ctx, ypath.Path("//tmp/list"), &list, nil))
	if len(list) != 1 || len(cluster.OpenTransactions()) > 0 {
		t.Errorf("list %v, open transactions %v", list, cluster.OpenTransactions())
	}
}

func TestChangeWithoutIDIsNotRetried(t *testing.T) {
	t.Parallel()
	cluster, ctx := yttest.New(t, yttest.DynamicTable[item](table)), t.Context()
	c := dial(t, cluster.Addr())
	insert := cluster.Inject(yttest.Fault{Command: "insert_rows", LoseAnswer: true, Times: yttest.Always})
	commit := cluster.Inject(yttest.Fault{Command: "commit_transaction", LoseAnswer: true, Times: yttest.Always})
	suite.WantCode(t, c.InsertRows(ctx, table, []any{item{ID: 1}}, nil), yterrors.CodeTransportError)
	tx, err := c.BeginTabletTx(ctx, nil)
	suite.Check(t, err)
	suite.WantCode(t, tx.Commit(), yterrors.CodeTransportError)
	if insert.Fired() != 1 || commit.Fired() != 1 {
		t.Errorf("sent %d inserts and %d commits", insert.Fired(), commit.Fired())
	}
}

func TestOnlyPassingFailuresAreRetried(t *testing.T) {
	t.Parallel()
	cluster := yttest.New(t)
	cluster.Inject(yttest.Fault{Code: yterrors.CodeUnavailable})
	suite.WantCode(t, exists(t, dial(t, cluster.Addr(), miniyt.RetryFor(0))), yterrors.CodeUnavailable)
	cluster.Inject(yttest.Fault{Code: yterrors.CodeUnavailable})
	cluster.Inject(yttest.Fault{Drop: true})
	cluster.Inject(yttest.Fault{Code: yterrors.CodeAuthorizationError})
	suite.WantCode(t, exists(t, dial(t, cluster.Addr())), yterrors.CodeAuthorizationError)
}

func TestAnswersOfBalancers(t *testing.T) {
	t.Parallel()
	api, statuses := server.New(suite.Open(t), server.Config{}), make(chan int, 3)
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case status := <-statuses:
			http.Redirect(w, r, "/elsewhere", status)
		default:
			api.ServeHTTP(w, r)
		}
	}))
	defer front.Close()
	c := dial(t, front.URL, miniyt.NoProxyDiscovery())
	statuses <- http.StatusTooManyRequests
	statuses <- http.StatusBadGateway
	suite.Check(t, exists(t, c))
	statuses <- http.StatusTemporaryRedirect
	if err := exists(t, c); err == nil || !strings.Contains(err.Error(), "HTTP status 307") {
		t.Errorf("got %v", err)
	}
	statuses <- http.StatusNotFound
	if err := c.Backup(t.Context(), io.Discard); !errors.Is(err, yterrors.CodeNoSuchMethod) || !strings.Contains(err.Error(), "extension of miniyt") {
		t.Errorf("got %v", err)
	}
}

// compressing returns a client that encodes streams as it does for a distant cluster.
func compressing(t *testing.T, c miniyt.Client) *client.Client {
	driver, err := remote.New(suite.Serve(t, c), remote.Config{Encoding: "z-zstd_3"})
	suite.Check(t, err)
	t.Cleanup(func() { suite.Check(t, driver.Close()) })
	return client.New(driver, "")
}

func writeFile(t *testing.T, c *client.Client, path ypath.Path, content io.Reader) error {
	cmd := &command.WriteFile{Path: command.PathOf(path)}
	cmd.Bytes = content
	return client.Do(t.Context(), c, cmd)
}

func readFile(t *testing.T, c *client.Client) ([]byte, error) {
	r, err := c.ReadFile(t.Context(), file, nil)
	suite.Check(t, err)
	defer r.Close()
	return io.ReadAll(r)
}

func TestLongStreams(t *testing.T) {
	t.Parallel()
	c := compressing(t, yttest.New(t, yttest.File(file, nil)))
	content, broken := bytes.Repeat([]byte("0123456789"), 300<<10), errors.New("the source broke")
	suite.Check(t, writeFile(t, c, file, bytes.NewReader(content)))
	if err := writeFile(t, c, file, io.MultiReader(bytes.NewReader(content[1:]), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	suite.WantCode(t, writeFile(t, c, "//tmp/absent", bytes.NewReader(content)), yterrors.CodeResolveError)
	if got, err := readFile(t, c); err != nil || !bytes.Equal(got, content) {
		t.Errorf("read %d of %d bytes: %v", len(got), len(content), err)
	}
}

func TestErrorInTrailers(t *testing.T) {
	t.Parallel()
	instance := suite.Open(t)
	client.DriverOf(instance).(*engine.Engine).Intercept(func(_ context.Context, cmd command.Command, _ command.Driver) error {
		late := iotest.ErrReader(yterrors.Errorf(yterrors.CodeSchemaViolation, "Строка"))
		cmd.Answer().(*command.Bytes).ReadCloser = io.NopCloser(io.MultiReader(bytes.NewReader(make([]byte, 1<<20)), late))
		return nil
	})
	_, err := readFile(t, compressing(t, instance))
	if found := yterrors.FindErrorCode(err, yterrors.CodeSchemaViolation); found == nil || found.Message != "Строка" {
		t.Errorf("got %+v", err)
	}
}

func TestLongParameters(t *testing.T) {
	t.Parallel()
	c, path := suite.Dial(t), ypath.Path("//tmp"+strings.Repeat("/"+strings.Repeat("я", 100), 40))
	suite.Check(t, c.SetNode(t.Context(), path, 7, &yt.SetNodeOptions{Recursive: true}))
	var got int
	if err := c.GetNode(t.Context(), path, &got, nil); err != nil || got != 7 {
		t.Errorf("got %d, %v", got, err)
	}
	suite.WantCode(t, exists(t, c.As(" ")), yterrors.CodeAuthenticationError)
}

func TestTLSAndToken(t *testing.T) {
	t.Parallel()
	certificates := httptest.NewTLSServer(nil)
	certificates.Close()
	config := server.Config{Tokens: map[string]string{"right": "root"}, TLS: &tls.Config{Certificates: certificates.TLS.Certificates}}
	l, err := server.New(suite.Open(t), config).Listen("127.0.0.1:0")
	suite.Check(t, err)
	defer l.Close()
	trust := miniyt.TLS(certificates.Client().Transport.(*http.Transport).TLSClientConfig)
	suite.Check(t, exists(t, dial(t, l.Addr(), trust, miniyt.Token("right"))))
	suite.WantCode(t, exists(t, dial(t, l.URL(), trust, miniyt.Token("wrong"))), yterrors.CodeInvalidCredentials)
	if err := exists(t, dial(t, l.URL(), miniyt.Token("right"))); !errors.As(err, new(*tls.CertificateVerificationError)) {
		t.Errorf("an unknown certificate gave %v", err)
	}
}

func TestBadAddressesAndTokens(t *testing.T) {
	t.Setenv("YT_PROXY", "")
	for _, address := range []string{"", "ftp://127.0.0.1", "http://ann:secret@127.0.0.1", "127.0.0.1/api", "127.0.0.1:port"} {
		if _, err := miniyt.Dial(address, miniyt.Token("")); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("Dial(%q) = %v", address, err)
		}
	}
	if _, err := miniyt.Dial("127.0.0.1", miniyt.Token("secret\nX: y")); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a token with a newline gave %v", err)
	}
}

func TestFindToken(t *testing.T) {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "USERPROFILE": home, "YT_TOKEN": "", "YT_TOKEN_FILE": "", "YT_TOKEN_PATH": ""} {
		t.Setenv(name, value)
	}
	want := func(token string) {
		t.Helper()
		if got, err := remote.FindToken(); got != token || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, token)
		}
	}
	want("")
	suite.Check(t, os.Mkdir(filepath.Join(home, ".yt"), 0o700))
	suite.Check(t, os.WriteFile(filepath.Join(home, ".yt", "token"), []byte("home\n"), 0o600))
	want("home")
	t.Setenv("YT_TOKEN_FILE", filepath.Join(home, "named"))
	if _, err := remote.FindToken(); err == nil {
		t.Error("a missing named file was passed over")
	}
	suite.Check(t, os.WriteFile(filepath.Join(home, "named"), []byte("\xff\xfen\x00a\x00m\x00e\x00d\x00"), 0o600))
	want("named")
	t.Setenv("YT_TOKEN", "variable")
	want("variable")
}
