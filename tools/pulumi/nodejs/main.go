// Command nodejs is as much of a Node.js language host as the tests need: it names a project's
// plugins, and starts the program through the runner that @pulumi/pulumi ships. It is not Pulumi's
// own host, and cannot install dependencies or generate code.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// reported is the runner's exit status for an error that it has already sent to the engine.
const reported = 32

type host struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	engine string
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: pulumi-language-nodejs [FLAG]... ENGINE_ADDRESS")
	}
	served, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		pulumirpc.RegisterLanguageRuntimeServer(server, &host{engine: os.Args[len(os.Args)-1]})
		return nil
	}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(served.Port)
	if err := <-served.Done; err != nil {
		log.Fatal(err)
	}
}

func (*host) GetPluginInfo(context.Context, *emptypb.Empty) (*pulumirpc.PluginInfo, error) {
	return &pulumirpc.PluginInfo{}, nil
}

// GetRequiredPackages names the plugin of each SDK in node_modules/@pulumi.
func (*host) GetRequiredPackages(
	_ context.Context, request *pulumirpc.GetRequiredPackagesRequest,
) (*pulumirpc.GetRequiredPackagesResponse, error) {
	scope := filepath.Join(request.Info.ProgramDirectory, "node_modules", "@pulumi")
	entries, err := os.ReadDir(scope)
	if err != nil {
		return nil, err
	}
	response := &pulumirpc.GetRequiredPackagesResponse{}
	for _, entry := range entries {
		file := filepath.Join(scope, entry.Name(), "package.json")
		text, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		var manifest struct {
			Pulumi struct {
				Resource      bool
				Name, Version string
			}
		}
		if err := json.Unmarshal(text, &manifest); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
		if plugin := manifest.Pulumi; plugin.Resource {
			response.Packages = append(response.Packages,
				&pulumirpc.PackageDependency{Kind: "resource", Name: plugin.Name, Version: plugin.Version})
		}
	}
	return response, nil
}

func (h *host) Run(ctx context.Context, request *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	info := request.Info
	// Neither can fail, and neither may be null.
	config, _ := json.Marshal(nonNil(request.Config))
	secretKeys, _ := json.Marshal(append([]string{}, request.ConfigSecretKeys...))
	typescript, chosen := info.Options.AsMap()["typescript"]

	words := []string{
		filepath.Join(info.ProgramDirectory, "node_modules", "@pulumi", "pulumi", "cmd", "run"),
		"--monitor=" + request.MonitorAddress,
		"--engine=" + h.engine,
		"--organization=" + request.Organization,
		"--project=" + request.Project,
		"--stack=" + request.Stack,
		"--root-directory=" + info.RootDirectory,
		"--pwd=" + request.Pwd,
		fmt.Sprint("--parallel=", request.Parallel),
	}
	if request.DryRun {
		words = append(words, "--dry-run")
	}
	node := exec.CommandContext(ctx, "node", append(words, info.EntryPoint)...)
	node.Stdout, node.Stderr = os.Stdout, os.Stderr
	node.Env = append(os.Environ(),
		"PULUMI_CONFIG="+string(config),
		"PULUMI_CONFIG_SECRET_KEYS="+string(secretKeys),
		fmt.Sprint("PULUMI_NODEJS_TYPESCRIPT=", !chosen || typescript == true),
	)

	err := node.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == reported {
		return &pulumirpc.RunResponse{Bail: true}, nil
	}
	if err != nil {
		return &pulumirpc.RunResponse{Error: "node: " + err.Error()}, nil
	}
	return &pulumirpc.RunResponse{}, nil
}

func nonNil(config map[string]string) map[string]string {
	if config == nil {
		return map[string]string{}
	}
	return config
}
