// Command generated is a fixture provider whose resources come from the JSON file that
// GENERATED_SCHEMAS names, on SDKv2 or on the plugin framework. It stores nothing, and equal requests get
// equal answers. tests/cross/generated writes that file.
package main

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

// field is an attribute if it has a Type, and otherwise a block or a nested attribute.
type field struct {
	Name                         string
	Type                         json.RawMessage
	Required, Optional, Computed bool
	Sensitive                    bool
	// Replace makes a change force a replacement.
	Replace bool
	// Default, Stable, Hashed and Folded apply to strings. Stable keeps a computed one across updates,
	// Hashed stores a digest of it, and Folded ignores its case.
	Default                string
	Stable, Hashed, Folded bool

	Block bool
	// Nesting is single, list, set or map. One limits a list or set of blocks to one element.
	Nesting string
	One     bool
	Fields  []field
}

func (f field) terraformType() tftypes.Type {
	return fixture.Must(tftypes.ParseJSONType(f.Type))
}

// digest makes up a value that differs from place to place.
func digest(of ...any) string {
	return fmt.Sprintf("made-%x", crc32.ChecksumIEEE(fmt.Append(nil, of...)))
}

func main() {
	var schemas struct {
		SDK       bool
		Resources map[string][]field
	}
	fixture.Check(json.Unmarshal(fixture.Must(os.ReadFile(os.Getenv("GENERATED_SCHEMAS"))), &schemas))
	if schemas.SDK {
		serveSDK(schemas.Resources)
	} else {
		serveFramework(schemas.Resources)
	}
}
