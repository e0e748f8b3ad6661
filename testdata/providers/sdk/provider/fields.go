package provider

import "github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

type fields = map[string]*schema.Schema

func optional(of schema.ValueType) *schema.Schema {
	return &schema.Schema{Type: of, Optional: true}
}

func required(of schema.ValueType) *schema.Schema {
	return &schema.Schema{Type: of, Required: true}
}

func computed(of schema.ValueType) *schema.Schema {
	return &schema.Schema{Type: of, Computed: true}
}

func optionalComputed(of schema.ValueType) *schema.Schema {
	return &schema.Schema{Type: of, Optional: true, Computed: true}
}

func texts(of schema.ValueType) *schema.Schema {
	return &schema.Schema{Type: of, Optional: true, Elem: &schema.Schema{Type: schema.TypeString}}
}

func block(of schema.ValueType, maxItems int, members fields) *schema.Schema {
	return &schema.Schema{Type: of, Optional: true, MaxItems: maxItems, Elem: &schema.Resource{Schema: members}}
}

func sensitive(field *schema.Schema) *schema.Schema {
	field.Sensitive = true
	return field
}

func forceNew(field *schema.Schema) *schema.Schema {
	field.ForceNew = true
	return field
}
