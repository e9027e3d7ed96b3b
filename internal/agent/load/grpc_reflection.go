package load

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// reflectionMethods are v1 and v1alpha, which take the same messages. Many servers have only v1alpha.
var reflectionMethods = []string{
	reflection.ServerReflection_ServerReflectionInfo_FullMethodName,
	"/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
}

const reflectionRetry = 200 * time.Millisecond

var errNoReflection = errors.New("the server has no reflection")

// encodeBodies converts the config's JSON bodies to protobuf. If the server has no reflection, it removes them.
func encodeBodies(ctx context.Context, config Config, ports *dialer) (Config, error) {
	ctx, cancel := context.WithTimeout(ctx, config.PreflightTimeout)
	defer cancel()
	config.Targets = slices.Clone(config.Targets)
	services := map[string]*protoregistry.Files{}
	for i, target := range config.Targets {
		if len(target.Body) == 0 {
			continue
		}
		service, method, _ := strings.Cut(strings.TrimPrefix(target.Path, "/"), "/")
		var err error
		if services[service] == nil {
			services[service], err = awaitDescription(withMetadata(ctx, target.Header), config, ports, service)
		}
		switch {
		case errors.Is(err, errNoReflection):
			config.Targets[i].Body, config.bodyUnsent = nil, true
		case err != nil:
			return config, fmt.Errorf("with no fault at all, gRPC reflection, which is needed to encode the body, fails: %w", err)
		default:
			if config.Targets[i].Body, err = encode(services[service], service, method, target.Body); err != nil {
				return config, err
			}
		}
	}
	return config, nil
}

// awaitDescription tries again while the route has yet to be programmed.
func awaitDescription(ctx context.Context, config Config, ports *dialer, service string) (*protoregistry.Files, error) {
	for {
		files, err := describe(ctx, config, ports, service)
		given, isStatus := status.FromError(err)
		if err == nil || !isStatus {
			return files, err
		}
		failure := fmt.Errorf("it gave the status %s", given.Code()) // Its text may repeat a credential.
		if slices.Contains(grpcRefusals, given.Code()) {
			return nil, failure
		}
		select {
		case <-ctx.Done():
			return nil, failure
		case <-time.After(reflectionRetry):
		}
	}
}

func describe(ctx context.Context, config Config, ports *dialer, service string) (*protoregistry.Files, error) {
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	ch, err := newChannel(config, ports)
	if err != nil {
		return nil, err
	}
	defer ch.close()
	for _, method := range reflectionMethods {
		stream, err := ch.conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, method)
		if err != nil {
			return nil, err
		}
		if files, err := filesOf(stream, service); status.Code(err) != codes.Unimplemented {
			return files, err
		}
	}
	return nil, errNoReflection
}

// filesOf returns the file that defines a service, and all that it imports.
func filesOf(stream grpc.ClientStream, service string) (*protoregistry.Files, error) {
	var set descriptorpb.FileDescriptorSet
	has := func(name string) bool {
		return slices.ContainsFunc(set.File, func(f *descriptorpb.FileDescriptorProto) bool { return f.GetName() == name })
	}
	ask := func(request *reflection.ServerReflectionRequest) error {
		var response reflection.ServerReflectionResponse
		if err := stream.SendMsg(request); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err := stream.RecvMsg(&response); err != nil {
			return err
		}
		for _, encoded := range response.GetFileDescriptorResponse().GetFileDescriptorProto() {
			file := &descriptorpb.FileDescriptorProto{}
			if err := proto.Unmarshal(encoded, file); err != nil {
				return err
			}
			if !has(file.GetName()) {
				set.File = append(set.File, file)
			}
		}
		return nil
	}
	symbol := &reflection.ServerReflectionRequest_FileContainingSymbol{FileContainingSymbol: service}
	err := ask(&reflection.ServerReflectionRequest{MessageRequest: symbol})
	for i := 0; i < len(set.File); i++ {
		for _, name := range set.File[i].GetDependency() {
			if err == nil && !has(name) {
				file := &reflection.ServerReflectionRequest_FileByFilename{FileByFilename: name}
				err = ask(&reflection.ServerReflectionRequest{MessageRequest: file})
			}
		}
	}
	if err != nil {
		return nil, err
	}
	// Servers often lack the files that only define options.
	return protodesc.FileOptions{AllowUnresolvable: true}.NewFiles(&set)
}

var placeInJSON = regexp.MustCompile(`\(line \d+:\d+\)`)

func encode(files *protoregistry.Files, service, method string, body []byte) ([]byte, error) {
	found, _ := files.FindDescriptorByName(protoreflect.FullName(service + "." + method))
	described, ok := found.(protoreflect.MethodDescriptor)
	if !ok {
		return nil, fmt.Errorf("the server has no such method: its reflection does not know /%s/%s", service, method)
	}
	input := described.Input()
	message := dynamicpb.NewMessage(input)
	if err := (protojson.UnmarshalOptions{Resolver: dynamicpb.NewTypes(files)}).Unmarshal(body, message); err != nil {
		var fields []string
		for i := range input.Fields().Len() {
			field := input.Fields().Get(i)
			fields = append(fields, fmt.Sprintf("%s (%s)", field.JSONName(), field.Kind()))
		}
		// The error's text quotes the body, which may hold a credential.
		what := strings.TrimSpace("the body " + placeInJSON.FindString(err.Error()))
		return nil, fmt.Errorf("%s does not fit %s, whose fields are: %s", what, input.FullName(), strings.Join(fields, ", "))
	}
	return proto.Marshal(message)
}
