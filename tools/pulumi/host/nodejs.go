package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/nodejs/npm"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

type nodeRuntime struct{}

func (nodeRuntime) link(
	ctx context.Context, info *pulumirpc.ProgramInfo, pkg *schema.Package, path string,
) (string, error) {
	manager, err := npm.ResolvePackageManager(npm.NpmPackageManager, info.ProgramDirectory)
	if err != nil {
		return "", err
	}
	name := cmp.Or(option(pkg, "nodejs", "packageName"), "@"+cmp.Or(pkg.Namespace, "pulumi")+"/"+pkg.Name)
	return name, manager.Link(ctx, info.ProgramDirectory, name, path)
}

func (nodeRuntime) install(ctx context.Context, info *pulumirpc.ProgramInfo, stdout, stderr io.Writer) error {
	_, err := npm.Install(ctx, npm.NpmPackageManager, info.ProgramDirectory, false, stdout, stderr)
	return err
}

func (nodeRuntime) plugins(_ context.Context, info *pulumirpc.ProgramInfo) ([]plugin.PulumiPluginJSON, error) {
	modules := filepath.Join(info.ProgramDirectory, "node_modules")
	// The patterns are sound.
	plain, _ := filepath.Glob(filepath.Join(modules, "*", "package.json"))
	scoped, _ := filepath.Glob(filepath.Join(modules, "@*", "*", "package.json"))
	manifests, err := decodeFiles[struct{ Pulumi plugin.PulumiPluginJSON }](append(plain, scoped...))
	var plugins []plugin.PulumiPluginJSON
	for _, manifest := range manifests {
		plugins = append(plugins, manifest.Pulumi)
	}
	return plugins, err
}

// command starts the runner that @pulumi/pulumi ships.
func (nodeRuntime) command(ctx context.Context, request *pulumirpc.RunRequest, engine string) (*exec.Cmd, error) {
	info := request.Info
	runner := filepath.Join(info.ProgramDirectory, "node_modules", "@pulumi", "pulumi", "cmd", "run")
	words := append([]string{runner, "--root-directory=" + info.RootDirectory}, commonFlags(request, engine)...)
	if request.DryRun {
		words = append(words, "--dry-run")
	}
	node := exec.CommandContext(ctx, "node", append(words, info.EntryPoint)...)
	typescript, chosen := info.Options.AsMap()["typescript"]
	node.Env = append(os.Environ(), fmt.Sprint("PULUMI_NODEJS_TYPESCRIPT=", !chosen || typescript == true))
	return node, nil
}
