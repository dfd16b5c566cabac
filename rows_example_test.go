package miniyt_test

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func ExampleWriteRows() {
	ctx := context.Background()
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	type Sale struct {
		Day   string  `yson:"day,key"`
		Total float64 `yson:"total"`
	}
	sales := []Sale{{"2025-01-30", 10}, {"2025-01-31", 12.5}, {"2025-02-01", 7}}
	if err := miniyt.WriteRows(ctx, c, ypath.Path("//home/shop/sales"), slices.Values(sales)); err != nil {
		fmt.Println(err)
	}
	for sale, err := range miniyt.ReadRows[Sale](ctx, c, ypath.Path(`//home/shop/sales["2025-01":"2025-02"]`)) {
		fmt.Println(sale, err)
	}
	// Output:
	// {2025-01-30 10} <nil>
	// {2025-01-31 12.5} <nil>
}
