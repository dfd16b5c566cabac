package ops_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"slices"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yterrors"
)

type Sale struct {
	City   string `yson:"city"`
	Amount int64  `yson:"amount"`
}

const sales, totals = ypath.Path("//tmp/sales"), ypath.Path("//tmp/totals")

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func withSales(ctx context.Context) miniyt.Client {
	c, err := miniyt.Open()
	must(err)
	must(miniyt.WriteRows(ctx, c, sales, slices.Values([]Sale{{"Oslo", 3}, {"Lima", 5}, {"Oslo", 4}})))
	return c
}

func Example() {
	ctx := context.Background()
	c := withSales(ctx)
	defer c.Close()

	total := ops.Reducer(func(_ *ops.Job, group iter.Seq[Sale], emit func(Sale)) error {
		var sum Sale
		for sale := range group {
			sum = Sale{sale.City, sum.Amount + sale.Amount}
		}
		emit(sum)
		return nil
	})
	must(ops.Sort("city").From(sales).To(sales).Run(ctx, c))
	must(ops.Reduce(total, "city").From(sales).To(totals).Run(ctx, c))
	for sale, err := range miniyt.ReadRows[Sale](ctx, c, totals) {
		fmt.Println(sale, err)
	}
	// Output:
	// {Lima 5} <nil>
	// {Oslo 7} <nil>
}

func ExampleSpec_Start() {
	ctx := context.Background()
	c := withSales(ctx)
	defer c.Close()

	double := ops.Mapper(func(_ *ops.Job, sale Sale, emit func(Sale)) error {
		emit(Sale{sale.City, 2 * sale.Amount})
		return nil
	})
	op, err := ops.Map(double).From(sales).To(totals).Set("job_count", 3).Start(ctx, c)
	must(err)
	must(op.Wait(ctx))
	fmt.Println(op.Progress(ctx))
	// Output: completed: 3 of 3 jobs completed, 0 running, 0 failed <nil>
}

func ExampleTask_failure() {
	ctx := context.Background()
	c := withSales(ctx)
	defer c.Close()

	task := ops.Task(func(job *ops.Job) error {
		fmt.Fprint(job.Stderr(), "no route to the warehouse")
		return errors.New("giving up")
	})
	err := ops.Vanilla().Task("sync", 1, task).Run(ctx, c)
	fmt.Println(errors.Is(err, yterrors.CodeMaxFailedJobsLimitExceeded))
	fmt.Println(yterrors.Convert(err).Attributes["stderr"])
	// Output:
	// true
	// no route to the warehouse
}
