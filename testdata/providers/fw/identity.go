package main

import (
	"context"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	listschema "github.com/hashicorp/terraform-plugin-framework/list/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

// identified has a resource identity, whose `key` the second release renames, and can be listed.
type identified struct{ kind }

func newIdentified() identified {
	return identified{kind{name: "identified", attributes: attributes{"label": text()}}}
}

func identityKey() (name string, version int64) {
	if fixture.Second() {
		return "slug", 1
	}
	return "key", 0
}

func (identified) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	name, version := identityKey()
	resp.IdentitySchema = identityschema.Schema{Version: version, Attributes: map[string]identityschema.Attribute{
		name:     identityschema.StringAttribute{RequiredForImport: true},
		"region": identityschema.StringAttribute{OptionalForImport: true},
	}}
}

func identify(ctx context.Context, identity *tfsdk.ResourceIdentity, key string) {
	name, _ := identityKey()
	members := fixture.Object{name: key, "region": "north"}
	identity.Raw = fixture.Must(tfjson.Value(members, identity.Schema.Type().TerraformType(ctx)))
}

// witness logs the identity that came with a call, as the call "identity".
func (i identified) witness(ctx context.Context, call string, state tfsdk.State, identity *tfsdk.ResourceIdentity) {
	details := fixture.Object{"during": call, "received": nil}
	if identity != nil && !identity.Raw.IsNull() {
		details["received"] = tfjson.Object(identity.Raw, identity.Raw.Type())
	}
	i.ref(i.object(ctx, state.Raw)).Log("identity", details)
}

func (i identified) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	i.kind.Create(ctx, req, resp)
	if !resp.State.Raw.IsNull() {
		identify(ctx, resp.Identity, i.ref(i.object(ctx, resp.State.Raw)).Key)
	}
}

func (i identified) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	i.witness(ctx, "read", req.State, req.Identity)
	i.kind.Read(ctx, req, resp)
	identify(ctx, resp.Identity, i.ref(i.object(ctx, req.State.Raw)).Key)
}

// Update sets no identity, so the framework fails it unless the client sent one.
func (i identified) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	i.witness(ctx, "update", req.State, req.Identity)
	i.kind.Update(ctx, req, resp)
}

func (i identified) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	i.witness(ctx, "delete", req.State, req.Identity)
	i.kind.Delete(ctx, req, resp)
}

func (identified) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	name, _ := identityKey()
	resource.ImportStatePassthroughWithIdentity(ctx, path.Root("key"), path.Root(name), req, resp)
}

func (i identified) UpgradeIdentity(context.Context) map[int64]resource.IdentityUpgrader {
	return map[int64]resource.IdentityUpgrader{0: {
		IdentityUpgrader: func(ctx context.Context, req resource.UpgradeIdentityRequest, resp *resource.UpgradeIdentityResponse) {
			old := fixture.Decode(req.RawIdentity.JSON)
			i.ref(old).Log("upgrade-identity", fixture.Object{"received": old, "version": 0})
			identify(ctx, resp.Identity, fixture.Text(old, "key"))
		},
	}}
}

func (identified) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listschema.Schema{Attributes: map[string]listschema.Attribute{
		"key_prefix": listschema.StringAttribute{Optional: true},
	}}
}

func (i identified) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	query := configObject(ctx, req.Config)
	ref := fixture.Ref{Kind: i.name}
	ref.Log("list", fixture.Object{"received": query, "limit": req.Limit})
	var problems diag.Diagnostics
	diagnose(&problems, fixture.FaultsOf(nil).Attempt(ctx, ref, "list", func() error { return nil }))
	if problems.HasError() {
		stream.Results = list.ListResultsStreamDiagnostics(problems)
		return
	}
	stream.Results = func(push func(list.ListResult) bool) {
		var sent int64
		for _, key := range fixture.Keys(i.name) {
			if !strings.HasPrefix(key, fixture.Text(query, "key_prefix")) {
				continue
			}
			result := req.NewListResult(ctx)
			result.DisplayName = "Object " + key
			identify(ctx, result.Identity, key)
			if req.IncludeResource {
				stored := fixture.Ref{Kind: i.name, Key: key}.Load()
				result.Resource.Raw = fixture.Must(tfjson.Value(stored, i.valueType(ctx)))
			}
			if sent++; !push(result) || sent == req.Limit {
				return
			}
		}
	}
}
