package main

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

type idSource int

const (
	fromName idSource = iota
	fromCounter
	// fromZone is a hash of the content, as local_file has, and says nothing about the object's place.
	fromZone
)

// kind is a resource type. All have the same attributes, but a nameless one lacks `name` and `arn`.
type kind struct {
	name     string
	id       idSource
	nameless bool
	// overwrites lets a create take the place of an object of the same name.
	overwrites bool
	// guarded refuses a delete while objects are attached. Otherwise they vanish.
	guarded bool
	// suffix is what the plan demands at the end of a name.
	suffix string
}

var kinds = []kind{
	{name: "bucket"},
	{name: "role", guarded: true},
	{name: "queue", suffix: ".fifo"},
	{name: "database", id: fromCounter},
	{name: "network", id: fromCounter, guarded: true},
	{name: "server", id: fromCounter, nameless: true},
	{name: "entry", overwrites: true},
	{name: "file", id: fromZone, overwrites: true},
}

func (k kind) typeName() string {
	return server.Prefix() + "_" + k.name
}

func (k kind) ref(object fixture.Object) fixture.Ref {
	if k.id == fromZone {
		return fixture.Ref{Kind: k.name, Key: fixture.Text(object, "name")}
	}
	return fixture.Ref{Kind: k.name, Key: fixture.Text(object, "id")}
}

func (k kind) checkName(name string) error {
	if !strings.HasSuffix(name, k.suffix) {
		return fmt.Errorf("invalid %s name: %s", k.name, name)
	}
	return nil
}

// complete gives a new object the values that the service chooses.
func (k kind) complete(object fixture.Object, number int) {
	object["serial"] = fmt.Sprintf("serial-%05d", number)
	if !k.nameless {
		if fixture.Text(object, "name") == "" {
			object["name"] = fmt.Sprintf("auto-%05d%s", number, k.suffix)
		}
		object["arn"] = fmt.Sprintf("arn:world:%s:%s", k.name, object["name"])
	}
	switch k.id {
	case fromName:
		object["id"] = object["name"]
	case fromCounter:
		object["id"] = fmt.Sprintf("%s-%05d", k.name, number)
	case fromZone:
		object["id"] = fmt.Sprintf("%x", sha256.Sum256([]byte(fixture.Text(object, "zone"))))[:16]
	}
}
