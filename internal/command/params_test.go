package command

import (
	"reflect"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/yt/yson"
)

// A default that is not zero must be overridden on the wire, or a dialled client's false turns true.
func TestZeroCommandsCrossTheWireUnchanged(t *testing.T) {
	for _, info := range All() {
		sent, err := ParamsOf(reflect.New(info.typ).Interface().(Command))
		if err != nil {
			t.Fatalf("%s: %v", info.Name, err)
		}
		cmd, err := info.DecodeParams(sent)
		if err != nil {
			t.Fatalf("%s: %v", info.Name, err)
		}
		if received, err := ParamsOf(cmd); err != nil || !reflect.DeepEqual(sent, received) {
			t.Errorf("%s: sent %q, received %q, %v", info.Name, sent, received, err)
		}
	}
}

func TestLenientDecoding(t *testing.T) {
	cmd, err := Find(V4, "remove").Decode(yson.RawValue(`{path="//a"; recursive=#; force="true"; ping_ancestors=%true; unknown=1;
		prerequisite_revisions=[{path="//b"; revision=7}]}`))
	if err != nil {
		t.Fatal(err)
	}
	if c := cmd.(*Remove); !c.Recursive || !c.Force || !c.PingAncestors || c.Revisions[0].Revision != 7 {
		t.Errorf("got %+v", c)
	}
	if _, err := Find(V4, "remove").Decode(yson.RawValue(`{force="yes"}`)); err == nil || !strings.Contains(err.Error(), "/force") {
		t.Errorf("got %v", err)
	}
}
