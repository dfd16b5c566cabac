package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// footer is the part of a file's metadata that reading needs. The library's own structures demand a
// value for every key of metadata, which the format leaves optional.
type footer struct {
	Schema              thrift.Slice[format.SchemaElement] `thrift:"2,required"`
	NumRows             int64                              `thrift:"3,required"`
	RowGroups           thrift.Slice[rowGroup]             `thrift:"4,required"`
	KeyValueMetadata    thrift.Slice[keyValue]             `thrift:"5,optional"`
	CreatedBy           string                             `thrift:"6,optional"`
	EncryptionAlgorithm format.EncryptionAlgorithm         `thrift:"8,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns thrift.Slice[columnChunk] `thrift:"1,required"`
	NumRows int64                     `thrift:"3,required"`
}

type columnChunk struct {
	FilePath string        `thrift:"1,optional"`
	MetaData chunkMetadata `thrift:"3,optional"`
}

type chunkMetadata struct {
	Codec                format.CompressionCodec `thrift:"4,required"`
	NumValues            int64                   `thrift:"5,required"`
	TotalCompressedSize  int64                   `thrift:"7,required"`
	DataPageOffset       int64                   `thrift:"9,required"`
	DictionaryPageOffset int64                   `thrift:"11,optional"`
	Statistics           format.Statistics       `thrift:"12,optional"`
}

// metadata returns the value of a key, if the file has one.
func (f *footer) metadata(key string) string {
	for _, pair := range f.KeyValueMetadata {
		if pair.Key == key {
			return pair.Value
		}
	}
	return ""
}
