package rpcwire

import (
	"encoding/binary"
	"sync"
)

const polynomial = 0xe543279765927881

// crcTables holds, at [n][b], the remainder of the byte b followed by n zero bytes.
var crcTables = sync.OnceValue(func() *[16][256]uint64 {
	t := new([16][256]uint64)
	for b := range 256 {
		crc := uint64(b) << 56
		for range 8 {
			crc = crc<<1 ^ polynomial*(crc>>63)
		}
		t[0][b] = crc
	}
	for n := 1; n < len(t); n++ {
		for b, crc := range t[n-1] {
			t[n][b] = crc<<8 ^ t[0][crc>>56]
		}
	}
	return t
})

// checksum is a CRC-64 that takes the most significant bit first, which hash/crc64 cannot.
func checksum(data []byte) uint64 {
	t := crcTables()
	var crc uint64
	for ; len(data) >= 16; data = data[16:] {
		later := t[7][data[8]] ^ t[6][data[9]] ^ t[5][data[10]] ^ t[4][data[11]] ^
			t[3][data[12]] ^ t[2][data[13]] ^ t[1][data[14]] ^ t[0][data[15]]
		x := crc ^ binary.BigEndian.Uint64(data)
		crc = later ^ (t[15][x>>56] ^ t[14][byte(x>>48)]) ^ (t[13][byte(x>>40)] ^ t[12][byte(x>>32)]) ^
			(t[11][byte(x>>24)] ^ t[10][byte(x>>16)]) ^ (t[9][byte(x>>8)] ^ t[8][byte(x)])
	}
	for _, b := range data {
		crc = crc<<8 ^ t[0][byte(crc>>56)^b]
	}
	return crc
}

// verify takes a stored zero to mean that the sender computes no checksums.
func verify(stored uint64, data []byte, what string) error {
	if stored != 0 && stored != checksum(data) {
		return Malformed("The checksum of a packet's %s is wrong", what)
	}
	return nil
}
