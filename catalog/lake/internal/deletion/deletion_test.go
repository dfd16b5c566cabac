package deletion

import (
	"bytes"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

func sample(t testing.TB) (*roaring64.Bitmap, []byte) {
	positions := roaring64.BitmapOf(0, 7, 70_000, 1<<33)
	positions.AddRange(200_000, 200_100)
	positions.RunOptimize()
	blob, err := Blob(positions)
	if err != nil {
		t.Fatal(err)
	}
	return positions, blob
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	want, blob := sample(t)
	size, rows := int64(len(blob)-Framing), int64(want.GetCardinality())
	got, err := Read(bytes.NewReader(append([]byte{1}, blob...)), 1, size, rows)
	if err != nil || !got.Equals(want) {
		t.Fatalf("Read = %v, %v", got, err)
	}
	if _, err := Read(bytes.NewReader(blob), 0, size, rows+1); err == nil {
		t.Error("a wrong cardinality passed")
	}
	for i := range blob {
		changed := slices.Clone(blob)
		changed[i] ^= 0x10
		for _, bad := range [][]byte{changed, blob[:i]} {
			if _, err := Read(bytes.NewReader(bad), 0, size, rows); err == nil {
				t.Errorf("damage at byte %d passed", i)
			}
		}
	}
}

func TestEmptyBuckets(t *testing.T) {
	data := magic + "\x02\x00\x00\x00\x00\x00\x00\x00" +
		"\x00\x00\x00\x00" + "\x3a\x30\x00\x00\x00\x00\x00\x00" +
		"\x01\x00\x00\x00" + "\x3a\x30\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x10\x00\x00\x00\x05\x00"
	got, err := Decode([]byte(data), 1)
	if err != nil || !got.Contains(1<<32+5) {
		t.Errorf("Decode = %v, %v", got, err)
	}
}

func FuzzDecode(f *testing.F) {
	want, blob := sample(f)
	f.Add(blob[4:len(blob)-4], int64(want.GetCardinality()))
	f.Fuzz(func(t *testing.T, data []byte, cardinality int64) {
		positions, err := Decode(data, cardinality)
		if err != nil || cardinality > 1<<20 {
			return
		}
		all := positions.ToArray()
		if int64(len(all)) != cardinality || !slices.IsSorted(all) {
			t.Errorf("%d positions passed for %d, or out of order", len(all), cardinality)
		}
	})
}
