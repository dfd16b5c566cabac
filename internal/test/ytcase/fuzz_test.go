package ytcase

import (
	"hash/crc64"
	"maps"
	"math"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/server"
	"github.com/miniyt/miniyt/yt/yson"
)

// FuzzCases runs a case with a wrong twin before each step, so every command meets bad parameters,
// schemas, specs and rows in a state that lets them get far. Any answer will do but a panic, and the
// state must pass its integrity check. Shell jobs are off.
func FuzzCases(f *testing.F) {
	f.Add(`{a=[1;2u;"//tmp"]}`)
	f.Add("-9223372036854775808")
	c := newCorpus(f)
	var commands []descriptor
	f.Fuzz(func(t *testing.T, text string) {
		m := mutator{rand.New(rand.NewPCG(crc64.Checksum([]byte(text), crc64.MakeTable(crc64.ISO)), 0)), c, text}
		instance := suite.Open(t, miniyt.MemoryBudget(64<<20))
		clock := client.DriverOf(instance).(*engine.Engine).Clock()
		cluster := &Cluster{"http://localhost", watchful{server.New(instance, server.Config{}), t}, clock.Advance, commands}
		r := &run{cluster: cluster, bound: bindings{"u": "u", "d": "//tmp"}}
		for _, s := range pick(m, c.cases).steps {
			if s.command == "sleep" {
				clock.Advance(s.sleep)
				continue
			}
			_ = r.attempt(t.Context(), m.twin(s))
			for tries := 0; r.attempt(t.Context(), s) != nil && s.wait && tries < 3; tries++ {
				clock.Advance(time.Second)
				time.Sleep(time.Millisecond)
			}
		}
		clock.Advance(time.Minute)
		commands = cluster.commands
	})
}

// watchful calls a handler, and fails the test for an answer that tells of a panic.
type watchful struct {
	http.Handler
	t *testing.T
}

func (h watchful) RoundTrip(r *http.Request) (*http.Response, error) {
	w := httptest.NewRecorder()
	h.t.Log(r.URL.Path, r.Header.Get("X-YT-Parameters"))
	h.ServeHTTP(w, r)
	if answer := w.Body.String() + w.Header().Get("X-YT-Error"); strings.Contains(answer, "Internal error") {
		h.t.Fatal(answer)
	}
	return w.Result(), nil
}

// corpus is the cases, and what they show of each command and key.
type corpus struct {
	cases  []*Case
	steps  []*step
	values map[string][]any    // by key
	keys   map[string][]string // by the key or the command that holds them
}

func newCorpus(t testing.TB) *corpus {
	c := &corpus{values: map[string][]any{}, keys: map[string][]string{}}
	paths, err := filepath.Glob("../../../testdata/cases/*.ytcase")
	suite.Check(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		suite.Check(t, err)
		cases, err := Parse(string(text))
		suite.Check(t, err)
		c.cases = append(c.cases, cases...)
	}
	for _, one := range c.cases {
		for _, s := range one.steps {
			if s.command != "sleep" {
				c.steps = append(c.steps, s)
				c.note(s.command, s.params)
				c.note("<-"+s.command, s.input)
			}
		}
	}
	return c
}

func (c *corpus) note(key string, v any) {
	c.values[key] = append(c.values[key], v)
	switch v := v.(type) {
	case *yson.ValueWithAttrs:
		c.note("@"+key, v.Attrs)
		c.note(key, v.Value)
	case []any:
		for _, item := range v {
			c.note(key+"[]", item)
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(v)) {
			if !slices.Contains(c.keys[key], name) {
				c.keys[key] = append(c.keys[key], name)
			}
			c.note(name, v[name])
		}
	}
}

var extremes = []any{
	nil, true, false, "", "\x00\xff", "/", "0-0-0-0", []any{}, []any{nil}, []any{[]any{}}, map[string]any{}, 1e300, math.NaN(),
	int64(0), int64(1), int64(-1), int64(2), int64(1000), int64(1 << 31), int64(1 << 44), int64(math.MaxInt64), int64(math.MinInt64),
	uint64(0), uint64(1 << 63), uint64(math.MaxUint64),
}

// mutator makes changed copies of steps and values. The text is the fuzzer's own contribution.
type mutator struct {
	*rand.Rand
	*corpus
	text string
}

func pick[T any](m mutator, from []T) (one T) {
	if len(from) > 0 {
		one = from[m.IntN(len(from))]
	}
	return one
}

func (m mutator) twin(s *step) *step {
	twin := *s
	switch n := m.IntN(8); {
	case n == 0:
		twin = *pick(m, m.steps)
		if params := maps.Clone(twin.params.(map[string]any)); params["path"] != nil {
			params["path"], twin.params = s.params.(map[string]any)["path"], params
		}
	case n < 4 && s.hasInput:
		twin.input = m.value("<-"+s.command, s.input)
	default:
		twin.params = m.fields(s.command, s.params.(map[string]any))
	}
	return &twin
}

func (m mutator) value(key string, v any) any {
	if m.IntN(5) > 0 {
		switch v := v.(type) {
		case *yson.ValueWithAttrs:
			if m.IntN(2) == 0 {
				return &yson.ValueWithAttrs{Attrs: v.Attrs, Value: m.value(key, v.Value)}
			}
			return &yson.ValueWithAttrs{Attrs: m.fields("@"+key, v.Attrs), Value: v.Value}
		case map[string]any:
			return m.fields(key, v)
		case []any:
			return m.items(key+"[]", v)
		}
	}
	text, isText := v.(string)
	switch n := m.IntN(8); {
	case n < 3:
		return pick(m, m.values[key])
	case n == 3 && isText:
		at := m.IntN(len(text) + 1)
		return text[:at] + m.text + text[at+m.IntN(len(text)-at+1):]
	case n == 4 && isText && m.keys["@"+key] != nil:
		return &yson.ValueWithAttrs{Attrs: m.fields("@"+key, nil), Value: v}
	case n == 5 && yson.Unmarshal([]byte(m.text), &v) == nil:
		return v
	}
	return pick(m, extremes)
}

func (m mutator) fields(key string, old map[string]any) map[string]any {
	fields := map[string]any{}
	maps.Copy(fields, old)
	name := pick(m, slices.Sorted(maps.Keys(old)))
	switch n := m.IntN(10); {
	case n == 0:
		delete(fields, name)
	case n < 4 || name == "":
		name = pick(m, m.keys[key])
		if fields[name] = pick(m, m.values[name]); m.IntN(2) == 0 {
			fields[name] = m.value(name, fields[name])
		}
	default:
		fields[name] = m.value(name, fields[name])
	}
	return fields
}

func (m mutator) items(key string, old []any) []any {
	items, at := slices.Clone(old), m.IntN(max(len(old), 1))
	switch n := m.IntN(8); {
	case n == 0 || len(old) == 0:
		return slices.Insert(items, at, pick(m, m.values[key]))
	case n == 1:
		return append(items, items[at])
	case n == 2:
		return slices.Delete(items, at, at+1)
	}
	items[at] = m.value(key, items[at])
	return items
}
