package lake_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/miniyt/miniyt/catalog/lake"
)

func TestHudiRefusals(t *testing.T) {
	o := unpackTables(t, "hudi", "archived_8")
	state := o.declare(t, "archived_8")
	file := o.find(t, "archived_8/.hoodie/hoodie.properties")[0]
	sound := contentOf(t, file)
	for line, phrase := range map[string]string{
		"hoodie.table.type = MERGE_ON_READ":                    "hudiQueryTableType to RO",
		"hoodie.table.type=OTHER":                              `type "OTHER"`,
		"hoodie.table.version:1\\\n  0":                        "version 10",
		`hoodie.table.base.file.format=\u004fRC`:               "in ORC",
		`hoodie.bootstrap.base.path=file\:/data`:               "bootstrapped",
		"hoodie.timeline.path=../../other":                     "outside the table's folder",
		"hoodie.timeline.path=other":                           "timeline is empty",
		"hoodie.table.keygenerator.type=TIMESTAMP":             "key generator TIMESTAMP",
		"hoodie.datasource.write.hive_style_partitioning=true": "does not give them",
	} {
		put(t, file, sound+line)
		wantError(t, scanError(t, o.c, "archived_8"), phrase)
	}
	check(t, os.Remove(file))
	wantError(t, scanError(t, o.c, "archived_8"), "holds no Hudi table")
	put(t, file+".backup", strings.ReplaceAll(sound, "\n", "\r\n"))
	state.want(t, o.c)
	o.remove(t, "archived_8/__HIVE*/*/.hoodie_partition_metadata")
	wantError(t, scanError(t, o.c, "archived_8"), "lies in no partition")
}

func TestHudiMergeOnReadNeedsTheReadOptimisedView(t *testing.T) {
	o := unpackTables(t, "hudi", "merge_on_read_8")
	table := o.states(t, "merge_on_read_8")[0].Table
	for i, types := range [][2]string{{"MOR", "RT"}, {"MOR", "OR"}, {"COW", "RO"}} {
		table.Name, table.Storage.HudiTableType, table.Storage.HudiQueryTableType = fmt.Sprint("t", i), types[0], types[1]
		create(t, o.c, table)
		wantError(t, scanError(t, o.c, table.Name), "merge-on-read")
	}
}

func TestHudiPassesOverStrayFiles(t *testing.T) {
	o := unpackTables(t, "hudi", "replaced_6")
	state := o.declare(t, "replaced_6")
	for _, file := range o.find(t, "replaced_6/*/*.parquet") {
		parts := strings.Split(filepath.Base(file), "_")
		for _, stray := range [][]string{
			{parts[0], "9-9-9", parts[2]},                     // another try of the task
			{"other-0", parts[1], parts[2]},                   // one that made a group of its own
			{parts[0], parts[1], "30000101000000000.parquet"}, // a commit that was rolled back
		} {
			put(t, filepath.Join(filepath.Dir(file), strings.Join(stray, "_")), contentOf(t, file))
		}
	}
	state.want(t, o.c)
	partitions, err := lake.Partitions(t.Context(), o.c, "replaced_6")
	if err != nil || len(partitions) != 2 || partitions[1].Values["city"] != "São Paulo" {
		t.Errorf("the partitions are %v, %v", partitions, err)
	}
}

func TestHudiTimeTravel(t *testing.T) {
	o := unpackTables(t, "hudi", "")
	states := o.states(t, "replaced_8")
	first := states[1]
	create(t, o.c, first.Table)
	snapshots, err := lake.Snapshots(t.Context(), o.c, first.Table.Name)
	check(t, err)
	var operations []string
	for _, s := range snapshots {
		operations = append(operations, s.Summary["operation"])
	}
	if got := fmt.Sprint(operations); got != "[UPSERT UPSERT CLUSTER INSERT_OVERWRITE DELETE_PARTITION DELETE]" {
		t.Errorf("the snapshots are %s", got)
	}
	atFirst := &lake.ScanOptions{Columns: []string{"n"}, Where: object{"id": 6}, AsOf: snapshots[0].Time}
	_, err = sorted(lake.Scan[object](t.Context(), o.c, first.Table.Name, atFirst))
	wantError(t, err, "time zone")
	o.replace(t, "replaced_8/.hoodie/hoodie.properties", "=LOCAL", "=UTC")
	wantScan(t, o.c, first.Table.Name, atFirst, "[n:4]")

	// As if the first commit had been archived, and then its files cleaned.
	o.remove(t, fmt.Sprintf("replaced_8/.hoodie/timeline/%d*", first.Snapshot))
	first.Snapshot = snapshots[1].ID
	_, err = first.read(t, o.c, nil)
	check(t, err)
	o.remove(t, fmt.Sprintf("replaced_8/city=Rome/*_%d.parquet", snapshots[0].ID))
	_, err = first.read(t, o.c, nil)
	wantError(t, err, "cleaned away")
}

func TestHudiDamage(t *testing.T) {
	for _, name := range []string{"replaced_6", "replaced_8", "renamed_8"} {
		// Without its file, a commit is one in flight.
		wantRightOrError(t, unpackTables(t, "hudi", name), name, func(file string) bool { return !strings.HasSuffix(file, "commit") })
	}
}

func FuzzHudiTimeline(f *testing.F) {
	fuzzTableFile(f, "hudi", "archived_6/.hoodie/hoodie.properties", "archived_6/.hoodie/*.commit", "replaced_6/.hoodie/*.replacecommit",
		"replaced_8/.hoodie/timeline/*.replacecommit", "renamed_6/.hoodie/.schema/*.schemacommit", "renamed_6/.hoodie/*.commit")
}
