//go:build ignore

package main

import (
	_ "github.com/pulumi/pulumi/sdk/v3/proto/go"
	_ "google.golang.org/genproto/googleapis/rpc/status"
	_ "google.golang.org/protobuf/types/known/timestamppb"
)
