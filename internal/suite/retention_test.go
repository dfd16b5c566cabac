package suite

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func TestAnswersAreKeptForTheirLifetime(t *testing.T) {
	for lifetime, option := range map[time.Duration]miniyt.Option{5 * time.Minute: nil, 10 * time.Second: miniyt.KeepAnswers(10 * time.Second)} {
		synctest.Test(t, func(t *testing.T) {
			c, first := Open(t, option), guid.New()
			create := func(path ypath.Path, id guid.GUID) error {
				options := &yt.CreateNodeOptions{MutatingOptions: &yt.MutatingOptions{MutationID: yt.MutationID(id), Retry: true}}
				_, err := c.CreateNode(t.Context(), path, yt.NodeMap, options)
				return err
			}
			Check(t, create("//tmp/a", first))
			time.Sleep(lifetime - time.Second)
			Check(t, create("//tmp/b", guid.New()))
			Check(t, create("//tmp/a", first))
			time.Sleep(3 * time.Second)
			Check(t, create("//tmp/c", guid.New()))
			WantCode(t, create("//tmp/a", first), yterrors.CodeAlreadyExists)
		})
	}
}

func TestKeepingNothingIsRefused(t *testing.T) {
	for _, option := range []miniyt.Option{miniyt.KeepAnswers(0), miniyt.KeepOperations(0)} {
		_, err := miniyt.Open(option)
		WantCode(t, err, yterrors.CodeGeneric)
	}
}
