package gate

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// durationBuckets are the upper bounds of the histogram, in seconds.
var durationBuckets = [...]float64{0.0001, 0.001, 0.01, 0.1, 1, 10, 100}

// metrics counts requests. Its labels come from the command table and from error codes, never from
// a caller's text, so their number is bounded.
type metrics struct {
	turnedAway atomic.Int64

	mu       sync.Mutex // guards commands and all that it points to
	commands map[string]*commandMetrics
}

type commandMetrics struct {
	byCode  map[yterrors.ErrorCode]int64
	buckets [len(durationBuckets)]int64 // cumulative
	count   int64
	seconds float64
}

func (m *metrics) record(info *command.Info, code yterrors.ErrorCode, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	c := m.commands[info.Name]
	if c == nil {
		if m.commands == nil {
			m.commands = map[string]*commandMetrics{}
		}
		c = &commandMetrics{byCode: map[yterrors.ErrorCode]int64{}}
		m.commands[info.Name] = c
	}
	c.byCode[code]++
	c.count++
	c.seconds += took.Seconds()
	for i, bound := range durationBuckets {
		if took.Seconds() <= bound {
			c.buckets[i]++
		}
	}
}

// Metrics returns the counters in the text format of Prometheus.
func (g *Gate) Metrics() string {
	var p metricsPage
	p.family("miniyt_requests_in_flight", "gauge", "Requests under way.")
	p.sample("", "", g.underWay.Load())
	p.family("miniyt_request_body_bytes", "gauge", "Bytes of request bodies held in memory.")
	p.sample("", "", g.bodies.Used())
	p.family("miniyt_requests_refused_total", "counter", "Requests turned away by a guard, a limit or authentication.")
	p.sample("", "", g.metrics.turnedAway.Load())
	p.family("miniyt_writes_stopped", "gauge", "1 if a disk failure has stopped writes until a restart.")
	if g.WritesStopped() {
		p.sample("", "", 1)
	} else {
		p.sample("", "", 0)
	}
	if instance, ok := g.driver.(local); ok {
		stats, _ := instance.Stats() // only the size of the disk can be missing
		p.instance(stats)
	}
	g.metrics.writeCommands(&p)
	return p.text.String()
}

func (p *metricsPage) instance(s command.Stats) {
	for _, m := range []struct {
		name, help string
		value      any
	}{
		{"memory_budget_bytes", "The memory budget.", s.MemoryBudget},
		{"memory_used_bytes", "The part of the budget that is taken.", s.MemoryUsed},
		{"memtable_bytes", "Rows of dynamic tables in memory.", s.MemtableBytes},
		{"cache_bytes", "Blocks kept from the disk.", s.CacheBytes},
		{"cache_misses_total", "Blocks read from the disk.", s.CacheMisses},
		{"disk_bytes", "The journal, checkpoints and files of tables.", s.DiskBytes},
		{"runs", "Files of dynamic tables.", s.Runs},
		{"flushes_total", "Writes of rows from memory to a run.", s.Flushes},
		{"compactions_total", "Merges of runs.", s.Compactions},
		{"stalls_total", "Commits that have waited for a flush.", s.Stalls},
		{"stall_seconds_total", "The waits of those commits.", s.StallTime.Seconds()},
	} {
		kind := "gauge"
		if strings.HasSuffix(m.name, "_total") {
			kind = "counter"
		}
		p.family("miniyt_"+m.name, kind, m.help)
		p.sample("", "", m.value)
	}
}

func (m *metrics) writeCommands(p *metricsPage) {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := slices.Sorted(maps.Keys(m.commands))
	p.family("miniyt_commands_total", "counter", "Commands by outermost error code; 0 is success.")
	for _, name := range names {
		byCode := m.commands[name].byCode
		for _, code := range slices.Sorted(maps.Keys(byCode)) {
			p.sample("", fmt.Sprintf(`{command=%q,code="%d"}`, name, int(code)), byCode[code])
		}
	}
	p.family("miniyt_command_duration_seconds", "histogram", "Time from a command's headers to the end of its answer.")
	for _, name := range names {
		c := m.commands[name]
		for i, bound := range durationBuckets {
			p.sample("_bucket", fmt.Sprintf(`{command=%q,le="%g"}`, name, bound), c.buckets[i])
		}
		p.sample("_bucket", fmt.Sprintf(`{command=%q,le="+Inf"}`, name), c.count)
		p.sample("_sum", "{command="+strconv.Quote(name)+"}", c.seconds)
		p.sample("_count", "{command="+strconv.Quote(name)+"}", c.count)
	}
}

type metricsPage struct {
	text strings.Builder
	name string // of the current family
}

func (p *metricsPage) family(name, kind, help string) {
	p.name = name
	fmt.Fprintf(&p.text, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
}

func (p *metricsPage) sample(suffix, labels string, value any) {
	fmt.Fprintf(&p.text, "%s%s%s %v\n", p.name, suffix, labels, value)
}
