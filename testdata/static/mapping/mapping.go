// Package mapping says how the fixture sdk appears in Pulumi. ../README.md has it as a table.
package mapping

import (
	"context"
	"strings"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge"
	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfbridge/info"
	shim "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim"
	shimschema "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/schema"
	sdkv2 "github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfshim/sdk-v2"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/tokens"

	"pulumi-tfbridge/testdata/providers/sdk/provider"
)

// The package's name and version.
const (
	Name    = "sdk"
	Version = "1.2.0"
)

const documentToken = "sdk:code/Document:Document"

type fields = map[string]*info.Schema

// Provider wraps a new instance of the fixture.
func Provider() info.Provider {
	p := info.Provider{
		P:           sdkv2.NewProvider(provider.New()),
		Name:        Name,
		Version:     Version,
		Description: "A statically bridged package around the fixture provider sdk.",
		Config: fields{
			"region": {Default: &info.Default{EnvVars: []string{"SDK_REGION", "SDK_DEFAULT_REGION"}}},
		},
		ExtraConfig: map[string]*info.Config{
			"skipGreeting": {
				Schema: (&shimschema.Schema{Type: shim.TypeBool, Optional: true}).Shim(),
				Info:   &info.Schema{},
			},
		},
		Resources: resources(),
		DataSources: map[string]*info.DataSource{
			"sdk_secret":   {Tok: "sdk:vault/getSecret:getSecret", Fields: fields{"key": {Name: "secretName"}}},
			"sdk_settings": {Tok: "sdk:index/getSettings:getSettings"},
		},
		ExtraResources: map[string]schema.ResourceSpec{"sdk:zoo/keeper:Keeper": keeper()},
		ExtraTypes:     map[string]schema.ComplexTypeSpec{documentToken: document()},
	}
	p.RenameResourceWithAlias("sdk_cage", "sdk:zoo/cage:Cage", "sdk:zoo/pen:Pen", "zoo", "zoo",
		&info.Resource{Fields: fields{"animal": {Default: &info.Default{Value: "owl"}}}})
	p.SetAutonaming(255, "-")
	return p
}

func resources() map[string]*info.Resource {
	return map[string]*info.Resource{
		"sdk_thing": {Tok: "sdk:zoo/thing:Thing", Fields: fields{
			"key":    tfbridge.AutoNameTransform("key", 20, strings.ToLower),
			"colour": {Name: "color"},
			"label":  {Default: &info.Default{Value: "Managed by Pulumi"}},
			"zone":   {Default: &info.Default{EnvVars: []string{"SDK_ZONE"}}},
			"site":   {Default: &info.Default{Config: "region"}},
			"width":  {Default: &info.Default{ComputeDefault: lengthOfName}},
		}},
		"sdk_named": {Tok: "sdk:zoo/named:Named"},
		"sdk_blocks": {Tok: "sdk:zoo/blocks:Blocks", Fields: fields{
			"roof": {MaxItemsOne: tfbridge.False()},
			"rule": {MaxItemsOne: tfbridge.True()},
			"gate": {Elem: &info.Schema{Fields: fields{"side": tfbridge.AutoName("side", 255, "-")}}},
		}},
		"sdk_tagged": {Tok: "sdk:zoo/tagged:Tagged"},
		"sdk_tank":   {Tok: "sdk:zoo/tank:Tank"},
		"sdk_script": {Tok: "sdk:code/script:Script", Fields: fields{
			"label": {
				Type:      "string",
				AltTypes:  []tokens.Type{documentToken},
				Transform: tfbridge.TransformJSONDocument,
			},
		}},
		"sdk_shared": {Tok: "sdk:code/file:File", Fields: fields{
			"label": {Name: "source", Asset: &info.AssetTranslation{Kind: info.FileAsset}},
		}},
		"sdk_tiered": {Tok: "sdk:code/bundle:Bundle", Fields: fields{
			"label": {Name: "code", Asset: &info.AssetTranslation{Kind: info.FileArchive, Format: resource.ZIPArchive}},
		}},
		"sdk_versioned":  {Tok: "sdk:index/versioned:Versioned", Fields: fields{"size": {Type: "integer"}}},
		"sdk_faulty":     {Tok: "sdk:index/faulty:Faulty"},
		"sdk_identified": {Tok: "sdk:index/identified:Identified"},
		"sdk_login":      {Tok: "sdk:vault/login:Login", DeleteBeforeReplace: true},
	}
}

// lengthOfName is a default that the dumped mapping cannot express.
func lengthOfName(_ context.Context, options info.ComputeDefaultOptions) (any, error) {
	return len(options.URN.Name()), nil
}

// document is the object that may be given for a JSON string, like a policy in pulumi-aws.
func document() schema.ComplexTypeSpec {
	return schema.ComplexTypeSpec{ObjectTypeSpec: schema.ObjectTypeSpec{
		Type: "object",
		Properties: map[string]schema.PropertySpec{
			"Version":   {TypeSpec: schema.TypeSpec{Type: "string"}},
			"Statement": {TypeSpec: schema.TypeSpec{Type: "array", Items: &schema.TypeSpec{Ref: "pulumi.json#/Any"}}},
		},
	}}
}

// keeper stands for the native resources of large packages. Nothing serves it.
func keeper() schema.ResourceSpec {
	properties := map[string]schema.PropertySpec{"shift": {TypeSpec: schema.TypeSpec{Type: "string"}}}
	return schema.ResourceSpec{
		ObjectTypeSpec:  schema.ObjectTypeSpec{Type: "object", Properties: properties},
		InputProperties: properties,
	}
}
