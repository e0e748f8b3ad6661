// Command host is as much of Pulumi's language hosts for Python, Node.js and Go as the tests need. No package
// manager has current builds of those, but their parts are in Pulumi's modules: the generators, the code that
// drives pip and npm, and the runners. This joins them.
//
//	host python|nodejs|go [FLAG]... [ENGINE_ADDRESS]
//
// For Go it only generates code, and neither installs nor runs anything.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"github.com/pulumi/pulumi/sdk/v3/go/common/util/rpcutil"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"

	"pulumi-tfbridge/tools/pulumi/generators"
)

// A runtime is what differs between the languages, apart from their generators.
type runtime interface {
	// link makes the project depend on the SDK at the path, and gives the name to import.
	link(_ context.Context, _ *pulumirpc.ProgramInfo, _ *schema.Package, path string) (string, error)
	install(_ context.Context, _ *pulumirpc.ProgramInfo, stdout, stderr io.Writer) error
	// plugins gives what the installed SDKs say about their plugins.
	plugins(context.Context, *pulumirpc.ProgramInfo) ([]plugin.PulumiPluginJSON, error)
	command(_ context.Context, _ *pulumirpc.RunRequest, engine string) (*exec.Cmd, error)
}

var runtimes = map[string]runtime{"python": pythonRuntime{}, "nodejs": nodeRuntime{}, "go": goRuntime{}}

type host struct {
	pulumirpc.UnimplementedLanguageRuntimeServer
	runtime   runtime
	generator generators.Generator
	engine    string
}

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: host python|nodejs|go [FLAG]... [ENGINE_ADDRESS]")
	}
	generator, err := generators.For(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	service := &host{runtime: runtimes[os.Args[1]], generator: generator}
	if last := os.Args[len(os.Args)-1]; strings.Contains(last, ":") && !strings.HasPrefix(last, "-") {
		service.engine = last
	}
	served, err := rpcutil.ServeWithOptions(rpcutil.ServeOptions{Init: func(server *grpc.Server) error {
		pulumirpc.RegisterLanguageRuntimeServer(server, service)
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
