// Package pb declares the messages and methods of the RPC protocol. Run ./generate after changing a .proto file.
package pb

import (
	_ "embed"
	"sync"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

// compiledAPI holds wire.proto, for other languages to check, and then api.proto.
//
//go:embed api.binpb
var compiledAPI []byte

// API returns the declarations of api.proto.
var API = sync.OnceValue(func() protoreflect.FileDescriptor {
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(compiledAPI, &set); err != nil {
		panic(err)
	}
	file, err := protodesc.NewFile(set.File[1], protoregistry.GlobalFiles)
	if err != nil {
		panic(err)
	}
	return file
})
