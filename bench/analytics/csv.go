package analytics

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/bench/harness"
	"github.com/miniyt/miniyt/transfer"
)

const (
	csvRows   = 14_600_000 // 1 GB
	csvBudget = 64 << 20
)

// csvBesideDuckDB times a grouped query on a file that neither engine has been told anything about.
func csvBesideDuckDB(b *harness.B) {
	dir := b.TempDir()
	file := filepath.Join(dir, "facts.csv")
	b.Check(writeFacts(file, b.Size(csvRows)))
	duck, _ := openPeer(b, "DuckDB", "duckdb", "", fmt.Sprintf("SET threads = %d", runtime.GOMAXPROCS(0)))
	c, err := miniyt.Open(miniyt.MemoryBudget(csvBudget), transfer.QueryFiles(nil, dir))
	b.Check(err)
	b.Cleanup(func() { _ = c.Close() })
	ours := engine{name: harness.Ours, query: func(text string) ([]record, error) { return queryOurs(c, text) }}

	text := fmt.Sprintf("SELECT category, count(*) AS n, sum(amount) AS total FROM '%s' GROUP BY category ORDER BY category", strings.ReplaceAll(file, "'", "''"))
	peak := watchHeap()
	defer peak()
	measure(b, "query/group a 1 GB CSV file", query{name: "csv", text: text}, []engine{duck, ours}).Want(duck.name, 1.2)
	memory := b.Compare("query/group a 1 GB CSV file: peak heap", "MiB")
	memory.Record(harness.Ours, float64(peak())/(1<<20))
	memory.Record("the budget", csvBudget>>20)
	memory.Want("the budget", 1)
}

func writeFacts(name string, rows int) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	line := []byte("id,account,amount,category,note,flag,item\n")
	for f := range facts(rows) {
		line = append(strconv.AppendInt(line, f.ID, 10), ',')
		line = append(strconv.AppendInt(line, f.Account, 10), ',')
		line = append(strconv.AppendFloat(line, f.Amount, 'f', 2, 64), ',')
		line = fmt.Appendf(line, "%s,%s,%t,%d\n", f.Category, f.Note, f.Flag, f.Item)
		_, _ = w.Write(line) // Flush reports it
		line = line[:0]
	}
	return errors.Join(w.Flush(), file.Close())
}

// watchHeap samples the size of the heap until the first call of peak.
func watchHeap() (peak func() uint64) {
	runtime.GC()
	ctx, stop := context.WithCancel(context.Background())
	result := make(chan uint64)
	go func() {
		sample, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
		}
		result <- most
	}()
	return sync.OnceValue(func() uint64 {
		stop()
		return <-result
	})
}
