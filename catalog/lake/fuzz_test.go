package lake_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/codec/avro"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/codec/parquet"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/data/scan"
	"github.com/miniyt/miniyt/internal/data/typecheck"
	"github.com/miniyt/miniyt/internal/test/fieldtest"
)

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// FuzzDataFile reads Parquet, Avro or else Hive text. PyArrow and fastavro wrote the seeds, mostly
// without compression or checksums, which would hide the decoders from the fuzzer.
func FuzzDataFile(f *testing.F) {
	seeds, err := filepath.Glob("testdata/seeds/*")
	check(f, err)
	for _, name := range seeds {
		data, err := os.ReadFile(name)
		check(f, err)
		f.Add(data)
	}
	r := rand.New(rand.NewPCG(3, 0))
	columns := fieldtest.Columns(r, 12, 2)
	dialect, err := hivetext.NewDialect(columns, [3]string{",", ";", "="}, map[string]string{"escape.delim": `\`})
	check(f, err)
	var text bytes.Buffer
	w, err := dialect.NewWriter(&text)
	fieldtest.Write(f, w, err, fieldtest.Rows(r, columns, 1))
	f.Add(text.Bytes())

	f.Fuzz(func(t *testing.T, data []byte) {
		before := allocatedBytes()
		switch in := bytes.NewReader(data); {
		case bytes.HasPrefix(data, []byte("PAR")):
			if file, err := parquet.Open(in, in.Size()); err == nil {
				presentFirstBatch(t, file)
			}
		case bytes.HasPrefix(data, []byte("Obj")):
			if rows, err := avro.NewReader(in, in.Size()); err == nil {
				defer rows.Close()
				presentFirstBatch(t, field.Sequential(rows))
			}
		default:
			if rows, err := dialect.NewReader("f", in, false); err == nil {
				presentFirstBatch(t, field.Sequential(rows))
			}
		}
		if spent := allocatedBytes() - before; spent > 2<<30 {
			t.Fatalf("a file of %d bytes took %d MiB", len(data), spent>>20)
		}
	})
}

// presentFirstBatch stops there because a small sound file may hold any number of rows.
func presentFirstBatch(t *testing.T, file field.File) {
	columns := file.Fields()
	splits, err := field.Scan(t.Context(), file, columns, nil, &scan.Request{
		Columns: field.Columns(columns), Splits: 1, Skip: func([]scan.Stats) bool { return false },
	})
	if err != nil {
		return
	}
	defer splits[0].Close()
	batch, err := splits[0].Next()
	if err != nil {
		return
	}
	for c, column := range field.Schema(columns).Columns {
		compiled := typecheck.CompileColumn(column)
		for i := range batch.Len {
			v := batch.Cols[c].Value(i)
			if kind := columns[c].Kind(); !v.IsNull() && kind != row.KindAny && v.Kind() != kind {
				t.Fatalf("a column of type %v holds %v", &columns[c], v)
			}
			_, _ = compiled.Present(v, typecheck.Options{TimeMode: typecheck.Text, DecimalMode: typecheck.Text, UUIDMode: typecheck.TextYT})
		}
	}
}

// FuzzIcebergMetadata changes one of a table's metadata files, and then reads and appends. The input
// is a patch, since the files' names and ids differ from run to run.
func FuzzIcebergMetadata(f *testing.F) {
	for i, patch := range []string{"null", "-1", `"truncate[1]"`, `"int"`, "1001"} {
		f.Add(uint16(100*i), patch)
	}
	c, err := miniyt.Open(lake.Enable())
	check(f, err)
	f.Cleanup(func() { check(f, c.Close()) })
	one := object{"m": object{"k": []int{1}}, "d": "1.25", "s": "abc", "at": "2024-01-02 03:04:05", "n": 1}
	folder := create(f, c, define("t", "iceberg", "m MAP<string,array<int>>", "d DECIMAL", "/", "s STRING bucket(4,s)", "at TIMESTAMP hour", "d DECIMAL", "n INT truncate(2,n)"))
	add(f, c, "t", one)
	sound := filesIn(folder)
	metadata := slices.DeleteFunc(slices.Clone(sound), func(name string) bool { return !slices.Contains([]string{".json", ".avro"}, filepath.Ext(name)) })
	token := regexp.MustCompile(`"[\w.:/\[\](), -]*"|-?\d+|true|false|null|\[\]`)

	f.Fuzz(func(t *testing.T, at uint16, patch string) {
		name := metadata[int(at)%len(metadata)]
		data, err := os.ReadFile(name)
		check(t, err)
		tokens := token.FindAllIndex(data, -1)
		span := tokens[int(at)/len(metadata)%len(tokens)]
		if filepath.Ext(name) == ".avro" { // whose schema follows its length
			patch = fmt.Sprintf("%*.[1]*s", span[1]-span[0], patch)
		}
		put(t, name, string(data[:span[0]])+patch+string(data[span[1]:]))
		defer func() {
			put(t, name, string(data))
			for _, added := range filesIn(folder) {
				if !slices.Contains(sound, added) {
					check(t, os.Remove(added))
				}
			}
		}()
		_, err = sorted(miniyt.Query[[]any](t.Context(), c, "SELECT * FROM t WHERE s = 'abc' AND n < 2 AND \"at\" > TIMESTAMP '2020-01-01 00:00:00'"))
		if text := fmt.Sprintf("%+v %+v %+v", err, tryAppend(t, c, "t", one), scanError(t, c, "t")); strings.Contains(text, "Internal error") {
			t.Fatal(text)
		}
	})
}
