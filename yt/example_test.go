package yt_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

func ExampleTx() {
	ctx := context.Background()
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	path := ypath.Path("//home/app")
	tx, err := c.BeginTx(ctx, nil)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := tx.CreateNode(ctx, path, yt.NodeMap, nil); err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.NodeExists(ctx, path, nil))
	if err := tx.Commit(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(c.NodeExists(ctx, path, nil))
	// Output:
	// false <nil>
	// true <nil>
}

func ExampleCreateTable() {
	ctx := context.Background()
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	type Visit struct {
		URL string `yson:"url"`
	}
	path := ypath.Path("//home/app/visits")
	_, err = yt.CreateTable(ctx, c, path, yt.WithInferredSchema(Visit{}))
	fmt.Println("no parent:", yterrors.ContainsResolveError(err))

	for _, options := range [][]yt.CreateTableOption{
		{yt.WithRecursive(), yt.WithInferredSchema(Visit{}), yt.WithAttributes(map[string]any{"optimize_for": "scan"})},
		{yt.WithForce(), yt.WithSchema(schema.Schema{Columns: []schema.Column{{Name: "id", Type: schema.TypeInt64}}})},
	} {
		if _, err := yt.CreateTable(ctx, c, path, options...); err != nil {
			log.Fatal(err)
		}
		var table struct {
			Schema      schema.Schema `yson:"schema"`
			OptimizeFor string        `yson:"optimize_for"`
		}
		if err := c.GetNode(ctx, path.Attrs(), &table, nil); err != nil {
			log.Fatal(err)
		}
		fmt.Println(table.Schema.Columns[0].Name, table.OptimizeFor)
	}
	// Output:
	// no parent: true
	// url scan
	// id lookup
}

func ExampleWithTableWriterConfig() {
	ctx := context.Background()
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	w, err := yt.WriteTable(ctx, c, "//tmp/wide", yt.WithTableWriterConfig(map[string]any{"max_row_weight": 5 << 20}))
	if err != nil {
		log.Fatal(err)
	}
	if err = w.Write(map[string]any{"blob": make([]byte, 6<<20)}); err == nil {
		err = w.Commit()
	}
	fmt.Println(errors.Is(err, yterrors.CodeRowWeightLimitExceeded))
	// Output: true
}
