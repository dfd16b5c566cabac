package miniyt_test

import (
	"bytes"
	"errors"
	"log"
	"log/slog"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

func TestManualErrorsAndMoving(t *testing.T) {
	ctx, address := t.Context(), yttest.New(t).Addr()
	c, err := miniyt.Dial(address) // in place of miniyt.Open(miniyt.Dir(dir))
	suite.Check(t, err)
	defer c.Close()

	var value any
	if err := c.GetNode(ctx, ypath.Path("//home/absent"), &value, nil); errors.Is(err, yterrors.CodeResolveError) {
		log.Printf("%+v", err) // the whole tree, with attributes; %v gives one line
	} else {
		t.Fatalf("GetNode = %v", err)
	}
}

func TestManualProductionAndPorting(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	c, err := miniyt.Open(
		miniyt.Dir(dir),
		miniyt.MemoryBudget(512<<20),
		miniyt.Logger(slog.Default()),
	)
	suite.Check(t, err)
	defer c.Close()

	type User struct {
		ID   int64  `yson:"id,key"`
		Name string `yson:"name"`
	}
	const path = ypath.Path("//home/users")
	attributes := map[string]any{"dynamic": true, "schema": schema.MustInfer(User{}).WithUniqueKeys()}
	_, err = c.CreateNode(ctx, path, yt.NodeTable, &yt.CreateNodeOptions{Attributes: attributes})
	suite.Check(t, err)
	err = c.MountTable(ctx, path, nil)
	suite.Check(t, err)
	err = c.InsertRows(ctx, path, []any{User{ID: 1, Name: "first"}}, nil)
	suite.Check(t, err)
	rows, err := c.SelectRows(ctx, "* FROM [//home/users]", nil)
	suite.Check(t, err)
	var user User
	if !rows.Next() || rows.Scan(&user) != nil || user.Name != "first" {
		t.Errorf("got %v, %v", user, rows.Err())
	}
	suite.Check(t, rows.Close())

	file := new(bytes.Buffer)
	err = c.Backup(ctx, file)
	suite.Check(t, err)
	suite.Check(t, miniyt.Restore(t.TempDir(), file))
}
