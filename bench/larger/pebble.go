package main

import (
	"encoding/binary"
	"errors"
	"hash/maphash"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
)

// pebbleStore has no transactions, so it locks a key from its read until its write is synced.
type pebbleStore struct {
	db    *pebble.DB
	seed  maphash.Seed
	locks [1024]sync.Mutex
}

type quietLogger struct{ pebble.Logger }

func (quietLogger) Infof(string, ...any) {}

// openPebble gives it the whole budget for its cache, which its memtables draw on too.
func openPebble(dir string, _ shape) (store, error) {
	options := &pebble.Options{
		Logger: quietLogger{pebble.DefaultLogger}, CacheSize: budget, MemTableSize: budget / 8, MemTableStopWritesThreshold: 4,
		L0StopWritesThreshold: 24, CompactionConcurrencyRange: func() (int, int) { return 1, 2 },
	}
	for i := range options.Levels {
		options.Levels[i].FilterPolicy = bloom.FilterPolicy(10)
	}
	db, err := pebble.Open(dir, options)
	return &pebbleStore{db: db, seed: maphash.MakeSeed()}, err
}

func (k key) encode() []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, len(k.Owner)+8), k.Owner...), uint64(k.ID))
}

func decode(encodedKey, value []byte) record {
	owner := len(encodedKey) - 8
	k := key{string(encodedKey[:owner]), int64(binary.BigEndian.Uint64(encodedKey[owner:]))}
	return record{k, int64(binary.LittleEndian.Uint64(value)), string(value[8:])}
}

func (s *pebbleStore) put(rows []record) (err error) {
	batch := s.db.NewBatch()
	var value []byte
	for _, r := range rows {
		value = append(binary.LittleEndian.AppendUint64(value[:0], uint64(r.Count)), r.Text...)
		err = errors.Join(err, batch.Set(r.encode(), value, nil))
	}
	return errors.Join(err, batch.Commit(pebble.Sync), batch.Close())
}

func (s *pebbleStore) get(k key) (record, error) {
	encoded := k.encode()
	value, closer, err := s.db.Get(encoded)
	if err != nil {
		return record{}, err
	}
	return decode(encoded, value), closer.Close()
}

func (s *pebbleStore) scan(first key) (n int, _ error) {
	end := key{first.Owner, first.ID + groupRows}
	it, err := s.db.NewIter(&pebble.IterOptions{LowerBound: first.encode(), UpperBound: end.encode()})
	if err != nil {
		return 0, err
	}
	for it.First(); it.Valid(); it.Next() {
		if decode(it.Key(), it.Value()).Text != "" {
			n++
		}
	}
	return n, it.Close()
}

func (s *pebbleStore) increment(k key) error {
	lock := &s.locks[maphash.Comparable(s.seed, k)%uint64(len(s.locks))]
	lock.Lock()
	defer lock.Unlock()
	r, err := s.get(k)
	if err != nil {
		return err
	}
	r.Count++
	return s.put([]record{r})
}

func (s *pebbleStore) remove(keys []key) (err error) {
	batch := s.db.NewBatch()
	for _, k := range keys {
		err = errors.Join(err, batch.Delete(k.encode(), nil))
	}
	return errors.Join(err, batch.Commit(pebble.Sync), batch.Close())
}

func (s *pebbleStore) close() error { return s.db.Close() }
