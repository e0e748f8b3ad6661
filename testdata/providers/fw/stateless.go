package main

// What has no state: data sources, the ephemeral resource and the action.

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/action"
	actionschema "github.com/hashicorp/terraform-plugin-framework/action/schema"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	dataschema "github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/ephemeral"
	ephemeralschema "github.com/hashicorp/terraform-plugin-framework/ephemeral/schema"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

type secretSource struct{}

func (secretSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = server.TypeName("secret")
}

func (secretSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	input := dataschema.StringAttribute{Optional: true}
	plain, hidden := dataschema.StringAttribute{Computed: true}, dataschema.StringAttribute{Computed: true, Sensitive: true}
	resp.Schema = dataschema.Schema{Attributes: map[string]dataschema.Attribute{
		"key": input, "value": input, "fault": input, "plain": plain, "result": hidden,
		"login": dataschema.SingleNestedAttribute{Computed: true, Attributes: map[string]dataschema.Attribute{
			"user": plain, "password": hidden,
		}},
	}}
}

func (secretSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	object := configObject(ctx, req.Config)
	diagnose(&resp.Diagnostics, kind{name: "secret"}.attempt(ctx, "data", object, func(ref fixture.Ref) error {
		maps.Copy(object, fixture.Object{
			"plain":  "plain-" + ref.Key,
			"result": "result-" + ref.Key,
			"login":  fixture.Object{"user": "user-" + ref.Key, "password": "password-" + ref.Key},
		})
		resp.State.Raw = fixture.Must(tfjson.Value(object, req.Config.Raw.Type()))
		return nil
	}))
}

type settingsSource struct{}

func (settingsSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = server.TypeName("settings")
}

func (settingsSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = dataschema.Schema{Attributes: map[string]dataschema.Attribute{
		"json": dataschema.StringAttribute{Computed: true},
	}}
}

func (settingsSource) Read(ctx context.Context, _ datasource.ReadRequest, resp *datasource.ReadResponse) {
	resp.Diagnostics.Append(resp.State.SetAttribute(ctx, path.Root("json"), string(fixture.Must(json.Marshal(settings))))...)
}

// lease is an ephemeral resource. Its private state counts the renewals.
type lease struct{}

type leaseTerms struct {
	Key      string
	Period   time.Duration
	Renewals int
}

func (t leaseTerms) next() time.Time {
	if t.Period == 0 {
		return time.Time{}
	}
	return time.Now().Add(t.Period)
}

// termsOf logs a call with the terms that its private state holds, and panics if there are none.
func termsOf(ctx context.Context, call string, private privateState) leaseTerms {
	var terms leaseTerms
	raw, _ := private.GetKey(ctx, "terms")
	fixture.Check(json.Unmarshal(raw, &terms))
	fixture.Ref{Kind: "lease", Key: terms.Key}.Log(call, fixture.Object{"renewals": terms.Renewals})
	return terms
}

func (lease) Metadata(_ context.Context, _ ephemeral.MetadataRequest, resp *ephemeral.MetadataResponse) {
	resp.TypeName = server.TypeName("lease")
}

func (lease) Schema(_ context.Context, _ ephemeral.SchemaRequest, resp *ephemeral.SchemaResponse) {
	resp.Schema = ephemeralschema.Schema{Attributes: map[string]ephemeralschema.Attribute{
		"key":            ephemeralschema.StringAttribute{Optional: true},
		"fault":          ephemeralschema.StringAttribute{Optional: true},
		"renew_after_ms": ephemeralschema.Int64Attribute{Optional: true},
		"holder":         ephemeralschema.StringAttribute{Computed: true},
		"token":          ephemeralschema.StringAttribute{Computed: true, Sensitive: true},
	}}
}

func (lease) Open(ctx context.Context, req ephemeral.OpenRequest, resp *ephemeral.OpenResponse) {
	object := configObject(ctx, req.Config)
	diagnose(&resp.Diagnostics, kind{name: "lease"}.attempt(ctx, "open", object, func(ref fixture.Ref) error {
		terms := leaseTerms{Key: ref.Key, Period: time.Duration(whole(object, "renew_after_ms")) * time.Millisecond}
		resp.RenewAt = terms.next()
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, "terms", fixture.Must(json.Marshal(terms)))...)
		object["holder"], object["token"] = "holder-"+ref.Key, "lease-token-"+ref.Key
		resp.Result.Raw = fixture.Must(tfjson.Value(object, req.Config.Raw.Type()))
		return nil
	}))
}

func (lease) Renew(ctx context.Context, req ephemeral.RenewRequest, resp *ephemeral.RenewResponse) {
	terms := termsOf(ctx, "renew", req.Private)
	terms.Renewals++
	resp.RenewAt = terms.next()
	resp.Diagnostics.Append(resp.Private.SetKey(ctx, "terms", fixture.Must(json.Marshal(terms)))...)
}

func (lease) Close(ctx context.Context, req ephemeral.CloseRequest, _ *ephemeral.CloseResponse) {
	termsOf(ctx, "close", req.Private)
}

// whole returns a member that is a whole number, and zero for any other.
func whole(object fixture.Object, name string) int64 {
	number, _ := object[name].(json.Number)
	value, _ := number.Int64()
	return value
}

// notify is an action that reports each of its steps.
type notify struct{}

func (notify) Metadata(_ context.Context, _ action.MetadataRequest, resp *action.MetadataResponse) {
	resp.TypeName = server.TypeName("notify")
}

func (notify) Schema(_ context.Context, _ action.SchemaRequest, resp *action.SchemaResponse) {
	resp.Schema = actionschema.Schema{Attributes: map[string]actionschema.Attribute{
		"value":      actionschema.StringAttribute{Required: true},
		"step_count": actionschema.Int64Attribute{Optional: true},
		"fault":      actionschema.StringAttribute{Optional: true},
	}}
}

func (notify) Invoke(ctx context.Context, req action.InvokeRequest, resp *action.InvokeResponse) {
	object := configObject(ctx, req.Config)
	diagnose(&resp.Diagnostics, kind{name: "notify"}.attempt(ctx, "invoke", object, func(fixture.Ref) error {
		steps := max(whole(object, "step_count"), 1)
		for step := range steps {
			message := fmt.Sprintf("step %d of %d: %s", step+1, steps, object["value"])
			resp.SendProgress(action.InvokeProgressEvent{Message: message})
		}
		return nil
	}))
}
