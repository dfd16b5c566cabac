package delta

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
)

// maxHeld bounds the paths, partition values, inline vectors and statistics of a version's files.
const maxHeld = 1 << 30

var errTooManyFiles = fmt.Errorf("the table is past the limit of %d files, or of %d bytes that describe them", foreign.MaxFiles, maxHeld)

// snapshot is one version of a table.
type snapshot struct {
	metadata *metadata
	columns  []foreign.Column
	files    []*dataFile // oldest first
}

// state is what the actions so far come to.
type state struct {
	uri      string
	protocol *protocol
	metadata *metadata
	live     map[fileKey]liveFile
	adds     int
	held     int
}

// fileKey has the vector since a commit that deletes rows adds a file and removes it, in either order.
type fileKey struct {
	name           string
	storage, place string
	offset         int64
}

type liveFile struct {
	*dataFile
	order int
}

// replay returns a version of the table. A checkpoint only repeats the commits before it, so one that
// is damaged, or still being written, gives way to an older one.
func (l *log) replay(version int64) (*snapshot, error) {
	const maxTries = 4
	starts := l.starts(version)
	var failure error
	for _, start := range starts[:min(len(starts), maxTries)] {
		s := &state{uri: l.uri, live: map[fileKey]liveFile{}}
		err := l.restore(s, start)
		if err == nil {
			return l.advance(s, start.version, version)
		}
		failure = cmp.Or(failure, err)
		if errors.Is(err, errTooManyFiles) {
			break
		}
	}
	return nil, cmp.Or(failure, l.gapBefore(version))
}

func (l *log) restore(s *state, c checkpoint) error {
	if err := l.readCheckpoint(c, s.apply); err != nil {
		return err
	}
	if c.version >= 0 && (s.protocol == nil || s.metadata == nil) {
		return fmt.Errorf("the checkpoint %s lacks the protocol or the metadata", c.names[0])
	}
	return nil
}

// advance applies the commits after one version, up to another.
func (l *log) advance(s *state, from, to int64) (*snapshot, error) {
	var names []string
	for version := from + 1; version <= to; version++ {
		names = append(names, logFile(version, "json"))
	}
	err := foreign.ReadEach(l.dir, names, maxLogFile, func(_ int, in io.Reader) error { return readActions(in, s.apply) })
	if err != nil {
		return nil, err
	}
	if s.protocol == nil || s.metadata == nil {
		return nil, errors.New("the Delta Lake log lacks the protocol or the metadata")
	}
	if err := cmp.Or(s.protocol.check(), s.metadata.check(), l.checkCount(to, len(s.live))); err != nil {
		return nil, err
	}
	result := &snapshot{metadata: s.metadata}
	if result.columns, err = s.metadata.columns(); err != nil {
		return nil, err
	}
	result.files, err = s.files()
	return result, err
}

func (s *state) apply(a *action) error {
	s.protocol = cmp.Or(a.Protocol, s.protocol)
	s.metadata = cmp.Or(a.Metadata, s.metadata)
	if a.Remove != nil {
		if a.Remove.Path == "" {
			return errors.New("a remove has no path")
		}
		s.drop(s.keyOf(a.Remove))
	}
	if a.Add != nil {
		key := s.keyOf(a.Add)
		s.drop(key)
		s.live[key] = liveFile{a.Add, s.adds}
		s.adds++
		s.held += a.Add.weight()
	}
	if len(s.live) > foreign.MaxFiles || s.held > maxHeld {
		return errTooManyFiles
	}
	return nil
}

func (s *state) drop(key fileKey) {
	if f, ok := s.live[key]; ok {
		s.held -= f.weight()
		delete(s.live, key)
	}
}

func (s *state) keyOf(f *dataFile) fileKey {
	name, err := resolve(s.uri, ".", f.Path)
	if err != nil { // which matters only if the file stays in the table
		name = "/" + f.Path
	}
	if f.Vector == nil {
		return fileKey{name: name}
	}
	return fileKey{name, f.Vector.Storage, f.Vector.Place, f.Vector.Offset}
}

func (f *dataFile) weight() int {
	const perEntry = 32
	weight := 2*len(f.Path) + len(f.Stats)
	for key, value := range f.PartitionValues {
		weight += perEntry + len(key) + len(value)
	}
	if f.Vector != nil {
		weight += len(f.Vector.Storage) + len(f.Vector.Place)
	}
	return weight
}

// files returns the live files in the order of their adds.
func (s *state) files() ([]*dataFile, error) {
	seen := make(map[string]bool, len(s.live))
	for key := range s.live {
		if seen[key.name] {
			return nil, fmt.Errorf("the Delta Lake log is damaged: it has %.256q twice, with different deletion vectors", key.name)
		}
		seen[key.name] = true
	}
	files := make([]*dataFile, 0, len(s.live))
	for _, f := range slices.SortedFunc(maps.Values(s.live), func(a, b liveFile) int { return a.order - b.order }) {
		files = append(files, f.dataFile)
	}
	return files, nil
}

// checkCount finds lost lines by the version's checksum file. That file is optional, so one that cannot
// be read says nothing.
func (l *log) checkCount(version int64, files int) error {
	if !l.checksums[version] {
		return nil
	}
	var sums struct{ NumFiles *int }
	name := logFile(version, "crc")
	data, err := foreign.ReadAll(l.dir, name, maxAction)
	if err == nil && json.Unmarshal(data, &sums) == nil && sums.NumFiles != nil && *sums.NumFiles != files {
		return fmt.Errorf("the Delta Lake log is damaged: it gives %d files, and %s says %d", files, name, *sums.NumFiles)
	}
	return nil
}
