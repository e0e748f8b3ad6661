// Command world is a fixture provider whose objects depend on each other, as a cloud's do. It runs
// on SDKv2, or on the framework under a name that ends in "fw". ../README.md describes it.
package main

import (
	"os"
	"path/filepath"
	"strings"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

const server = fixture.Server("world")

func main() {
	if strings.HasSuffix(server.Prefix(), "fw") {
		serveFramework()
	} else {
		serveSDK()
	}
}

// second also goes by the file name, so that one run can have a process of each release.
func second() bool {
	return fixture.Second() || strings.Contains(filepath.Base(os.Args[0]), "_v2.")
}
