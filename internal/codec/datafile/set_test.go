package datafile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/yt/schema"
)

// folderOf makes files of names and contents.
func folderOf(t *testing.T, pairs ...string) Dir {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(pairs); i += 2 {
		name := filepath.Join(dir, pairs[i])
		if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(pairs[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return confined(dir)
}

func TestFilesAreReadAsOneTable(t *testing.T) {
	for _, c := range []struct {
		name    string
		files   []string
		options Options
		want    string // the rows, or a part of the error
	}{
		{name: "*.csv", files: []string{"1.csv", "a,b\n75001,1\n", "2.csv", "c,b,a\nx,2.5,01234\n", "3.csv", "a\n", "4.csv", "\n", "x.txt", "z"},
			want: `{"a":"75001","b":1,"c":null}{"a":"01234","b":2.5,"c":"x"}`},
		{name: "?.csv", files: []string{"1.csv", "d,e\n01/02/2024,\n", "2.csv", "d,e\n13/02/2024,5\n"},
			want: `{"d":"2024-02-01","e":null}{"d":"2024-02-13","e":5}`},
		{name: "*", files: []string{"1.jsonl", `{"a":1,"b":null}`, "2.json.gz", gzipped(`{"b":[1],"a":0.5}`)}, want: `{"a":1,"b":null}{"a":0.5,"b":[1]}`},
		{name: "t", files: []string{
			"t/y=2023/k=a%2Fb/m=01/1.csv", "a\n1\n", "t/y=__HIVE_DEFAULT_PARTITION__/k=5%/m=12/1.csv", "a\n2\n",
			"t/_SUCCESS", "x", "t/.1.crc", "x", "t/_temporary/1.csv", "a\n3\n",
		}, want: `{"a":1,"y":2023,"k":"a/b","m":"01"}{"a":2,"y":null,"k":"5%","m":"12"}`},
		{name: "*/*.csv", files: []string{"m=01/1.csv", "a\n1\n"}, options: Options{Schema: typed("m", schema.TypeInt8)}, want: `{"a":1,"m":1}`},
		{name: "*/*.csv", files: []string{"d=2024-01-02/1.csv", "a,d\n1,2024-01-02\n", "d=2024-01-03/1.csv", "a\n2\n"},
			want: `{"a":1,"d":"2024-01-02"}{"a":2,"d":"2024-01-03"}`},
		{name: "**/**/p.csv", files: []string{"p.csv", "a\n1\n", "x/y/p.csv", "a\n2\n", "x/q.csv", "a\n3\n"}, want: `{"a":1}{"a":2}`},
		{name: "[1].csv", files: []string{"[1].csv", "a\n1\n", "1.csv", "a\n2\n"}, want: `{"a":1}`},
		{name: "*.csv", files: []string{"1.csv", "d\n2024-01-01\n", "2.csv", "d\n2024-01-01\n01/02/2024\n"}, want: `"2.csv": line 3: "01/02/2024"`},
		{name: "*.csv", files: []string{"1.csv", "a,b\n1,2\n", "2.csv", "a,b\n1,2\n3\n"}, want: `"2.csv": line 3: the row has 1 of 2`},
		{name: ".", files: []string{"1.csv", "a\n1\n", "README.md", "hello"}, want: "1.csv and README.md have different formats"},
		{name: ".", files: []string{"1.csv", "a\n1\n", "_delta_log/0.json", "{}"}, want: "Delta Lake"},
		{name: "**/p.csv", files: []string{"x/p.csv", "a\n1\n", "t/metadata/1.metadata.json", "{}", "t/data/q.csv", "a\n2\n"}, want: `{"a":1}`},
		{name: "**/q.csv", files: []string{"t/metadata/1.metadata.json", "{}", "t/data/q.csv", "a\n2\n"}, want: "an Iceberg table"},
		{name: "*.csv", files: []string{"1.csv", "a\n1\n", "2.csv/part-0.csv", "a\n2\n"}, want: `{"a":1}{"a":2}`},
		{name: "*.tsv", files: []string{"1.csv", "a\n1\n"}, want: "no such file"},
	} {
		var out strings.Builder
		f, err := OpenNamed(t.Context(), folderOf(t, c.files...), c.name, c.options)
		if err == nil {
			defer f.Close()
			rows := f.Rows(t.Context())
			defer rows.Close()
			_, err = Output{Format: JSON}.Write(&out, f.Schema(), rows)
		}
		got := strings.ReplaceAll(out.String(), "\n", "")
		if err == nil && got != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s of %q gives %s, %v", c.name, c.files, got, err)
		}
	}
}

func TestSplitsOfASetKeepTheOrder(t *testing.T) {
	var files []string
	total := 0
	for i, rows := range []int{3, 90_000, 0, 20_000, 5} {
		text := []byte("n\n")
		for range rows {
			text = fmt.Appendf(text, "%d\n", total)
			total++
		}
		files = append(files, fmt.Sprint(i, ".csv"), string(text))
	}
	f, err := OpenNamed(t.Context(), folderOf(t, files...), ".", Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	splits, err := f.Scan(t.Context(), &scan.Request{Columns: []row.Column{{Name: "n", Kind: row.KindInt64}}, Splits: 4})
	if err != nil || len(splits) < 2 || len(splits) > 4 {
		t.Fatalf("%d splits, %v", len(splits), err)
	}
	next := 0
	for _, split := range splits {
		defer split.Close()
		for b, err := split.Next(); err != io.EOF; b, err = split.Next() {
			if err != nil || b.Cols[0].Value(0) != row.Int64(int64(next)) {
				t.Fatalf("the batch of row %d is wrong: %v", next, err)
			}
			next += b.Len
		}
	}
	if next != total {
		t.Errorf("read %d rows of %d", next, total)
	}
}
