package transfer_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/ypath"
)

func Example() {
	ctx, path := context.Background(), ypath.Path("//home/prices")
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	file := strings.NewReader("code;price;since\n007;1.234,50;31.01.2024\n")
	if _, err := transfer.Import(ctx, c, file, path, nil); err != nil {
		log.Fatal(err)
	}
	if _, err := transfer.Export(ctx, c, path, os.Stdout, &transfer.ExportOptions{Format: "json"}); err != nil {
		log.Fatal(err)
	}
	// Output: {"code":"007","price":1234.5,"since":"2024-01-31"}
}
