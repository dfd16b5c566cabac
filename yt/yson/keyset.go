package yson

import "hash/maphash"

// linearKeys is how many keys a keySet searches one by one before it builds an index.
const linearKeys = 64

var keySeed = maphash.MakeSeed()

// keySet holds the keys of one open map, to find a repeated one. A small map, once the set has been
// used before, allocates nothing and is seldom searched at all.
type keySet struct {
	text   []byte // the keys, end to end
	ends   []int
	filter [4]uint64 // a bit for each key's cheap hash
	// index is a hash table of positions in ends, counted from 1. With a Go map, a long map of short keys
	// would take ten times its own size.
	index []uint32
}

func (s *keySet) reset() { *s = keySet{text: s.text[:0], ends: s.ends[:0]} }

// add returns a copy of the key, valid until the next call, and whether the key is new.
func (s *keySet) add(key []byte) ([]byte, bool) {
	if len(s.ends) >= linearKeys {
		return s.addIndexed(key)
	}
	hash := uint8(len(key))
	if n := len(key); n > 0 {
		hash += key[0]*7 + key[n/2]*29 + key[n-1]*67
	}
	word, bit := &s.filter[hash>>6], uint64(1)<<(hash&63)
	if *word&bit != 0 && s.listed(key) {
		return key, false
	}
	*word |= bit
	return s.store(key), true
}

func (s *keySet) listed(key []byte) bool {
	start := 0
	for _, end := range s.ends {
		if string(s.text[start:end]) == string(key) {
			return true
		}
		start = end
	}
	return false
}

func (s *keySet) keyAt(i int) []byte {
	if i == 0 {
		return s.text[:s.ends[0]]
	}
	return s.text[s.ends[i-1]:s.ends[i]]
}

// slot returns the entry of the index that has key, or else the empty one that is to have it.
func (s *keySet) slot(key []byte) *uint32 {
	mask := uint64(len(s.index) - 1)
	for i := maphash.Bytes(keySeed, key); ; i++ {
		entry := &s.index[i&mask]
		if *entry == 0 || string(s.keyAt(int(*entry-1))) == string(key) {
			return entry
		}
	}
}

func (s *keySet) addIndexed(key []byte) ([]byte, bool) {
	if len(s.ends) >= len(s.index)/4*3 {
		s.index = make([]uint32, max(2*len(s.index), 4*linearKeys))
		for i := range s.ends {
			*s.slot(s.keyAt(i)) = uint32(i + 1)
		}
	}
	entry := s.slot(key)
	if *entry != 0 {
		return key, false
	}
	key = s.store(key)
	*entry = uint32(len(s.ends))
	return key, true
}

func (s *keySet) store(key []byte) []byte {
	start := len(s.text)
	s.text = append(s.text, key...)
	s.ends = append(s.ends, len(s.text))
	return s.text[start:]
}
