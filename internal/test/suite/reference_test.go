//go:build unix

package suite

import (
	"cmp"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/internal/command"
)

// referenceScript calls every command and synonym of upstream's command reference by the name that
// it has there. A line is NAME PARAMETERS [<- INPUT] [-> WORD]; the call is repeated until its answer
// holds WORD. A WORD of the form $X instead stands from then on for the first id in the answer.
const referenceScript = `
create {path="//tmp/t"; type=table}
create {path="//tmp/f"; type=file}
create {path="//tmp/cache"; type=map_node}
set {path="//tmp/n"} <- 1
multiset_attributes {path="//tmp/n/@"} <- {colour=teal}
get {path="//tmp/n/@colour"} -> teal
copy {source_path="//tmp/n"; destination_path="//tmp/copied"}
move {source_path="//tmp/copied"; destination_path="//tmp/moved"}
link {target_path="//tmp/moved"; link_path="//tmp/linked"}
list {path="//tmp"} -> linked
remove {path="//tmp/linked"}
exists {path="//tmp/linked"} -> %false
start_tx {} -> $TX
ping_tx {transaction_id="$TX"; ping_ancestors=%true}
lock {path="//tmp/n"; transaction_id="$TX"}
unlock {path="//tmp/n"; transaction_id="$TX"}
commit_tx {transaction_id="$TX"}
start_tx {} -> $TX
abort_tx {transaction_id="$TX"}
create {type=group; attributes={name=staff}}
add_member {group=staff; member=root}
remove_member {group=staff; member=root}
check_permission {user=root; permission=read; path="//tmp"} -> allow
upload {path="//tmp/f"} <- first
download {path="//tmp/f"} -> first
concatenate {source_paths=["//tmp/f"; "//tmp/f"]; destination_path="//tmp/f"}
read_file {path="//tmp/f"} -> firstfirst
write_file {path="//tmp/f"; compute_md5=%true} <- abc
put_file_to_cache {path="//tmp/f"; md5="900150983cd24fb0d6963f7d28e17f72"; cache_path="//tmp/cache"}
get_file_from_cache {md5="900150983cd24fb0d6963f7d28e17f72"; cache_path="//tmp/cache"} -> //tmp/cache/72
write {path="//tmp/t"} <- {part_index=0; data=ab}
write_table {path="<append=%true>//tmp/t"} <- {part_index=1; data=c}
read {path="//tmp/t"} -> "ab"
read_table {path="//tmp/t"} -> "c"
read_blob_table {path="//tmp/t"; part_size=2} -> abc
get_table_columnar_statistics {paths=["//tmp/t{data}"]} -> "data"=3
create {path="//tmp/d"; type=table; attributes={schema=<unique_keys=%true>[{name=k; type=int64; sort_order=ascending}; {name=v; type=string; lock=l}]}}
alter_table {path="//tmp/d"; dynamic=%true}
reshard_table {path="//tmp/d"; pivot_keys=[[]; [5]]}
mount_table {path="//tmp/d"}
remount_table {path="//tmp/d"}
insert_rows {path="//tmp/d"} <- {k=1; v=one}; {k=2; v=two}
delete_rows {path="//tmp/d"} <- {k=1}
lookup_rows {path="//tmp/d"} <- {k=2} -> two
select_rows {query="v from [//tmp/d]"} -> two
start_tx {type=tablet} -> $TX
lock_rows {path="//tmp/d"; transaction_id="$TX"; locks=[l]} <- {k=2}
commit_tx {transaction_id="$TX"}
reshard_table_automatic {path="//tmp/d"}
freeze_table {path="//tmp/d"}
unfreeze_table {path="//tmp/d"}
unmount_table {path="//tmp/d"}
create {path="//tmp/q"; type=table; attributes={dynamic=%true; schema=[{name=v; type=string}]}}
mount_table {path="//tmp/q"}
insert_rows {path="//tmp/q"} <- {v=one}
trim_rows {path="//tmp/q"; tablet_index=0; trimmed_row_count=1}
create {path="//tmp/r"; type=replicated_table; attributes={dynamic=%true; schema=[{name=v; type=string}]}}
create {type=table_replica; attributes={table_path="//tmp/r"; cluster_name="$CLUSTER"; replica_path="//tmp/replica"}} -> $REPLICA
alter_table_replica {replica_id="$REPLICA"; enabled=%false}
create {path="//tmp/out"; type=table}
sort {spec={input_table_paths=["//tmp/t"]; output_table_path="//tmp/t"; sort_by=[data]}} -> $OP
get_operation {operation_id="$OP"; attributes=[state]} -> completed
merge {spec={input_table_paths=["//tmp/t"]; output_table_path="//tmp/out"}} -> $OP
get_operation {operation_id="$OP"; attributes=[state]} -> completed
erase {spec={table_path="//tmp/out[#0:#500]"}} -> $OP
get_operation {operation_id="$OP"; attributes=[state]} -> completed
map {spec={input_table_paths=["//tmp/t"]; output_table_paths=["//tmp/out"]; mapper={command=cat}}} -> $OP
get_operation {operation_id="$OP"; attributes=[state]} -> completed
reduce {spec={input_table_paths=["//tmp/t"]; output_table_paths=["//tmp/out"]; reducer={command=cat}; reduce_by=[data]}} -> $OP
get_operation {operation_id="$OP"; attributes=[state]} -> completed
map_reduce {spec={input_table_paths=["//tmp/t"]; output_table_path="//tmp/out"; reducer={command=cat}; reduce_by=[data]}} -> $OP
get_operation {operation_id="$OP"; attributes=[state]} -> completed
remote-copy {spec={input_table_paths=["//tmp/t"]; output_table_path="//tmp/out"; cluster_name="$CLUSTER"}} -> $OP
get_operation {operation_id="$OP"; attributes=[state]} -> completed
list_operations {type=erase} -> "completed"=7
start_operation {operation_type=map; spec={input_table_paths=["//tmp/t"]; job_count=2; resource_limits={user_slots=1}; mapper={format=dsv; command="cat >&2; sleep 600"}}} -> $OP
list_jobs {operation_id="$OP"; job_state=running; attributes=[id]} -> $JOB
get_job {operation_id="$OP"; job_id="$JOB"} -> running
get_job_stderr {operation_id="$OP"; job_id="$JOB"} -> data=ab
get_job_input {job_id="$JOB"} -> data=ab
dump_job_context {job_id="$JOB"; path="//tmp/context"}
signal_job {job_id="$JOB"; signal_name=SIGUSR1}
get_job {operation_id="$OP"; job_id="$JOB"; attributes=[state]} -> failed
get_job_fail_context {operation_id="$OP"; job_id="$JOB"} -> data=ab
list_jobs {operation_id="$OP"; job_state=running; attributes=[id]} -> $JOB
abort_job {job_id="$JOB"}
list_jobs {operation_id="$OP"; job_state=running; attributes=[id]} -> $JOB
abandon_job {job_id="$JOB"}
suspend_operation {operation_id="$OP"}
resume_operation {operation_id="$OP"}
update_operation_parameters {operation_id="$OP"; parameters={weight=2}}
complete_operation {operation_id="$OP"}
start_operation {operation_type=vanilla; spec={tasks={main={job_count=1; command="sleep 600"}}}} -> $OP
abort_operation {operation_id="$OP"}
parse_ypath {path="//tmp/t[#1:#2]"} -> row_index
execute_batch {requests=[{command=get; parameters={path="//tmp/n/@colour"}}]} -> teal
get_supported_features {} -> primitive_types
generate_timestamp {} -> u
`

