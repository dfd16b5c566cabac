package store

import (
	"github.com/miniyt/miniyt/yt/guid"
)

// Relation is a set of ordered pairs of ids, such as a group and each of its members.
type Relation struct {
	pairs *Collection[idPair, bool]
}

type idPair struct {
	From guid.GUID `yson:"from"`
	To   guid.GUID `yson:"to"`
}

// NewRelation declares a relation. Call it only to initialise a package-level variable.
func NewRelation(name string) Relation {
	return Relation{NewCollection[idPair, bool](name, func(a, b idPair) int {
		if c := a.From.Compare(b.From); c != 0 {
			return c
		}
		return a.To.Compare(b.To)
	})}
}

// Add relates from to to.
func (rel Relation) Add(t *Txn, from, to guid.GUID) { rel.pairs.Put(t, idPair{from, to}, true) }

// Remove undoes [Relation.Add].
func (rel Relation) Remove(t *Txn, from, to guid.GUID) { rel.pairs.Delete(t, idPair{from, to}) }

// Has reports whether from is related to to.
func (rel Relation) Has(r Reader, from, to guid.GUID) bool {
	_, found := rel.pairs.Get(r, idPair{from, to})
	return found
}

// Of returns, in order, the ids that from is related to.
func (rel Relation) Of(r Reader, from guid.GUID) []guid.GUID {
	ids := []guid.GUID{}
	for pair := range rel.pairs.Glance(r, idPair{From: from}) {
		if pair.From != from {
			break
		}
		ids = append(ids, pair.To)
	}
	return ids
}

// Len returns the number of pairs.
func (rel Relation) Len(r Reader) int { return rel.pairs.Len(r) }
