package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"github.com/pulumi/pulumi/sdk/v3/python/toolchain"
)

const listPlugins = `import glob, site
for folder in site.getsitepackages():
    for file in glob.glob(glob.escape(folder) + "/*/pulumi-plugin.json"):
        print(file, end="\0")`

type pythonRuntime struct{}

func pip(info *pulumirpc.ProgramInfo) (toolchain.Toolchain, error) {
	virtualenv, _ := info.Options.AsMap()["virtualenv"].(string)
	return toolchain.ResolveToolchain(toolchain.PythonOptions{
		Root: info.RootDirectory, ProgramDir: info.ProgramDirectory, Virtualenv: virtualenv, Toolchain: toolchain.Pip,
	})
}

func interpreter(ctx context.Context, info *pulumirpc.ProgramInfo, words ...string) (*exec.Cmd, error) {
	tools, err := pip(info)
	if err != nil {
		return nil, err
	}
	return tools.Command(ctx, words...)
}

func (pythonRuntime) link(
	ctx context.Context, info *pulumirpc.ProgramInfo, pkg *schema.Package, path string,
) (string, error) {
	tools, err := pip(info)
	if err != nil {
		return "", err
	}
	name := cmp.Or(option(pkg, "python", "packageName"), python.PyPack(pkg.Namespace, pkg.Name))
	return name, tools.LinkPackages(ctx, map[string]string{name: path})
}

func (pythonRuntime) install(ctx context.Context, info *pulumirpc.ProgramInfo, stdout, stderr io.Writer) error {
	if info.Options.AsMap()["virtualenv"] == nil {
		return errors.New("give the project a virtualenv: the tools' own Python must stay as it is")
	}
	tools, err := pip(info)
	if err != nil {
		return err
	}
	return tools.InstallDependencies(ctx, info.ProgramDirectory, false, true, stdout, stderr)
}

func (pythonRuntime) plugins(ctx context.Context, info *pulumirpc.ProgramInfo) ([]plugin.PulumiPluginJSON, error) {
	lister, err := interpreter(ctx, info, "-c", listPlugins)
	if err != nil {
		return nil, err
	}
	listed, err := lister.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", lister.Path, err)
	}
	return decodeFiles[plugin.PulumiPluginJSON](strings.FieldsFunc(string(listed), func(r rune) bool { return r == 0 }))
}

// command starts the runner of Pulumi's own host.
func (pythonRuntime) command(ctx context.Context, request *pulumirpc.RunRequest, engine string) (*exec.Cmd, error) {
	runner, err := exec.LookPath("pulumi-language-python-exec")
	if err != nil {
		return nil, err
	}
	words := []string{runner, "--root_directory=" + request.Info.RootDirectory, fmt.Sprint("--dry_run=", request.DryRun)}
	words = append(words, commonFlags(request, engine)...)
	return interpreter(ctx, request.Info, append(words, request.Info.EntryPoint)...)
}
