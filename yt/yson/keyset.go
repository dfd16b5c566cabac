package yson

// linearKeys is how many keys a keySet searches one by one before it builds a map.
const linearKeys = 64

// keySet holds the keys of one open map, to find a repeated one. A small map, once the set has been
// used before, allocates nothing and is seldom searched at all.
type keySet struct {
	text   []byte // the keys, end to end
	ends   []int
	filter [4]uint64 // a bit for each key's cheap hash
	index  map[string]struct{}
}

func (s *keySet) reset() { *s = keySet{text: s.text[:0], ends: s.ends[:0]} }

// add returns a copy of the key, valid until the next call, and whether the key is new.
func (s *keySet) add(key []byte) ([]byte, bool) {
	if len(s.ends) == linearKeys {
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
	start := len(s.text)
	s.text = append(s.text, key...)
	s.ends = append(s.ends, len(s.text))
	return s.text[start:], true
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

func (s *keySet) addIndexed(key []byte) ([]byte, bool) {
	if s.index == nil {
		s.index = make(map[string]struct{}, 2*linearKeys)
		start := 0
		for _, end := range s.ends {
			s.index[string(s.text[start:end])] = struct{}{}
			start = end
		}
	}
	known := len(s.index)
	s.index[string(key)] = struct{}{}
	s.text = append(s.text[:0], key...)
	return s.text, len(s.index) > known
}
