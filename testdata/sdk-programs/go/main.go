// Uses nested blocks, secrets, a data source and a function through the generated SDK.
package main

import (
	"context"
	"log"
	"os"

	"github.com/pulumi/pulumi-terraform-provider/sdks/go/fw/fw"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/auto/optup"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func program(ctx *pulumi.Context) error {
	provider, err := fw.NewProvider(ctx, "north", &fw.ProviderArgs{
		Region:      pulumi.String("north"),
		DefaultTags: fw.ProviderDefaultTagsArgs{Tags: pulumi.StringMap{"team_name": pulumi.String("owls")}},
	})
	if err != nil {
		return err
	}
	pair, err := fw.SplitPair(ctx, "=", "left=right")
	if err != nil {
		return err
	}
	pen, err := fw.NewBlocks(ctx, "pen", &fw.BlocksArgs{
		Label: pulumi.String(pair.RightPart),
		Roof:  fw.BlocksRoofArgs{Material: pulumi.String("slate"), Code: pulumi.String("hidden-code")},
		Gates: fw.BlocksGateArray{fw.BlocksGateArgs{Side: pulumi.String("east"), SwingAngle: pulumi.Float64(90)}},
	}, pulumi.Provider(provider))
	if err != nil {
		return err
	}
	// Go's SDK refuses a secret in the plain form: see docs/sdks.md.
	if plain, err := fw.GetSecret(ctx, &fw.GetSecretArgs{Key: pulumi.StringRef("plain")}); err != nil {
		ctx.Export("plainForm", pulumi.String(err.Error()))
	} else {
		ctx.Export("plainForm", pulumi.ToSecret(plain.Result+" "+plain.Login.Password))
	}
	output := fw.GetSecretOutput(ctx, fw.GetSecretOutputArgs{Key: pen.ID().ToStringOutput()})
	label := pulumi.ToSecret("hidden-label").(pulumi.StringOutput)
	if _, err := fw.NewThing(ctx, "thing", &fw.ThingArgs{Label: label, Password: output.Result()}); err != nil {
		return err
	}
	settings, err := provider.TerraformConfig(ctx)
	if err != nil {
		return err
	}

	ctx.Export("swingAngle", pen.Gates.Index(pulumi.Int(0)).SwingAngle())
	ctx.Export("outputForm", output.Result())
	ctx.Export("joined", fw.JoinWordsOutput(ctx, pulumi.String("-"), pulumi.ToStringArray([]string{"a", "b"})))
	ctx.Export("region", settings.MapIndex(pulumi.String("region")))
	return nil
}

func main() {
	ctx := context.Background()
	stack, err := auto.SelectStackInlineSource(ctx, "test", "test", program, auto.WorkDir("."))
	if err == nil {
		_, err = stack.Up(ctx, optup.ProgressStreams(os.Stdout))
	}
	if err != nil {
		log.Fatal(err)
	}
}
