package miniyt_test

import (
	"context"
	"fmt"
	"log"

	"github.com/miniyt/miniyt"
)

func ExampleQuery() {
	ctx := context.Background()
	c, err := miniyt.Open()
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	_, err = c.Exec(ctx, `CREATE TABLE [//tmp/visits] AS
		SELECT * FROM (VALUES ('/', 12), ('/docs', 40), ('/', 30), ('/blog', 3)) v(page, ms)`)
	if err != nil {
		log.Fatal(err)
	}

	type Page struct {
		Page   string
		MeanMS float64
	}
	const slow = "SELECT page, avg(ms) AS mean_ms FROM [//tmp/visits] GROUP BY page HAVING mean_ms > ? ORDER BY page"
	for p, err := range miniyt.Query[Page](ctx, c, slow, 10) {
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(p.Page, p.MeanMS)
	}
	// Output:
	// / 21
	// /docs 40
}
