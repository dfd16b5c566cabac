// Command iceberg keeps orders in a partitioned Iceberg table: it appends twice, queries the table,
// and reads it as it was after the first append.
//
// With lake.Warehouse(dir) among the options, the files stay, and PyIceberg or Spark can read them.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
)

type order struct {
	ID     int64     `yson:"id"`
	City   string    `yson:"city"`
	Price  string    `yson:"price"` // a DECIMAL is its text
	Placed time.Time `yson:"placed"`
}

var orders = catalog.Table{
	Name:    "orders",
	Type:    catalog.Managed,
	Storage: &catalog.Storage{Format: catalog.Parquet, DataLakeType: catalog.Iceberg, LocationID: "main"},
	Columns: []catalog.Column{
		{Name: "id", Type: catalog.BigInt},
		{Name: "city", Type: catalog.String},
		{Name: "price", Type: catalog.Decimal, Precision: new(9), Scale: new(2)},
		{Name: "placed", Type: catalog.Timestamp},
	},
	Partitions: []catalog.Partition{{Name: "placed", Type: catalog.Timestamp, Function: catalog.Month}},
}

func main() {
	c, err := miniyt.Open(lake.Enable())
	if err != nil {
		log.Fatal(err)
	}
	err = run(context.Background(), c)
	if closeErr := c.Close(); err != nil || closeErr != nil { // Close removes the temporary warehouse
		log.Fatal(err, closeErr)
	}
}

func run(ctx context.Context, c miniyt.Client) error {
	if err := c.Catalog().CreateDatabase(ctx, catalog.Database{Name: "shop"}); err != nil {
		return err
	}
	if err := c.Catalog().CreateTable(ctx, "shop", orders); err != nil {
		return err
	}
	on := func(month time.Month, day int) time.Time { return time.Date(2024, month, day, 12, 0, 0, 0, time.UTC) }
	first, err := lake.Append(ctx, c, "shop.orders", slices.Values([]order{{1, "Oslo", "10.50", on(1, 30)}, {2, "Rome", "7.25", on(2, 1)}}))
	if err != nil {
		return err
	}
	if _, err := lake.Append(ctx, c, "shop.orders", slices.Values([]order{{3, "Rome", "2.50", on(2, 14)}, {4, "Oslo", "4.00", on(3, 1)}})); err != nil {
		return err
	}
	return report(ctx, c, first.SnapshotID, on(2, 1))
}

func report(ctx context.Context, c miniyt.Client, snapshot int64, since time.Time) error {
	partitions, err := lake.Partitions(ctx, c, "shop.orders")
	if err != nil {
		return err
	}
	for _, p := range partitions {
		fmt.Println(p.Path, "files:", p.Files)
	}
	// The condition on placed leaves January's file unopened.
	for r, err := range miniyt.Query[[]any](ctx, c, "SELECT city, sum(price) FROM shop.orders WHERE placed >= ? GROUP BY city ORDER BY city", since) {
		if err != nil {
			return err
		}
		fmt.Println(r...)
	}
	for o, err := range lake.Scan[order](ctx, c, "shop.orders", &lake.ScanOptions{SnapshotID: snapshot}) {
		if err != nil {
			return err
		}
		fmt.Println("at first:", o.ID, o.City, o.Price)
	}
	return nil
}
