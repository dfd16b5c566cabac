package lake_test

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miniyt/miniyt/internal/base/vfs"
	"github.com/miniyt/miniyt/internal/test/s3test"
)

// TestAnotherProcessCommitsFirst has a second instance, which shares no lock or memory with the first, commit to the
// same files just before the first publishes its own metadata.
func TestAnotherProcessCommitsFirst(t *testing.T) {
	for _, test := range []struct{ ours, theirs, rows string }{
		{"UPDATE t SET n = n * 10", "DELETE FROM t WHERE n = 1", "[20][30][40][50][60]"},
		{"UPDATE t SET n = n * 10 WHERE n < 3", "UPDATE t SET n = -n WHERE n = 2", "[-20][10][3][4][5][6]"},
		{"DELETE FROM t WHERE n = 1", "DELETE FROM t WHERE n = 2", "[3][4][5][6]"},
		{"DELETE FROM t WHERE n = 1", "CALL rewrite_data_files('t')", "[2][3][4][5][6]"},
		{"DELETE FROM t WHERE n > 4", "INSERT INTO t VALUES (7); DELETE FROM t WHERE n = 1", "[2][3][4][7]"},
		{"CALL rewrite_data_files('t')", "DELETE FROM t WHERE n = 1", "[2][3][4][5][6]"},
		{"CALL rewrite_data_files('t')", "CALL rewrite_data_files('t')", "[1][2][3][4][5][6]"},
		{"CALL rewrite_data_files('t')", "INSERT INTO t VALUES (7)", "[1][2][3][4][5][6][7]"},
		{"INSERT INTO t VALUES (7)", "TRUNCATE t;" + expireInSQL, "[7]"},
		{expireInSQL, "DELETE FROM t WHERE n < 4", "[4][5][6]"},
	} {
		t.Run(test.ours+" after "+test.theirs, func(t *testing.T) {
			server, mem := s3test.Start(t), vfs.NewMem()
			c := openOn(t, mem, onS3(settingsOf(server)))
			defer c.Close()
			run(t, c, threeInserts)
			rival := openOn(t, mem.Crash(rand.New(rand.NewPCG(1, 1)), 1), onS3(settingsOf(server)))
			defer rival.Close()
			wantQuery(t, rival, "SELECT count(*) FROM t", "[6]")
			var raced atomic.Bool
			server.Intercept(func(_ int, w http.ResponseWriter, r *http.Request, serve http.Handler) {
				if r.Method == http.MethodPut && strings.HasSuffix(r.URL.Path, ".metadata.json") && !raced.Swap(true) {
					if err := tryExec(t, rival, test.theirs); err != nil {
						t.Error(err)
					}
				}
				serve.ServeHTTP(w, r)
			})
			run(t, c, test.ours)
			wantQuery(t, c, "SELECT * FROM t", test.rows)
			wantQuery(t, rival, "SELECT * FROM t", test.rows)
			if !raced.Load() {
				t.Error("there was no race")
			}
		})
	}
}
