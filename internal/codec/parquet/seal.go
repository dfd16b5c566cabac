package parquet

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/miniyt/miniyt/internal/codec/blocksum"
)

// Parquet has checksums only for pages. That of a footer goes in the writer's name, as its build,
// since programs that copy a file's other metadata give their own name.
const application = "miniyt"

// sealer is an output that holds back the end of a file, to seal the footer in it.
type sealer struct {
	out io.Writer
	end *bytes.Buffer // nil until the last row group is flushed
}

func (s *sealer) Write(p []byte) (int, error) {
	if s.end != nil {
		return s.end.Write(p)
	}
	return s.out.Write(p)
}

// finish seals and writes all that writeEnd writes.
func (s *sealer) finish(writeEnd func() error) error {
	s.end = new(bytes.Buffer)
	if err := writeEnd(); err != nil {
		return err
	}
	data := s.end.Bytes()
	tail := len(data) - 8
	length := int(binary.LittleEndian.Uint32(data[tail:]))
	blocksum.Stamp(data[tail-length : tail])
	_, err := s.out.Write(data)
	return err
}
