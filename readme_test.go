package miniyt_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/test/suite"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

func TestReadmeServiceAndAnalytics(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	c, err := miniyt.Open(miniyt.Dir(dir)) // with no option, in memory; miniyt.Dial reaches a cluster
	suite.Check(t, err)
	defer c.Close()

	type User struct {
		ID   int64  `yson:"id,key"`
		Name string `yson:"name"`
	}
	users, err := miniyt.EnsureTable[User](ctx, c, "//home/app/users")
	suite.Check(t, err)
	err = users.Put(ctx, User{ID: 1, Name: "first"})
	suite.Check(t, err)
	user, found, err := users.Get(ctx, 1)
	if err != nil || !found || user.Name != "first" {
		t.Fatalf("Get = %v, %t, %v", user, found, err)
	}

	type Total struct {
		Name string `yson:"name"`
		N    int64  `yson:"n"`
	}
	var totals []Total
	const query = "SELECT name, count(*) AS n FROM [//home/app/users] GROUP BY name"
	for total, err := range miniyt.Query[Total](ctx, c, query) {
		fmt.Println(total, err)
		totals = append(totals, total)
	}
	if len(totals) != 1 || totals[0] != (Total{"first", 1}) {
		t.Fatalf("totals = %v", totals)
	}
}

func TestReadmeTesting(t *testing.T) {
	c := yttest.New(t, yttest.Value("//home/app/region", "north")) // a private cluster, closed at clean-up
	c.Inject(yttest.Fault{Command: "get", Code: yterrors.CodeTimeout})
	proxy := c.Addr() // for any client of the HTTP protocol

	var region string
	err := c.GetNode(t.Context(), ypath.Path("//home/app/region"), &region, nil)
	if !errors.Is(err, yterrors.CodeTimeout) || !strings.HasPrefix(proxy, "127.0.0.1:") {
		t.Fatalf("GetNode = %v, with a proxy at %s", err, proxy)
	}
}
