package lake_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

// addColumn adds a column as a client does, and reports whether it won the race.
func (r restClient) addColumn(name string) (bool, error) {
	var loaded struct {
		Metadata struct {
			Last    int `json:"last-column-id"`
			Current int `json:"current-schema-id"`
			Schemas []struct{ Fields []object }
		}
	}
	status, answer := r.send("GET "+restTable, "")
	if status != http.StatusOK || json.Unmarshal([]byte(answer), &loaded) != nil {
		return false, errors.New(answer)
	}
	m := loaded.Metadata
	fields, _ := json.Marshal(append(m.Schemas[m.Current].Fields, object{"id": m.Last + 1, "name": name, "type": "int", "required": false}))
	status, answer = r.send("POST "+restTable, fmt.Sprintf(`{"requirements":[{"type":"assert-current-schema-id","current-schema-id":%d}],
		"updates":[{"action":"add-schema","schema":{"fields":%s}},{"action":"set-current-schema","schema-id":-1}]}`, m.Current, fields))
	if status != http.StatusOK && status != http.StatusConflict {
		return false, errors.New(answer)
	}
	return status == http.StatusOK, nil
}

func TestRESTRacesLoseNothing(t *testing.T) {
	const each = 12
	r, ctx := restOf(t, suite.Open(t, lake.Enable())), t.Context()
	r.table("POST "+restTables, creation("t"))
	won := func(err error) (bool, error) {
		if errors.Is(err, catalog.ErrVersionConflict) {
			return false, nil
		}
		return err == nil, err
	}
	var racers sync.WaitGroup
	for _, step := range []func(i int) (bool, error){
		func(i int) (bool, error) { return r.addColumn("a" + strconv.Itoa(i)) },
		func(i int) (bool, error) { return r.addColumn("b" + strconv.Itoa(i)) },
		func(i int) (bool, error) {
			table, err := r.c.Catalog().GetTable(ctx, "default", "t", nil)
			if err != nil {
				return false, err
			}
			table.Columns = append(table.Columns, catalog.Column{Name: "c" + strconv.Itoa(i), Type: catalog.Int, Nullable: true})
			return won(r.c.Catalog().UpdateTable(ctx, "default", "t", *table, &catalog.UpdateTableOptions{IfVersion: &table.Version}))
		},
		func(i int) (bool, error) { return true, tryAppend(t, r.c, "t", object{"id": i}) },
		func(int) (bool, error) { return true, tryExec(t, r.c, "UPDATE t SET id = id") },
		func(int) (bool, error) {
			return true, tryExec(t, r.c, "CALL rewrite_data_files('t'); CALL expire_snapshots('t'); CALL remove_orphan_files('t')")
		},
		func(int) (bool, error) { return true, scanError(t, r.c, "t") },
	} {
		racers.Go(func() {
			for i := 0; i < each; {
				done, err := step(i)
				if err != nil {
					t.Error(err)
					return
				}
				if done {
					i++
				}
			}
		})
	}
	racers.Wait()
	m := r.table("GET "+restTable, "").Metadata
	schemas := m["schemas"].([]any)
	fields := schemas[len(schemas)-1].(object)["fields"].([]any)
	if table := r.definition(); len(table.Columns) != 1+3*each || len(fields) != 1+3*each || table.Version != 3*each {
		t.Errorf("version %d has %d columns, and the metadata %d", table.Version, len(table.Columns), len(fields))
	}
	wantQuery(t, r.c, "SELECT count(DISTINCT id), count(*) FROM t", fmt.Sprint([]int{each, each}))
}

const alteringVariable = "MINIYT_TEST_ALTER_IN"

// killWhileAltering kills a process a part of the way into a commit.
func killWhileAltering(t *testing.T, dir string, part float64) {
	victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledRESTCommitIsWholeOrAbsent$")
	victim.Env = append(os.Environ(), alteringVariable+"="+dir)
	out, err := victim.StdoutPipe()
	check(t, err)
	check(t, victim.Start())
	lines := bufio.NewScanner(out)
	lines.Scan()
	first := time.Now()
	if lines.Scan(); lines.Text() != "committed" {
		t.Errorf("the process printed %s", lines.Text())
	}
	time.Sleep(time.Duration(part * float64(time.Since(first))))
	check(t, victim.Process.Kill())
	_ = victim.Wait() // it reports the kill
}

func TestKilledRESTCommitIsWholeOrAbsent(t *testing.T) {
	if dir := os.Getenv(alteringVariable); dir != "" {
		r := restOf(t, suite.Open(t, miniyt.Dir(dir), lake.Enable()))
		for n := r.definition().Version + 1; ; n++ {
			r.commit(newSchema(fmt.Sprintf("1 c%d int", n)))
			fmt.Println("committed")
		}
	}
	dir, random := t.TempDir(), rand.New(rand.NewPCG(7, 0))
	r := restOf(t, suite.Open(t, miniyt.Dir(dir), lake.Enable()))
	folder := r.table("POST "+restTables, creation("t")).folder()
	add(t, r.c, "t", object{"id": 1})
	for range 8 {
		check(t, r.c.Close())
		killWhileAltering(t, dir, 0.5+random.Float64()/2)
		r = restOf(t, suite.Open(t, miniyt.Dir(dir), lake.Enable()))
		// The files are looked at directly, since any use of the table would mend it.
		files, err := filepath.Glob(folder + "/metadata/v*.json")
		check(t, err)
		name, next := r.definition().Columns[0].Name, fmt.Sprintf(`"c%d"`, r.definition().Version+1)
		for _, file := range files {
			if text, _ := os.ReadFile(file); strings.Contains(string(text), next) {
				t.Fatalf("%s has the column %s, and the definition %s", file, next, name)
			}
		}
		wantScan(t, r.c, "t", nil, "["+name+":1]")
	}
}
