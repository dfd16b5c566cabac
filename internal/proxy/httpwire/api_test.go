package httpwire

import (
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/command"
)

func TestAnswersOfV3(t *testing.T) {
	object := &command.Create{}
	if err := object.Result.ObjectID.UnmarshalText([]byte("1-2-3-4")); err != nil {
		t.Fatal(err)
	}
	if id, err := V3.MarshalAnswer(object); err != nil || !strings.HasSuffix(string(id), "1-2-3-4") {
		t.Errorf("create gave %q, %v", id, err)
	}
	if answer, err := V3.MarshalAnswer(&command.CommitTransaction{}); answer != nil || err != nil {
		t.Errorf("commit_tx gave %q, %v", answer, err)
	}
}

func TestABatchIsForwardedInItsOwnVersion(t *testing.T) {
	for want, cmds := range map[API][]command.Command{
		V3: {&command.ExecuteBatch{Dialect: V3}, &command.Sort{}},
		V4: {&command.ExecuteBatch{Dialect: V4}, &command.ExecuteBatch{}, &command.Get{}},
	} {
		for _, cmd := range cmds {
			if got := APIFor(cmd); got != want {
				t.Errorf("%+v goes in v%d, want v%d", cmd, got, want)
			}
		}
	}
}
