package lake_test

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

const (
	victimVariable = "MINIYT_TEST_APPEND_TO"
	partitions     = 4
)

// appendForever gives each append a row in every partition, and prints a line after each.
func appendForever(t *testing.T, dir string) {
	c := suite.Open(t, miniyt.Dir(dir), lake.Enable())
	for {
		var rows []object
		for p := range partitions {
			rows = append(rows, object{"n": 1, "p": p})
		}
		add(t, c, "t", rows...)
		fmt.Println("committed")
	}
}

// killWhileAppending returns how many appends a process had reported before it was killed.
func killWhileAppending(t *testing.T, dir string, part float64) (reported int) {
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledAppendIsWholeOrAbsent$")
	victim.Env = append(os.Environ(), victimVariable+"="+dir)
	out, err := victim.StdoutPipe()
	check(t, err)
	check(t, victim.Start())
	var first time.Time
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if lines.Text() != "committed" {
			t.Errorf("the process printed %s", lines.Text())
		}
		reported++
		switch reported {
		case 1:
			first = time.Now()
		case 2: // the kill falls so far into the third
			time.Sleep(time.Duration(part * float64(time.Since(first))))
			check(t, victim.Process.Kill())
		}
	}
	_ = victim.Wait() // it reports the kill
	return reported
}

func TestKilledAppendIsWholeOrAbsent(t *testing.T) {
	if dir := os.Getenv(victimVariable); dir != "" {
		appendForever(t, dir)
	}
	r := rand.New(rand.NewPCG(7, 0))
	for _, format := range []string{"PARQUET", "iceberg"} {
		dir := t.TempDir()
		c := suite.Open(t, miniyt.Dir(dir), lake.Enable())
		folder := create(t, c, define("t", format, "n INT", "/", "p INT"))
		rows := 0
		for range 5 {
			check(t, c.Close())
			least := rows + partitions*killWhileAppending(t, dir, r.Float64())
			c = suite.Open(t, miniyt.Dir(dir), lake.Enable())
			got, err := sorted(lake.Scan[object](t.Context(), c, "t", nil))
			check(t, err)
			rows = strings.Count(got, "n:1")
			if rows != least && rows != least+partitions {
				t.Fatalf("%s has %d rows, want %d or one append more", format, rows, least)
			}
			// Each row has a data file, so any other is a leak.
			files := strings.Join(filesIn(folder), "\n")
			if strings.Count(files, ".parquet") != rows || strings.Contains(files, "_append-") {
				t.Fatalf("%s has %d rows, and these files:\n%s", format, rows, files)
			}
			check(t, c.CheckIntegrity(t.Context()))
		}
	}
}
