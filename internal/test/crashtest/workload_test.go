package crashtest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/client"
	"github.com/miniyt/miniyt/internal/engine"
	"github.com/miniyt/miniyt/internal/store"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

// step changes what dumps show at most once, and so must survive a crash whole or not at all.
type step func(context.Context, yt.Client) error

// part is the share of one feature in the workload. It keeps its nodes under //tmp.
type part struct {
	// steps returns the same steps for the same rng. They run once, in order, among those of others.
	steps func(*rand.Rand) []step
	// dump describes the part's state, without ids or times. Until a step has made a node, it may
	// fail with code 500.
	dump func(context.Context, yt.Client) (string, error)
}

// parts is filled by the file of each. A fixture holds dumps by these names.
var parts = map[string]part{}

// state is the dump of every part.
type state map[string]string

const dataDir = "data"

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

// forSeeds runs test in parallel with other tests, for as many seeds as the environment asks.
func forSeeds(t *testing.T, test func(*testing.T, workload)) {
	t.Parallel()
	seeds, _ := strconv.ParseUint(os.Getenv("MINIYT_CRASH_SEEDS"), 10, 64)
	for seed := range max(seeds, 1) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { test(t, newWorkload(t, seed)) })
	}
}

// workload is a seed, with the states that an instance in memory goes through under it.
type workload struct {
	seed   uint64
	states []state // before each step, and after the last
}

func newWorkload(t *testing.T, seed uint64) workload {
	e, err := engine.Open(engine.Config{})
	check(t, err)
	defer func() { check(t, e.Close()) }()
	w := workload{seed: seed}
	for _, do := range append([]step{nil}, w.steps()...) {
		if do != nil {
			check(t, do(t.Context(), client.New(e, "")))
		}
		s, err := dump(e)
		check(t, err)
		w.states = append(w.states, s)
	}
	return w
}

func (w workload) rng() *rand.Rand { return rand.New(rand.NewPCG(w.seed, 0)) }

// steps shuffles the parts together. A nil step, half way, is a clean restart.
func (w workload) steps() []step {
	rng := w.rng()
	var queues [][]step
	var turns []int
	for i, name := range slices.Sorted(maps.Keys(parts)) {
		queues = append(queues, parts[name].steps(rng))
		turns = append(turns, slices.Repeat([]int{i}, len(queues[i]))...)
	}
	rng.Shuffle(len(turns), func(a, b int) { turns[a], turns[b] = turns[b], turns[a] })
	var steps []step
	for _, i := range turns {
		steps, queues[i] = append(steps, queues[i][0]), queues[i][1:]
	}
	return slices.Insert(steps, len(steps)/2, nil)
}

func dump(e *engine.Engine) (state, error) {
	s := state{}
	for name, p := range parts {
		text, err := p.dump(context.Background(), client.New(e, ""))
		if err != nil && !errors.Is(err, yterrors.CodeResolveError) {
			return nil, fmt.Errorf("dumping %s: %w", name, err)
		}
		s[name] = text
	}
	return s, nil
}

// open returns an instance that flushes after every commit of rows.
func open(fsys vfs.FS, checkpointBytes int64) (*engine.Engine, error) {
	return engine.Open(engine.Config{Disk: store.Options{Dir: dataDir, FS: fsys, CheckpointBytes: checkpointBytes}, FlushBytes: 1})
}

// progress is what a run has been told so far.
type progress struct {
	steps     atomic.Int64
	timestamp atomic.Uint64
}

// promise is what recovery owes for the progress at one moment.
type promise struct {
	acknowledged, started int
	timestamp             yt.Timestamp
}

// around returns the promise for the image that take makes, while the run may be going on.
func (p *progress) around(take func()) promise {
	owed := promise{acknowledged: int(p.steps.Load()), timestamp: yt.Timestamp(p.timestamp.Load())}
	take()
	owed.started = int(p.steps.Load()) + 1
	return owed
}

// run applies the steps to a durable instance until one fails. The caller closes the instance, if
// there is one.
func (w workload) run(ctx context.Context, fsys vfs.FS, p *progress) (*engine.Engine, error) {
	e, err := open(fsys, 1)
	if err != nil {
		return nil, err
	}
	c := client.New(e, "")
	for _, do := range w.steps() {
		if do == nil {
			err = e.Reopen()
		} else {
			err = do(ctx, c)
		}
		if err != nil {
			return e, err
		}
		p.steps.Add(1)
		ts, err := c.GenerateTimestamp(ctx, nil)
		if err != nil {
			return e, err
		}
		p.timestamp.Store(uint64(ts))
	}
	return e, nil
}

// keeps reports an error unless e holds a prefix of the steps with every acknowledged one.
func (w workload) keeps(e *engine.Engine, owed promise) error {
	got, err := dump(e)
	if err != nil {
		return err
	}
	allowed := w.states[owed.acknowledged:min(owed.started+1, len(w.states))]
	if !slices.ContainsFunc(allowed, func(s state) bool { return maps.Equal(s, got) }) {
		return fmt.Errorf("after %d acknowledged steps the state is\n%v\nand should be one of\n%v", owed.acknowledged, got, allowed)
	}
	return nil
}

// recovers opens an image and holds it to its promise. It then empties the instance, which shows
// that it takes writes and that no chunk file outlives its last name.
func (w workload) recovers(image *vfs.Mem, owed promise) error {
	e, err := open(image, 0)
	if err != nil {
		return err
	}
	defer func() { _ = e.Close() }() // nothing reads the image again
	if err := w.keeps(e, owed); err != nil {
		return err
	}
	ctx, c := context.Background(), client.New(e, "")
	if ts, err := c.GenerateTimestamp(ctx, nil); err != nil || ts <= owed.timestamp {
		return errors.Join(err, fmt.Errorf("timestamp %d was given after %d", ts, owed.timestamp))
	}
	if err := errors.Join(removeEverything(ctx, c), e.Close()); err != nil { // which waits for any compaction
		return err
	}
	if left, err := image.List(dataDir + "/blobs"); err != nil || len(left) > 0 {
		return errors.Join(err, fmt.Errorf("chunk files %v outlive their nodes", left))
	}
	return nil
}

func removeEverything(ctx context.Context, c yt.Client) error {
	var transactions []yt.TxID
	err := c.ListNode(ctx, ypath.Path("//sys/transactions"), &transactions, nil)
	for _, id := range transactions {
		err = errors.Join(err, c.AbortTx(ctx, id, nil))
	}
	return errors.Join(err, c.RemoveNode(ctx, ypath.Path("//tmp/*"), &yt.RemoveNodeOptions{Recursive: true}))
}

func create(path ypath.Path, typ yt.NodeType, attributes map[string]any) step {
	return func(ctx context.Context, c yt.Client) error {
		_, err := c.CreateNode(ctx, path, typ, &yt.CreateNodeOptions{Recursive: true, Attributes: attributes})
		return err
	}
}
