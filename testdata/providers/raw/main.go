// Command raw is a fixture provider on bare protocol 6. It has the schemas that no SDK can declare,
// is strict about what it is sent, and breaks the protocol on demand. ../README.md has the details.
package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

const server = fixture.Server("raw")

func main() {
	p := &provider{schemas: map[string]*tfprotov6.Schema{}, kinds: map[string]string{}}
	for kind, block := range resources() {
		name := server.Prefix() + "_" + kind
		p.schemas[name], p.kinds[name] = &tfprotov6.Schema{Block: block}, kind
	}
	fixture.Check(tf6server.Serve("example.test/fixtures/raw", func() tfprotov6.ProviderServer { return p }))
}

type provider struct {
	// A call that the schema gives no reason for meets this nil interface, and panics.
	tfprotov6.ProviderServer
	schemas map[string]*tfprotov6.Schema
	kinds   map[string]string
}

func diagnose(err error) []*tfprotov6.Diagnostic {
	if err == nil {
		return nil
	}
	return []*tfprotov6.Diagnostic{{Severity: tfprotov6.DiagnosticSeverityError, Summary: err.Error()}}
}

// decode refuses a value that was left out, where Terraform sends an encoded null.
func decode(field string, wire *tfprotov6.DynamicValue, declared tftypes.Type) (tftypes.Value, error) {
	if wire == nil || len(wire.MsgPack) == 0 {
		return tftypes.Value{}, fmt.Errorf("%s is missing, or is not msgpack", field)
	}
	return wire.Unmarshal(declared)
}

func encode(value tftypes.Value, declared tftypes.Type) *tfprotov6.DynamicValue {
	wire := fixture.Must(tfprotov6.NewDynamicValue(declared, value))
	return &wire
}

func (p *provider) GetProviderSchema(context.Context, *tfprotov6.GetProviderSchemaRequest) (*tfprotov6.GetProviderSchemaResponse, error) {
	return &tfprotov6.GetProviderSchemaResponse{
		Provider:           &tfprotov6.Schema{Block: settings()},
		ResourceSchemas:    p.schemas,
		ServerCapabilities: &tfprotov6.ServerCapabilities{PlanDestroy: true},
	}, nil
}

func (*provider) GetResourceIdentitySchemas(context.Context, *tfprotov6.GetResourceIdentitySchemasRequest) (*tfprotov6.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov6.GetResourceIdentitySchemasResponse{}, nil
}

func (*provider) ValidateProviderConfig(_ context.Context, req *tfprotov6.ValidateProviderConfigRequest) (*tfprotov6.ValidateProviderConfigResponse, error) {
	_, err := decode("config", req.Config, valueType(settings()))
	return &tfprotov6.ValidateProviderConfigResponse{Diagnostics: diagnose(err)}, nil
}

var clientVersion = regexp.MustCompile(`^[1-9]\d*\.\d+\.\d+(-[0-9A-Za-z.]+)?$`)

func (*provider) ConfigureProvider(ctx context.Context, req *tfprotov6.ConfigureProviderRequest) (*tfprotov6.ConfigureProviderResponse, error) {
	declared := valueType(settings())
	config, err := decode("config", req.Config, declared)
	if !clientVersion.MatchString(req.TerraformVersion) {
		err = errors.Join(err, fmt.Errorf("%q is not a Terraform version", req.TerraformVersion))
	}
	if err == nil {
		err = fixture.Configure(ctx, server, req.TerraformVersion, tfjson.Object(config, declared))
	}
	return &tfprotov6.ConfigureProviderResponse{Diagnostics: diagnose(err)}, nil
}

func (*provider) StopProvider(context.Context, *tfprotov6.StopProviderRequest) (*tfprotov6.StopProviderResponse, error) {
	fixture.Ref{Kind: "provider", Key: string(server)}.Log("stop", nil)
	return &tfprotov6.StopProviderResponse{}, nil
}
