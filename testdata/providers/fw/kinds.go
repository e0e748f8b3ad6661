package main

import (
	"context"
	"math/big"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64default"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int64planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/numberplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

// kinds are the resource types that need no more than the common life cycle.
func kinds(ctx context.Context) []kind {
	required := schema.StringAttribute{Required: true}
	return []kind{
		thing(), tagged(), withBlocks(), nested(), numericID(), tiered(),
		{name: "dynamic", attributes: attributes{"label": text(), "extra": schema.DynamicAttribute{Optional: true}}},
		{name: "named", keyField: "name", attributes: attributes{
			"name": replacing(required), "site": replacing(text()), "label": text(),
		}},
		{
			name: "faulty",
			attributes: attributes{
				"fault": text(), "value": text(), "secret": sensitive(text()), "site": replacing(text()), "serial": stable(),
			},
			blocks: blocks{"timeouts": timeouts.BlockAll(ctx)},
		},
		{name: "timed", attributes: attributes{
			"label": text(), "timeouts": timeouts.Attributes(ctx, timeouts.Opts{Create: true, Delete: true}),
		}},
		{name: "given_id", keyField: "id", attributes: attributes{"id": replacing(required), "label": text()}},
		{name: "no_id", withoutID: true, attributes: attributes{"label": text(), "password": sensitive(text())}},
		{
			name:       "secret_id",
			attributes: attributes{"id": sensitive(stable()), "label": text()},
			settle: func(_, planned tftypes.Value) tftypes.Value {
				key := kind{}.ref(tfjson.Object(planned, planned.Type())).Key
				return tfjson.With(planned, "id", "hidden-"+key)
			},
		},
		{name: "cage", folder: "pen", attributes: attributes{"animal": text()}},
		{name: "shared", attributes: attributes{"label": text(), "serial": stable()}},
		{
			name: "login",
			attributes: attributes{
				"pin":         schema.StringAttribute{Optional: true, WriteOnly: true},
				"pin_version": schema.Int64Attribute{Optional: true},
				"site":        replacing(text()),
				"backup": schema.SingleNestedAttribute{Optional: true, Attributes: attributes{
					"user": text(),
					"pin":  schema.StringAttribute{Optional: true, WriteOnly: true},
				}},
			},
		},
	}
}

func defaulted(value int64) schema.Int64Attribute {
	return schema.Int64Attribute{Optional: true, Computed: true, Default: int64default.StaticInt64(value)}
}

func thing() kind {
	zone := stable()
	zone.Optional = true
	return kind{
		name: "thing",
		attributes: attributes{
			"label":     text(),
			"site":      replacing(text()),
			"width":     schema.Int64Attribute{Optional: true},
			"depth":     defaulted(5),
			"ratio":     schema.NumberAttribute{Optional: true},
			"enabled":   schema.BoolAttribute{Optional: true},
			"colour":    text(),
			"zone":      zone,
			"items":     schema.ListAttribute{Optional: true, ElementType: types.StringType},
			"keepers":   schema.SetAttribute{Optional: true, ElementType: types.StringType},
			"notes":     schema.MapAttribute{Optional: true, ElementType: types.StringType},
			"password":  sensitive(text()),
			"old_label": schema.StringAttribute{Optional: true, DeprecationMessage: "Use label instead."},
			"serial":    stable(),
			"token":     sensitive(stable()),
			"revision":  schema.Int64Attribute{Computed: true},
			"chip": schema.NumberAttribute{
				Optional: true, Computed: true,
				PlanModifiers: []planmodifier.Number{numberplanmodifier.UseStateForUnknown()},
			},
		},
		plan: func(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
			if req.State.Raw.IsNull() {
				return
			}
			prior, planned := req.State.Raw, resp.Plan.Raw
			colourOf := func(value tftypes.Value) string {
				return fixture.Text(tfjson.Object(value, value.Type()), "colour")
			}
			if colour := colourOf(prior); colour != "" && strings.EqualFold(colour, colourOf(planned)) {
				resp.Plan.Raw = tfjson.With(planned, "colour", colour)
			}
			if tfjson.With(resp.Plan.Raw, "revision", revisionOf(prior)).Equal(prior) {
				resp.Plan.Raw = prior
			}
		},
		settle: func(prior, planned tftypes.Value) tftypes.Value {
			if !tfjson.Member(planned, "chip").IsKnown() {
				planned = tfjson.With(planned, "chip", int64(fixture.Chip))
			}
			return tfjson.With(planned, "revision", revisionOf(prior)+1)
		},
	}
}

func revisionOf(state tftypes.Value) int64 {
	if state.IsNull() {
		return 0
	}
	var revision big.Float
	fixture.Check(tfjson.Member(state, "revision").As(&revision))
	whole, _ := revision.Int64()
	return whole
}

func tagged() kind {
	return kind{
		name: "tagged",
		attributes: attributes{
			"tags":     schema.MapAttribute{Optional: true, ElementType: types.StringType},
			"tags_all": schema.MapAttribute{Computed: true, ElementType: types.StringType},
		},
		plan: func(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
			defaults, _ := settings["default_tags"].(fixture.Object)
			if listed, ok := settings["default_tags"].([]any); ok && len(listed) > 0 {
				defaults, _ = listed[0].(fixture.Object)
			}
			all := map[string]tftypes.Value{}
			for _, source := range []fixture.Object{defaults, tfjson.Object(req.Plan.Raw, req.Plan.Raw.Type())} {
				tags, _ := source["tags"].(fixture.Object)
				known := source["tags"] != tfjson.Unknown
				for name, tag := range tags {
					known = known && tag != tfjson.Unknown
					all[name] = tftypes.NewValue(tftypes.String, tag)
				}
				if !known {
					resp.Plan.Raw = tfjson.With(req.Plan.Raw, "tags_all", tftypes.UnknownValue)
					return
				}
			}
			resp.Plan.Raw = tfjson.With(req.Plan.Raw, "tags_all", all)
		},
	}
}

func roofMembers() attributes {
	return attributes{"material": text(), "pitch": defaulted(30), "code": sensitive(text())}
}

func gateMembers() attributes {
	return attributes{
		"side":        schema.StringAttribute{Required: true},
		"hinge":       replacing(text()),
		"diet":        schema.StringAttribute{Optional: true, Computed: true},
		"serial":      schema.StringAttribute{Computed: true},
		"swing_angle": schema.Int64Attribute{Optional: true, Validators: []validator.Int64{angle{}}},
	}
}

func feedMembers() attributes {
	return attributes{
		"food":   schema.StringAttribute{Required: true},
		"grams":  schema.Int64Attribute{Optional: true},
		"recipe": sensitive(text()),
		"batch":  schema.StringAttribute{Computed: true},
	}
}

func latchMembers() attributes {
	return attributes{"keys": schema.SetAttribute{Optional: true, ElementType: types.StringType}}
}

func withBlocks() kind {
	return kind{
		name:       "blocks",
		attributes: attributes{"label": text()},
		blocks: blocks{
			"roof": schema.SingleNestedBlock{Attributes: roofMembers()},
			"gate": schema.ListNestedBlock{NestedObject: schema.NestedBlockObject{
				Attributes: gateMembers(),
				Blocks:     blocks{"latch": schema.SingleNestedBlock{Attributes: latchMembers()}},
			}},
			"feed": schema.SetNestedBlock{NestedObject: schema.NestedBlockObject{Attributes: feedMembers()}},
		},
	}
}

func nested() kind {
	of := func(members attributes) schema.NestedAttributeObject {
		return schema.NestedAttributeObject{Attributes: members}
	}
	gate := gateMembers()
	gate["latch"] = schema.SingleNestedAttribute{Optional: true, Attributes: latchMembers()}
	return kind{name: "nested", attributes: attributes{
		"label": text(),
		"roof":  schema.SingleNestedAttribute{Optional: true, Attributes: roofMembers()},
		"gates": schema.ListNestedAttribute{Optional: true, NestedObject: of(gate)},
		"feeds": schema.SetNestedAttribute{Optional: true, NestedObject: of(feedMembers())},
		"pens": schema.MapNestedAttribute{Optional: true, NestedObject: of(attributes{
			"animal_name": text(), "code": sensitive(text()), "serial": schema.StringAttribute{Computed: true},
		})},
		"floor": schema.SingleNestedAttribute{Optional: true, Computed: true, Attributes: attributes{
			"material": text(), "serial": schema.StringAttribute{Computed: true},
		}},
		"position": schema.ObjectAttribute{Optional: true, AttributeTypes: map[string]attr.Type{
			"east_west": types.NumberType, "north_south": types.NumberType,
		}},
		"grid": schema.ListAttribute{Optional: true, ElementType: types.ListType{ElemType: types.NumberType}},
	}}
}

type angle struct{}

func (angle) Description(context.Context) string         { return "from 0 to 180" }
func (angle) MarkdownDescription(context.Context) string { return "from 0 to 180" }

func (angle) ValidateInt64(_ context.Context, req validator.Int64Request, resp *validator.Int64Response) {
	switch degrees := req.ConfigValue.ValueInt64(); {
	case degrees < 0:
		resp.Diagnostics.AddAttributeError(req.Path, "The angle must not be negative", "Give one from 0 to 180.")
	case degrees > 180:
		resp.Diagnostics.AddAttributeWarning(req.Path, "The gate will hit the wall", "Give one from 0 to 180.")
	}
}

func numericID() kind {
	return kind{
		name: "numeric_id",
		attributes: attributes{
			"label": text(),
			"id": schema.Int64Attribute{
				Computed:      true,
				PlanModifiers: []planmodifier.Int64{int64planmodifier.UseStateForUnknown()},
			},
		},
		settle: func(_, planned tftypes.Value) tftypes.Value { return tfjson.With(planned, "id", 71) },
	}
}

// tiered's second release adds `tier`, and plans a replacement until a read has filled it.
func tiered() kind {
	k := kind{name: "tiered", attributes: attributes{"label": text()}}
	if !fixture.Second() {
		return k
	}
	k.attributes["tier"] = schema.StringAttribute{Optional: true, Computed: true}
	k.plan = func(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
		if tfjson.Member(req.Config.Raw, "tier").IsNull() {
			resp.Plan.Raw = tfjson.With(resp.Plan.Raw, "tier", "basic")
		}
		resp.RequiresReplace.Append(path.Root("tier"))
	}
	k.refresh = func(object fixture.Object) {
		if object["tier"] == nil {
			object["tier"] = "basic"
		}
	}
	return k
}
