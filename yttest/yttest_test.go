package yttest_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type user struct {
	ID   int64  `yson:"id,key"`
	Name string `yson:"name"`
}

const (
	node  = ypath.Path("//tmp/n")
	users = ypath.Path("//tmp/users")
)

// spy stands in for a test whose failure and log are the things under test.
type spy struct {
	testing.TB
	ctx      context.Context
	text     strings.Builder
	failed   bool
	cleanups []func()
}

func (s *spy) Logf(format string, args ...any)   { fmt.Fprintf(&s.text, format+"\n", args...) }
func (s *spy) Errorf(format string, args ...any) { s.failed = true; s.Logf(format, args...) }
func (s *spy) Fatalf(format string, args ...any) { s.Errorf(format, args...); runtime.Goexit() }
func (s *spy) Context() context.Context          { return s.ctx }
func (s *spy) Failed() bool                      { return s.failed }
func (s *spy) Cleanup(f func())                  { s.cleanups = append(s.cleanups, f) }

// outcome runs a test and its clean-up, and checks whether it failed and what it logged.
func outcome(t *testing.T, fails bool, test func(testing.TB), logged ...string) string {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	s, done := &spy{TB: t, ctx: ctx}, make(chan struct{})
	go func() {
		defer close(done)
		test(s)
	}()
	<-done
	cancel()
	for _, cleanup := range s.cleanups {
		cleanup()
	}
	for _, part := range logged {
		if s.failed != fails || !strings.Contains(s.text.String(), part) {
			t.Errorf("failed: %v, want %v with %q in:\n%s", s.failed, fails, part, s.text.String())
		}
	}
	return s.text.String()
}

func exists(t testing.TB, c miniyt.Client, path ypath.Path) bool {
	t.Helper()
	found, err := c.NodeExists(t.Context(), path, nil)
	suite.Check(t, err)
	return found
}

func dial(t *testing.T, c *yttest.Cluster, token string) miniyt.Client {
	remote, err := miniyt.Dial(c.Addr(), miniyt.Token(token), miniyt.RetryFor(0))
	suite.Check(t, err)
	t.Cleanup(func() { suite.Check(t, remote.Close()) })
	return remote
}

func TestEveryKindOfFixture(t *testing.T) {
	dir := fstest.MapFS{
		".git/HEAD":            {},
		"home/dir/.meta":       {Data: []byte(`{attributes={color=red}}`)},
		"home/dir/a@b":         {Data: []byte("\xff")},
		"home/dir/a@b.meta":    {Data: []byte(`{type=file}`)},
		"home/dir/sorted":      {Data: []byte("k=b\nk=a\n")},
		"home/dir/sorted.meta": {Data: []byte(`{type=table; format=dsv; attributes={sorted_by=[k]}}`)},
	}
	onDisk := t.TempDir()
	suite.Check(t, os.CopyFS(onDisk, dir))
	c := yttest.New(t,
		yttest.Dir(onDisk),
		yttest.Document("//home", `{yson = <owner_team=a> {
			alias = <type=link> "//home/yson/doc";
			doc = <type=document> {b=[1u]; a=#};
			list = [1; 2.5];
			queue = <type=table; dynamic=%true; schema=[{name=v; type=double}]> [{v=2}; {v=1}];
			text = <type=file> "one\ntwo";
		}}`),
		yttest.JSON("//home/json", `{"имя": {"$attributes": {"type": "table"}, "$value": [{"a": "я"}]}}`),
		yttest.Value("//home/go/value", user{1, "first"}),
		yttest.File("//home/go/file", []byte("text\n")),
		yttest.StaticTable("//home/go/static", user{2, "second"}, user{1, "first"}),
		yttest.DynamicTable("//home/go/dynamic", user{2, "second"}, user{1, "first"}),
	)
	c.Golden("//home", "testdata/fixtures.golden")
	if calls := c.Calls(); len(calls) > 0 {
		t.Errorf("fixtures and dumps were logged: %v", calls)
	}
}

