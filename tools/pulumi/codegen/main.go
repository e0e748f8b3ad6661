// Command pulumi-codegen runs Pulumi's schema binder and SDK generators on a schema file.
//
//	pulumi-codegen bind SCHEMA
//	pulumi-codegen python|nodejs|go SCHEMA FOLDER
//
// The binder's warnings go to stderr.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	"pulumi-tfbridge/tools/pulumi/generators"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	onlyBind := len(args) == 2 && args[0] == "bind"
	if !onlyBind && len(args) != 3 {
		return errors.New("usage: pulumi-codegen bind SCHEMA, or pulumi-codegen python|nodejs|go SCHEMA FOLDER")
	}
	pkg, err := bind(args[1])
	if err != nil || onlyBind {
		return err
	}
	generator, err := generators.For(args[0])
	if err != nil {
		return err
	}
	return generator.WriteSDK(args[2], pkg, generators.SDK{})
}

func bind(file string) (*schema.Package, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var spec schema.PackageSpec
	if err := json.Unmarshal(text, &spec); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	for _, diagnostic := range diagnostics {
		fmt.Fprintln(os.Stderr, diagnostic.Summary)
	}
	if err == nil && diagnostics.HasErrors() {
		err = errors.New("the binder refuses " + file)
	}
	return pkg, err
}
