package main

import (
	"context"
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

func serveFramework() {
	fixture.Check(providerserver.Serve(
		context.Background(),
		func() provider.Provider { return fw{} },
		providerserver.ServeOpts{Address: "example.test/fixtures/" + server.Prefix()},
	))
}

type fw struct{}

func (fw) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName = server.Prefix()
}

func (fw) Schema(context.Context, provider.SchemaRequest, *provider.SchemaResponse) {}

func (fw) Configure(context.Context, provider.ConfigureRequest, *provider.ConfigureResponse) {}

func (fw) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (fw) Resources(context.Context) []func() resource.Resource {
	var all []func() resource.Resource
	for _, k := range kinds {
		all = append(all, func() resource.Resource {
			if second() {
				return identified{fwResource{k}}
			}
			return fwResource{k}
		})
	}
	return all
}

type fwResource struct{ kind kind }

func (r fwResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = r.kind.typeName()
}

func (r fwResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	stays, replaces := stringplanmodifier.UseStateForUnknown(), stringplanmodifier.RequiresReplace()
	computed := schema.StringAttribute{Computed: true, PlanModifiers: []planmodifier.String{stays}}
	fixed := schema.StringAttribute{Optional: true, PlanModifiers: []planmodifier.String{replaces}}
	attributes := map[string]schema.Attribute{
		"id": computed, "serial": computed, "zone": fixed, "parent": fixed,
		"parents": schema.MapAttribute{
			Optional:      true,
			ElementType:   types.StringType,
			PlanModifiers: []planmodifier.Map{mapplanmodifier.RequiresReplace()},
		},
	}
	for _, name := range updatable {
		attributes[name] = schema.StringAttribute{Optional: true}
	}
	if !r.kind.nameless {
		attributes["arn"] = computed
		attributes["name"] = schema.StringAttribute{
			Optional:      true,
			Computed:      true,
			PlanModifiers: []planmodifier.String{stays, replaces},
		}
	}
	resp.Schema = schema.Schema{Attributes: attributes}
}

func (r fwResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if r.kind.nameless || req.Plan.Raw.IsNull() {
		return
	}
	var name types.String
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, path.Root("name"), &name)...)
	if !name.IsNull() && !name.IsUnknown() {
		report(&resp.Diagnostics, r.kind.checkName(name.ValueString()))
	}
}

func (r fwResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	result := r.kind.create(ctx, objectOf(req.Config.Raw))
	if result.state != nil {
		publish(ctx, &resp.State, resp.Identity, r.kind, result.state)
	}
	report(&resp.Diagnostics, result.Err)
}

func (r fwResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := objectOf(req.State.Raw)
	result := r.kind.read(ctx, prior)
	if result.state != nil {
		publish(ctx, &resp.State, resp.Identity, r.kind, result.state)
	} else if result.Done {
		identify(ctx, resp.Identity, r.kind.ref(prior))
		resp.State.RemoveResource(ctx)
	}
	report(&resp.Diagnostics, result.Err)
}

// Update sets no identity, so the second release fails it unless the client sent one.
func (r fwResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	result := r.kind.update(ctx, objectOf(req.Plan.Raw))
	if result.Done {
		resp.State.Raw = req.Plan.Raw
	}
	report(&resp.Diagnostics, result.Err)
}

func (r fwResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	report(&resp.Diagnostics, r.kind.delete(ctx, objectOf(req.State.Raw)).Err)
}

// identified is a resource of the second release.
type identified struct{ fwResource }

func (identified) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityschema.Schema{Attributes: map[string]identityschema.Attribute{
		"key": identityschema.StringAttribute{RequiredForImport: true},
	}}
}

func objectOf(value tftypes.Value) fixture.Object {
	object := tfjson.Object(value, value.Type())
	maps.DeleteFunc(object, func(_ string, member any) bool { return member == nil })
	return object
}

func publish(ctx context.Context, state *tfsdk.State, identity *tfsdk.ResourceIdentity, k kind, object fixture.Object) {
	state.Raw = fixture.Must(tfjson.Value(object, state.Schema.Type().TerraformType(ctx)))
	identify(ctx, identity, k.ref(object))
}

func identify(ctx context.Context, identity *tfsdk.ResourceIdentity, ref fixture.Ref) {
	if identity != nil {
		identity.Raw = fixture.Must(tfjson.Value(fixture.Object{"key": ref.Key}, identity.Schema.Type().TerraformType(ctx)))
	}
}

func report(diagnostics *diag.Diagnostics, err error) {
	if err != nil {
		diagnostics.AddError(err.Error(), "")
	}
}
