// Package provider is the fixture sdk, apart from its command so that testdata/static can link it.
package provider

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/hashicorp/go-cty/cty"
	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

const server = fixture.Server("sdk")

// New returns a provider that is not yet configured.
func New() *schema.Provider {
	p := &schema.Provider{
		Schema:       settings(),
		ResourcesMap: map[string]*schema.Resource{},
		DataSourcesMap: map[string]*schema.Resource{
			server.TypeName("secret"):   secretSource(),
			server.TypeName("settings"): settingsSource(),
		},
	}
	for _, k := range kinds() {
		if server.Declares(k.name) {
			p.ResourcesMap[server.TypeName(k.name)] = k.resource()
		}
	}
	p.ConfigureContextFunc = func(ctx context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
		received := snapshot(d, p.Schema)
		return received, diag.FromErr(fixture.Configure(ctx, server, p.TerraformVersion, received))
	}
	return p
}

func settings() fields {
	// The framework cannot declare a limit, and muxed servers must have equal schemas.
	limit := 1
	if server.Muxed() {
		limit = 0
	}
	return fields{
		"region":   optional(schema.TypeString),
		"token":    sensitive(optional(schema.TypeString)),
		"port":     optional(schema.TypeInt),
		"insecure": {Type: schema.TypeBool, Optional: true, ValidateDiagFunc: warnIfInsecure},
		"zones":    texts(schema.TypeList),
		"retry": block(schema.TypeList, limit, fields{
			"count":    optional(schema.TypeInt),
			"jitter":   optional(schema.TypeBool),
			"password": sensitive(optional(schema.TypeString)),
		}),
		"default_tags": block(schema.TypeList, limit, fields{"tags": texts(schema.TypeMap)}),
	}
}

func warnIfInsecure(value any, _ cty.Path) diag.Diagnostics {
	if value != true {
		return nil
	}
	return diag.Diagnostics{{Severity: diag.Warning, Summary: fixture.InsecureSummary, Detail: fixture.InsecureDetail}}
}

func secretSource() *schema.Resource {
	return &schema.Resource{
		Schema: fields{
			"key":    optional(schema.TypeString),
			"value":  optional(schema.TypeString),
			"fault":  optional(schema.TypeString),
			"plain":  computed(schema.TypeString),
			"result": sensitive(computed(schema.TypeString)),
			"login": {Type: schema.TypeList, Computed: true, Elem: &schema.Resource{Schema: fields{
				"user":     computed(schema.TypeString),
				"password": sensitive(computed(schema.TypeString)),
			}}},
		},
		ReadContext: func(ctx context.Context, d *schema.ResourceData, _ any) diag.Diagnostics {
			ref := fixture.Ref{Kind: "secret", Key: cmp.Or(d.Get("key").(string), fixture.DefaultKey)}
			received := fixture.Object{"value": d.Get("value"), "fault": d.Get("fault")}
			ref.Log("data", fixture.Object{"received": received})
			return diagnose(fixture.FaultsOf(received).Attempt(ctx, ref, "data", func() error {
				d.SetId(ref.Key)
				fixture.Check(d.Set("plain", "plain-"+ref.Key))
				fixture.Check(d.Set("result", "result-"+ref.Key))
				return d.Set("login", []any{fixture.Object{"user": "user-" + ref.Key, "password": "password-" + ref.Key}})
			}))
		},
	}
}

func settingsSource() *schema.Resource {
	return &schema.Resource{
		Schema: fields{"json": computed(schema.TypeString)},
		ReadContext: func(_ context.Context, d *schema.ResourceData, settings any) diag.Diagnostics {
			d.SetId(string(server))
			return diag.FromErr(d.Set("json", string(fixture.Must(json.Marshal(settings)))))
		},
	}
}
