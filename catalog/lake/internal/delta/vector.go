package delta

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path"
	"strings"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/google/uuid"

	"github.com/miniyt/miniyt/catalog/lake/internal/deletion"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
)

// vector says where the positions of a file's deleted rows are.
type vector struct {
	Storage     string `json:"storageType"`
	Place       string `json:"pathOrInlineDv"`
	Offset      int64  `json:"offset"`
	Size        int64  `json:"sizeInBytes"`
	Cardinality int64  `json:"cardinality"`
}

// loader returns [fileset.File.Deleted], which is nil if v is.
func (v *vector) loader(folder storage.Folder) (func(context.Context) (*roaring64.Bitmap, error), error) {
	if v == nil {
		return nil, nil
	}
	if v.Storage == "i" {
		return func(context.Context) (*roaring64.Bitmap, error) { return v.inline() }, nil
	}
	name, err := v.fileName(folder.URI())
	return func(ctx context.Context) (*roaring64.Bitmap, error) { return v.read(folder.WithContext(ctx), name) }, err
}

func (v *vector) inline() (*roaring64.Bitmap, error) {
	data, err := decodeZ85(v.Place)
	if err != nil {
		return nil, fmt.Errorf("its deletion vector: %w", err)
	}
	if v.Size < 0 || v.Size > int64(len(data)) {
		return nil, fmt.Errorf("its deletion vector has %d bytes, where the log says %d", len(data), v.Size)
	}
	return deletion.Decode(data[:v.Size], v.Cardinality)
}

func (v *vector) fileName(tableURI string) (string, error) {
	const idLength = 20
	switch v.Storage {
	case "p":
		return resolve(tableURI, ".", v.Place)
	case "u":
		cut := max(len(v.Place)-idLength, 0)
		id, err := decodeZ85(v.Place[cut:])
		if err != nil || len(id) != len(uuid.UUID{}) {
			return "", fmt.Errorf("%.64q does not end in a UUID", v.Place)
		}
		name := path.Join(v.Place[:cut], fmt.Sprintf("deletion_vector_%s.bin", uuid.UUID(id)))
		return resolve(tableURI, ".", (&url.URL{Path: name}).EscapedPath())
	}
	return "", fmt.Errorf("the storage type %.16q cannot be read", v.Storage)
}

func (v *vector) read(folder storage.Folder, name string) (*roaring64.Bitmap, error) {
	file, _, err := folder.OpenFile(name)
	if err != nil {
		return nil, fmt.Errorf("its deletion vector: %w", err)
	}
	defer file.Close()
	offset := v.Offset
	if offset == 0 { // none is given, and the file's first byte is its version
		offset = 1
	}
	positions, err := deletion.Read(file, offset, v.Size, v.Cardinality)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return positions, nil
}

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

var errNotZ85 = errors.New("it is not in the encoding Z85")

// decodeZ85 reads 4 bytes from each 5 digits.
func decodeZ85(text string) ([]byte, error) {
	if len(text)%5 != 0 {
		return nil, errNotZ85
	}
	data := make([]byte, 0, len(text)/5*4)
	for ; text != ""; text = text[5:] {
		var word int64
		for _, c := range []byte(text[:5]) {
			digit := strings.IndexByte(z85Digits, c)
			if digit < 0 {
				return nil, errNotZ85
			}
			word = word*85 + int64(digit)
		}
		if word > math.MaxUint32 {
			return nil, errNotZ85
		}
		data = binary.BigEndian.AppendUint32(data, uint32(word))
	}
	return data, nil
}
