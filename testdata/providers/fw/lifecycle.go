package main

import (
	"cmp"
	"context"
	"maps"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

const defaultTimeout = 10 * time.Minute

type (
	attributes = map[string]schema.Attribute
	blocks     = map[string]schema.Block
)

// kind is a resource type whose objects live in the store.
type kind struct {
	name string
	// folder in the store; the name by default.
	folder string
	// keyField names the object. By default the kind gets an optional `key` for that.
	keyField string
	// withoutID leaves out the usual computed `id`.
	withoutID  bool
	version    int64
	attributes attributes
	blocks     blocks
	// plan has the last word on a create or an update.
	plan func(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse)
	// settle gives unknowns other values than tfjson.Fill would. On create, prior is null.
	settle func(prior, planned tftypes.Value) tftypes.Value
	// refresh edits a stored object on its way into the state.
	refresh func(object fixture.Object)
}

func text() schema.StringAttribute {
	return schema.StringAttribute{Optional: true}
}

func replacing(attribute schema.StringAttribute) schema.StringAttribute {
	attribute.PlanModifiers = append(attribute.PlanModifiers, stringplanmodifier.RequiresReplace())
	return attribute
}

// stable is a computed string that keeps its value through updates.
func stable() schema.StringAttribute {
	return schema.StringAttribute{
		Computed:      true,
		PlanModifiers: []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
	}
}

func sensitive(attribute schema.StringAttribute) schema.StringAttribute {
	attribute.Sensitive = true
	return attribute
}

func (k kind) schema() schema.Schema {
	all := attributes{}
	if k.keyField == "" {
		all["key"] = replacing(text())
	}
	if !k.withoutID {
		all["id"] = stable()
	}
	maps.Copy(all, k.attributes)
	return schema.Schema{Version: k.version, Attributes: all, Blocks: k.blocks}
}

func (k kind) valueType(ctx context.Context) tftypes.Type {
	return k.schema().Type().TerraformType(ctx)
}

func (k kind) object(ctx context.Context, value tftypes.Value) fixture.Object {
	return tfjson.Object(value, k.valueType(ctx))
}

func (k kind) ref(object fixture.Object) fixture.Ref {
	return fixture.Ref{
		Kind: cmp.Or(k.folder, k.name),
		Key:  cmp.Or(fixture.Text(object, cmp.Or(k.keyField, "key")), fixture.DefaultKey),
	}
}

func (k kind) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = server.TypeName(k.name)
}

func (k kind) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = k.schema()
}

func (k kind) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if k.plan != nil && !req.Plan.Raw.IsNull() {
		k.plan(ctx, req, resp)
	}
}

// attempt logs a call and runs it under its timeout and the faults that are asked for.
func (k kind) attempt(ctx context.Context, call string, received fixture.Object, work func(fixture.Ref) error) fixture.Outcome {
	timeout := defaultTimeout
	timeouts, _ := received["timeouts"].(fixture.Object)
	if given := fixture.Text(timeouts, call); given != "" {
		var err error
		if timeout, err = time.ParseDuration(given); err != nil {
			return fixture.Outcome{Err: err}
		}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	ref := k.ref(received)
	ref.Log(call, fixture.Object{"received": received, "timeout_seconds": timeout.Seconds()})
	return fixture.FaultsOf(received).Attempt(ctx, ref, call, func() error { return work(ref) })
}

// apply stores the planned object and puts it in state, which holds the prior one until then.
func (k kind) apply(ctx context.Context, call string, config, planned tftypes.Value, state *tftypes.Value) fixture.Outcome {
	withWriteOnly := func(value tftypes.Value) fixture.Object {
		object := k.object(ctx, value)
		for name, attribute := range k.attributes {
			if attribute.IsWriteOnly() {
				object[name] = k.object(ctx, config)[name]
			}
		}
		return object
	}
	return k.attempt(ctx, call, withWriteOnly(planned), func(ref fixture.Ref) error {
		settled := planned
		if k.settle != nil {
			settled = k.settle(*state, planned)
		}
		settled = tfjson.Fill(settled, ref.Key)
		stored := withWriteOnly(settled)
		delete(stored, "timeouts")
		save := ref.Save
		if call == "create" {
			save = ref.Create
		}
		if err := save(stored); err != nil {
			return err
		}
		*state = settled
		return nil
	})
}

func (k kind) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	diagnose(&resp.Diagnostics, k.apply(ctx, "create", req.Config.Raw, req.Plan.Raw, &resp.State.Raw))
}

func (k kind) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	diagnose(&resp.Diagnostics, k.apply(ctx, "update", req.Config.Raw, req.Plan.Raw, &resp.State.Raw))
}

func (k kind) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	prior := k.object(ctx, req.State.Raw)
	diagnose(&resp.Diagnostics, k.attempt(ctx, "read", prior, func(ref fixture.Ref) error {
		object := ref.Load()
		if object == nil {
			resp.State.RemoveResource(ctx)
			return nil
		}
		// These exist only in the state.
		object["timeouts"], object["moved_from"] = prior["timeouts"], prior["moved_from"]
		if k.refresh != nil {
			k.refresh(object)
		}
		value, err := tfjson.Value(object, k.valueType(ctx))
		if err == nil {
			resp.State.Raw = value
		}
		return err
	}))
}

func (k kind) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	diagnose(&resp.Diagnostics, k.attempt(ctx, "delete", k.object(ctx, req.State.Raw), fixture.Ref.Delete))
}

func (k kind) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	resource.ImportStatePassthroughID(ctx, path.Root(cmp.Or(k.keyField, "key")), req, resp)
}

func diagnose(diagnostics *diag.Diagnostics, outcome fixture.Outcome) {
	if outcome.Warning != "" {
		diagnostics.AddAttributeWarning(path.Root("value"), "The fixture is uneasy", outcome.Warning)
	}
	if outcome.Err != nil {
		diagnostics.AddError("The fixture failed", outcome.Err.Error())
	}
}
