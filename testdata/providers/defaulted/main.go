// Command defaulted is a fixture provider whose schema changes with its surroundings: SDKv2 shows a required
// setting as optional for as long as it has a default.
package main

import (
	"os"

	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: provider})
}

func provider() *schema.Provider {
	login := map[string]*schema.Schema{
		"user":  {Type: schema.TypeString, Required: true, DefaultFunc: savedIn("user")},
		"realm": {Type: schema.TypeString, Optional: true},
	}
	return &schema.Provider{
		Schema: map[string]*schema.Schema{
			"endpoint": {Type: schema.TypeString, Required: true, DefaultFunc: savedIn("endpoint")},
			"login":    {Type: schema.TypeList, Optional: true, MaxItems: 1, Elem: &schema.Resource{Schema: login}},
		},
	}
}

// savedIn reads a default from a file in the working directory.
func savedIn(file string) schema.SchemaDefaultFunc {
	return func() (any, error) {
		text, err := os.ReadFile(file)
		if os.IsNotExist(err) {
			return nil, nil
		}
		return string(text), err
	}
}
