package orc

import (
	"errors"
	"fmt"
)

// The numbers of the fields that are used, as orc_proto.proto has them.
const (
	postscriptFooterSize    = 1
	postscriptCompression   = 2
	postscriptChunkSize     = 3
	postscriptVersion       = 4
	postscriptStatsSize     = 5
	postscriptWriterVersion = 6
	postscriptMagic         = 8000

	footerHeaderSize  = 1
	footerContentSize = 2
	footerStripes     = 3
	footerTypes       = 4
	footerRows        = 6
	footerStats       = 7
	footerGroupRows   = 8
	footerWriter      = 9
	footerEncryption  = 10
	footerCalendar    = 11

	stripeOffset     = 1
	stripeIndexSize  = 2
	stripeDataSize   = 3
	stripeFooterSize = 4
	stripeRows       = 5

	// listEntries is the only field of the row index, and of the statistics of all stripes and of one.
	listEntries = 1

	// ownChecksum is miniyt's addition to a footer or a stream. Other readers pass over it.
	ownChecksum = 7001
)

// Some values of those fields.
const (
	snappyCompression = 2
	brotliCompression = 6

	javaWriter = 0

	hybridCalendar    = 1
	prolepticCalendar = 2
)

type postscript struct {
	footerSize, statsSize  uint64
	compression, chunkSize uint64
	version                []uint64
	writerVersion          uint64 // counts the faults that the writer has had fixed
}

func parsePostscript(data []byte) (_ postscript, ok bool) {
	var p parser
	ps := postscript{chunkSize: 256 << 10}
	marked := false
	for number, v := range p.fields(data) {
		switch number {
		case postscriptFooterSize:
			ps.footerSize = v.number
		case postscriptCompression:
			ps.compression = v.number
		case postscriptChunkSize:
			ps.chunkSize = v.number
		case postscriptVersion:
			ps.version = p.appendNumbers(ps.version, v, len(data))
		case postscriptStatsSize:
			ps.statsSize = v.number
		case postscriptWriterVersion:
			ps.writerVersion = v.number
		case postscriptMagic:
			marked = string(v.bytes) == magic
		}
	}
	// Hive 0.11 wrote no magic here, and no version of its writer.
	return ps, !p.failed && ps.footerSize > 0 && (marked || ps.writerVersion == 0)
}

type footer struct {
	stripes   []stripe
	types     [][]byte // encoded, in preorder
	stats     [][]byte // encoded, by column
	rows      int64
	groupRows int64 // of an entry of the row index, or 0
	writer    uint64
	calendar  uint64
}

// stripe says where one lies.
type stripe struct {
	offset, indexSize, dataSize, footerSize int64
	first, rows                             int64
}

// parseFooter takes the offset before which the stripes must end.
func parseFooter(data []byte, end int64) (f footer, _ error) {
	var p parser
	var claimed uint64
	free := int64(len(magic)) // where the next stripe may start
	for number, v := range p.fields(data) {
		switch number {
		case footerStripes:
			s, err := p.stripe(v.bytes, free, end)
			if err != nil {
				return f, err
			}
			s.first, free = f.rows, s.offset+s.indexSize+s.dataSize+s.footerSize
			f.stripes, f.rows = append(f.stripes, s), f.rows+s.rows
		case footerTypes:
			f.types = append(f.types, v.bytes)
		case footerRows:
			claimed = v.number
		case footerStats:
			f.stats = append(f.stats, v.bytes)
		case footerGroupRows:
			f.groupRows = int64(min(v.number, maxStripeRows))
		case footerWriter:
			f.writer = v.number
		case footerEncryption:
			return f, errors.New("the ORC file has encrypted columns, which cannot be read")
		case footerCalendar:
			f.calendar = v.number
		}
		if len(f.stripes) > maxStripes || max(len(f.types), len(f.stats)) > maxTypes {
			return f, fmt.Errorf("the ORC file is over the limit of %d stripes or of %d fields", maxStripes, maxTypes)
		}
	}
	switch {
	case p.failed:
		return f, damaged("its footer is malformed")
	case claimed != uint64(f.rows):
		return f, damaged("it claims %d rows, and its stripes %d", claimed, f.rows)
	}
	return f, nil
}

// stripe parses the place of one, which must be between two offsets.
func (p *parser) stripe(data []byte, start, end int64) (s stripe, _ error) {
	for number, v := range p.fields(data) {
		size := int64(min(v.number, uint64(end)+1))
		switch number {
		case stripeOffset:
			s.offset = size
		case stripeIndexSize:
			s.indexSize = size
		case stripeDataSize:
			s.dataSize = size
		case stripeFooterSize:
			s.footerSize = size
		case stripeRows:
			if v.number > maxStripeRows {
				return s, damaged("a stripe claims %d rows, and the limit is %d", v.number, int64(maxStripeRows))
			}
			s.rows = int64(v.number)
		}
	}
	if s.offset < start || s.offset+s.indexSize+s.dataSize+s.footerSize > end {
		return s, damaged("a stripe overlaps another, or lies outside the file")
	}
	return s, nil
}
