// Command prepare is a fixture provider on bare protocol 5, for muxing. It has only settings, and the
// end of its file name says how it prepares them. ../README.md has the details.
package main

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tfprotov5/tf5server"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

var mode = strings.TrimPrefix(filepath.Base(os.Args[0]), "terraform-provider-")

func main() {
	fixture.Check(tf5server.Serve("example.test/fixtures/prepare", func() tfprotov5.ProviderServer { return provider{} }))
}

type provider struct {
	// A call that the schema gives no reason for meets this nil interface, and panics.
	tfprotov5.ProviderServer
}

var (
	tagsType  = tftypes.Map{ElementType: tftypes.String}
	zonesType = tftypes.Set{ElementType: tftypes.String}
)

func settings() *tfprotov5.Schema {
	attributes := []*tfprotov5.SchemaAttribute{
		{Name: "port", Type: tftypes.Number, Optional: true},
		{Name: "tags", Type: tagsType, Optional: true},
		{Name: "token", Type: tftypes.String, Optional: true, Sensitive: true},
		{Name: "zones", Type: zonesType, Optional: true},
	}
	retry := &tfprotov5.SchemaNestedBlock{
		TypeName: "retry",
		Nesting:  tfprotov5.SchemaNestedBlockNestingModeList,
		Block:    &tfprotov5.SchemaBlock{Attributes: attributes[:1:1]},
	}
	if mode == "json" {
		attributes = slices.Clone(attributes)
		slices.Reverse(attributes)
		retry.MaxItems = 1
	}
	return &tfprotov5.Schema{Block: &tfprotov5.SchemaBlock{Attributes: attributes, BlockTypes: []*tfprotov5.SchemaNestedBlock{retry}}}
}

func (provider) GetProviderSchema(context.Context, *tfprotov5.GetProviderSchemaRequest) (*tfprotov5.GetProviderSchemaResponse, error) {
	response := &tfprotov5.GetProviderSchemaResponse{Provider: settings()}
	if name, found := strings.CutPrefix(mode, "meta-"); found {
		attributes := []*tfprotov5.SchemaAttribute{{Name: name, Type: tftypes.String, Optional: true}}
		response.ProviderMeta = &tfprotov5.Schema{Block: &tfprotov5.SchemaBlock{Attributes: attributes}}
	}
	return response, nil
}

func (provider) GetResourceIdentitySchemas(context.Context, *tfprotov5.GetResourceIdentitySchemasRequest) (*tfprotov5.GetResourceIdentitySchemasResponse, error) {
	return &tfprotov5.GetResourceIdentitySchemasResponse{}, nil
}

func (provider) PrepareProviderConfig(context.Context, *tfprotov5.PrepareProviderConfigRequest) (*tfprotov5.PrepareProviderConfigResponse, error) {
	fixture.Ref{Kind: "provider", Key: mode}.Log("prepare", nil)
	return &tfprotov5.PrepareProviderConfigResponse{PreparedConfig: prepared()}, nil
}

func prepared() *tfprotov5.DynamicValue {
	switch mode {
	case "none":
		return nil
	case "json":
		text := `{"zones": ["b", "a"], "token": "first-token", "tags": {"team": "red", "app": "x"}, "retry": [], "port": 8.0e1}`
		return &tfprotov5.DynamicValue{JSON: []byte(text)}
	}
	text := func(value string) tftypes.Value { return tftypes.NewValue(tftypes.String, value) }
	token, team := "first-token", "red"
	if mode == "other" {
		token, team = "second-token", "green"
	}
	declared := settings().ValueType().(tftypes.Object)
	wire := fixture.Must(tfprotov5.NewDynamicValue(declared, tftypes.NewValue(declared, map[string]tftypes.Value{
		"port":  tftypes.NewValue(tftypes.Number, 80),
		"retry": tftypes.NewValue(declared.AttributeTypes["retry"], []tftypes.Value{}),
		"tags":  tftypes.NewValue(tagsType, map[string]tftypes.Value{"app": text("x"), "team": text(team)}),
		"token": text(token),
		"zones": tftypes.NewValue(zonesType, []tftypes.Value{text("a"), text("b")}),
	})))
	return &wire
}

func (provider) ConfigureProvider(context.Context, *tfprotov5.ConfigureProviderRequest) (*tfprotov5.ConfigureProviderResponse, error) {
	fixture.Ref{Kind: "provider", Key: mode}.Log("configure", nil)
	return &tfprotov5.ConfigureProviderResponse{}, nil
}

func (provider) StopProvider(context.Context, *tfprotov5.StopProviderRequest) (*tfprotov5.StopProviderResponse, error) {
	fixture.Ref{Kind: "provider", Key: mode}.Log("stop", nil)
	return &tfprotov5.StopProviderResponse{}, nil
}
