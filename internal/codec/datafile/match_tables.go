package datafile

import "path"

// remedies end the refusal of a table's files, by the table's layout.
var remedies = map[string]string{
	"a Delta Lake": "; read it as an EXTERNAL table of the catalog, with dataLakeType deltalake",
	"a Hudi":       "; read it as an EXTERNAL table of the catalog, with dataLakeType hudi",
	"an Iceberg":   "; read it as an EXTERNAL table of the catalog, with dataLakeType iceberg",
}

// noteEnclosingTables finds the tables that a match reached without listing their folders, as that of one
// partition does.
func (m *matcher) noteEnclosingTables(names []string) {
	seen := map[string]bool{}
	for _, name := range names {
		if format, _ := FormatOf(name); format != Parquet && format != ORC {
			continue
		}
		for folder := path.Dir(name); !seen[folder] && !holdsNoData(folder); folder = path.Dir(folder) {
			seen[folder] = true
			if path.Base(folder) == "data" {
				m.noteIceberg(path.Join(path.Dir(folder), "metadata"))
			}
			if m.visited[[2]string{folder, "**"}] { // its listing has told
				continue
			}
			for _, log := range []string{"_delta_log", ".hoodie"} {
				if m.isFolder(path.Join(folder, log)) {
					m.noteTable(folder, log)
				}
			}
		}
	}
}

// noteIceberg looks into the folder in which such a table would have its metadata.
func (m *matcher) noteIceberg(folder string) {
	entries, _ := m.list(folder) // most have none
	for _, entry := range entries {
		m.noteTable(folder, entry.Name())
	}
}

// holdsNoData reports whether a folder is one in which a table keeps something other than its rows.
func holdsNoData(folder string) bool {
	base := path.Base(folder)
	return base == "_delta_log" || base == "_change_data" || base == ".hoodie"
}
