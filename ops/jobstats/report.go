package jobstats

import (
	"io"
	"maps"
	"math"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/yson"
)

// The limits of custom statistics.
const (
	// MaxNames is the most that an operation keeps, and that a job may be allowed.
	MaxNames = 1024
	// maxNameLength counts each key, with a byte before it.
	maxNameLength = 512
	// maxGap bounds the input between two samples, and so the memory of the parser.
	maxGap = 1 << 20
)

// Report is the custom statistics of one job. It is safe for concurrent use, and its zero value is empty.
type Report struct {
	mu    sync.Mutex // guards the rest
	set   Set
	names names
}

// Set returns a copy of the statistics so far, which may be nil.
func (r *Report) Set() Set {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.set)
}

// Read adds what a job writes: a YSON list fragment of maps, in which each integer is a sample.
// The job may use so many names.
func (r *Report) Read(from io.Reader, limit int) error {
	p := &parser{report: r, limit: limit, from: from}
	p.in = yson.NewReaderKind(p, yson.StreamListFragment)
	for {
		event, err := p.in.Next(false)
		switch {
		case err != nil:
		case event == yson.EventEOF:
			return nil
		case event == yson.EventBeginMap:
			err = p.entries("")
		default:
			err = errs.Generic("Expected a map, got %s", event)
		}
		if err != nil {
			return errs.Generic("Error parsing custom statistics: %w", err)
		}
		p.gap = 0
	}
}

type parser struct {
	report *Report
	limit  int
	from   io.Reader
	gap    int
	in     *yson.Reader
}

func (p *parser) Read(buf []byte) (int, error) {
	if p.gap > maxGap {
		return 0, errs.Generic("No statistic in over %d bytes", maxGap)
	}
	n, err := p.from.Read(buf)
	p.gap += n
	return n, err
}

// entries reads the rest of a map. The path has a separator before each key.
func (p *parser) entries(path string) error {
	for {
		event, err := p.in.Next(false)
		if err != nil || event == yson.EventEndMap {
			return err
		}
		key := p.in.String()
		if key == "" || strings.Contains(key, separator) {
			return errs.Generic("Invalid statistic name %.64q: it is empty, or has the byte 0x01", key)
		}
		if len(path)+1+len(key) > maxNameLength {
			return errs.Generic("Custom statistics path is too long: over %d bytes", maxNameLength)
		}
		if err := p.value(path + separator + key); err != nil {
			return err
		}
	}
}

func (p *parser) value(path string) error {
	event, err := p.in.Next(false)
	switch {
	case err != nil:
		return err
	case event == yson.EventBeginMap:
		return p.entries(path)
	case event == yson.EventLiteral && p.in.Type() == yson.TypeInt64:
		return p.add(path, p.in.Int64())
	case event == yson.EventLiteral && p.in.Type() == yson.TypeUint64 && p.in.Uint64() <= math.MaxInt64:
		return p.add(path, int64(p.in.Uint64()))
	}
	return errs.Generic("Statistic %q must be an int64 or a map", shown(path))
}

func shown(path string) string { return strings.ReplaceAll(path, separator, "/") }

func (p *parser) add(path string, value int64) error {
	r, name := p.report, customPrefix+path[len(separator):]
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.set == nil {
		r.set, r.names = Set{}, names{}
	}
	if _, known := r.set[name]; !known && len(r.set) >= p.limit {
		return errs.Generic("Custom statistics count exceeded: the limit is %d", p.limit)
	}
	if !r.names.add(name) {
		return errs.Generic("Incompatible statistic paths: %q or a prefix of it is both a number and a map", shown(path))
	}
	r.set.Add(name, value)
	p.gap = 0
	return nil
}
