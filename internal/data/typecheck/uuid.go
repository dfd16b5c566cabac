package typecheck

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/guid"
)

// SwapUUID converts 16 bytes, in place, between the order of their usual text, which Parquet keeps too,
// and the stored one, in which YQL has the first three groups reversed.
func SwapUUID(uuid []byte) []byte {
	slices.Reverse(uuid[:4])
	slices.Reverse(uuid[4:6])
	slices.Reverse(uuid[6:8])
	return uuid
}

func uuidText(stored, mode string) string {
	uuid := make([]byte, 16)
	copy(uuid, stored)
	if mode == TextYQL {
		SwapUUID(uuid)
		return fmt.Sprintf("%x-%x-%x-%x-%x", uuid[:4], uuid[4:6], uuid[6:8], uuid[8:10], uuid[10:])
	}
	return guid.FromHalves(binary.BigEndian.Uint64(uuid), binary.BigEndian.Uint64(uuid[8:])).String()
}

func parseUUID(text, mode string) (row.Value, error) {
	var uuid []byte
	if mode == TextYQL {
		if raw, err := hex.DecodeString(strings.ReplaceAll(text, "-", "")); err == nil && len(raw) == 16 {
			if stored := SwapUUID(raw); strings.EqualFold(text, uuidText(string(stored), mode)) {
				uuid = stored
			}
		}
	} else if id, err := guid.ParseString(text); err == nil {
		high, low := id.Halves()
		uuid = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, high), low)
	}
	if uuid == nil {
		return row.Value{}, violation("String %.100q is not a uuid in the mode %s", text, mode)
	}
	return row.String(string(uuid)), nil
}
