package rpc

import (
	"slices"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/proxy/rpcwire/pb"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
)

// lockMask is the kind of lock that a row takes in each group. Group 0 is the main lock, and the named ones count
// from 1 in the order of the schema. No table has more.
type lockMask [32]uint8

// The kinds of lock.
const (
	noLock = iota
	sharedWeakLock
	sharedStrongLock
	exclusiveLock
	sharedWriteLock
)

var lockTypes = [...]yt.LockType{
	sharedWeakLock: yt.LockTypeSharedWeak, sharedStrongLock: yt.LockTypeSharedStrong,
	exclusiveLock: yt.LockTypeExclusive, sharedWriteLock: yt.LockTypeSharedWrite,
}

// locksOf returns the locks of row i. They come with 4, 2 or 1 bits for each group.
func locksOf(r *pb.ModifyRequest, i int) (lockMask, error) {
	switch {
	case len(r.WideLocks) > 0:
		return unpackLocks(4, r.WideLocks[i].Bitmap...)
	case len(r.NarrowLocks) > 0:
		return unpackLocks(2, r.NarrowLocks[i])
	case len(r.ReadLocks) > 0:
		return unpackLocks(1, uint64(r.ReadLocks[i]))
	}
	return lockMask{}, nil
}

func unpackLocks(bits int, words ...uint64) (mask lockMask, err error) {
	for i, word := range words {
		for group := i * 64 / bits; word != 0; group++ {
			kind := word & (1<<bits - 1)
			word >>= bits
			if group >= len(mask) || kind >= uint64(len(lockTypes)) {
				return mask, errs.Generic("A row takes an unknown lock: kind %d in group %d", kind, group)
			}
			mask[group] = uint8(kind)
		}
	}
	return mask, nil
}

// lockGroups returns the names of the groups by their numbers.
func lockGroups(s *schema.Schema) []string {
	groups := []string{""}
	for _, c := range s.Columns {
		if !slices.Contains(groups, c.Lock) {
			groups = append(groups, c.Lock)
		}
	}
	return groups
}

// beyond returns the locks of the mask that a write of some columns does not take by itself.
func (mask lockMask) beyond(s *schema.Schema, written []string) lockMask {
	own := uint8(exclusiveLock)
	if slices.Contains(mask[:], sharedWriteLock) {
		own = sharedWriteLock
	}
	groups := lockGroups(s)
	for _, c := range s.Columns {
		if group := slices.Index(groups, c.Lock); group < len(mask) && mask[group] == own && slices.Contains(written, c.Name) {
			mask[group] = noLock
		}
	}
	return mask
}

// lockRequest is the parameters of one lock_rows.
type lockRequest struct {
	typ    yt.LockType
	groups []string // none for the main lock
}

func (mask lockMask) requests(s *schema.Schema) (requests []lockRequest, err error) {
	names := lockGroups(s)
	var byKind [len(lockTypes)][]string
	for group, kind := range mask {
		switch {
		case kind == noLock:
		case group == 0:
			requests = append(requests, lockRequest{lockTypes[kind], []string{}})
		case group >= len(names):
			return nil, errs.Generic("A row locks group %d, and the table has %d", group, len(names))
		default:
			byKind[kind] = append(byKind[kind], names[group])
		}
	}
	for kind, groups := range byKind {
		if groups != nil {
			requests = append(requests, lockRequest{lockTypes[kind], groups})
		}
	}
	return requests, nil
}
