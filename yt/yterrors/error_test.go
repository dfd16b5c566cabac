package yterrors_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"testing"

	"github.com/miniyt/miniyt/yt/yterrors"
)

func Example() {
	missing := yterrors.Errorf(yterrors.CodeResolveError, "No such node").With("path", "//tmp/a")
	err := yterrors.Errorf(yterrors.CodeGeneric, "Error reading config: %w", missing)
	fmt.Println(errors.Is(err, yterrors.CodeResolveError))
	fmt.Printf("%v\n%+v\n", err, err)
	// Output:
	// true
	// Error reading config: No such node (code 500, path //tmp/a)
	// Error reading config (code 1)
	//     No such node (code 500)
	//       path: //tmp/a
}

func TestConvert(t *testing.T) {
	exists := yterrors.Errorf(yterrors.CodeAlreadyExists, "Node exists")
	for _, c := range []struct {
		err, target error
		text        string
	}{
		{io.EOF, io.EOF, "EOF"},
		{context.Canceled, context.Canceled, "context canceled (code 2)"},
		{fmt.Errorf("wait: %w", context.DeadlineExceeded), yterrors.CodeTimeout, "wait: context deadline exceeded (code 3)"},
		{fmt.Errorf("create: %w", exists), yterrors.CodeAlreadyExists, "create: Node exists (code 501)"},
		{yterrors.Errorf(yterrors.CodeGeneric, "Read failed: %w", io.EOF), io.EOF, "Read failed: EOF"},
	} {
		got := yterrors.Convert(c.err)
		if !errors.Is(got, c.target) || got.Error() != c.text {
			t.Errorf("Convert(%v) = %q, want %q matching %v", c.err, got, c.text, c.target)
		}
	}
}

func TestTreeSurvivesTheWire(t *testing.T) {
	sent := yterrors.Err("outer", yterrors.Err(yterrors.CodeResolveError, "first", yterrors.Attr("a", "b")), context.Canceled)
	data, err := json.Marshal(sent)
	if err != nil {
		t.Fatal(err)
	}
	got := new(yterrors.Error)
	if err := json.Unmarshal(data, got); err != nil {
		t.Fatal(err)
	}
	wrapped := fmt.Errorf("call: %w", got)
	if e := yterrors.FindErrorCode(wrapped, yterrors.CodeResolveError); e == nil || e.Attributes["a"] != "b" {
		t.Errorf("FindErrorCode = %+v", e)
	}
	if !errors.Is(wrapped, context.Canceled) || yterrors.ContainsAlreadyExistsError(wrapped) ||
		!yterrors.ContainsMessageRE(wrapped, regexp.MustCompile("^fir")) {
		t.Errorf("wrong tree: %+v", got)
	}
}

func TestWithLeavesItsReceiver(t *testing.T) {
	shared := yterrors.Errorf(yterrors.CodeGeneric, "x").With("a", 1)
	if more := shared.With("b", 2); len(shared.Attributes) != 1 || len(more.Attributes) != 2 {
		t.Errorf("attributes = %v", shared.Attributes)
	}
}

func TestConvertDropsAWrapperThatAddsNothing(t *testing.T) {
	inner := yterrors.Errorf(yterrors.CodeResolveError, "No such node")
	if got := yterrors.Convert(errors.Join(inner, nil)); got.Error() != inner.Error() {
		t.Fatalf("Convert = %q, want %q", got, inner)
	}
}
