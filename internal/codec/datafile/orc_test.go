package datafile

import (
	"io"
	"os"
	"testing"
)

func TestORCFilesAreReadAsOneTable(t *testing.T) {
	content := func(name string) string {
		data, err := os.ReadFile("../orc/testdata/" + name + ".orc")
		if err != nil {
			t.Fatal(err)
		}
		return string(data)
	}
	dir := folderOf(t, "t/k=1/000000_0", content("spark-snappy"), "t/k=2/000000_0", gzipped(content("nanos")), "t/_SUCCESS", "")
	for name, want := range map[string][2]int{"t/k=1/000000_0": {17, 16}, "t": {20, 19}, "t/*2/*": {3, 3}} {
		f, err := OpenNamed(t.Context(), dir, name, Options{})
		if err != nil {
			t.Fatal(err)
		}
		rows, got := f.Rows(t.Context()), [2]int{len(f.Schema().Columns), 0}
		for _, err = rows.Next(); err == nil; _, err = rows.Next() {
			got[1]++
		}
		if closeErr := rows.Close(); err != io.EOF || closeErr != nil || f.Close() != nil || got != want {
			t.Errorf("%s has %v columns and rows, want %v: %v", name, got, want, err)
		}
	}
}
