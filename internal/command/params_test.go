package command

import (
	"reflect"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/yt/yson"
)

func decode(t *testing.T, name, text string) (Command, error) {
	t.Helper()
	var params Params
	if err := yson.Unmarshal([]byte(text), &params); err != nil {
		t.Fatal(err)
	}
	return Find(V4, name).DecodeParams(params)
}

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
	cmd, err := decode(t, "remove", `{path="//a"; recursive=#; force="true"; ping_ancestors=%true; unknown=1;
		prerequisite_revisions=[{path="//b"; revision=7}]}`)
	if err != nil {
		t.Fatal(err)
	}
	if c := cmd.(*Remove); !c.Recursive || !c.Force || !c.PingAncestors || c.Revisions[0].Revision != 7 {
		t.Errorf("got %+v", c)
	}
	if _, err := decode(t, "remove", `{force="yes"}`); err == nil || !strings.Contains(err.Error(), "/force") {
		t.Errorf("got %v", err)
	}
}
