package yttest_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

func TestNoKindOfSecretShowsAnywhere(t *testing.T) {
	const secret = "hunter2"
	ctx := t.Context()
	c := yttest.New(t, yttest.Tokens(map[string]string{secret + "-token": "root"}), yttest.StaticTable(users, user{1, "first"}))

	refuse := ops.Mapper(func(job *ops.Job, _ user, _ func(user)) error {
		return fmt.Errorf("the vault has its key: %t", job.Secret("key") == secret)
	})
	failure := ops.Map(refuse).From(users).To(node).Set("secure_vault", map[string]string{"key": secret}).Run(ctx, c)
	if !errors.Is(failure, yterrors.CodeMaxFailedJobsLimitExceeded) || !strings.Contains(failure.Error(), "its key: true") {
		t.Fatalf("Run = %v, want the failure of jobs that saw the vault", failure)
	}

	dialled, err := miniyt.Dial(c.Addr(), miniyt.Token(secret+"-token"))
	suite.Check(t, err)
	defer dialled.Close()
	table := catalog.Table{
		Name: "visits", Type: catalog.External, Columns: []catalog.Column{{Name: "url", Type: catalog.String}},
		Storage:        &catalog.Storage{Format: catalog.Parquet, LocationID: "main"},
		AuthProperties: catalog.AuthProperties{"secretKey": secret},
	}
	suite.Check(t, catalog.New(dialled).CreateTable(ctx, "default", table))
	duplicate := catalog.New(dialled).CreateTable(ctx, "default", table)

	stranger, err := miniyt.Dial(c.Addr(), miniyt.Token(secret+"-wrong"))
	suite.Check(t, err)
	defer stranger.Close()
	_, denied := stranger.NodeExists(ctx, node, nil)
	if duplicate == nil || !errors.Is(denied, yterrors.CodeInvalidCredentials) {
		t.Fatalf("a second table gave %v, and a wrong token %v", duplicate, denied)
	}

	var operations any
	suite.Check(t, c.GetNode(ctx, ypath.Path("//sys/operations"), &operations, &yt.GetNodeOptions{Attributes: []string{"spec", "full_spec", "result"}}))
	shown := fmt.Sprintf("%+v %+v %+v %+v %+v %v %s", failure, duplicate, denied, table, c.Calls(), operations, c.Dump("//home"))
	if strings.Contains(shown, secret) {
		t.Error(shown)
	}
}
