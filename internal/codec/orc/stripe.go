package orc

import "errors"

// The fields of the footer of a stripe, and of what it lists.
const (
	stripeStreams   = 1
	stripeEncodings = 2
	stripeZone      = 3

	streamKind   = 1
	streamColumn = 2
	streamSize   = 3

	encodingKind           = 1
	encodingDictionarySize = 2
)

// The kinds of stream.
const (
	presentStream    = 0
	dataStream       = 1
	lengthStream     = 2
	dictionaryStream = 3
	secondaryStream  = 5
	indexStream      = 6
)

// An encoding is a sum of these.
const (
	byDictionary = 1
	byRunsV2     = 2
)

type encoding struct{ kind, dictionarySize uint64 }

type streamID struct{ column, kind uint64 }

// stripeReader opens the streams of a stripe, and closes them all at its end.
type stripeReader struct {
	file *File
	*stripe
	extents   map[streamID]extent
	encodings []encoding // by column
	zone      string
	account   account
	opened    []*stream
}

func (f *File) openStripe(s *stripe) (*stripeReader, error) {
	end := s.offset + s.indexSize + s.dataSize
	data, err := f.readFooter(extent{offset: end, size: s.footerSize})
	if err != nil {
		return nil, err
	}
	r := &stripeReader{file: f, stripe: s, extents: map[streamID]extent{}}
	var p parser
	offset := s.offset
	for number, v := range p.fields(data) {
		switch {
		case number == stripeStreams:
			id, e := p.stream(v.bytes, offset, end)
			offset += e.size
			if id.column < uint64(len(f.types)) && id.kind <= indexStream {
				r.extents[id] = e
			}
		case number == stripeEncodings && len(r.encodings) < len(f.types):
			kind, _ := p.find(v.bytes, encodingKind)
			size, _ := p.find(v.bytes, encodingDictionarySize)
			r.encodings = append(r.encodings, encoding{kind.number, size.number})
		case number == stripeZone:
			r.zone = string(v.bytes)
		}
	}
	if p.failed || len(r.encodings) < len(f.types) || offset != end {
		return nil, damaged("the footer of a stripe is malformed")
	}
	if err := r.checkRoot(); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// stream parses the description of one that starts at an offset, and must not pass end.
func (p *parser) stream(data []byte, offset, end int64) (id streamID, e extent) {
	e.offset = offset
	for number, v := range p.fields(data) {
		switch number {
		case streamKind:
			id.kind = v.number
		case streamColumn:
			id.column = v.number
		case streamSize:
			e.size, p.failed = int64(v.number), v.number > uint64(end-offset)
		case ownChecksum:
			e.checksum, e.summed = uint32(v.number), true
		}
	}
	return id, e
}

// checkRoot refuses rows that are null as a whole, for which the columns have no entries.
func (r *stripeReader) checkRoot() error {
	nulls := r.nulls(0)
	for left := r.rows; nulls != nil && left > 0; {
		marks, err := nulls.read(int(min(left, 1<<16)))
		if err != nil {
			return err
		}
		if countTrue(marks) > 0 {
			return errors.New("the ORC file has a row that is null as a whole, which cannot be read")
		}
		left -= int64(len(marks))
	}
	return nil
}

// stream opens one. Writers leave out those that would be empty.
func (r *stripeReader) stream(column int, kind uint64) *stream {
	s := r.file.openStream(r.extents[streamID{uint64(column), kind}], &r.account)
	r.opened = append(r.opened, s)
	return s
}

// nulls returns the reader of which entries of a column are null, or nil if none is.
func (r *stripeReader) nulls(column int) *booleans {
	if r.extents[streamID{uint64(column), presentStream}].size == 0 {
		return nil
	}
	return &booleans{bytes: runs[byte]{in: r.stream(column, presentStream), decode: byteRun}, flip: 0xff}
}

func (r *stripeReader) integers(column int, kind uint64, s signedness) *runs[uint64] {
	reader := &runs[uint64]{in: r.stream(column, kind), decode: s.runV1}
	if r.encodings[column].kind&byRunsV2 != 0 {
		reader.decode = s.runV2
	}
	return reader
}

func (r *stripeReader) close() {
	for _, s := range r.opened {
		s.close()
	}
	r.opened = nil
}
