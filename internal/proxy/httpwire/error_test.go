package httpwire

import (
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestErrorsSurviveHeaders(t *testing.T) {
	const message = "строка\n\xff\x7f\"end\""
	text := MarshalError(yterrors.Errorf(yterrors.CodeResolveError, message).With("ratio", 0.5))
	if strings.ContainsFunc(text+HeaderMessage(message), func(r rune) bool { return r < ' ' || r > '~' }) {
		t.Errorf("%q is not printable ASCII", text)
	}
	if e := UnmarshalError(text); e == nil || e.Message != message || e.Attributes["ratio"] != 0.5 {
		t.Errorf("%s came back as %+v", text, e)
	}
	if e := UnmarshalError(`{"code":500,"message":"строка"}`); e == nil || e.Message != "строка" {
		t.Errorf("plain UTF-8 gave %+v", e)
	}
	if e := UnmarshalError(`{"status":"down"}`); e != nil {
		t.Errorf("foreign JSON gave %+v", e)
	}
}

func TestAwkwardErrorsKeepTheirCodes(t *testing.T) {
	cause := yterrors.Errorf(yterrors.CodeSchemaViolation, "cause")
	deep, wide := cause, &yterrors.Error{Code: yterrors.CodeGeneric}
	for range 1000 {
		deep = &yterrors.Error{Code: yterrors.CodeGeneric, InnerErrors: []*yterrors.Error{deep}}
		wide.InnerErrors = append(wide.InnerErrors, errs.Generic("%s", strings.Repeat("я", 50)))
	}
	wide.InnerErrors = append(wide.InnerErrors, cause)
	for name, e := range map[string]*yterrors.Error{
		"deep": deep, "wide": wide, "NaN": cause.With("x", math.NaN()), "long": cause.With("x", make([]int, 1e4)),
	} {
		const size = 3 << 10
		if text := MarshalErrorWithin(e, size); len(text) > size || !errors.Is(UnmarshalError(text), yterrors.CodeSchemaViolation) {
			t.Errorf("%s: %d bytes: %.200s", name, len(text), text)
		}
	}
}
