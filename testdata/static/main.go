// Command pulumi-resource-sdk is a statically bridged package around the fixture provider sdk.
package main

import (
	_ "embed"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"

	"pulumi-tfbridge/testdata/static/mapping"
)

//go:generate go run -tags tfgen ./tfgen schema.json
//go:embed schema.json
var schema []byte

func main() {
	tfbridge.Main(mapping.Name, mapping.Version, mapping.Provider(), schema)
}
