// Package register is the lake's own record of which table lies in which folder, and of the files
// that it has seen there.
//
// Whoever may change a table can put anything in its definition, and in the catalog's records of
// folders. So rights and erasure go by this record, which lies where only superusers reach it. It is
// held in memory too, so that a read costs the same however many tables there are.
package register

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/miniyt/miniyt/catalog/internal/stored"
	"github.com/miniyt/miniyt/internal/command/warehouse"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Entry is the stay of one table in one folder.
type Entry struct {
	// Order numbers the entries from 1, as they were made.
	Order  int64      `yson:"order"`
	NodeID string     `yson:"node_id"`
	Node   ypath.Path `yson:"node"`
	// Table and Born are the table's id and its node's creation time. A rename keeps both.
	Table   string           `yson:"table"`
	Born    string           `yson:"born"`
	Folder  warehouse.Folder `yson:"folder"`
	Managed bool             `yson:"managed,omitempty"`
	// Left says that the table is deleted or lies elsewhere. The entry then guards the files that remain.
	Left bool `yson:"left,omitempty"`

	// Definer is the user who put the table there, if that is known.
	Definer string `yson:"definer,omitempty"`
	// Vouched says that the table came by a right on its location.
	Vouched bool `yson:"vouched,omitempty"`
	// Senior says that Definer could read and write all the tables whose folders this one overlapped.
	Senior bool `yson:"senior,omitempty"`
	// KeyHolder is the last user who defined the table in this folder, and could read its credentials.
	KeyHolder string `yson:"key_holder,omitempty"`
	// Unchecked says that the table may have taken a folder with the files of others unasked, so it is never erased.
	Unchecked bool `yson:"unchecked,omitempty"`
	// Columns are all that the table has had, since its files may hold any of them.
	Columns []string `yson:"columns"`
	// Shape is a digest of the last definition that came from a user who may read every column.
	Shape string `yson:"shape"`
	// Awaited is the last version of the definition that an Iceberg commit was about to make.
	Awaited int `yson:"awaited,omitempty"`

	Files Tally `yson:"files"`
}

// Tally is the least that a folder must hold.
type Tally struct {
	// Seen says that the table has had files.
	Seen bool `yson:"seen,omitempty"`
	// Unsaved says that it may have had some, which a backup left out.
	Unsaved bool `yson:"unsaved,omitempty"`
	// Count and Bytes are those of the files that appends wrote, in Hive's layout.
	Count int64 `yson:"count,omitempty"`
	Bytes int64 `yson:"bytes,omitempty"`
	// Logged says that the table had a log, and Version is that of its metadata.
	Logged  bool `yson:"iceberg,omitempty"`
	Version int  `yson:"version,omitempty"`
	// Sum adds up the checksums of the Summed data files that were appended since the tally began.
	Summed int64  `yson:"summed,omitempty"`
	Sum    uint32 `yson:"sum,omitempty"`
	// Recount is the value that the table's property for starting the tally anew had then.
	Recount string `yson:"recount,omitempty"`
}

const (
	entryAttribute    = "entry"
	completeAttribute = "complete"
	entriesPerNode    = 1000 // keeps map nodes below their limit of children
)

// Register is safe for concurrent use. Its lock is the last to be taken.
//
// A change holds in memory even if it cannot be stored, as on a full disk: the change that it follows
// is committed by then, and reads must go on. What a restart then lacks, it finds again or refuses.
type Register struct {
	cypress yt.CypressClient
	keyOf   func(warehouse.Folder) string

	mu       sync.Mutex // guards the rest
	entries  map[int64]Entry
	byNode   map[string]int64 // of the entries that are not left
	places   []place          // sorted by key
	last     int64
	complete bool
}

type place struct {
	key   string
	order int64
}

// Load reads the register. keyOf spells a folder with a slash after each name, so that the key of
// one starts those of the folders in it.
func Load(ctx context.Context, root yt.CypressClient, keyOf func(warehouse.Folder) string) (*Register, error) {
	var tree struct {
		Complete bool `yson:"complete,attr"`
		Groups   map[string]map[string]struct {
			Entry Entry `yson:"entry,attr"`
			Value any   `yson:",value"`
		} `yson:",value"`
	}
	options := &yt.GetNodeOptions{Attributes: []string{entryAttribute, completeAttribute}}
	err := root.GetNode(ctx, warehouse.Register, &tree, options)
	if err != nil && !stored.Missing(err) {
		return nil, err
	}
	r := &Register{cypress: root, keyOf: keyOf, entries: map[int64]Entry{}, byNode: map[string]int64{}, complete: tree.Complete}
	for _, group := range tree.Groups {
		for _, node := range group {
			r.places = append(r.places, place{keyOf(node.Entry.Folder), node.Entry.Order})
			r.holdLocked(node.Entry)
		}
	}
	slices.SortFunc(r.places, func(a, b place) int { return strings.Compare(a.key, b.key) })
	return r, nil
}

