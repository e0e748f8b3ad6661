package provider

import (
	"cmp"
	"context"
	"maps"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

// kind is a resource type whose objects live in the store, under their ID.
type kind struct {
	name string
	// folder in the store; the name by default.
	folder string
	// keyField gives the ID. By default the kind gets an optional `key` for that.
	keyField string
	// Resource is all but the life cycle.
	schema.Resource
	// write edits an object on its way into the store. On create, old is nil.
	write func(d *schema.ResourceData, settings, old, object fixture.Object)
	// read edits an object on its way into the state.
	read func(object fixture.Object)
	// refresh is like read, but does not run after a create or update.
	refresh func(object fixture.Object)
}

func (k kind) resource() *schema.Resource {
	if k.keyField == "" {
		k.keyField = "key"
		k.Schema["key"] = forceNew(optional(schema.TypeString))
	}
	r := k.Resource
	r.CreateContext, r.ReadContext, r.UpdateContext, r.DeleteContext = k.create, k.load, k.update, k.delete
	r.UseJSONNumber = true
	r.Importer = &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext}
	if r.Identity != nil {
		r.Importer.StateContext = schema.ImportStatePassthroughWithIdentity("key")
	}
	return &r
}

// attempt logs a call and runs it under the faults that are asked for.
func (k kind) attempt(ctx context.Context, d *schema.ResourceData, call string, work func(fixture.Ref) error) fixture.Outcome {
	ref := fixture.Ref{
		Kind: cmp.Or(k.folder, k.name),
		Key:  cmp.Or(d.Id(), d.Get(k.keyField).(string), fixture.DefaultKey),
	}
	received := snapshot(d, k.Schema)
	ref.Log(call, fixture.Object{"received": received, "timeout_seconds": d.Timeout(call).Seconds()})
	return fixture.FaultsOf(received).Attempt(ctx, ref, call, func() error { return work(ref) })
}

func (k kind) create(ctx context.Context, d *schema.ResourceData, settings any) diag.Diagnostics {
	return diagnose(k.attempt(ctx, d, "create", func(ref fixture.Ref) error {
		object := k.desired(d, settings, ref.Key, nil)
		if err := ref.Create(object); err != nil {
			return err
		}
		d.SetId(ref.Key)
		return k.publish(d, object)
	}))
}

func (k kind) update(ctx context.Context, d *schema.ResourceData, settings any) diag.Diagnostics {
	outcome := k.attempt(ctx, d, "update", func(ref fixture.Ref) error {
		object := k.desired(d, settings, ref.Key, ref.Load())
		fixture.Check(ref.Save(object))
		return k.publish(d, object)
	})
	// Otherwise the SDK answers a refused update with the planned values.
	d.Partial(!outcome.Done)
	return diagnose(outcome)
}

func (k kind) load(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	return diagnose(k.attempt(ctx, d, "read", func(ref fixture.Ref) error {
		object := ref.Load()
		if object == nil {
			d.SetId("")
			return nil
		}
		if k.refresh != nil {
			k.refresh(object)
		}
		return k.publish(d, object)
	}))
}

func (k kind) delete(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
	return diagnose(k.attempt(ctx, d, "delete", fixture.Ref.Delete))
}

func (k kind) desired(d *schema.ResourceData, settings any, key string, old fixture.Object) fixture.Object {
	object := snapshot(d, k.Schema)
	object["id"] = key
	fill(k.Schema, object, key)
	if k.write != nil {
		k.write(d, settings.(fixture.Object), old, object)
	}
	return object
}

func (k kind) publish(d *schema.ResourceData, stored fixture.Object) error {
	object := maps.Clone(stored)
	if k.read != nil {
		k.read(object)
	}
	for name, field := range k.Schema {
		_, held := d.GetOk(name)
		if field.WriteOnly || (object[name] == nil && !held) {
			continue
		}
		if err := d.Set(name, object[name]); err != nil {
			return err
		}
	}
	if k.Identity != nil {
		return fixture.Must(d.Identity()).Set("key", d.Id())
	}
	return nil
}

// snapshot is what a CRUD function sees: every attribute that is configured or not zero.
func snapshot(d *schema.ResourceData, of fields) fixture.Object {
	object := fixture.Object{}
	config := d.GetRawConfig()
	for name, field := range of {
		value, held := d.GetOk(name)
		configured := !config.IsNull() && !config.GetAttr(name).IsNull()
		if field.WriteOnly && configured {
			object[name] = config.GetAttr(name).AsString()
		} else if held || configured {
			object[name] = plain(value)
		}
	}
	return object
}

// plain turns sets into lists, at any depth.
func plain(value any) any {
	switch value := value.(type) {
	case *schema.Set:
		return plain(value.List())
	case []any:
		items := []any{}
		for _, item := range value {
			items = append(items, plain(item))
		}
		return items
	case map[string]any:
		members := fixture.Object{}
		for name, member := range value {
			members[name] = plain(member)
		}
		return members
	}
	return value
}

// fill gives "NAME-KEY" to each computed string that has no value, at any depth.
func fill(of fields, object fixture.Object, key string) {
	for name, field := range of {
		if field.Computed && field.Type == schema.TypeString && fixture.Text(object, name) == "" {
			object[name] = name + "-" + key
		}
		if nested, ok := field.Elem.(*schema.Resource); ok {
			for _, element := range blocksOf(object, name) {
				fill(nested.Schema, element, key)
			}
		}
	}
}

// blocksOf leaves out blocks with nothing set, which the SDK gives as nil.
func blocksOf(object fixture.Object, name string) []fixture.Object {
	var blocks []fixture.Object
	items, _ := object[name].([]any)
	for _, item := range items {
		if members, ok := item.(fixture.Object); ok {
			blocks = append(blocks, members)
		}
	}
	return blocks
}

func diagnose(outcome fixture.Outcome) diag.Diagnostics {
	diagnostics := diag.FromErr(outcome.Err)
	if outcome.Warning != "" {
		diagnostics = append(diagnostics, diag.Diagnostic{
			Severity:      diag.Warning,
			Summary:       outcome.Warning,
			AttributePath: cty.GetAttrPath("value"),
		})
	}
	return diagnostics
}
