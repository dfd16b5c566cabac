package engine

import (
	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/base/setting"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/ypath"
)

// unsupportedInPath are the attributes of a path that can change a cluster's result. write_table takes
// the two about chunks out of its path first. Upstream's others are honoured, or choose how data is stored
// or delivered: chunk_format, enable_striped_erasure, auto_merge, bypass_artifact_cache, copy_file,
// read_via_exec_node and access_method.
var unsupportedInPath = setting.List(`
	clusters input_query output_timestamp security_tags partially_sorted=false
	versioned_read_options/read_mode=default versioned_write_options/write_mode=default
	chunk_sort_columns chunk_unique_keys chunk_key_column_count`)

// checkPath refuses the attributes of a path to a table or a file that would be ignored.
func checkPath(s *tree.Session, path ypath.Rich) error {
	if len(path.Attributes) == 0 {
		return nil
	}
	cluster, err := static.PathAttribute[string](path, "cluster")
	if err != nil {
		return err
	}
	if cluster != "" && !(operationHost{engineOf(s)}).IsLocal(s, cluster) {
		return errs.Generic(`Path %s has the attribute "cluster", and %.256q is another cluster: send the command there, or use remote_copy`,
			path.Path, cluster)
	}
	return withPath(setting.Check(unsupportedInPath, "path attribute", path.Attributes), path)
}
