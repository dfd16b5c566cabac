// Command ysonecho decodes a YSON list fragment into Go values and encodes them again, so that
// tests can compare package yson with another implementation.
//
//	ysonecho binary|text|pretty|cluster < in > out
package main

import (
	"io"
	"log"
	"os"

	"github.com/miniyt/miniyt/yt/yson"
)

func main() {
	configs := map[string]yson.WriterConfig{
		"binary":  {Format: yson.FormatBinary},
		"text":    {Format: yson.FormatText},
		"pretty":  {Format: yson.FormatPretty},
		"cluster": {Format: yson.FormatText, ClusterStyle: true},
	}
	config, ok := configs[os.Args[len(os.Args)-1]]
	if !ok {
		log.Fatal("usage: ysonecho binary|text|pretty|cluster")
	}
	config.Kind = yson.StreamListFragment
	if err := echo(yson.NewWriterConfig(os.Stdout, config), yson.NewReaderKind(os.Stdin, config.Kind)); err != nil {
		log.Fatal(err)
	}
}

func echo(w *yson.Writer, r *yson.Reader) error {
	for {
		var node any
		if err := r.Decode(&node); err == io.EOF {
			return w.Finish()
		} else if err != nil {
			return err
		}
		w.Any(node)
	}
}
