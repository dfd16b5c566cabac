package iceberg

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestDeepTypeIsRefusedAtOnce(t *testing.T) {
	text := strings.Repeat(`{"element":`, 9000) + `"int"` + strings.Repeat("}", 9000)
	if err := json.Unmarshal([]byte(text), new(dataType)); err == nil || !strings.Contains(err.Error(), "nests deeper") {
		t.Errorf("error = %v", err)
	}
}
