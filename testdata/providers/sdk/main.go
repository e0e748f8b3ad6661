// Command sdk is a fixture provider on SDKv2 and protocol 5. ../README.md lists its resources.
package main

import (
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"

	"pulumi-tfbridge/testdata/providers/sdk/provider"
)

func main() {
	plugin.Serve(&plugin.ServeOpts{ProviderFunc: provider.New})
}