func TestEveryCommandOfTheReferenceByItsName(t *testing.T) {
	t.Parallel()
	url, transport := Serve(t, Open(t, miniyt.ShellJobs())), &http.Transport{}
	defer transport.CloseIdleConnections()
	cluster := callByName(t, transport, url, "get", `{path="//sys/@cluster_name"}`, "")
	bound, id := map[string]string{"$CLUSTER": strings.Trim(cluster, "\"\n")}, regexp.MustCompile(`[0-9a-f]+(-[0-9a-f]+){3}`)
	for line := range strings.Lines(strings.TrimSpace(referenceScript)) {
		line, word, _ := strings.Cut(strings.TrimSpace(line), " -> ")
		for variable, value := range bound {
			line = strings.ReplaceAll(line, variable, value)
		}
		line, input, _ := strings.Cut(line, " <- ")
		name, params, _ := strings.Cut(line, " ")
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(2 * time.Millisecond) {
			answer := callByName(t, transport, url, name, params, input)
			if strings.HasPrefix(word, "$") && id.MatchString(answer) {
				bound[word] = id.FindString(answer)
				break
			} else if strings.Contains(answer, word) {
				break
			} else if command.Find(versionOf(name), name).Volatile || time.Now().After(deadline) {
				t.Fatalf("%s answers %s, without %s", line, answer, word)
			}
		}
	}
}

// versionOf returns the API version that has a name. The reference mixes those of both.
func versionOf(name string) command.Version {
	if command.Find(command.V3, name) != nil {
		return command.V3
	}
	return command.V4
}

func callByName(t *testing.T, transport http.RoundTripper, url, name, params, input string) string {
	t.Helper()
	method, path := http.MethodPost, map[command.Version]string{command.V3: "/api/v3/", command.V4: "/api/v4/"}[versionOf(name)]
	if input != "" {
		method = http.MethodPut
	}
	req, err := http.NewRequestWithContext(t.Context(), method, url+path+name, strings.NewReader(input))
	Check(t, err)
	for _, header := range []string{"X-YT-Header-Format", "X-YT-Input-Format", "X-YT-Output-Format"} {
		req.Header.Set(header, "<format=text>yson")
	}
	req.Header.Set("X-YT-Parameters", params)
	resp, err := transport.RoundTrip(req)
	Check(t, err)
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	Check(t, err)
	if refusal := cmp.Or(resp.Header.Get("X-YT-Error"), resp.Trailer.Get("X-YT-Error")); refusal != "" || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s %s: HTTP %d %s", name, params, resp.StatusCode, refusal)
	}
	return string(answer)
}
