package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"

	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
)

// reported is a runner's exit status for an error that it has already sent to the engine.
const reported = 32

func (h *host) Run(ctx context.Context, request *pulumirpc.RunRequest) (*pulumirpc.RunResponse, error) {
	runner, err := h.runtime.command(ctx, request, h.engine)
	if err != nil {
		return nil, err
	}
	// Neither can fail, and neither may be null.
	config, _ := json.Marshal(maps.Collect(maps.All(request.Config)))
	secretKeys, _ := json.Marshal(append([]string{}, request.ConfigSecretKeys...))
	runner.Env = append(runner.Environ(), "PULUMI_CONFIG="+string(config), "PULUMI_CONFIG_SECRET_KEYS="+string(secretKeys))
	runner.Stdout, runner.Stderr = os.Stdout, os.Stderr

	err = runner.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == reported {
		return &pulumirpc.RunResponse{Bail: true}, nil
	}
	if err != nil {
		return &pulumirpc.RunResponse{Error: runner.Path + ": " + err.Error()}, nil
	}
	return &pulumirpc.RunResponse{}, nil
}

// commonFlags are those that both runners spell alike.
func commonFlags(request *pulumirpc.RunRequest, engine string) []string {
	return []string{
		"--monitor=" + request.MonitorAddress,
		"--engine=" + engine,
		"--organization=" + request.Organization,
		"--project=" + request.Project,
		"--stack=" + request.Stack,
		"--pwd=" + request.Pwd,
		fmt.Sprint("--parallel=", request.Parallel),
	}
}
