// Package automation keeps in go.mod what generated SDKs and the program in testdata/sdk-programs/go import.
package automation

import (
	_ "github.com/pulumi/pulumi/sdk/v3/go/auto"
	_ "github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)
