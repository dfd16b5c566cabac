// Package chunk stores the rows of static tables by column.
//
// A chunk is one blob: blocks of up to 32,768 rows, then an index.
//
//	segment ... segment | index          the index's offset is in the chunk's Meta
//
// A block has one segment for each column, aligned to 8 bytes. Every encoding of a segment gives any
// value in constant time, and most are scanned in place, so a chunk in memory is never decoded. On
// disk a segment is compressed with S2 if that pays; package blob adds the checksums.
//
//	tags     a byte per value: whether it is null, or its kind if kinds are mixed; empty if neither
//	numbers  per value: its bits, its code in the dictionary or, if kinds are mixed, where its bytes lie
//	ends     per string, or per entry of the dictionary: where its bytes end
//	bytes    the strings, joined
//
// Numbers and ends are packed as a base plus offsets of 0, 1, 2, 4 or 8 bytes, in the host's order.
//
// The columns of the writer's schema are in every row. Other columns hold values only for the rows
// that have them, and if rows differ in those, one more segment gives each row's shape: the numbers
// of its other columns, in the written order.
//
// The index gives, for each block, its rows and last key, and for each segment its column, place,
// weight, nulls, minimum and maximum. Meta also has the chunk's key columns and boundary keys, so a
// seek reads one chunk, and of that the key columns of one block.
//
// This package is miniyt's own, and may change in any release.
package chunk
