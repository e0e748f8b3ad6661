package main

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringdefault"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func blocks(fields []field) map[string]schema.Block {
	all := map[string]schema.Block{}
	for _, f := range fields {
		if !f.Block {
			continue
		}
		inside := schema.NestedBlockObject{Attributes: attributes(f.Fields), Blocks: blocks(f.Fields)}
		all[f.Name] = map[string]schema.Block{
			"single": schema.SingleNestedBlock{Attributes: inside.Attributes, Blocks: inside.Blocks},
			"list":   schema.ListNestedBlock{NestedObject: inside},
			"set":    schema.SetNestedBlock{NestedObject: inside},
		}[f.Nesting]
	}
	return all
}

func attributes(fields []field) map[string]schema.Attribute {
	all := map[string]schema.Attribute{}
	for _, f := range fields {
		if !f.Block {
			all[f.Name] = attribute(f)
		}
	}
	return all
}

func attribute(f field) schema.Attribute {
	r, o, c, s := f.Required, f.Optional, f.Computed || f.Default != "", f.Sensitive
	inside := schema.NestedAttributeObject{Attributes: attributes(f.Fields)}
	switch f.Nesting {
	case "single":
		return schema.SingleNestedAttribute{Attributes: inside.Attributes, Required: r, Optional: o, Computed: c, Sensitive: s}
	case "list":
		return schema.ListNestedAttribute{NestedObject: inside, Required: r, Optional: o, Computed: c, Sensitive: s}
	case "set":
		return schema.SetNestedAttribute{NestedObject: inside, Required: r, Optional: o, Computed: c, Sensitive: s}
	case "map":
		return schema.MapNestedAttribute{NestedObject: inside, Required: r, Optional: o, Computed: c, Sensitive: s}
	}
	switch t := frameworkType(f.terraformType()).(type) {
	case types.ListType:
		return schema.ListAttribute{ElementType: t.ElemType, Required: r, Optional: o, Computed: c, Sensitive: s}
	case types.SetType:
		return schema.SetAttribute{ElementType: t.ElemType, Required: r, Optional: o, Computed: c, Sensitive: s}
	case types.MapType:
		return schema.MapAttribute{ElementType: t.ElemType, Required: r, Optional: o, Computed: c, Sensitive: s}
	case types.ObjectType:
		return schema.ObjectAttribute{AttributeTypes: t.AttrTypes, Required: r, Optional: o, Computed: c, Sensitive: s}
	}
	switch string(f.Type) {
	case `"number"`:
		return schema.NumberAttribute{Required: r, Optional: o, Computed: c, Sensitive: s}
	case `"bool"`:
		return schema.BoolAttribute{Required: r, Optional: o, Computed: c, Sensitive: s}
	case `"dynamic"`:
		return schema.DynamicAttribute{Required: r, Optional: o, Computed: c, Sensitive: s}
	}
	text := schema.StringAttribute{Required: r, Optional: o, Computed: c, Sensitive: s}
	if f.Default != "" {
		text.Default = stringdefault.StaticString(f.Default)
	}
	if f.Stable {
		text.PlanModifiers = []planmodifier.String{stringplanmodifier.UseNonNullStateForUnknown()}
	}
	return text
}

func frameworkType(t tftypes.Type) attr.Type {
	switch t := t.(type) {
	case tftypes.List:
		return types.ListType{ElemType: frameworkType(t.ElementType)}
	case tftypes.Set:
		return types.SetType{ElemType: frameworkType(t.ElementType)}
	case tftypes.Map:
		return types.MapType{ElemType: frameworkType(t.ElementType)}
	case tftypes.Object:
		members := map[string]attr.Type{}
		for name, member := range t.AttributeTypes {
			members[name] = frameworkType(member)
		}
		return types.ObjectType{AttrTypes: members}
	}
	switch {
	case t.Is(tftypes.Number):
		return types.NumberType
	case t.Is(tftypes.Bool):
		return types.BoolType
	}
	return types.StringType
}
