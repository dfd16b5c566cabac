package command

import "github.com/miniyt/miniyt/yt"

// WriteFile replaces or extends the content of a file.
type WriteFile struct {
	Call[Empty] `yson:"-"`
	Path        Path `yson:"path"`
	yt.WriteFileOptions
}

// ReadFile streams the content of a file.
type ReadFile struct {
	Call[Bytes] `yson:"-"`
	Path        Path `yson:"path"`
	yt.ReadFileOptions
}

// PutFileToCache copies a file into a file cache, and answers its path there.
type PutFileToCache struct {
	Call[string] `yson:"-"`
	Path         Path   `yson:"path"`
	MD5          string `yson:"md5"`
	Cache        Path   `yson:"cache_path"`
	yt.PutFileToCacheOptions
}

// GetFileFromCache answers the path of a cached file, or "".
type GetFileFromCache struct {
	Call[string] `yson:"-"`
	MD5          string `yson:"md5"`
	Cache        Path   `yson:"cache_path"`
	yt.GetFileFromCacheOptions
}

// Concatenate joins files, or static tables.
type Concatenate struct {
	Call[Empty] `yson:"-"`
	Sources     []Path `yson:"source_paths"`
	Destination Path   `yson:"destination_path"`
	yt.ConcatenateOptions
}

func init() {
	declare[WriteFile](Info{
		Name: "write_file", Aliases: []string{"upload"}, Input: Binary, Volatile: true, Heavy: true,
		NoEffect: []string{"file_writer"},
	})
	declare[ReadFile](Info{Name: "read_file", Aliases: []string{"download"}, Heavy: true, NoEffect: []string{"file_reader"}})
	declare[PutFileToCache](Info{Name: "put_file_to_cache", Volatile: true, NoEffect: []string{"read_from"}})
	declare[GetFileFromCache](Info{Name: "get_file_from_cache", NoEffect: []string{"read_from"}})
	declare[Concatenate](Info{Name: "concatenate", Volatile: true})
}
