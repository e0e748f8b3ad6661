// Package generators gives one face to Pulumi's code generators for Python, Node.js and Go.
package generators

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	gogen "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/pcl"
	"github.com/pulumi/pulumi/pkg/v3/codegen/python"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"
	"github.com/pulumi/pulumi/sdk/v3/go/common/workspace"
)

// Files holds contents by relative path.
type Files = map[string][]byte

// SDK is what an SDK depends on, beside its schema.
type SDK struct {
	Overlays     Files
	Dependencies map[string]string // The paths of those that are not in a registry.
	InProject    bool
	Loader       schema.ReferenceLoader
}

// Generator writes one language.
type Generator struct {
	Package func(*schema.Package, SDK) (Files, error)
	Program func(*pcl.Program) (Files, hcl.Diagnostics, error)
	Project func(folder string, _ workspace.Project, _ *pcl.Program, dependencies map[string]string) error
}

// For gives the generator of python, nodejs or go.
func For(language string) (Generator, error) {
	tool := "pulumi-language-" + language
	switch language {
	case "python":
		return Generator{
			Package: func(pkg *schema.Package, sdk SDK) (Files, error) {
				return python.GeneratePackage(tool, pkg, sdk.Overlays, sdk.Loader)
			},
			Program: python.GenerateProgram,
			Project: func(folder string, project workspace.Project, program *pcl.Program, paths map[string]string) error {
				return python.GenerateProject(folder, project, program, paths, "", "")
			},
		}, nil
	case "nodejs":
		return Generator{
			Package: func(pkg *schema.Package, sdk SDK) (Files, error) {
				return nodejs.GeneratePackage(tool, pkg, sdk.Overlays, sdk.Dependencies, sdk.InProject, sdk.Loader)
			},
			Program: nodejs.GenerateProgram,
			Project: func(folder string, project workspace.Project, program *pcl.Program, paths map[string]string) error {
				return nodejs.GenerateProject(folder, project, program, paths, false, language)
			},
		}, nil
	case "go":
		return Generator{
			Package: func(pkg *schema.Package, sdk SDK) (Files, error) {
				return gogen.GeneratePackage(tool, pkg, sdk.Dependencies)
			},
			Program: gogen.GenerateProgram,
			Project: gogen.GenerateProject,
		}, nil
	}
	return Generator{}, fmt.Errorf("no generator for %q; choose from python, nodejs and go", language)
}

// WriteSDK generates the package's SDK into the folder.
func (g Generator) WriteSDK(folder string, pkg *schema.Package, sdk SDK) error {
	files, err := g.Package(pkg, sdk)
	if err != nil {
		return err
	}
	for name, contents := range files {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, contents, 0o644); err != nil {
			return err
		}
	}
	return nil
}
