package datafile

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/miniyt/miniyt/internal/codec/datafile/literal"
	"github.com/miniyt/miniyt/internal/codec/field"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/yt/schema"
)

// nullPartition is how Hive, and after it every writer, names the folder of a null.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// partitionOf returns the texts that the folders named key=value give to a file.
func partitionOf(name string) (texts row.Row, _ error) {
	for folder := range strings.SplitSeq(path.Dir(name), "/") {
		key, text, _ := strings.Cut(folder, "=")
		if key == "" || key == folder {
			continue
		}
		key = unescape(key)
		if _, repeated := texts.Get(key); repeated {
			return nil, fmt.Errorf("%s lies in two folders of the key %q", name, key)
		}
		value := row.String(unescape(text))
		if text == nullPartition {
			value = row.Value{}
		}
		texts = append(texts, row.Cell{Name: key, Value: value})
	}
	return texts, nil
}

// unescape leaves a name alone if it was not escaped, such as 50%.
func unescape(name string) string {
	plain, err := url.PathUnescape(name)
	if err != nil || !utf8.ValidString(plain) {
		return name
	}
	return plain
}

// partitionType returns the type that prints each of these texts as it is.
func partitionType(texts []string) schema.Type {
	all := func(is func(string) bool) bool {
		return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return !is(text) })
	}
	switch {
	case all(isPlainInteger):
		return schema.TypeInt64
	case all(isPlainDate):
		return schema.TypeDate32
	case all(isBoolean):
		return schema.TypeBoolean
	}
	return schema.TypeString
}

func isPlainInteger(text string) bool {
	n, err := strconv.ParseInt(text, 10, 64)
	return err == nil && strconv.FormatInt(n, 10) == text
}

func isPlainDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

func isBoolean(text string) bool {
	_, ok := literal.Bool(text)
	return ok
}

// addPartitions adds a column for each key, unless the files have it, and gives its value to each
// file that lacks it.
func (s *set) addPartitions(declared *schema.Schema) error {
	var keys []string
	texts := map[string][]string{}
	for _, m := range s.members {
		for _, c := range m.partition {
			if !slices.Contains(keys, c.Name) {
				keys = append(keys, c.Name)
			}
			if c.Value.Bytes() != "" {
				texts[c.Name] = append(texts[c.Name], c.Value.Bytes())
			}
		}
	}
	for _, key := range keys {
		c := &column{Column: schema.Column{Name: key}, declared: true, mark: '.'}
		at := field.Index(s.columns, key)
		switch {
		case at >= 0:
			c.setType(field.Schema(s.columns[at : at+1]).Columns[0].LogicalType())
		case declared != nil && declared.Index(key) >= 0:
			c.setType(declared.Columns[declared.Index(key)].LogicalType())
		default:
			c.setOptional(partitionType(texts[key]))
		}
		if at < 0 {
			s.add(c.Column)
		}
		if err := s.fillPartition(c); err != nil {
			return err
		}
	}
	return nil
}

func (s *set) fillPartition(c *column) error {
	for _, m := range s.members {
		text, _ := m.partition.Get(c.Name)
		if text.IsNull() || m.has[c.Name] {
			continue
		}
		v, err := c.parse(text.Bytes())
		if err != nil {
			return fmt.Errorf("the folder of %s: %w", m.name, err)
		}
		m.constants = append(m.constants, row.Cell{Name: c.Name, Value: v})
	}
	return nil
}
