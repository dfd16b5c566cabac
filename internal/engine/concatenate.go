package engine

import (
	"context"

	"github.com/miniyt/miniyt/cypress/tree"
	"github.com/miniyt/miniyt/internal/base/errs"
	"github.com/miniyt/miniyt/internal/command"
	"github.com/miniyt/miniyt/internal/data/row"
	"github.com/miniyt/miniyt/internal/store/chunklist"
	"github.com/miniyt/miniyt/tables/static"
	"github.com/miniyt/miniyt/yt/guid"
	"github.com/miniyt/miniyt/yt/ypath"
)

func init() { handle((*Engine).concatenate) }

// concatenation is a concatenate whose nodes are resolved, authorised and all of one type.
type concatenation struct {
	sources     []concatenated
	destination concatenated
	uniqualize  bool
}

// concatenated is a node, with a session in the transaction that its path names.
type concatenated struct {
	session *tree.Session
	node    *tree.Node
	path    ypath.Rich
}

// concatenators hold the rules for each type of node.
var concatenators = map[string]func(concatenation) error{"file": concatenateFiles, "table": concatenateTables}

func (e *Engine) concatenate(_ context.Context, cmd *command.Concatenate) error {
	if cmd.Sources == nil {
		return errs.MissingParameter("source_paths")
	}
	return e.write(cmd, func(s *tree.Session) (err error) {
		c := concatenation{uniqualize: cmd.UniqualizeChunks, sources: make([]concatenated, len(cmd.Sources))}
		if c.destination, err = resolveConcatenated(s, cmd.Destination, tree.Write); err != nil {
			return err
		}
		for i, path := range cmd.Sources {
			source, err := resolveConcatenated(s, path, tree.Read)
			if err != nil {
				return err
			}
			if source.node.Type() != c.destination.node.Type() {
				return errs.Generic("Type of %s (%q) must be the same as type of %s (%q)",
					source.path.Path, source.node.Type(), c.destination.path.Path, c.destination.node.Type())
			}
			c.sources[i] = source
		}
		return concatenators[c.destination.node.Type()](c)
	})
}

func resolveConcatenated(s *tree.Session, path command.Path, permission tree.Permission) (c concatenated, err error) {
	if c.path, err = path.Rich(); err != nil {
		return c, err
	}
	if c.path.Columns != nil || c.path.Ranges != nil || c.path.RenameColumns != nil {
		return c, errs.Generic("Path %s has columns or ranges, and concatenate takes whole nodes; use a merge", c.path.Path)
	}
	if c.session, err = sessionFor(s, c.path); err != nil {
		return c, err
	}
	if c.node, err = c.session.Resolve(string(c.path.Path)); err != nil {
		return c, err
	}
	if concatenators[c.node.Type()] == nil {
		return c, errs.Generic(`Type of %s must be either "table" or "file"`, c.path.Path)
	}
	return c, c.session.Authorize(c.node, permission)
}

// join returns the lists end to end, without repeated chunks if the command asks for that.
func (c concatenation) join(lists []chunklist.List) (all chunklist.List, err error) {
	if !c.uniqualize {
		for _, l := range lists {
			if all, err = joinChunks(all, l); err != nil {
				return all, err
			}
		}
		return all, nil
	}
	var chunks []*chunklist.Chunk
	seen := map[guid.GUID]bool{}
	chunklist.Distinct(lists, func(chunk *chunklist.Chunk) {
		if !seen[chunk.ID] {
			seen[chunk.ID], chunks = true, append(chunks, chunk)
		}
	})
	return joinChunks(all, chunklist.Of(chunks...))
}

func concatenateFiles(c concatenation) error {
	lists := make([]chunklist.List, len(c.sources))
	for i, source := range c.sources {
		content, _ := tree.Content[file](source.session, source.node)
		lists[i] = content.Chunks
	}
	chunks, err := c.join(lists)
	if err != nil {
		return err
	}
	to, content := c.destination, &file{Chunks: chunks, Unhashed: true}
	if to.path.IsAppend() {
		return to.session.AppendContent(to.node, content)
	}
	return to.session.SetContent(to.node, content)
}

func concatenateTables(c concatenation) error {
	sources, lists := make([]*static.Table, len(c.sources)), make([]chunklist.List, len(c.sources))
	for i, source := range c.sources {
		t, err := source.staticTable()
		if err != nil {
			return err
		}
		// Its chunks take every column with them.
		if err := source.session.AuthorizeColumns(source.node, row.ColumnNames(t.Schema)); err != nil {
			return err
		}
		sources[i], lists[i] = t, t.Chunks
	}
	to := c.destination
	old, err := to.staticTable()
	if err != nil {
		return err
	}
	u := tableUpload{path: to.path, node: to.node}
	if u.Upload, err = old.PlanConcatenation(sources, to.path.IsAppend()); err != nil {
		return err
	}
	if u.Append {
		if err := (tableNode{old, to.session, to.node}).authorizeSchema(u.Schema); err != nil {
			return err
		}
	}
	chunks, err := c.join(lists)
	if err == nil {
		chunks, err = u.Arrange(chunks)
	}
	if err != nil {
		return err
	}
	return u.attach(to.session, chunks)
}

func (c concatenated) staticTable() (*static.Table, error) {
	t, _ := tree.Content[static.Table](c.session, c.node)
	if t.Dynamic {
		return nil, errs.Generic("Cannot concatenate dynamic table %s", c.path.Path)
	}
	return t, nil
}
