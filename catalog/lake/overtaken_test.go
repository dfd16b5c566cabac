package lake_test

import (
	"errors"
	"testing"

	"github.com/miniyt/miniyt"
	"github.com/miniyt/miniyt/catalog"
	"github.com/miniyt/miniyt/catalog/lake"
	"github.com/miniyt/miniyt/internal/test/suite"
)

// appendAcross appends a row to t, whose definition changes before the commit.
func appendAcross(t *testing.T, c miniyt.Client, row object, change func(*catalog.Table)) error {
	_, err := lake.Append(t.Context(), c, "t", func(yield func(object) bool) {
		yield(row)
		table, err := c.Catalog().GetTable(t.Context(), "default", "t", nil)
		check(t, err)
		change(table)
		check(t, c.Catalog().UpdateTable(t.Context(), "default", "t", *table, nil))
	})
	return err
}

func TestAppendOutlastsAHarmlessChange(t *testing.T) {
	for _, format := range formats {
		c := suite.Open(t, lake.Enable())
		create(t, c, define("t", format, "n INT", "/", "p STRING"))
		for n, name := range []string{"a", "b"} {
			check(t, appendAcross(t, c, object{"n": n, "p": "x"}, func(table *catalog.Table) {
				table.Columns[0].Description = name
				table.Columns = append(table.Columns, catalog.Column{Name: name, Type: catalog.Int, Nullable: true})
				if format != "TEXTFILE" {
					table.Properties = map[string]string{"owner": name}
				}
			}))
		}
		wantQuery(t, c, "SELECT n, p, a FROM t WHERE b IS NULL", "[0 x <nil>][1 x <nil>]")
		check(t, c.CheckIntegrity(t.Context()))
	}
}

func TestAppendFailsIfItsFilesNoLongerFit(t *testing.T) {
	for name, change := range map[string]func(*catalog.Table){
		"required": func(table *catalog.Table) {
			table.Columns = append(table.Columns, catalog.Column{Name: "a", Type: catalog.Int})
		},
		"retyped": func(table *catalog.Table) { table.Columns[0].Type = catalog.BigInt },
		"dropped": func(table *catalog.Table) { table.Columns = table.Columns[1:] },
		"respelt": func(table *catalog.Table) { table.Properties = map[string]string{"serialization.null.format": "1"} },
	} {
		c := suite.Open(t, lake.Enable())
		folder := create(t, c, define("t", "TEXTFILE", "n INT", "m INT"))
		if err := appendAcross(t, c, object{"n": 1}, change); !errors.Is(err, catalog.ErrVersionConflict) {
			t.Errorf("%s: %v", name, err)
		}
		wantFiles(t, folder, 0)
	}
}
