package hudi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/miniyt/miniyt/catalog/lake/internal/foreign"
	"github.com/miniyt/miniyt/internal/codec/avro"
	"github.com/miniyt/miniyt/internal/codec/field"
)

const maxCommit = 256 << 20

// commit is a completed action that changed the table's files.
type commit struct {
	instant, action, name string

	operation string
	writes    []write
	replaced  []group
	// avroSchema is that of the table, and internalSchema the same with ids, if columns can be renamed.
	avroSchema, internalSchema string
}

// write is a base file that a commit wrote.
type write struct {
	baseFile
	previous string // the instant of the file that it follows in its group, or empty
}

// commitContent is the file of a commit, which is JSON or, from version 8, Avro.
type commitContent struct {
	Writes    map[string][]writeStat `json:"partitionToWriteStats"`
	Replaced  map[string][]string    `json:"partitionToReplaceFileIds"`
	Extra     map[string]string      `json:"extraMetadata"`
	Operation string                 `json:"operationType"`
}

type writeStat struct {
	Path     string `json:"path"`
	Previous string `json:"prevCommit"`
}

// schemaTexts lets the commits that have one schema share its text.
type schemaTexts struct {
	texts map[string]string
	bytes int
}

func (known *schemaTexts) share(text string) string {
	if _, ok := known.texts[text]; !ok {
		known.texts[text] = text
		known.bytes += len(text)
	}
	return known.texts[text]
}

func (c *commit) parse(data []byte, known *schemaTexts) error {
	content, err := decodeCommit(data)
	if err != nil {
		return err
	}
	if content.Writes == nil && content.Replaced == nil {
		return errors.New("it has no partitionToWriteStats")
	}
	c.operation = fmt.Sprintf("%.64s", content.Operation)
	c.avroSchema, c.internalSchema = known.share(content.Extra["schema"]), known.share(content.Extra["latest_schema"])
	for partition, ids := range content.Replaced {
		for _, id := range ids {
			c.replaced = append(c.replaced, group{path.Clean(partition), id})
		}
	}
	for _, stats := range content.Writes {
		for _, stat := range stats {
			if err := c.addWrite(stat); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *commit) addWrite(stat writeStat) error {
	if stat.Path == "" || strings.HasPrefix(path.Base(stat.Path), ".") { // nothing, or a log file
		return nil
	}
	file, ok := parseBaseFile(path.Clean(stat.Path))
	if !ok {
		return fmt.Errorf("%.256q is not the name of a base file", stat.Path)
	}
	if stat.Previous == "null" {
		stat.Previous = ""
	}
	c.writes = append(c.writes, write{file, stat.Previous})
	return nil
}

func decodeCommit(data []byte) (content commitContent, err error) {
	if bytes.HasPrefix(data, []byte("Obj\x01")) {
		return decodeAvroCommit(data)
	}
	err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &content)
	return content, err
}

// avroCommit is what is read of a commit in Avro, in the order of [commitContent].
var avroCommit = []field.Field{
	foreign.TextMap("partitionToWriteStats", foreign.List("", foreign.Struct("", foreign.Text("path"), foreign.Text("prevCommit")))),
	foreign.TextMap("partitionToReplaceFileIds", foreign.List("", foreign.Text(""))),
	foreign.TextMap("extraMetadata", foreign.Text("")),
	foreign.Text("operationType"),
}

func decodeAvroCommit(data []byte) (content commitContent, err error) {
	file, err := avro.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return content, err
	}
	defer file.Close()
	err = foreign.ReadRecords(field.Sequential(file), avroCommit, func(record foreign.Items) error {
		if content.Writes != nil {
			return errors.New("it has several records")
		}
		content = commitContent{
			Writes: map[string][]writeStat{}, Replaced: map[string][]string{}, Extra: record.TextMap(2), Operation: record.Text(3),
		}
		for entry := range record.Each(0) {
			partition := entry.Text(0)
			for stat := range entry.Each(1) {
				content.Writes[partition] = append(content.Writes[partition], writeStat{stat.Text(0), stat.Text(1)})
			}
		}
		for entry := range record.Each(1) {
			content.Replaced[entry.Text(0)] = entry.Texts(1)
		}
		return nil
	})
	return content, err
}
