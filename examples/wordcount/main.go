// Command wordcount counts words with a map_reduce, once as Go functions and once as shell commands.
package main

import (
	"context"
	"fmt"
	"iter"
	"log"
	"runtime"
	"slices"
	"strings"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/ops"
	"github.com/miniyt/miniyt/yt/ypath"
	"github.com/miniyt/miniyt/yt/yson"
)

type line struct {
	Text string `yson:"text"`
}

type count struct {
	Word  string `yson:"word"`
	Count int64  `yson:"count"`
}

const lines = ypath.Path("//tmp/lines")

func split(_ *ops.Job, in line, emit func(count)) error {
	for word := range strings.FieldsSeq(in.Text) {
		emit(count{word, 1})
	}
	return nil
}

func add(a, b count) count { return count{a.Word, a.Count + b.Count} }

func sum(_ *ops.Job, group iter.Seq[count], emit func(count)) error {
	var total count
	for c := range group {
		total = add(c, total)
	}
	emit(total)
	return nil
}

// inGo runs in this process. The combiner is optional, and spares the shuffle most of the rows.
func inGo() *ops.Spec {
	return ops.MapReduce(ops.Mapper(split), ops.Reducer(sum), "word").Combine(ops.Combiner(add))
}

// inShell would run on a real cluster too.
func inShell() *ops.Spec {
	column := func(name string) yson.RawValue { return yson.RawValue("<columns=[" + name + "]>schemaful_dsv") }
	mapper := ops.Shell(`tr -s ' ' '\n'`).Set("input_format", column("text")).Set("output_format", column("word"))
	reducer := ops.Shell(`uniq -c | awk '{print "word=" $2 "\tcount=" $1}'`).
		Set("input_format", column("word")).Set("output_format", yson.RawValue("<enable_string_to_all_conversion=%true>dsv"))
	return ops.MapReduce(mapper, reducer, "word")
}

func report(ctx context.Context, c miniyt.Client, name string, counting *ops.Spec) error {
	counts := ypath.Path("//tmp").Child(name)
	typed := "<schema=[{name=word;type=string};{name=count;type=int64}]>" + counts
	if err := counting.From(lines).To(typed).Run(ctx, c); err != nil {
		return err
	}
	if err := ops.Sort("word").From(counts).To(counts).Run(ctx, c); err != nil {
		return err
	}
	fmt.Print(name, ":")
	for row, err := range miniyt.ReadRows[count](ctx, c, counts) {
		if err != nil {
			return err
		}
		fmt.Printf(" %s=%d", row.Word, row.Count)
	}
	fmt.Println()
	return nil
}

func run(ctx context.Context) error {
	c, err := miniyt.Open(miniyt.ShellJobs())
	if err != nil {
		return err
	}
	defer c.Close()
	if err := miniyt.WriteRows(ctx, c, lines, slices.Values([]line{{"rain on rain"}, {"sun on snow on"}})); err != nil {
		return err
	}
	if err := report(ctx, c, "go", inGo()); err != nil || runtime.GOOS == "windows" {
		return err
	}
	return report(ctx, c, "shell", inShell())
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatalf("%+v", err)
	}
}
