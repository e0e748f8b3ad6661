package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"golang.org/x/mod/modfile"
)

type goRuntime struct{}

func (goRuntime) link(_ context.Context, info *pulumirpc.ProgramInfo, pkg *schema.Package, sdk string) (string, error) {
	file, name := filepath.Join(info.ProgramDirectory, "go.mod"), option(pkg, "go", "importBasePath")
	text, err := os.ReadFile(file)
	if err != nil {
		return "", err
	}
	module, err := modfile.Parse(file, text, nil)
	if err != nil {
		return "", err
	}
	if err := module.AddReplace(cmp.Or(option(pkg, "go", "modulePath"), path.Dir(name)), "", "./"+sdk, ""); err != nil {
		return "", err
	}
	return name, os.WriteFile(file, modfile.Format(module.Syntax), 0o644)
}

// install leaves out `go mod tidy`, which would need the network.
func (goRuntime) install(context.Context, *pulumirpc.ProgramInfo, io.Writer, io.Writer) error {
	return nil
}

func (goRuntime) plugins(context.Context, *pulumirpc.ProgramInfo) ([]plugin.PulumiPluginJSON, error) {
	return nil, nil
}

func (goRuntime) command(context.Context, *pulumirpc.RunRequest, string) (*exec.Cmd, error) {
	return nil, errors.New("this host runs no Go program; use the Automation API")
}
