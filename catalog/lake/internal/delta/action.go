package delta

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	maxLogFile = 4 << 30
	maxAction  = 64 << 20
)

// action is a line of a commit, or a row of a checkpoint. The kinds that a reader has no use for are left out.
type action struct {
	Add        *dataFile   `json:"add"`
	Remove     *dataFile   `json:"remove"`
	Metadata   *metadata   `json:"metaData"`
	Protocol   *protocol   `json:"protocol"`
	Sidecar    *sidecar    `json:"sidecar"`
	CommitInfo *commitInfo `json:"commitInfo"`
}

type dataFile struct {
	Path            string            `json:"path"`
	PartitionValues map[string]string `json:"partitionValues"`
	Size            int64             `json:"size"`
	Stats           string            `json:"stats"`
	Vector          *vector           `json:"deletionVector"`
}

type metadata struct {
	Format struct {
		Provider string `json:"provider"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Configuration    map[string]string `json:"configuration"`
}

// sidecar names a file that holds some of the adds of a V2 checkpoint.
type sidecar struct {
	Path string `json:"path"`
}

// commitInfo is free in form, so its members may have any type.
type commitInfo struct {
	Timestamp         any `json:"timestamp"`
	InCommitTimestamp any `json:"inCommitTimestamp"`
	Operation         any `json:"operation"`
}

// readActions visits the actions of a file in JSON.
func readActions(in io.Reader, visit func(*action) error) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxAction)
	empty := true
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimSpace(bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF")))
		if len(line) == 0 {
			continue
		}
		empty = false
		var a action
		if err := json.Unmarshal(line, &a); err != nil {
			return errors.Join(lines.Err(), fmt.Errorf("line %d is not an action of Delta Lake: %w", number, err))
		}
		if err := visit(&a); err != nil {
			return err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("a line is longer than the limit of %d bytes", maxAction)
	case err == nil && empty:
		return errors.New("the file is empty")
	default:
		return err
	}
}
