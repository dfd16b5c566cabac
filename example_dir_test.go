package miniyt_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func ExampleDir() {
	ctx, path := context.Background(), ypath.Path("//tmp/greeting")
	dir, _ := os.MkdirTemp("", "miniyt")
	defer func() { _ = os.RemoveAll(dir) }()

	c, err := miniyt.Open(miniyt.Dir(dir))
	if err != nil {
		log.Panic(err)
	}
	if err := errors.Join(c.SetNode(ctx, path, "still here", nil), c.Close()); err != nil {
		log.Panic(err)
	}

	if c, err = miniyt.Open(miniyt.Dir(dir)); err != nil {
		log.Panic(err)
	}
	var greeting string
	err = errors.Join(c.GetNode(ctx, path, &greeting, nil), c.Close())
	fmt.Println(greeting, err)
	// Output: still here <nil>
}
