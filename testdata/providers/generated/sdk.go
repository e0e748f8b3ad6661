package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-go/tfprotov5"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

func serveSDK(resources map[string][]field) {
	provider := &schema.Provider{ResourcesMap: map[string]*schema.Resource{}}
	nothing := func(context.Context, *schema.ResourceData, any) diag.Diagnostics { return nil }
	for name, fields := range resources {
		write := func(_ context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			d.SetId("only")
			for _, f := range fields {
				if f.Fields == nil && !f.Computed {
					continue
				}
				if err := d.Set(f.Name, sdkFilled(f, d.Get(f.Name), "")); err != nil {
					return diag.FromErr(err)
				}
			}
			return nil
		}
		provider.ResourcesMap[name] = &schema.Resource{
			Schema:        sdkFields(fields),
			Timeouts:      &schema.ResourceTimeout{Delete: schema.DefaultTimeout(time.Minute)},
			CreateContext: write, UpdateContext: write, ReadContext: nothing, DeleteContext: nothing,
		}
	}
	// The SDK refuses a resource that can be updated but has nothing to update.
	for _, resource := range provider.ResourcesMap {
		resource.Schema["unused"] = &schema.Schema{Type: schema.TypeBool, Optional: true}
	}
	plugin.Serve(&plugin.ServeOpts{GRPCProviderFunc: func() tfprotov5.ProviderServer {
		return recovering{schema.NewGRPCProviderServer(provider)}
	}})
}

// recovering turns the SDK's panics on unusual input into errors, so that one case cannot end all others.
type recovering struct{ *schema.GRPCProviderServer }

func (s recovering) PlanResourceChange(ctx context.Context, req *tfprotov5.PlanResourceChangeRequest) (_ *tfprotov5.PlanResourceChangeResponse, err error) {
	defer catch(&err)
	return s.GRPCProviderServer.PlanResourceChange(ctx, req)
}

func (s recovering) ApplyResourceChange(ctx context.Context, req *tfprotov5.ApplyResourceChangeRequest) (_ *tfprotov5.ApplyResourceChangeResponse, err error) {
	defer catch(&err)
	return s.GRPCProviderServer.ApplyResourceChange(ctx, req)
}

func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the SDK panicked: %v", cause)
	}
}

// sdkFilled gives each computed string that is still empty a value.
func sdkFilled(f field, value any, place string) any {
	if set, ok := value.(*schema.Set); ok {
		value = set.List()
	}
	if f.Computed && value == "" {
		return digest(place, f.Name)
	}
	blocks, _ := value.([]any)
	for index, block := range blocks {
		if members, ok := block.(map[string]any); ok {
			for _, inner := range f.Fields {
				members[inner.Name] = sdkFilled(inner, members[inner.Name], digest(place, index))
			}
		}
	}
	return value
}

func sdkFields(fields []field) map[string]*schema.Schema {
	all := map[string]*schema.Schema{}
	for _, f := range fields {
		s := &schema.Schema{Type: schema.TypeList, Elem: &schema.Resource{Schema: sdkFields(f.Fields)}}
		switch {
		case f.Type != nil:
			s = sdkType(f.terraformType())
		case f.Nesting == "set":
			s.Type = schema.TypeSet
		}
		s.Required, s.Optional, s.Computed = f.Required, f.Optional, f.Computed
		s.Sensitive, s.ForceNew = f.Sensitive, f.Replace
		if f.One {
			s.MaxItems = 1
		}
		if f.Default != "" {
			s.Default = f.Default
		}
		if f.Hashed {
			s.StateFunc = func(value any) string { return digest(value) }
		}
		if f.Folded {
			s.DiffSuppressFunc = func(_, before, after string, _ *schema.ResourceData) bool {
				return before != "" && strings.EqualFold(before, after)
			}
		}
		all[f.Name] = s
	}
	return all
}

func sdkType(t tftypes.Type) *schema.Schema {
	switch t := t.(type) {
	case tftypes.List:
		return &schema.Schema{Type: schema.TypeList, Elem: sdkType(t.ElementType)}
	case tftypes.Set:
		return &schema.Schema{Type: schema.TypeSet, Elem: sdkType(t.ElementType)}
	case tftypes.Map:
		return &schema.Schema{Type: schema.TypeMap, Elem: sdkType(t.ElementType)}
	}
	switch {
	case t.Is(tftypes.Number):
		return &schema.Schema{Type: schema.TypeFloat}
	case t.Is(tftypes.Bool):
		return &schema.Schema{Type: schema.TypeBool}
	}
	return &schema.Schema{Type: schema.TypeString}
}
