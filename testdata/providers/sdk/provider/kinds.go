package provider

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

const litresPerGallon = 4

func kinds() []kind {
	text := func() *schema.Schema { return optional(schema.TypeString) }
	return []kind{
		thing(), script(), tagged(), blocks(), tank(), faulty(), versioned(), tiered(),
		{name: "named", keyField: "name", Resource: schema.Resource{Schema: fields{
			"name":  forceNew(required(schema.TypeString)),
			"site":  forceNew(text()),
			"label": text(),
		}}},
		{name: "cage", folder: "pen", Resource: schema.Resource{Schema: fields{"animal": text()}}},
		{name: "shared", Resource: schema.Resource{Schema: fields{
			"label":  text(),
			"serial": computed(schema.TypeString),
		}}},
		{name: "login", Resource: schema.Resource{Schema: fields{
			"pin":         {Type: schema.TypeString, Optional: true, WriteOnly: true},
			"pin_version": optional(schema.TypeInt),
			"site":        forceNew(text()),
		}}},
		{name: "identified", Resource: schema.Resource{
			Schema: fields{"label": text()},
			Identity: &schema.ResourceIdentity{SchemaFunc: func() fields {
				return fields{"key": {Type: schema.TypeString, RequiredForImport: true}}
			}},
		}},
	}
}

func thing() kind {
	return kind{
		name: "thing",
		Resource: schema.Resource{Schema: fields{
			"label":   optional(schema.TypeString),
			"site":    forceNew(optional(schema.TypeString)),
			"width":   optional(schema.TypeInt),
			"depth":   {Type: schema.TypeInt, Optional: true, Default: 5},
			"ratio":   optional(schema.TypeFloat),
			"enabled": optional(schema.TypeBool),
			"colour": {
				Type: schema.TypeString, Optional: true,
				DiffSuppressFunc: func(_, old, next string, _ *schema.ResourceData) bool {
					return strings.EqualFold(old, next)
				},
			},
			"zone":      optionalComputed(schema.TypeString),
			"items":     texts(schema.TypeList),
			"keepers":   texts(schema.TypeSet),
			"notes":     texts(schema.TypeMap),
			"password":  sensitive(optional(schema.TypeString)),
			"old_label": {Type: schema.TypeString, Optional: true, Deprecated: "Use label instead."},
			"serial":    computed(schema.TypeString),
			"token":     sensitive(computed(schema.TypeString)),
			"chip":      optionalComputed(schema.TypeInt),
		}},
		write: func(_ *schema.ResourceData, _, _, object fixture.Object) {
			if object["chip"] == nil {
				object["chip"] = fixture.Chip
			}
		},
		refresh: func(object fixture.Object) {
			if object["notes"] == nil {
				object["notes"] = fixture.Object{}
			}
		},
	}
}

// script keeps only a hash of its body in the state, as aws_instance does with user_data.
func script() kind {
	hash := func(body any) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(body.(string)))) }
	return kind{
		name: "script",
		Resource: schema.Resource{Schema: fields{
			"body":  {Type: schema.TypeString, Required: true, StateFunc: hash},
			"label": optional(schema.TypeString),
		}},
		write: func(d *schema.ResourceData, _, old, object fixture.Object) {
			if old != nil && !d.HasChange("body") {
				object["body"] = old["body"]
			}
		},
		read: func(object fixture.Object) { object["body"] = hash(object["body"]) },
	}
}

func tagged() kind {
	return kind{name: "tagged", Resource: schema.Resource{
		Schema: fields{
			"tags":     texts(schema.TypeMap),
			"tags_all": {Type: schema.TypeMap, Computed: true, Elem: &schema.Schema{Type: schema.TypeString}},
		},
		CustomizeDiff: func(_ context.Context, d *schema.ResourceDiff, settings any) error {
			if !d.GetRawConfig().GetAttr("tags").IsWhollyKnown() {
				return d.SetNewComputed("tags_all")
			}
			all := fixture.Object{}
			for _, defaults := range blocksOf(settings.(fixture.Object), "default_tags") {
				maps.Copy(all, defaults["tags"].(fixture.Object))
			}
			maps.Copy(all, d.Get("tags").(fixture.Object))
			return d.SetNew("tags_all", all)
		},
	}}
}

func blocks() kind {
	rule := block(schema.TypeList, 0, fields{"port": optional(schema.TypeInt), "note": optional(schema.TypeString)})
	rule.ConfigMode = schema.SchemaConfigModeAttr
	return kind{name: "blocks", Resource: schema.Resource{Schema: fields{
		"label": optional(schema.TypeString),
		"roof": block(schema.TypeList, 1, fields{
			"material": optional(schema.TypeString),
			"pitch":    {Type: schema.TypeInt, Optional: true, Default: 30},
			"code":     sensitive(optional(schema.TypeString)),
		}),
		"floor": block(schema.TypeSet, 1, fields{"material": optional(schema.TypeString)}),
		"gate": block(schema.TypeList, 0, fields{
			"side":        required(schema.TypeString),
			"hinge":       forceNew(optional(schema.TypeString)),
			"diet":        optionalComputed(schema.TypeString),
			"serial":      computed(schema.TypeString),
			"swing_angle": {Type: schema.TypeInt, Optional: true, ValidateDiagFunc: checkAngle},
			"latch":       block(schema.TypeList, 1, fields{"keys": texts(schema.TypeSet)}),
		}),
		"feed": block(schema.TypeSet, 0, fields{
			"food":   required(schema.TypeString),
			"grams":  {Type: schema.TypeInt, Optional: true, Default: 100},
			"recipe": sensitive(optional(schema.TypeString)),
			"batch":  computed(schema.TypeString),
		}),
		"rule": rule,
	}}}
}

