package yson

// RawNode writes one encoded node, which it checks and converts to the writer's format.
func (w *Writer) RawNode(node []byte) {
	r := borrowReader(node)
	defer r.release()
	w.Copy(r)
	if err := r.CheckFinish(); err != nil {
		w.fail(err)
	}
}

// Copy writes the next node of r. An error of r becomes the writer's.
func (w *Writer) Copy(r *Reader) {
	for depth := 0; w.err == nil; {
		event, err := r.Next(false)
		if err == nil && depth == 0 && !event.opensNode() {
			err = r.notANode(event)
		}
		if err != nil {
			w.fail(err)
			return
		}
		w.copyToken(r, event)
		depth += event.nesting()
		if depth == 0 && event != EventEndAttrs {
			return
		}
	}
}

func (w *Writer) copyToken(r *Reader, event Event) {
	switch event {
	case EventBeginList:
		w.BeginList()
	case EventEndList:
		w.EndList()
	case EventBeginMap:
		w.BeginMap()
	case EventEndMap:
		w.EndMap()
	case EventBeginAttrs:
		w.BeginAttrs()
	case EventEndAttrs:
		w.EndAttrs()
	case EventKey:
		w.MapKeyBytes(r.str)
	case EventLiteral:
		w.copyLiteral(r)
	}
}

func (w *Writer) copyLiteral(r *Reader) {
	switch r.typ {
	case TypeEntity:
		w.Entity()
	case TypeBool:
		w.Bool(r.Bool())
	case TypeString:
		w.Bytes(r.str)
	case TypeInt64:
		w.Int64(r.Int64())
	case TypeUint64:
		w.Uint64(r.bits)
	case TypeFloat64:
		w.Float64(r.Float64())
	}
}
