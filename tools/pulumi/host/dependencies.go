package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

func (h *host) Link(ctx context.Context, request *pulumirpc.LinkRequest) (*pulumirpc.LinkResponse, error) {
	return withLoader(request.LoaderTarget, func(loader schema.ReferenceLoader, response *pulumirpc.LinkResponse) error {
		for _, sdk := range request.Packages {
			pkg, err := load(ctx, loader, sdk.Package)
			if err != nil {
				return err
			}
			name, err := h.runtime.link(ctx, request.Info, pkg, sdk.Path)
			if err != nil {
				return err
			}
			response.ImportInstructions += "Import " + name + "\n"
		}
		return nil
	})
}

func load(ctx context.Context, loader schema.Loader, named *pulumirpc.PackageDependency) (*schema.Package, error) {
	wanted := schema.PackageDescriptor{Name: named.Name, DownloadURL: named.Server}
	if version, err := semver.Parse(named.Version); err == nil {
		wanted.Version = &version
	}
	if parameter := named.Parameterization; parameter != nil {
		version, err := semver.Parse(parameter.Version)
		if err != nil {
			return nil, err
		}
		wanted.Parameterization = &schema.ParameterizationDescriptor{
			Name: parameter.Name, Version: version, Value: parameter.Value,
		}
	}
	return loader.LoadPackageV2(ctx, &wanted)
}

// option reads one of the package's options for a language, which is empty if it is not set.
func option(pkg *schema.Package, language, key string) string {
	var options map[string]any
	// Whether the options are still raw or already decoded, they have this form as JSON.
	text, _ := json.Marshal(pkg.Language[language])
	_ = json.Unmarshal(text, &options)
	value, _ := options[key].(string)
	return value
}

func (h *host) InstallDependencies(
	request *pulumirpc.InstallDependenciesRequest, server pulumirpc.LanguageRuntime_InstallDependenciesServer,
) error {
	streams, stdout, stderr, err := rpcutil.MakeInstallDependenciesStreams(server, request.IsTerminal)
	if err != nil {
		return err
	}
	return errors.Join(h.runtime.install(server.Context(), request.Info, stdout, stderr), streams.Close())
}

func (h *host) GetRequiredPackages(
	ctx context.Context, request *pulumirpc.GetRequiredPackagesRequest,
) (*pulumirpc.GetRequiredPackagesResponse, error) {
	plugins, err := h.runtime.plugins(ctx, request.Info)
	response := &pulumirpc.GetRequiredPackagesResponse{}
	for _, it := range plugins {
		required := &pulumirpc.PackageDependency{Kind: "resource", Name: it.Name, Version: it.Version, Server: it.Server}
		if parameter := it.Parameterization; parameter != nil {
			required.Parameterization = &pulumirpc.PackageParameterization{
				Name: parameter.Name, Version: parameter.Version, Value: parameter.Value,
			}
		}
		if it.Resource {
			response.Packages = append(response.Packages, required)
		}
	}
	return response, err
}

func decodeFiles[Content any](files []string) ([]Content, error) {
	decoded := make([]Content, len(files))
	for position, file := range files {
		text, err := os.ReadFile(file)
		if err == nil {
			err = json.Unmarshal(text, &decoded[position])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return decoded, nil
}