func checkAngle(value any, at cty.Path) diag.Diagnostics {
	switch angle := value.(int); {
	case angle < 0:
		return diag.Diagnostics{{Severity: diag.Error, Summary: "The angle must not be negative", AttributePath: at}}
	case angle > 180:
		return diag.Diagnostics{{Severity: diag.Warning, Summary: "The gate will hit the wall", AttributePath: at}}
	}
	return nil
}

// tank has pairs of attributes that conflict, of which a read fills both.
func tank() kind {
	measures := func(at string) fields {
		litres, gallons := optionalComputed(schema.TypeInt), optionalComputed(schema.TypeInt)
		litres.ConflictsWith, gallons.ConflictsWith = []string{at + "gallons"}, []string{at + "litres"}
		return fields{"litres": litres, "gallons": gallons, "serial": computed(schema.TypeString)}
	}
	all := measures("")
	all["reserve"] = block(schema.TypeList, 1, measures("reserve.0."))
	convert := func(d *schema.ResourceData, at string, object fixture.Object) {
		if d.HasChange(at + "gallons") {
			object["litres"] = d.Get(at+"gallons").(int) * litresPerGallon
		} else if d.HasChange(at + "litres") {
			object["gallons"] = d.Get(at+"litres").(int) / litresPerGallon
		}
	}
	return kind{
		name:     "tank",
		Resource: schema.Resource{Schema: all},
		write: func(d *schema.ResourceData, _, _, object fixture.Object) {
			convert(d, "", object)
			for _, reserve := range blocksOf(object, "reserve") {
				convert(d, "reserve.0.", reserve)
			}
		},
	}
}

func faulty() kind {
	limit := schema.DefaultTimeout(10 * time.Minute)
	return kind{name: "faulty", Resource: schema.Resource{
		Schema: fields{
			"fault":  optional(schema.TypeString),
			"value":  optional(schema.TypeString),
			"secret": sensitive(optional(schema.TypeString)),
			"site":   forceNew(optional(schema.TypeString)),
			"serial": computed(schema.TypeString),
		},
		Timeouts: &schema.ResourceTimeout{Create: limit, Read: limit, Update: limit, Delete: limit},
	}}
}

// versioned's second release allows many roofs but one door, and turns `size` into a number.
func versioned() kind {
	shape := func(roofs, doors int, size schema.ValueType) schema.Resource {
		return schema.Resource{Schema: fields{
			"key":   forceNew(optional(schema.TypeString)),
			"label": optional(schema.TypeString),
			"size":  optional(size),
			"roof":  block(schema.TypeList, roofs, fields{"material": optional(schema.TypeString)}),
			"door":  block(schema.TypeList, doors, fields{"side": optional(schema.TypeString)}),
		}}
	}
	first := shape(1, 0, schema.TypeString)
	first.SchemaVersion = 1
	if !fixture.Second() {
		return kind{name: "versioned", Resource: first}
	}
	toNumber := func(object fixture.Object) {
		if size, ok := object["size"].(string); ok {
			object["size"], _ = strconv.Atoi(size) // An unset size is "", and so becomes zero.
		}
	}
	second := shape(0, 1, schema.TypeInt)
	second.SchemaVersion = 2
	second.StateUpgraders = []schema.StateUpgrader{{
		Version: 1,
		Type:    first.CoreConfigSchema().ImpliedType(),
		Upgrade: func(_ context.Context, state fixture.Object, _ any) (fixture.Object, error) {
			ref := fixture.Ref{Kind: "versioned", Key: fixture.Text(state, "id")}
			ref.Log("upgrade", fixture.Object{"received": state, "version": 1})
			toNumber(state)
			return state, nil
		},
	}}
	return kind{name: "versioned", Resource: second, read: toNumber}
}

// tiered's second release adds `tier`, and plans a replacement until a read has filled it.
func tiered() kind {
	k := kind{name: "tiered", Resource: schema.Resource{Schema: fields{"label": optional(schema.TypeString)}}}
	if !fixture.Second() {
		return k
	}
	k.Schema["tier"] = forceNew(optionalComputed(schema.TypeString))
	k.CustomizeDiff = func(_ context.Context, d *schema.ResourceDiff, _ any) error {
		if d.Get("tier") == "" && d.GetRawConfig().GetAttr("tier").IsNull() {
			return d.SetNew("tier", "basic")
		}
		return nil
	}
	k.refresh = func(object fixture.Object) {
		if object["tier"] == nil {
			object["tier"] = "basic"
		}
	}
	return k
}
