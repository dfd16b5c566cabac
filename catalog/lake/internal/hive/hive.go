// Package hive lays a table out as Hive does: a folder k=v for each partition column, in order, and
// files that do not hold those columns. The folders are the only record of the partitions.
package hive

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/miniyt/miniyt/catalog/lake/internal/fileset"
	"github.com/miniyt/miniyt/catalog/lake/internal/storage"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/codec/hivetext"
	"github.com/miniyt/miniyt/internal/data/row"
)

const (
	// DefaultPartition stands for a null or empty value.
	DefaultPartition = "__HIVE_DEFAULT_PARTITION__"
	maxName          = 255 // bytes, on most file systems
)

// Escape returns text as a part of a folder's name.
func Escape(text string) string {
	var b strings.Builder
	for _, c := range []byte(text) {
		if c < 0x20 || c == 0x7F || strings.IndexByte(`"#%'*/:=?\{[]^`, c) >= 0 {
			fmt.Fprintf(&b, "%%%02X", c)
		} else {
			b.WriteByte(c)
		}
	}
	return b.String()
}

// unescape undoes Escape. A percent sign that starts no escape stays.
func unescape(name string) string {
	var b strings.Builder
	for i := 0; i < len(name); i++ {
		c := name[i]
		if c == '%' && i+2 < len(name) {
			if code, err := strconv.ParseUint(name[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		b.WriteByte(c)
	}
	return b.String()
}

// folderOf returns the folder of the partition in which the keys have these values.
func folderOf(keys []field.Field, tuple []row.Value) (string, error) {
	names := make([]string, len(keys))
	for i, v := range tuple {
		text, ok := "", true
		if !v.IsNull() {
			text, ok = hivetext.Format(&keys[i], v)
		}
		if !ok || text == DefaultPartition {
			return "", fmt.Errorf("partition %s cannot be %s", keys[i].Name, text)
		}
		if text == "" {
			text = DefaultPartition
		}
		names[i] = keys[i].Name + "=" + Escape(text)
		if len(names[i]) > maxName {
			return "", fmt.Errorf("partition %s: %.64q makes a folder name longer than %d bytes", keys[i].Name, text, maxName)
		}
	}
	return strings.Join(names, "/"), nil
}

// listFiles lists the data files of a table, whoever wrote them. A file that lies in no partition is an
// error, as leaving it out would lose rows.
func listFiles(dir storage.Dir, keys []field.Field, format fileset.Format) (files []fileset.File, err error) {
	partitions, logs := map[string]*fileset.Partition{}, foundLogs{}
	add := func(name string, size int64) (err error) {
		parts := strings.Split(name, "/")
		if err := checkNotACID(parts[:len(parts)-1]); err != nil {
			return err
		}
		if len(parts) <= len(keys) {
			return fmt.Errorf("%s lies in no folder of partition %s", name, keys[len(parts)-1].Name)
		}
		folder := path.Join(parts[:len(keys)]...)
		if partitions[folder] == nil {
			partitions[folder], err = parsePartition(keys, parts[:len(keys)])
		}
		files = append(files, fileset.File{Partition: partitions[folder], Name: name, Format: format, Size: size})
		return err
	}
	var misfit error // a log explains it better, and the walk may come to that later
	err = dir.Survey(func(name string, size int64) error {
		if misfit == nil {
			misfit = add(name, size)
		}
		return nil
	}, logs.note)
	return files, cmp.Or(err, logs.check(files), misfit)
}

func parsePartition(keys []field.Field, names []string) (*fileset.Partition, error) {
	p := &fileset.Partition{Path: path.Join(names...)}
	for i, name := range names {
		key, escaped, ok := strings.Cut(name, "=")
		var value, spelt row.Value
		if text := unescape(escaped); ok && text != DefaultPartition && text != "" {
			value, ok = hivetext.Parse(&keys[i], text)
			spelt, ok = row.String(text), ok && utf8.ValidString(text)
		}
		if !ok || !strings.EqualFold(key, keys[i].Name) {
			return nil, fmt.Errorf("folder %q is not %s=VALUE with a value of type %v", name, keys[i].Name, &keys[i])
		}
		p.Constants = append(p.Constants, row.Cell{Name: keys[i].Name, Value: value})
		p.Values = append(p.Values, row.Cell{Name: keys[i].Name, Value: spelt})
	}
	return p, nil
}
