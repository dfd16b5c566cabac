package scheduler

import (
	"cmp"
	"io"
	"path"
	"path/filepath"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/codec/format"
	"github.com/miniyt/miniyt/ops/flow"
	"github.com/miniyt/miniyt/ops/shell"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt"
	"github.com/miniyt/miniyt/yt/schema"
	"github.com/miniyt/miniyt/yt/yson"
)

// userFiles returns what the file_paths of a job put in its directory.
func (op *operation) userFiles(sources []source) (files []shell.File, err error) {
	names := map[string]bool{}
	for _, locked := range sources {
		f, err := op.userFile(locked)
		name := filepath.Clean(f.Name)
		switch {
		case err != nil:
			return nil, errs.Generic("Error preparing user file %s: %w", locked.path.Path, err)
		case !filepath.IsLocal(name) || name == ".":
			return nil, errs.Generic("User file name %q for %s cannot point outside of the sandbox directory", f.Name, locked.path.Path)
		case names[name]:
			return nil, errs.Generic("Duplicate user file name %q for %s", f.Name, locked.path.Path)
		}
		files, names[name] = append(files, f), true
	}
	return files, nil
}

// userFile takes the name and the mode from the path, else from the node.
func (op *operation) userFile(locked source) (f shell.File, err error) {
	err = op.read(locked, func(s *tree.Session) error {
		_, nameErr := s.DecodeAttribute(locked.node, "file_name", &f.Name)
		_, modeErr := s.DecodeAttribute(locked.node, "executable", &f.Executable)
		return cmp.Or(nameErr, modeErr)
	})
	if err == nil && locked.path.Attributes["executable"] != nil {
		f.Executable, err = static.PathAttribute[bool](locked.path, "executable")
	}
	if err != nil {
		return f, err
	}
	f.Name = cmp.Or(locked.path.FileName, f.Name, path.Base(string(locked.path.Path)))
	if locked.node.Type() != string(yt.NodeFile) {
		f.Write, err = op.tableAsFile(locked)
		return f, err
	}
	f.Write = func(out io.Writer) error {
		content, err := op.config.Host.Local(op.user, locked.tx).ReadFile(op.ctx, locked.locked())
		if err != nil {
			return err
		}
		defer content.Close()
		_, err = io.Copy(out, content)
		return err
	}
	return f, nil
}

func (op *operation) tableAsFile(locked source) (write func(io.Writer) error, err error) {
	rows, err := op.selectRows(locked, SelectOptions{OmitInaccessible: op.spec.OmitInaccessible})
	if err != nil {
		return nil, err
	}
	spelling, err := static.PathAttribute[yson.RawValue](locked.path, "format")
	if err == nil && spelling == nil {
		err = errs.Generic(`A table needs the path attribute "format"`)
	}
	if err == nil {
		_, err = format.Parse(spelling)
	}
	feed := &flow.Feed{Format: string(spelling)}
	return func(out io.Writer) error {
		return encode(op.ctx, feed, flow.Slice{rows}, []*schema.Schema{rows.Schema()}, out)
	}, err
}
