package main

import (
	"context"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

func serveFramework(resources map[string][]field) {
	fixture.Check(providerserver.Serve(
		context.Background(),
		func() provider.Provider { return framework(resources) },
		providerserver.ServeOpts{Address: "example.test/fixtures/gen"},
	))
}

type framework map[string][]field

func (framework) Metadata(context.Context, provider.MetadataRequest, *provider.MetadataResponse)    {}
func (framework) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse)          {}
func (framework) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {}
func (framework) DataSources(context.Context) []func() datasource.DataSource                        { return nil }

func (f framework) Resources(context.Context) (all []func() resource.Resource) {
	for name, fields := range f {
		all = append(all, func() resource.Resource { return kind{name, fields} })
	}
	return all
}

type kind struct {
	name   string
	fields []field
}

func (k kind) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = k.name
}

func (k kind) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{Attributes: attributes(k.fields), Blocks: blocks(k.fields)}
}

// ModifyPlan names every place that could force a replacement, changed or not, and leaves the choice
// to the client.
func (k kind) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "planned", []byte(strconv.Quote(digest(req.Plan.Raw))))...)
	resp.RequiresReplace = replacing(k.fields, req.Plan.Raw, path.Empty())
}

func replacing(fields []field, object tftypes.Value, at path.Path) (found path.Paths) {
	var members map[string]tftypes.Value
	if object.IsNull() || object.As(&members) != nil {
		return nil
	}
	for _, f := range fields {
		value, here := members[f.Name], at.AtName(f.Name)
		var items []tftypes.Value
		var entries map[string]tftypes.Value
		switch {
		case f.Replace:
			found = append(found, here)
		case f.Nesting == "single":
			found = append(found, replacing(f.Fields, value, here)...)
		case f.Nesting == "list" && value.As(&items) == nil:
			for index, item := range items {
				found = append(found, replacing(f.Fields, item, here.AtListIndex(index))...)
			}
		case f.Nesting == "map" && value.As(&entries) == nil:
			for key, entry := range entries {
				found = append(found, replacing(f.Fields, entry, here.AtMapKey(key))...)
			}
		}
	}
	return found
}

func (kind) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	resp.State.Raw = fixture.Must(tftypes.Transform(req.Plan.Raw, makeUp))
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "applied", []byte(`"create"`))...)
}

func (kind) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = fixture.Must(tftypes.Transform(req.Plan.Raw, makeUp))
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "applied", []byte(`"update"`))...)
}

func (kind) Read(context.Context, resource.ReadRequest, *resource.ReadResponse)       {}
func (kind) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {}

// makeUp gives an unknown string or number a value, and makes any other unknown null.
func makeUp(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
	switch {
	case value.IsKnown():
		return value, nil
	case value.Type().Is(tftypes.String):
		return tftypes.NewValue(tftypes.String, digest(at)), nil
	case value.Type().Is(tftypes.Number):
		return tftypes.NewValue(tftypes.Number, int64(1<<53+1)), nil
	}
	return tftypes.NewValue(value.Type(), nil), nil
}