func (r *Register) holdLocked(e Entry) {
	r.unlinkLocked(e.Order)
	r.entries[e.Order] = e
	r.last = max(r.last, e.Order)
	if !e.Left {
		r.byNode[e.NodeID] = e.Order
	}
}

func (r *Register) unlinkLocked(order int64) {
	if node := r.entries[order].NodeID; r.byNode[node] == order {
		delete(r.byNode, node)
	}
}

// searchLocked returns the first place at or after key.
func (r *Register) searchLocked(key string) int {
	i, _ := slices.BinarySearchFunc(r.places, key, func(p place, key string) int { return strings.Compare(p.key, key) })
	return i
}

// Get returns the entry of this number.
func (r *Register) Get(order int64) (Entry, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, ok := r.entries[order]
	return e, ok
}

// OfNode returns the entry of the table that has this node.
func (r *Register) OfNode(id string) (Entry, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, ok := r.entries[r.byNode[id]]
	return e, ok
}

// Select returns the entries that keep accepts, in the order of their folders.
func (r *Register) Select(keep func(*Entry) bool) (found []Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var e Entry
	for _, p := range r.places {
		e = r.entries[p.order]
		if keep(&e) {
			found = append(found, e)
		}
	}
	return found
}

// Overlapping returns the entries whose folders hold, are or lie in the one that has this key.
func (r *Register) Overlapping(key string) (found []Entry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for end := range len(key) - 1 {
		if key[end] != '/' {
			continue
		}
		above := key[:end+1]
		for i := r.searchLocked(above); i < len(r.places) && r.places[i].key == above; i++ {
			found = append(found, r.entries[r.places[i].order])
		}
	}
	for i := r.searchLocked(key); i < len(r.places) && strings.HasPrefix(r.places[i].key, key); i++ {
		found = append(found, r.entries[r.places[i].order])
	}
	return found
}

// Add numbers a new entry, and stores it.
func (r *Register) Add(e Entry) Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	e.Order = r.last + 1
	key := r.keyOf(e.Folder)
	r.places = slices.Insert(r.places, r.searchLocked(key), place{key, e.Order})
	r.storeLocked(e)
	return e
}

// Edit changes an entry, if it is there, but not its folder. edit must not change what it shares
// with earlier copies.
func (r *Register) Edit(order int64, edit func(*Entry)) Entry {
	r.mu.Lock()
	defer r.mu.Unlock()
	e, ok := r.entries[order]
	if ok {
		edit(&e)
		r.storeLocked(e)
	}
	return e
}

// Remove drops an entry.
func (r *Register) Remove(order int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unlinkLocked(order)
	delete(r.entries, order)
	r.places = slices.DeleteFunc(r.places, func(p place) bool { return p.order == order })
	_ = r.cypress.RemoveNode(context.Background(), nodeOf(order), &yt.RemoveNodeOptions{Force: true}) // see Register
}

func nodeOf(order int64) ypath.Path {
	return warehouse.Register.Child(strconv.FormatInt(order/entriesPerNode, 10)).Child(strconv.FormatInt(order, 10))
}

func (r *Register) storeLocked(e Entry) {
	r.holdLocked(e)
	ctx, node := context.Background(), nodeOf(e.Order)
	err := r.cypress.SetNode(ctx, node.Attr(entryAttribute), e, nil)
	if stored.Missing(err) && r.furnish(ctx) == nil {
		options := &yt.CreateNodeOptions{Recursive: true, Attributes: map[string]any{entryAttribute: e}}
		_, _ = r.cypress.CreateNode(ctx, node, yt.NodeDocument, options) // see Register
	}
}

func (r *Register) furnish(ctx context.Context) error {
	closed := map[string]any{"inherit_acl": false, "opaque": true}
	_, err := r.cypress.CreateNode(ctx, warehouse.Register, yt.NodeMap, &yt.CreateNodeOptions{IgnoreExisting: true, Attributes: closed})
	return err
}

// Complete reports whether every table that is older than the register has been entered.
func (r *Register) Complete() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.complete
}

// SetComplete records that it is so.
func (r *Register) SetComplete(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.complete && r.furnish(ctx) == nil {
		_ = r.cypress.SetNode(ctx, warehouse.Register.Attr(completeAttribute), true, nil) // see Register
	}
	r.complete = true
}
