package yttest_test

import (
	"context"
	"fmt"
	"log"
	"testing"
	"time"

	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
	"github.com/miniyt/miniyt/yttest"
)

// exampleT stands in for the *testing.T that an example does not get.
type exampleT struct{ testing.TB }

func (exampleT) Context() context.Context          { return context.Background() }
func (exampleT) Helper()                           {}
func (exampleT) Cleanup(func())                    {}
func (exampleT) Fatalf(format string, args ...any) { log.Fatalf(format, args...) }

func Example() {
	var t exampleT
	c := yttest.New(t, yttest.Document("//home/app", `{limit=10; session=<expiration_timeout=60000>{}}`))
	defer c.Close()

	c.Inject(yttest.Fault{Command: "set", Path: "//home/app", LoseAnswer: true, Times: yttest.Always})
	err := c.SetNode(context.Background(), ypath.Path("//home/app/limit"), 20, nil)
	fmt.Println(yterrors.ContainsErrorCode(err, yterrors.CodeTransportError))

	c.Advance(time.Hour)
	fmt.Print(c.Dump("//home/app"))
	// Output:
	// true
	// //home/app map_node
	// //home/app/limit int64_node
	//     20
}
