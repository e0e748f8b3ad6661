// Package tfjson converts between Terraform values and stored objects, which have the form of
// Terraform's state, and invents computed values.
package tfjson

import (
	"encoding/json"
	"maps"
	"math/big"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

// Unknown stands in JSON for a value that is not known yet.
const Unknown = "(unknown)"

// Object converts a value of an object type. Null gives nil.
func Object(value tftypes.Value, declared tftypes.Type) fixture.Object {
	object, _ := encode(value, declared).(fixture.Object)
	return object
}

// Value converts an object. Missing members become null, and extra ones are dropped.
func Value(object fixture.Object, declared tftypes.Type) (tftypes.Value, error) {
	return tfprotov6.RawState{JSON: fixture.Must(json.Marshal(object))}.UnmarshalWithOpts(
		declared,
		tfprotov6.UnmarshalOpts{ValueFromJSONOpts: tftypes.ValueFromJSONOpts{IgnoreUndefinedAttributes: true}},
	)
}

func as[T any](value tftypes.Value) T {
	var result T
	fixture.Check(value.As(&result))
	return result
}

func encode(value tftypes.Value, declared tftypes.Type) any {
	switch {
	case value.IsNull():
		return nil
	case !value.IsKnown():
		return Unknown
	case declared.Is(tftypes.DynamicPseudoType):
		return fixture.Object{"value": encode(value, value.Type()), "type": value.Type()}
	case declared.Is(tftypes.String):
		return as[string](value)
	case declared.Is(tftypes.Bool):
		return as[bool](value)
	case declared.Is(tftypes.Number):
		return json.Number(as[*big.Float](value).Text('f', -1))
	}
	switch declared := declared.(type) {
	case tftypes.List:
		return encodeItems(value, func(int) tftypes.Type { return declared.ElementType })
	case tftypes.Set:
		return encodeItems(value, func(int) tftypes.Type { return declared.ElementType })
	case tftypes.Tuple:
		return encodeItems(value, func(index int) tftypes.Type { return declared.ElementTypes[index] })
	case tftypes.Map:
		return encodeMembers(value, func(string) tftypes.Type { return declared.ElementType })
	}
	members := declared.(tftypes.Object).AttributeTypes
	return encodeMembers(value, func(name string) tftypes.Type { return members[name] })
}

func encodeItems(value tftypes.Value, typeAt func(int) tftypes.Type) []any {
	items := []any{}
	for index, item := range as[[]tftypes.Value](value) {
		items = append(items, encode(item, typeAt(index)))
	}
	return items
}

func encodeMembers(value tftypes.Value, typeAt func(string) tftypes.Type) fixture.Object {
	members := fixture.Object{}
	for name, member := range as[map[string]tftypes.Value](value) {
		members[name] = encode(member, typeAt(name))
	}
	return members
}

// Member returns one attribute of an object value.
func Member(object tftypes.Value, name string) tftypes.Value {
	return as[map[string]tftypes.Value](object)[name]
}

// With returns an object value with one attribute set to a Go value, nil or tftypes.UnknownValue.
func With(object tftypes.Value, name string, raw any) tftypes.Value {
	members := maps.Clone(as[map[string]tftypes.Value](object))
	members[name] = tftypes.NewValue(members[name].Type(), raw)
	return tftypes.NewValue(object.Type(), members)
}

// Fill settles every unknown: `id` is the key, another string is "NAME-KEY", a number is 1, and
// the rest are null.
func Fill(planned tftypes.Value, key string) tftypes.Value {
	return fixture.Must(tftypes.Transform(planned, func(at *tftypes.AttributePath, value tftypes.Value) (tftypes.Value, error) {
		if value.IsKnown() {
			return value, nil
		}
		var raw any
		name, _ := at.LastStep().(tftypes.AttributeName)
		switch {
		case value.Type().Is(tftypes.String) && name == "id":
			raw = key
		case value.Type().Is(tftypes.String):
			raw = string(name) + "-" + key
		case value.Type().Is(tftypes.Number):
			raw = 1
		}
		return tftypes.NewValue(value.Type(), raw), nil
	}))
}
