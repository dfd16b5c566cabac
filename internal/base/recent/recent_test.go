package recent

import "testing"

func TestKeepsWhatIsUsed(t *testing.T) {
	var m Map[int, int]
	for key := range 100 {
		m.Put(key, -key, 0.25)
		if value, found := m.Get(0); !found || value != 0 {
			t.Fatalf("after key %d, the key in use is gone", key)
		}
	}
	if value, _ := m.Get(98); value != -98 {
		t.Errorf("a recent key has the value %d", value)
	}
	if _, found := m.Get(90); found {
		t.Error("an old key is still there")
	}
}
