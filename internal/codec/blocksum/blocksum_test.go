package blocksum

import (
	"slices"
	"testing"
)

func TestOnlyAChangeInPlaceBreaksASeal(t *testing.T) {
	block := []byte("a" + Blank + "z")
	Stamp(block)
	if err := Check(block); err != nil {
		t.Fatal(err)
	}
	for _, at := range []int{0, len(block) - 2, len(block) - 1} {
		changed := slices.Clone(block)
		changed[at] ^= 1
		if err := Check(changed); err != ErrBroken {
			t.Errorf("a change of byte %d gives %v", at, err)
		}
	}
	if err := Check(append(block, " and more"...)); err != nil {
		t.Errorf("a copy in another block gives %v", err)
	}
}
