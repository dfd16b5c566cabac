// Analytics loads a year of orders into a static table, and asks it questions in SQL.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
)

// Order is a row of the table //tmp/orders.
type Order struct {
	Day     schema.Date `yson:"day"`
	Product int64       `yson:"product"`
	Units   int64       `yson:"units"`
}

const products = `
	CREATE TABLE [//tmp/products] AS
	SELECT * FROM (VALUES (0, 'tea', 4.5), (1, 'coffee', 7), (2, 'cocoa', 6)) p(id, name, price)`

const quarterly = `
	CREATE TABLE [//tmp/quarterly] AS
	SELECT date_trunc('quarter', day) AS quarter, name, sum(units * price) AS revenue
	FROM [//tmp/orders] JOIN [//tmp/products] ON product = id
	GROUP BY quarter, name`

const report = `
	SELECT quarter, revenue,
	       100 * revenue / total AS share,
	       revenue - lag(revenue) OVER (ORDER BY quarter) AS change
	FROM (SELECT *, sum(revenue) OVER (PARTITION BY quarter) AS total FROM [//tmp/quarterly])
	WHERE name = ?
	ORDER BY quarter`

// Line is a row of the report. Change is nil in the first quarter.
type Line struct {
	Quarter        time.Time
	Revenue, Share float64
	Change         *float64
}

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	c, err := miniyt.Open()
	if err != nil {
		return err
	}
	defer c.Close()

	if err := loadOrders(ctx, c); err != nil {
		return err
	}
	for _, statement := range []string{products, quarterly} {
		if _, err := c.Exec(ctx, statement); err != nil {
			return err
		}
	}
	for line, err := range miniyt.Query[Line](ctx, c, report, "tea") {
		if err != nil {
			return err
		}
		change := ""
		if line.Change != nil {
			change = fmt.Sprintf(", %+.0f", *line.Change)
		}
		fmt.Fprintf(out, "%s: %.0f, %.1f%% of all sales%s\n", line.Quarter.Format("Jan 2006"), line.Revenue, line.Share, change)
	}
	return nil
}

func loadOrders(ctx context.Context, c miniyt.Client) error {
	first, err := schema.NewDate(time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC))
	if err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	orders := make([]Order, 50_000)
	for i := range orders {
		orders[i] = Order{Day: first + schema.Date(random.IntN(366)), Product: random.Int64N(3), Units: 1 + random.Int64N(5)}
	}
	return miniyt.WriteRows(ctx, c, ypath.Path("//tmp/orders"), slices.Values(orders))
}
