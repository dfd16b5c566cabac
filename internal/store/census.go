package store

import "reflect"

// Holding describes a collection or a kind of memtable in one state, for the tests that hold the stored
// format still.
type Holding struct {
	Name        string
	Count       int
	Key, Record reflect.Type // nil for memtables, which have codecs of their own
}

// Census describes all that is declared.
func Census(r Reader) []Holding {
	all := make([]Holding, len(declared))
	for i, d := range declared {
		all[i] = d.(interface{ holding(Reader) Holding }).holding(r)
	}
	return all
}

func (c *Collection[K, V]) holding(r Reader) Holding {
	return Holding{c.name, c.Len(r), reflect.TypeFor[K](), reflect.TypeFor[V]()}
}

func (m *Memtables[M, C]) holding(r Reader) Holding {
	return Holding{Name: m.Name(), Count: m.slots.Len(r)}
}
