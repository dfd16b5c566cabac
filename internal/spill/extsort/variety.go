package extsort

import "encoding/binary"

// variedBytes is how far into keys a variety looks.
const variedBytes = 32

// variety tells at which places some keys differ. Most bytes of a number or a date are the same in
// every row, and an entry that skips those can stand for a key of several columns.
type variety struct {
	ones, zeros [variedBytes / 8]uint64 // the bits that are 1 in some key, and 0 in some key
	longest     int
}

func varietyOf(records string) (v variety) {
	for records != "" {
		var r Record
		r, records = cutRecord(records)
		v.longest = max(v.longest, len(r.Key))
		for i := range v.ones {
			word := wordAt(r.Key, 8*i)
			v.ones[i] |= word
			v.zeros[i] |= ^word
		}
	}
	return v
}

// wordAt returns eight bytes of a key, the first lowest, with zeros for those past its end.
func wordAt(key string, at int) (word uint64) {
	if at+8 <= len(key) {
		return binary.LittleEndian.Uint64([]byte(key[at : at+8]))
	}
	for i := len(key) - 1; i >= at; i-- {
		word = word<<8 | uint64(key[i])
	}
	return word
}

func (v *variety) join(other *variety) {
	for i := range v.ones {
		v.ones[i] |= other.ones[i]
		v.zeros[i] |= other.zeros[i]
	}
	v.longest = max(v.longest, other.longest)
}

// places is positions in keys, in order.
type places [entryKeyBytes]int

// places returns the first positions at which the keys may differ.
func (v *variety) places() (p places) {
	for at, found := 0, 0; found < len(p); at++ {
		if at >= variedBytes || byte((v.ones[at/8]&v.zeros[at/8])>>(at%8*8)) != 0 {
			p[found] = at
			found++
		}
	}
	return p
}

// entry returns an entry with the bytes that a key has at these places.
func (p *places) entry(key string, address uint64) entry {
	var head, tail uint64
	for _, at := range p {
		head, tail = head<<8|tail>>8, tail&0xff<<8
		if at < len(key) {
			tail |= uint64(key[at])
		}
	}
	return entry{head, tail<<addressBits | address}
}
