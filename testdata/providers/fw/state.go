package main

// The resource types that do more with their state: private data, upgrades, moves and a crash.

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

// crash panics in Read when its optional nested attribute is null.
type crash struct{ kind }

func newCrash() crash {
	return crash{kind{name: "crash", attributes: attributes{
		"label":    text(),
		"settings": schema.SingleNestedAttribute{Optional: true, Attributes: attributes{"mode": text()}},
	}}}
}

func (c crash) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	var options *struct {
		Mode types.String `tfsdk:"mode"`
	}
	resp.Diagnostics.Append(req.State.GetAttribute(ctx, path.Root("settings"), &options)...)
	if options.Mode.ValueString() != "frozen" {
		c.kind.Read(ctx, req, resp)
	}
}

// keeper holds "private-" and its label in private state, and fails any call that comes without.
type keeper struct{ kind }

func newKeeper() keeper {
	return keeper{kind{name: "private", attributes: attributes{"label": text(), "site": replacing(text())}}}
}

type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, diag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) diag.Diagnostics
}

const imported = "imported"

func keep(ctx context.Context, private privateState, key, text string, diagnostics *diag.Diagnostics) {
	diagnostics.Append(private.SetKey(ctx, key, fixture.Must(json.Marshal(text)))...)
}

func kept(ctx context.Context, private privateState, key string) string {
	var text string
	if raw, _ := private.GetKey(ctx, key); raw != nil {
		fixture.Check(json.Unmarshal(raw, &text))
	}
	return text
}

func demand(ctx context.Context, private privateState, key, want string, diagnostics *diag.Diagnostics) bool {
	if kept(ctx, private, key) != want {
		diagnostics.AddError("Private state was lost", fmt.Sprintf("The key %q is missing or stale.", key))
	}
	return !diagnostics.HasError()
}

func receipt(object fixture.Object) string {
	return "private-" + fixture.Text(object, "label")
}

func (k keeper) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if !req.State.Raw.IsNull() && demand(ctx, req.Private, "receipt", receipt(k.object(ctx, req.State.Raw)), &resp.Diagnostics) {
		keep(ctx, resp.Private, "planned", receipt(k.object(ctx, req.Plan.Raw)), &resp.Diagnostics)
	}
}

func (k keeper) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	k.kind.Create(ctx, req, resp)
	keep(ctx, resp.Private, "receipt", receipt(k.object(ctx, resp.State.Raw)), &resp.Diagnostics)
}

func (k keeper) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	if demand(ctx, req.Private, "planned", receipt(k.object(ctx, req.Plan.Raw)), &resp.Diagnostics) {
		k.kind.Update(ctx, req, resp)
		resp.Diagnostics.Append(resp.Private.SetKey(ctx, "planned", nil)...)
		keep(ctx, resp.Private, "receipt", receipt(k.object(ctx, resp.State.Raw)), &resp.Diagnostics)
	}
}

func (k keeper) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	if kept(ctx, req.Private, "receipt") == imported ||
		demand(ctx, req.Private, "receipt", receipt(k.object(ctx, req.State.Raw)), &resp.Diagnostics) {
		k.kind.Read(ctx, req, resp)
		keep(ctx, resp.Private, "receipt", receipt(k.object(ctx, resp.State.Raw)), &resp.Diagnostics)
	}
}

func (k keeper) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if demand(ctx, req.Private, "receipt", receipt(k.object(ctx, req.State.Raw)), &resp.Diagnostics) {
		k.kind.Delete(ctx, req, resp)
	}
}

func (k keeper) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	k.kind.ImportState(ctx, req, resp)
	keep(ctx, resp.Private, "receipt", imported, &resp.Diagnostics)
}

// pen takes over the state of any provider's cage.
type pen struct{ kind }

func newPen() pen {
	return pen{kind{name: "pen", attributes: attributes{"animal": text(), "moved_from": stable()}}}
}

func (p pen) MoveState(context.Context) []resource.StateMover {
	return []resource.StateMover{{
		StateMover: func(ctx context.Context, req resource.MoveStateRequest, resp *resource.MoveStateResponse) {
			if !strings.HasSuffix(req.SourceTypeName, "_cage") {
				return
			}
			object := fixture.Decode(req.SourceRawState.JSON)
			p.ref(object).Log("move", fixture.Object{
				"received":        object,
				"source_provider": req.SourceProviderAddress,
				"source_type":     req.SourceTypeName,
				"version":         req.SourceSchemaVersion,
			})
			object["moved_from"] = req.SourceTypeName
			resp.TargetState.Raw = fixture.Must(tfjson.Value(object, p.valueType(ctx)))
		},
	}}
}

// versioned's second release allows many roofs but one door, and turns `size` into a number.
type versioned struct{ kind }

func newVersioned() versioned {
	one := func(member string) schema.Block {
		return schema.SingleNestedBlock{Attributes: attributes{member: text()}}
	}
	many := func(member string) schema.Block {
		return schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: attributes{member: text()}}}
	}
	if !fixture.Second() {
		return versioned{kind{
			name:       "versioned",
			version:    1,
			attributes: attributes{"label": text(), "size": text()},
			blocks:     blocks{"roof": one("material"), "door": many("side")},
		}}
	}
	return versioned{kind{
		name:       "versioned",
		version:    2,
		attributes: attributes{"label": text(), "size": schema.Int64Attribute{Optional: true}},
		blocks:     blocks{"roof": many("material"), "door": one("side")},
		refresh:    reshape,
	}}
}

// reshape brings an object of either release to the second's shape.
func reshape(object fixture.Object) {
	if size, ok := object["size"].(string); ok {
		object["size"] = json.Number(size)
	}
	switch roof := object["roof"].(type) {
	case nil:
		object["roof"] = []any{}
	case fixture.Object:
		object["roof"] = []any{roof}
	}
	if doors, ok := object["door"].([]any); ok {
		object["door"] = append(doors, nil)[0]
	}
}

func (v versioned) UpgradeState(context.Context) map[int64]resource.StateUpgrader {
	return map[int64]resource.StateUpgrader{1: {
		StateUpgrader: func(ctx context.Context, req resource.UpgradeStateRequest, resp *resource.UpgradeStateResponse) {
			object := fixture.Decode(req.RawState.JSON)
			v.ref(object).Log("upgrade", fixture.Object{"received": object, "version": 1})
			_, manyRoofs := object["roof"].([]any)
			if _, oneDoor := object["door"].(fixture.Object); manyRoofs || oneDoor {
				resp.Diagnostics.AddError("Not a version 1 state", "Its blocks have the shapes of version 2.")
				return
			}
			reshape(object)
			resp.State.Raw = fixture.Must(tfjson.Value(object, v.valueType(ctx)))
		},
	}}
}
