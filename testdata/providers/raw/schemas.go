package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

type (
	attribute = tfprotov6.SchemaAttribute
	block     = tfprotov6.SchemaBlock
	child     = tfprotov6.SchemaNestedBlock
)

func optional(name string, of tftypes.Type) *attribute {
	return &attribute{Name: name, Type: of, Optional: true}
}

func text(name string) *attribute {
	return optional(name, tftypes.String)
}

func computed(name string) *attribute {
	return &attribute{Name: name, Type: tftypes.String, Computed: true}
}

func of(attributes ...*attribute) *block {
	return &block{Attributes: attributes}
}

// resource adds what every resource here has.
func resource(attributes ...*attribute) *block {
	return of(append(attributes, computed("id"), text("key"), text("label"))...)
}

func settings() *block {
	return of(text("region"), text("version"))
}

func resources() map[string]*block {
	shapes := resource(
		optional("pair", tftypes.Tuple{ElementTypes: []tftypes.Type{tftypes.String, tftypes.Number}}),
		optional("extra", tftypes.DynamicPseudoType),
	)
	shapes.BlockTypes = []*child{
		{TypeName: "limits", Nesting: tfprotov6.SchemaNestedBlockNestingModeGroup, Block: of(optional("max_weight", tftypes.Number), text("note"))},
		{TypeName: "pen", Nesting: tfprotov6.SchemaNestedBlockNestingModeMap, Block: of(text("animal_name"))},
		{TypeName: "roof", Nesting: tfprotov6.SchemaNestedBlockNestingModeList, MaxItems: 1, Block: of(text("material"))},
		{TypeName: "gate", Nesting: tfprotov6.SchemaNestedBlockNestingModeList, MaxItems: 2, Block: of(text("side"))},
		{TypeName: "step", Nesting: tfprotov6.SchemaNestedBlockNestingModeList, Block: of(optional("value", tftypes.DynamicPseudoType))},
	}
	all := map[string]*block{
		"shapes": shapes,
		"faulty": resource(text("fault"), text("site"), computed("serial"),
			&attribute{Name: "secret", Type: tftypes.String, Optional: true, Sensitive: true}),
	}
	if os.Getenv("FIXTURE_AWKWARD") != "" {
		for _, kind := range []string{"sea_lion", "sealion", "provider", "3d_map"} {
			all[kind] = resource(text("urn"), text("pulumi"))
		}
		all["policy"] = resource()
		all["policy"].BlockTypes = []*child{{TypeName: "rule", Nesting: tfprotov6.SchemaNestedBlockNestingModeList, Block: rule(6)}}
	}
	padding, _ := strconv.Atoi(os.Getenv("FIXTURE_PADDING")) // Unset means none.
	for index := range padding {
		padded := resource()
		padded.BlockTypes = rule(2).BlockTypes
		all[fmt.Sprintf("padding%d", index)] = padded
	}
	return all
}

// rule holds three rules like itself, down to a depth.
func rule(depth int) *block {
	body := of(text("match"))
	if depth > 0 {
		inner := rule(depth - 1)
		for _, name := range []string{"all", "any", "none"} {
			body.BlockTypes = append(body.BlockTypes, &child{TypeName: name, Nesting: tfprotov6.SchemaNestedBlockNestingModeList, Block: inner})
		}
	}
	return body
}

// valueType is a block's type on the wire. There, unlike in the library's own answer, a list of
// blocks that hold a dynamic attribute is dynamic as a whole.
func valueType(body *block) tftypes.Type {
	declared := body.ValueType().(tftypes.Object)
	if _, ok := declared.AttributeTypes["step"]; ok {
		declared.AttributeTypes["step"] = tftypes.DynamicPseudoType
	}
	return declared
}
