// Command fw is a fixture provider on the plugin framework and protocol 6. ../README.md lists its
// resources.
package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/action"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

const server = fixture.Server("fw")

// settings is the provider's configuration. A process is configured once, before it is used.
var settings fixture.Object

func main() {
	fixture.Check(providerserver.Serve(
		context.Background(),
		func() provider.Provider { return fw{} },
		providerserver.ServeOpts{Address: "example.test/fixtures/" + server.Prefix()},
	))
}

func configObject(ctx context.Context, config tfsdk.Config) fixture.Object {
	return tfjson.Object(config.Raw, config.Schema.Type().TerraformType(ctx))
}

type fw struct{}

func (fw) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = server.Prefix()
}

func (fw) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	// SDKv2 has no single blocks, and muxed servers must have equal schemas.
	block := func(members map[string]schema.Attribute) schema.Block {
		if server.Muxed() {
			return schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: members}}
		}
		return schema.SingleNestedBlock{Attributes: members}
	}
	resp.Schema = schema.Schema{
		Attributes: map[string]schema.Attribute{
			"region":   schema.StringAttribute{Optional: true},
			"token":    schema.StringAttribute{Optional: true, Sensitive: true},
			"port":     schema.Int64Attribute{Optional: true},
			"insecure": schema.BoolAttribute{Optional: true},
			"zones":    schema.ListAttribute{Optional: true, ElementType: types.StringType},
		},
		Blocks: map[string]schema.Block{
			"retry": block(map[string]schema.Attribute{
				"count":    schema.Int64Attribute{Optional: true},
				"jitter":   schema.BoolAttribute{Optional: true},
				"password": schema.StringAttribute{Optional: true, Sensitive: true},
			}),
			"default_tags": block(map[string]schema.Attribute{
				"tags": schema.MapAttribute{Optional: true, ElementType: types.StringType},
			}),
		},
	}
}

func (fw) ValidateConfig(ctx context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	if configObject(ctx, req.Config)["insecure"] == true {
		resp.Diagnostics.AddAttributeWarning(path.Root("insecure"), fixture.InsecureSummary, fixture.InsecureDetail)
	}
}

func (fw) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	settings = configObject(ctx, req.Config)
	diagnose(&resp.Diagnostics, fixture.Outcome{Err: fixture.Configure(ctx, server, req.TerraformVersion, settings)})
}

// constructors wraps values, which hold no state of their own, as the framework wants them.
func constructors[T any](values ...T) []func() T {
	var all []func() T
	for _, value := range values {
		all = append(all, func() T { return value })
	}
	return all
}

func (fw) Resources(ctx context.Context) []func() resource.Resource {
	all := []resource.Resource{newIdentified(), newCrash(), newKeeper(), newPen(), newVersioned()}
	for _, k := range kinds(ctx) {
		if server.Declares(k.name) {
			all = append(all, k)
		}
	}
	return constructors(all...)
}

func (fw) DataSources(context.Context) []func() datasource.DataSource {
	return constructors[datasource.DataSource](secretSource{}, settingsSource{})
}

func (fw) EphemeralResources(context.Context) []func() ephemeral.EphemeralResource {
	return constructors[ephemeral.EphemeralResource](lease{})
}

func (fw) ListResources(context.Context) []func() list.ListResource {
	return constructors[list.ListResource](newIdentified())
}

func (fw) Actions(context.Context) []func() action.Action {
	return constructors[action.Action](notify{})
}

func (fw) Functions(context.Context) []func() function.Function {
	return constructors(functions()...)
}
