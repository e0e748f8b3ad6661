//go:build tfgen

// Command tfgen writes the package's schema to a file. The tag keeps the generator, which is
// slow to compile, out of ordinary builds.
package main

import (
	"encoding/json"
	"log"
	"os"

	"github.com/pulumi/pulumi-terraform-bridge/v3/pkg/tfgen"

	"pulumi-tfbridge/testdata/static/mapping"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: tfgen FILE")
	}
	if err := write(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func write(file string) error {
	// The fixture has no Terraform documentation, so the generator must not look for any.
	result, err := tfgen.GenerateSchemaWithOptions(tfgen.GenerateSchemaOptions{
		ProviderInfo:  mapping.Provider(),
		XInMemoryDocs: true,
	})
	if err != nil {
		return err
	}
	// These would credit a repository that does not exist.
	result.PackageSpec.Attribution, result.PackageSpec.Language = "", nil
	text, err := json.MarshalIndent(result.PackageSpec, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(file, append(text, '\n'), 0o644)
}
