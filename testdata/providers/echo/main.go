// Command echo is a fixture provider that repeats a secret in many forms and places. README.md has the details.
package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	settings "github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-log/tflog"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

func main() {
	options := providerserver.ServeOpts{Address: "example.test/fixtures/echo"}
	fixture.Check(providerserver.Serve(context.Background(), func() provider.Provider { return &echo{} }, options))
}

type echo struct{ token types.String }

func (*echo) Metadata(_ context.Context, _ provider.MetadataRequest, response *provider.MetadataResponse) {
	response.TypeName = "echo"
}

func (*echo) Schema(_ context.Context, _ provider.SchemaRequest, response *provider.SchemaResponse) {
	response.Schema.Attributes = map[string]settings.Attribute{"token": settings.StringAttribute{Optional: true, Sensitive: true}}
}

func (e *echo) Configure(ctx context.Context, request provider.ConfigureRequest, response *provider.ConfigureResponse) {
	response.Diagnostics = request.Config.GetAttribute(ctx, path.Root("token"), &e.token)
}

func (*echo) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (e *echo) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{func() resource.Resource { return text{e} }}
}

type text struct{ provider *echo }

type attributes struct {
	Value    *string           `tfsdk:"value"`
	Password *string           `tfsdk:"password"`
	Pin      *string           `tfsdk:"pin"`
	Users    map[string]string `tfsdk:"users"`
	Seed     *string           `tfsdk:"seed"`
	Made     *string           `tfsdk:"made"`
	Fault    types.String      `tfsdk:"fault"`
	Copies   map[string]string `tfsdk:"copies"`
}

func (text) Metadata(_ context.Context, _ resource.MetadataRequest, response *resource.MetadataResponse) {
	response.TypeName = "echo_text"
}

func (text) Schema(_ context.Context, _ resource.SchemaRequest, response *resource.SchemaResponse) {
	response.Schema.Attributes = map[string]schema.Attribute{
		"value":    schema.StringAttribute{Optional: true},
		"password": schema.StringAttribute{Optional: true, Sensitive: true},
		"pin":      schema.StringAttribute{Optional: true, WriteOnly: true},
		"users":    schema.MapAttribute{Optional: true, ElementType: types.StringType},
		"seed":     schema.StringAttribute{Optional: true},
		"made":     schema.StringAttribute{Computed: true, Sensitive: true},
		"fault":    schema.StringAttribute{Optional: true},
		"copies":   schema.MapAttribute{Computed: true, ElementType: types.StringType},
	}
}

func (t text) source(given attributes) string {
	var key *string
	if keys := slices.Sorted(maps.Keys(given.Users)); len(keys) > 0 {
		key = &keys[0]
	}
	for _, source := range []*string{given.Value, given.Password, given.Pin, key, given.Made} {
		if source != nil {
			return *source
		}
	}
	return t.provider.token.ValueString()
}

func (t text) apply(ctx context.Context, config tfsdk.Config, state *tfsdk.State) diag.Diagnostics {
	var given attributes
	if diagnostics := config.Get(ctx, &given); diagnostics.HasError() {
		return diagnostics
	}
	if given.Seed != nil {
		letters := []rune(*given.Seed)
		slices.Reverse(letters)
		given.Made = new(string(letters))
	}
	given.Copies, given.Pin = forms(t.source(given)), nil

	var all strings.Builder
	for _, name := range slices.Sorted(maps.Keys(given.Copies)) {
		framed := "<<" + given.Copies[name] + ">>"
		tflog.Info(ctx, framed, map[string]any{"again": framed})
		fmt.Fprintln(&all, framed)
	}
	fmt.Fprint(os.Stderr, all.String())
	diagnostics := state.Set(ctx, given)
	diagnostics.AddWarning("Echo", all.String())
	switch given.Fault.ValueString() {
	case "error":
		diagnostics.AddError("Echo", all.String())
	case "panic":
		panic(all.String())
	}
	return diagnostics
}

func (t text) Create(ctx context.Context, request resource.CreateRequest, response *resource.CreateResponse) {
	response.Diagnostics = t.apply(ctx, request.Config, &response.State)
}

func (t text) Update(ctx context.Context, request resource.UpdateRequest, response *resource.UpdateResponse) {
	response.Diagnostics = t.apply(ctx, request.Config, &response.State)
}

func (text) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (text) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}
