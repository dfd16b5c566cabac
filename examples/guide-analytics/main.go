// Guide-analytics is the program of docs/guide-analytics.md. Run it in its folder.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/transfer"
	"github.com/miniyt/miniyt/yt/ypath"
)

// City is a row of the table cities.
type City struct {
	Name    string `yson:"name"`
	Country string `yson:"country"`
}

func load(ctx context.Context, c miniyt.Client) error {
	if _, err := transfer.ImportFiles(ctx, c, "sales.csv", "//home/sales", nil); err != nil {
		return err
	}
	cities := []City{{"Oslo", "Norway"}, {"Lima", "Peru"}}
	return miniyt.WriteRows(ctx, c, ypath.Path("//home/cities"), slices.Values(cities))
}

const monthly = `
	SELECT date_trunc('month', day) AS month, sum(price) AS revenue
	FROM sales JOIN cities ON city = name
	WHERE country = ?
	GROUP BY month
	ORDER BY month`

// Line is a row of that query.
type Line struct {
	Month   time.Time
	Revenue float64
}

func report(ctx context.Context, c miniyt.Client, country string) error {
	for line, err := range miniyt.Query[Line](ctx, c, monthly, country) {
		if err != nil {
			return err
		}
		fmt.Printf("%s: %.2f\n", line.Month.Format("January 2006"), line.Revenue)
	}
	return nil
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	c, err := miniyt.Open()
	if err != nil {
		return err
	}
	defer c.Close()
	if err := load(ctx, c); err != nil {
		return err
	}
	return report(ctx, c, "Norway")
}
