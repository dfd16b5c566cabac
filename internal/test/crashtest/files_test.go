package crashtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"

	"github.com/miniyt/miniyt/internal/store/blob"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/ypath"
)

func init() { parts["files"] = part{fileSteps, dumpFiles} }

const fileA, fileB = ypath.Path("//tmp/files/a"), ypath.Path("//tmp/files/b")

func fileSteps(rng *rand.Rand) []step {
	write := func(path ypath.YPath, least int) step {
		data := bytes.Repeat([]byte{byte(rng.Uint32())}, least+rng.IntN(500))
		return func(ctx context.Context, c yt.Client) error {
			w, err := c.WriteFile(ctx, path, nil)
			if err != nil {
				return err
			}
			_, err = w.Write(data)
			return errors.Join(err, w.Close())
		}
	}
	return []step{
		create(fileA, yt.NodeFile, nil),
		write(fileA, blob.MaxInline+1),
		write(fileA, blob.MaxInline+1),
		write("<append=%true>"+fileA, 1),
		create(fileB, yt.NodeFile, nil),
		func(ctx context.Context, c yt.Client) error {
			return c.Concatenate(ctx, []ypath.YPath{fileA, fileA}, fileB, nil)
		},
		write(fileA, 1),
	}
}

func dumpFiles(ctx context.Context, c yt.Client) (text string, err error) {
	for _, path := range []ypath.Path{fileA, fileB} {
		r, err := c.ReadFile(ctx, path, nil)
		if err != nil {
			return text, err
		}
		sum := crc32.NewIEEE()
		size, err := io.Copy(sum, r)
		if err = errors.Join(err, r.Close()); err != nil {
			return text, err
		}
		text += fmt.Sprintf("%s: %d bytes, sum %x; ", path, size, sum.Sum32())
	}
	return text, nil
}