func TestBadFixturesNameTheirPlace(t *testing.T) {
	for want, f := range map[string]yttest.Fixture{
		"Cannot load //tmp/a/t": yttest.Document("//tmp/a", `{t=<type=table; schema=[{name=k; type=int64}]>[{k=x}]}`),
		"Cannot load //tmp/j":   yttest.JSON("//tmp/j", `{`),
		"tmp/x.meta":            yttest.FS(fstest.MapFS{"tmp/x": {}}),
		"and a format":          yttest.FS(fstest.MapFS{"t": {}, "t.meta": {Data: []byte("{type=table}")}}),
	} {
		outcome(t, true, func(t testing.TB) { yttest.New(t, f) }, want)
	}
}

func TestGolden(t *testing.T) {
	file := filepath.Join(t.TempDir(), "new", "golden")
	compare := func(value int) func(testing.TB) {
		return func(t testing.TB) { yttest.New(t, yttest.Value(node, value)).Golden(node, file) }
	}
	t.Setenv("MINIYT_UPDATE", "")
	outcome(t, true, compare(1), "MINIYT_UPDATE=1")
	t.Setenv("MINIYT_UPDATE", "1")
	outcome(t, false, compare(1), "")
	t.Setenv("MINIYT_UPDATE", "")
	outcome(t, false, compare(1), "")
	outcome(t, true, compare(2), "from line 2", "-     1\n+     2")
}

func TestDumpOfTableWithOddNameAndLateKey(t *testing.T) {
	type pair struct {
		Value string `yson:"value"`
		Key   int64  `yson:"key,key"`
	}
	c := yttest.New(t, yttest.DynamicTable("//tmp/a]b", pair{"one", 1}))
	if dump := c.Dump("//tmp/a]b"); !strings.Contains(dump, "one") {
		t.Errorf("the dump lacks the row:\n%s", dump)
	}
}

