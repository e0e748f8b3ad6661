package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/hcl2/syntax"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"

	"pulumi-tfbridge/tools/pulumi/generators"
)

// withLoader runs one call's work with the caller's loader of schemas. No schema is kept for the next call.
func withLoader[Response any](target string, work func(schema.ReferenceLoader, *Response) error) (*Response, error) {
	client, err := schema.NewLoaderClient(target)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	response := new(Response)
	return response, work(schema.NewCachedLoader(client), response)
}

func bindOptions(strict bool) []pcl.BindOption {
	options := []pcl.BindOption{pcl.PreferOutputVersionedInvokes}
	if strict {
		return options
	}
	return append(options, pcl.NonStrictBindOptions()...)
}

func (h *host) GeneratePackage(
	_ context.Context, request *pulumirpc.GeneratePackageRequest,
) (*pulumirpc.GeneratePackageResponse, error) {
	return withLoader(request.LoaderTarget, func(loader schema.ReferenceLoader, response *pulumirpc.GeneratePackageResponse) error {
		var spec schema.PackageSpec
		if err := json.Unmarshal([]byte(request.Schema), &spec); err != nil {
			return err
		}
		pkg, found, err := schema.BindSpec(spec, loader, schema.ValidationOptions{AllowDanglingReferences: true})
		response.Diagnostics = plugin.HclDiagnosticsToRPCDiagnostics(found)
		if err != nil || found.HasErrors() {
			return err
		}
		return h.generator.WriteSDK(request.Directory, pkg, generators.SDK{
			Overlays: request.ExtraFiles, Dependencies: request.LocalDependencies, InProject: request.Local, Loader: loader,
		})
	})
}

// GenerateProgram fails on a syntax error, and answers with diagnostics and no source where the types do not fit.
func (h *host) GenerateProgram(
	_ context.Context, request *pulumirpc.GenerateProgramRequest,
) (*pulumirpc.GenerateProgramResponse, error) {
	return withLoader(request.LoaderTarget, func(loader schema.ReferenceLoader, response *pulumirpc.GenerateProgramResponse) error {
		parser := syntax.NewParser()
		for name, text := range request.Source {
			if err := parser.ParseFile(strings.NewReader(text), name); err != nil {
				return err
			}
		}
		if parser.Diagnostics.HasErrors() {
			return parser.Diagnostics
		}
		// Pulumi's host for Go is always strict here.
		strict := request.Strict || h.runtime == goRuntime{}
		program, found, err := pcl.BindProgram(parser.Files, loader, bindOptions(strict)...)
		if err == nil && !found.HasErrors() {
			files, more, failure := h.generator.Program(program)
			response.Source, found, err = files, found.Extend(more), failure
		}
		response.Diagnostics = plugin.HclDiagnosticsToRPCDiagnostics(found)
		return err
	})
}

func (h *host) GenerateProject(
	_ context.Context, request *pulumirpc.GenerateProjectRequest,
) (*pulumirpc.GenerateProjectResponse, error) {
	return withLoader(request.LoaderTarget, func(loader schema.ReferenceLoader, response *pulumirpc.GenerateProjectResponse) error {
		var project workspace.Project
		if err := json.Unmarshal([]byte(request.Project), &project); err != nil {
			return err
		}
		program, found, err := pcl.BindDirectory(request.SourceDirectory, loader, bindOptions(request.Strict)...)
		response.Diagnostics = plugin.HclDiagnosticsToRPCDiagnostics(found)
		if err != nil || found.HasErrors() {
			return err
		}
		return h.generator.Project(request.TargetDirectory, project, program, request.LocalDependencies)
	})
}
