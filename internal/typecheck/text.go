package typecheck

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/miniyt/miniyt/internal/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// DecimalSize returns the length in bytes of a stored decimal of this precision.
func DecimalSize(precision int) int {
	switch {
	case precision <= 9:
		return 4
	case precision <= 18:
		return 8
	case precision <= 38:
		return 16
	}
	return 32
}

// decimalBias is what storing adds to the unscaled integer, which flips its top bit.
func decimalBias(size int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*size-1)) }

// splitDecimal returns the unscaled integer of a stored decimal, or the name of a special value.
// The largest integer stands for NaN, the one below it for infinity, and its negation for -infinity.
func splitDecimal(stored string) (unscaled *big.Int, special string) {
	bias := decimalBias(max(len(stored), 1))
	unscaled = new(big.Int).SetBytes([]byte(stored))
	unscaled.Sub(unscaled, bias)
	gap := bias.Sub(bias, new(big.Int).Abs(unscaled))
	switch {
	case !gap.IsInt64():
	case gap.Int64() == 1 && unscaled.Sign() > 0:
		special = "nan"
	case gap.Int64() == 2 && unscaled.Sign() > 0:
		special = "inf"
	case gap.Int64() == 2:
		special = "-inf"
	}
	return unscaled, special
}

func checkDecimal(stored string, t schema.Decimal) error {
	if size := DecimalSize(t.Precision); len(stored) != size {
		return violation("Binary representation of %v has invalid length: actual %d, expected %d", t, len(stored), size)
	}
	if unscaled, special := splitDecimal(stored); special == "" && len(unscaled.Abs(unscaled).String()) > t.Precision {
		return violation("Type %v does not have enough precision to represent %s", t, DecimalText(stored, t.Scale))
	}
	return nil
}

// DecimalText prints a stored decimal with all the digits of its scale.
func DecimalText(stored string, scale int) string {
	unscaled, special := splitDecimal(stored)
	if special != "" {
		return special
	}
	digits, negative := strings.CutPrefix(unscaled.String(), "-")
	if scale > 0 {
		digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
		digits = digits[:len(digits)-scale] + "." + digits[len(digits)-scale:]
	}
	if negative {
		return "-" + digits
	}
	return digits
}

func parseDecimal(text string, t schema.Decimal) (row.Value, error) {
	size := DecimalSize(t.Precision)
	unscaled := decimalBias(size)
	body, negative := strings.CutPrefix(text, "-")
	if !negative {
		body = strings.TrimPrefix(body, "+")
	}
	whole, fraction, _ := strings.Cut(body, ".")
	switch {
	case strings.EqualFold(text, "nan"):
		unscaled.Sub(unscaled, big.NewInt(1))
	case strings.EqualFold(body, "inf"):
		unscaled.Sub(unscaled, big.NewInt(2))
	case whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "":
		return row.Value{}, violation("String %.100q is not a decimal", text)
	case len(fraction) > t.Scale || len(strings.TrimLeft(whole, "0")) > t.Precision-t.Scale:
		return row.Value{}, violation("String %.100q has too many digits for %v", text, t)
	default:
		unscaled.SetString("0"+strings.TrimLeft(whole, "0")+fraction+strings.Repeat("0", t.Scale-len(fraction)), 10)
	}
	if negative {
		unscaled.Neg(unscaled)
	}
	return row.String(string(unscaled.Add(unscaled, decimalBias(size)).FillBytes(make([]byte, size)))), nil
}

// timeText prints a date, datetime or timestamp.
func timeText(n uint64, t schema.Type) string {
	switch t {
	case schema.TypeDate:
		return schema.Date(n).Time().Format(time.DateOnly)
	case schema.TypeDatetime:
		return schema.Datetime(n).Time().Format(time.RFC3339)
	}
	return schema.Timestamp(n).Time().Format("2006-01-02T15:04:05.000000Z")
}

func parseTime(text string, t schema.Type) (row.Value, error) {
	layout, unit := time.RFC3339, int64(1)
	switch t {
	case schema.TypeDate:
		layout, unit = time.DateOnly, dayMicros
	case schema.TypeDatetime:
		unit = 1_000_000
	}
	moment, err := time.Parse(layout, text)
	if err != nil || moment.Unix() < 0 || moment.UnixMicro()%unit != 0 {
		return row.Value{}, violation("String %.100q is not a valid %s", text, t)
	}
	return row.Uint64(uint64(moment.UnixMicro() / unit)), nil
}

// swapYQL converts between a stored UUID and YQL's order, whose first three groups are reversed.
func swapYQL(uuid []byte) []byte {
	slices.Reverse(uuid[:4])
	slices.Reverse(uuid[4:6])
	slices.Reverse(uuid[6:8])
	return uuid
}

func uuidText(stored, mode string) string {
	uuid := make([]byte, 16)
	copy(uuid, stored)
	if mode == TextYQL {
		swapYQL(uuid)
		return fmt.Sprintf("%x-%x-%x-%x-%x", uuid[:4], uuid[4:6], uuid[6:8], uuid[8:10], uuid[10:])
	}
	part := binary.BigEndian.Uint32
	return fmt.Sprintf("%x-%x-%x-%x", part(uuid), part(uuid[4:]), part(uuid[8:]), part(uuid[12:]))
}

func parseUUID(text, mode string) (row.Value, error) {
	var uuid []byte
	if mode == TextYQL {
		if raw, err := hex.DecodeString(strings.ReplaceAll(text, "-", "")); err == nil && len(raw) == 16 {
			if stored := swapYQL(raw); strings.EqualFold(text, uuidText(string(stored), mode)) {
				uuid = stored
			}
		}
	} else if groups := strings.SplitN(text, "-", 4); len(groups) == 4 {
		for _, group := range groups {
			if n, err := strconv.ParseUint(group, 16, 32); err == nil {
				uuid = binary.BigEndian.AppendUint32(uuid, uint32(n))
			}
		}
	}
	if len(uuid) != 16 {
		return row.Value{}, violation("String %.100q is not a uuid in the mode %s", text, mode)
	}
	return row.String(string(uuid)), nil
}
