// Package run keeps the rows of a dynamic table on disk. A run is an immutable blob of records in key order.
// A record is a key after its length, and then bytes that only its writer understands. Several records may
// have one key.
//
//	run:       partition... | top index | its size (4)
//	partition: block of records... | index | filter
//
// Each of these parts but the last size is framed:
//
//	data, compressed with Snappy or not | 1 if it is (1) | CRC-32C of the former (4)
//
// The data of a block is its records, then where each ends (4), then their count (4). An index is a block too.
// It has a record for each block of its partition, and the top index has one for each partition:
//
//	last key | offset (8) | size (4) | records up to its end (8) | size of the filter that follows (4)
//
// The top index starts with a record that has the run's first key. A filter is a Bloom filter of the keys of
// its partition.
//
// So opening a run reads nothing. Its top index is read on first use and stays, at about a hundred bytes for
// each MiB of records. The rest goes through the cache.
//
// This package is miniyt's own, and may change in any release.
package run
