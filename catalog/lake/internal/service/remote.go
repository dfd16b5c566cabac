package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/miniyt/miniyt/catalog/lake/internal/register"
	"github.com/miniyt/miniyt/catalog/lake/internal/s3"
	"github.com/miniyt/miniyt/catalog/lake/internal/space"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/command/warehouse"
)

// remoteState is what an instance remembers of its folders in object storage. None of it is stored.
type remoteState struct {
	mu sync.Mutex // guards the rest; it is the last lock to be taken
	// unrecovered are the entries whose folders have not been used since the start.
	unrecovered map[int64]bool
	// stuck says, by the id of a deleted table, why its folder could not be erased. Only a use of object
	// storage tries again, or else a server that is down would hold up every commit of the instance.
	stuck map[string]stuckErasure
	// keys are those that tables last had, for the erasure that follows when the catalog has dropped them.
	keys map[stay]s3.Keys
}

type stay struct {
	table  string
	folder warehouse.Folder
}

type stuckErasure struct {
	why error
	at  time.Time
}

// retryAfter is how long a failed erasure waits, unless its own folder is needed.
const retryAfter = time.Minute

func set[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (r *remoteState) setUnrecovered(e register.Entry, unrecovered bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	set(&r.unrecovered, e.Order, unrecovered)
}

func (r *remoteState) isUnrecovered(e register.Entry) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.unrecovered[e.Order]
}

func (r *remoteState) setStuck(table string, failure stuckErasure) {
	r.mu.Lock()
	defer r.mu.Unlock()
	set(&r.stuck, table, failure)
}

func (r *remoteState) whyStuck(table string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stuck[table].why
}

func (r *remoteState) allStuck(tables []string) bool {
	return !slices.ContainsFunc(tables, func(table string) bool { return r.whyStuck(table) == nil })
}

func (r *remoteState) retry(table string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.stuck, table)
}

func (r *remoteState) retryOld(now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.DeleteFunc(r.stuck, func(_ string, failure stuckErasure) bool { return now.Sub(failure.at) >= retryAfter })
}

func (r *remoteState) setKeys(e register.Entry, keys s3.Keys) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if keys == (s3.Keys{}) {
		delete(r.keys, stay{e.Table, e.Folder})
	} else {
		set(&r.keys, stay{e.Table, e.Folder}, keys)
	}
}

func (r *remoteState) lastKeys(e register.Entry) s3.Keys {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.keys[stay{e.Table, e.Folder}]
}

// reach returns the folder of an entry, with the keys of its table, and with requests that end with ctx.
func (s *Service) reach(ctx context.Context, e register.Entry) (space.Folder, error) {
	keys, refusal := s.keysOf(ctx, e)
	folder, err := s.space.LocateFor(ctx, e.Folder, s3.User{Table: e.Table, Keys: keys})
	return folder, errors.Join(err, refusal)
}

// locate returns the folder of a table with the keys that it last had, and asks neither Cypress nor a server.
func (s *Service) locate(t *table) (space.Folder, error) {
	return s.space.LocateFor(context.Background(), t.Folder, s.storageUser(t))
}

func (s *Service) storageUser(t *table) s3.User {
	return s3.User{Table: t.ID, Keys: s.remote.lastKeys(register.Entry{Table: t.ID, Folder: t.Folder})}
}

// occupant returns the entry of the MANAGED table that lies in a folder, or else one of no table.
func (s *Service) occupant(f warehouse.Folder) register.Entry {
	for _, e := range s.register.Overlapping(s.space.Key(f)) {
		if e.Folder == f && e.Managed && !e.Left {
			return e
		}
	}
	return register.Entry{Folder: f}
}

// connect makes a prepared table ready for one use, if it lies in object storage.
func (s *Service) connect(ctx context.Context, t *table) error {
	if !space.Remote(t.folder) {
		return nil
	}
	if err := s.checkSpelling(ctx, t.entry); err != nil {
		return err
	}
	folder, err := s.reach(ctx, t.entry)
	t.folder = folder
	if err != nil || !s.remote.isUnrecovered(t.entry) {
		return err
	}
	var collect func(storage.Dir, string) error
	if t.log() != nil {
		collect = t.log().Collect
	}
	if err := folder.Recover(collect); errors.Is(err, s3.ErrUnavailable) || ctx.Err() != nil {
		return t.discreet(err)
	}
	s.remote.setUnrecovered(t.entry, false) // any other fault would come again, and leaves only hidden files
	return nil
}

// checkSpelling refuses a MANAGED table in the folder of an earlier one. The catalog refuses that
// too, but does not see that s3://b/x and bos://b/x are one folder.
func (s *Service) checkSpelling(ctx context.Context, e register.Entry) error {
	for _, other := range s.register.Overlapping(s.space.Key(e.Folder)) {
		if e.Managed && other.Managed && other.Order < e.Order && other.Table != e.Table && !s.gone(ctx, other) {
			return errors.New("its folder overlaps that of an earlier MANAGED table, whose location is spelt in another way")
		}
	}
	return nil
}
