package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

func serveSDK() {
	resources := map[string]*schema.Resource{}
	for _, k := range kinds {
		resources[k.typeName()] = sdkResource{k, sdkFields(k)}.resource()
	}
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: func() *schema.Provider {
		return &schema.Provider{ResourcesMap: resources}
	}})
}

func sdkFields(k kind) map[string]*schema.Schema {
	fields := map[string]*schema.Schema{
		"zone":    {Type: schema.TypeString, Optional: true, ForceNew: true},
		"parent":  {Type: schema.TypeString, Optional: true, ForceNew: true},
		"parents": {Type: schema.TypeMap, Optional: true, ForceNew: true, Elem: &schema.Schema{Type: schema.TypeString}},
		"serial":  {Type: schema.TypeString, Computed: true},
	}
	for _, name := range updatable {
		fields[name] = &schema.Schema{Type: schema.TypeString, Optional: true}
	}
	if !k.nameless {
		fields["name"] = &schema.Schema{Type: schema.TypeString, Optional: true, Computed: true, ForceNew: true}
		fields["arn"] = &schema.Schema{Type: schema.TypeString, Computed: true}
	}
	if second() {
		share := map[string]*schema.Schema{"holder": {Type: schema.TypeString, Computed: true}}
		fields["shares"] = &schema.Schema{Type: schema.TypeList, Computed: true, Elem: &schema.Resource{Schema: share}}
	}
	return fields
}

type sdkResource struct {
	kind   kind
	fields map[string]*schema.Schema
}

func (r sdkResource) resource() *schema.Resource {
	return &schema.Resource{
		Schema:        r.fields,
		CustomizeDiff: r.plan,
		CreateContext: r.create,
		ReadContext:   r.read,
		UpdateContext: r.update,
		DeleteContext: r.delete,
	}
}

func (r sdkResource) plan(_ context.Context, d *schema.ResourceDiff, _ any) error {
	if r.kind.nameless {
		return nil
	}
	if name := d.GetRawConfig().GetAttr("name"); name.IsKnown() && !name.IsNull() {
		return r.kind.checkName(name.AsString())
	}
	return nil
}

func (r sdkResource) create(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	result := r.kind.create(ctx, r.object(d))
	if result.state != nil {
		r.publish(d, result.state)
	}
	return diag.FromErr(result.Err)
}

func (r sdkResource) read(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	result := r.kind.read(ctx, r.object(d))
	if result.state != nil {
		r.publish(d, result.state)
	} else if result.Done {
		d.SetId("")
	}
	return diag.FromErr(result.Err)
}

// update does not end with a read, so it leaves `shares` unset.
func (r sdkResource) update(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	wanted := r.object(d)
	result := r.kind.update(ctx, wanted)
	// Unless it is told otherwise, the SDK answers a refused update with the planned values.
	d.Partial(!result.Done && !faultsOf(wanted).Has("update-wishful"))
	return diag.FromErr(result.Err)
}

func (r sdkResource) delete(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	return diag.FromErr(r.kind.delete(ctx, r.object(d)).Err)
}

func (r sdkResource) object(d *schema.ResourceData) fixture.Object {
	object := fixture.Object{}
	for name := range r.fields {
		if value, held := d.GetOk(name); held {
			object[name] = value
		}
	}
	if d.Id() != "" {
		object["id"] = d.Id()
	}
	return object
}

func (r sdkResource) publish(d *schema.ResourceData, object fixture.Object) {
	d.SetId(fixture.Text(object, "id"))
	for name := range r.fields {
		if _, held := d.GetOk(name); held || object[name] != nil {
			fixture.Check(d.Set(name, object[name]))
		}
	}
	if second() {
		fixture.Check(d.Set("shares", []any{}))
	}
}