func TestTabletTransactionInUseCountsAsOpen(t *testing.T) {
	c := yttest.New(t, yttest.DynamicTable[struct{ N int64 }]("//tmp/t"))
	id, err := c.StartTabletTx(t.Context(), nil)
	for i := 0; i < 3 && err == nil; i++ {
		c.Advance(20 * time.Second)
		if len(c.OpenTransactions()) != 1 {
			t.Fatalf("the transaction is not reported after %d uses", i)
		}
		err = c.InsertRows(t.Context(), "//tmp/t", nil, &yt.InsertRowsOptions{TransactionOptions: &yt.TransactionOptions{TransactionID: id}})
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestThousandForksOfOneSeed(t *testing.T) {
	var loads atomic.Int32
	seed := yttest.Once(yttest.DynamicTable(users, user{0, "seeded"}), yttest.Fixture(func(context.Context, miniyt.Client) error {
		loads.Add(1)
		return nil
	}))
	for i := range int64(1000) {
		t.Run("fork", func(t *testing.T) {
			c := yttest.New(t, seed)
			t.Parallel()
			suite.Check(t, c.InsertRows(t.Context(), users, []any{user{i + 1, "own"}}, nil))
			if ids := selectIDs(t, c, "LIMIT 9"); !slices.Equal(ids, []int64{0, i + 1}) || loads.Load() != 1 {
				t.Errorf("%d loads, rows %v", loads.Load(), ids)
			}
		})
	}
}

func TestAdvanceExpiresAllButWhatPingsItself(t *testing.T) {
	t.Parallel()
	c, ctx := yttest.New(t, yttest.Document(node, "<expiration_timeout=600000>{}"), yttest.Document(users,
		`<type=table; dynamic=%true; min_data_versions=0; min_data_ttl=0; max_data_ttl=600000;
		schema=[{name=id; type=int64; sort_order=ascending}; {name=name; type=string}]>[{id=1; name=old}]`)), t.Context()
	idle, err := c.StartTx(ctx, nil)
	suite.Check(t, err)
	master, err := c.BeginTx(ctx, nil)
	suite.Check(t, err)
	tablet, err := c.BeginTabletTx(ctx, nil)
	suite.Check(t, err)
	remote := dial(t, c, "")
	pinged, err := remote.BeginTx(ctx, nil)
	suite.Check(t, err)
	suite.Check(t, remote.PingTx(ctx, pinged.ID(), nil))

	c.Advance(45 * time.Second)
	suite.Check(t, tablet.Commit()) // a tablet transaction may last only a minute, pinged or not
	c.Advance(time.Hour)
	if ahead := time.Until(c.Now()); ahead < time.Hour {
		t.Errorf("the clock is %v ahead", ahead)
	}
	suite.WantCode(t, c.PingTx(ctx, idle, nil), yterrors.CodeNoSuchTransaction)
	suite.Check(t, master.Commit())
	suite.Check(t, pinged.Commit())
	if exists(t, c, node) || strings.Contains(c.Dump(users), "old") {
		t.Errorf("left after an hour:\n%s", c.Dump("//tmp"))
	}
}

func TestForkInsideSynctest(t *testing.T) {
	outside := yttest.New(t, yttest.Document(node, "<expiration_timeout=3600000>{}"), yttest.DynamicTable(users, user{1, "old"}))
	synctest.Test(t, func(t *testing.T) {
		c := yttest.New(t, yttest.From(outside))
		suite.Check(t, c.InsertRows(t.Context(), users, []any{user{1, "new"}}, nil))
		tx, err := c.BeginTx(t.Context(), nil)
		suite.Check(t, err)
		time.Sleep(2 * time.Hour)
		suite.Check(t, tx.Commit())
		if exists(t, c, node) || !strings.Contains(c.Dump(users), "new") {
			t.Errorf("after two hours:\n%s", c.Dump("//tmp"))
		}
	})
	if !exists(t, outside, node) {
		t.Error("the parent's node expired")
	}
}

func TestTokensAndEnvironment(t *testing.T) {
	c := yttest.New(t, yttest.Users("ann"), yttest.Tokens(map[string]string{"of-ann": "ann"}))
	suite.WantCode(t, dial(t, c, "of-ann").SetNode(t.Context(), ypath.Path("//sys/@x"), 1, nil), yterrors.CodeAuthorizationError)
	suite.WantCode(t, dial(t, c, "other").SetNode(t.Context(), node, 1, nil), yterrors.CodeInvalidCredentials)
	if c.Setenv(); os.Getenv("YT_PROXY") != c.Addr() {
		t.Errorf("YT_PROXY = %q", os.Getenv("YT_PROXY"))
	}
}

func TestReport(t *testing.T) {
	log := outcome(t, true, func(t testing.TB) {
		c := yttest.New(t)
		_, err := c.BeginTx(t.Context(), &yt.StartTxOptions{Attributes: map[string]any{"title": "forgotten", "db_password": "secret"}})
		suite.Check(t, err)
		done, err := c.BeginTx(t.Context(), &yt.StartTxOptions{Attributes: map[string]any{"title": "done"}})
		suite.Check(t, err)
		suite.Check(t, done.Commit())
		suite.Check(t, c.As("guest").RemoveNode(t.Context(), node, nil))
	}, "transaction left open", "Title:forgotten", " calls:\nroot: start_transaction", "guest: remove", "//tmp/n")
	if strings.Contains(log, "secret") || strings.Contains(log, "Title:done") {
		t.Error(log)
	}
	if log := outcome(t, false, func(t testing.TB) { exists(t, yttest.New(t), node) }); log != "" {
		t.Errorf("a passing test logged %q", log)
	}
}

func TestSecretsStayOutOfDumpsAndCalls(t *testing.T) {
	c := yttest.New(t)
	_, err := c.CreateNode(t.Context(), node, yt.NodeMap, &yt.CreateNodeOptions{Attributes: map[string]any{"secret": true, "note": "hunter2"}})
	suite.Check(t, err)
	suite.Check(t, c.SetNode(t.Context(), node.Child("key"), "hunter2", nil))
	if text := c.Dump("//tmp") + c.Dump(node.Child("key")) + fmt.Sprint(c.Calls()); strings.Contains(text, "hunter2") {
		t.Error(text)
	}
}
