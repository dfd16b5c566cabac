package rcfile

// cursor reads Hadoop's encodings. Past the end it gives zeros, and sets failed.
type cursor struct {
	data   string
	failed bool
}

func (c *cursor) take(n int64) string {
	if n < 0 || n > int64(len(c.data)) {
		c.data, c.failed = "", true
		return ""
	}
	taken := c.data[:n]
	c.data = c.data[n:]
	return taken
}

// bigEndian returns the number in the next n bytes.
func (c *cursor) bigEndian(n int64) (number uint64) {
	for _, b := range []byte(c.take(n)) {
		number = number<<8 | uint64(b)
	}
	return number
}

func (c *cursor) byte() byte { return byte(c.bigEndian(1)) }

func (c *cursor) int32() int64 { return int64(int32(c.bigEndian(4))) }

// varint reads Hadoop's, whose first byte is a small number, or else has the sign and length of a larger one.
func (c *cursor) varint() int64 {
	switch first := int64(int8(c.byte())); {
	case first >= -112:
		return first
	case first >= -120:
		return int64(c.bigEndian(-112 - first))
	default:
		return ^int64(c.bigEndian(-120 - first))
	}
}

// text reads a length and so many bytes.
func (c *cursor) text() string { return c.take(c.varint()) }
