package protobuf

import (
	_ "embed"
	"sync"

	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

//go:embed extensions.txtpb
var extensionsText []byte

// extensions resolves the options with which a .proto file tells YTsaurus about its columns. They are
// kept out of the global registry, where a program may have its own.
var extensions = sync.OnceValues(func() (*dynamicpb.Types, error) {
	var description descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal(extensionsText, &description); err != nil {
		return nil, err
	}
	file, err := protodesc.NewFile(&description, protoregistry.GlobalFiles)
	if err != nil {
		return nil, err
	}
	files := new(protoregistry.Files)
	return dynamicpb.NewTypes(files), files.RegisterFile(file)
})

// option returns the values of an extension in some options, with those of an enum by name.
func option(options proto.Message, name protoreflect.Name) (values []string) {
	options.ProtoReflect().Range(func(f protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case !f.IsExtension() || f.Name() != name:
		case f.IsList():
			for i := range v.List().Len() {
				if flag := f.Enum().Values().ByNumber(v.List().Get(i).Enum()); flag != nil {
					values = append(values, string(flag.Name()))
				}
			}
		default:
			values = append(values, v.String())
		}
		return true
	})
	return values
}
