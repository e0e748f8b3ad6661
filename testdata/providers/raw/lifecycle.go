package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
	"pulumi-tfbridge/testdata/providers/internal/tfjson"
)

// Private bytes are opaque, so these are neither JSON nor UTF-8.
var (
	storedPrivate  = []byte("\x00\xffstored")
	plannedPrivate = []byte("\x00\xffplanned")
)

// call is one request about a resource. It gathers what is wrong with the request.
type call struct {
	kind     string
	declared tftypes.Type
	err      error
}

func (p *provider) call(typeName string) *call {
	return &call{kind: p.kinds[typeName], declared: valueType(p.schemas[typeName].Block)}
}

func (c *call) decode(field string, wire *tfprotov6.DynamicValue) tftypes.Value {
	value, err := decode(field, wire, c.declared)
	c.err = errors.Join(c.err, err)
	return value
}

func (c *call) demand(got, want []byte) {
	if !bytes.Equal(got, want) {
		c.err = errors.Join(c.err, fmt.Errorf("private bytes were lost: got %d, want %d", len(got), len(want)))
	}
}

// about logs the call, which concerns the first of these values that is not null.
func (c *call) about(name string, values ...tftypes.Value) (fixture.Ref, fixture.Faults) {
	var object fixture.Object
	for _, value := range values {
		if object == nil {
			object = tfjson.Object(value, c.declared)
		}
	}
	ref := fixture.Ref{Kind: c.kind, Key: cmp.Or(fixture.Text(object, "key"), fixture.DefaultKey)}
	ref.Log(name, fixture.Object{"received": object})
	return ref, fixture.FaultsOf(object)
}

// undecodable encodes a state whose `label` is a list that holds the label, and not a string.
func (c *call) undecodable(state tftypes.Value) *tfprotov6.DynamicValue {
	members, types := map[string]tftypes.Value{}, map[string]tftypes.Type{}
	for name, declared := range c.declared.(tftypes.Object).AttributeTypes {
		members[name], types[name] = tfjson.Member(state, name), declared
	}
	types["label"] = tftypes.List{ElementType: tftypes.String}
	members["label"] = tftypes.NewValue(types["label"], []tftypes.Value{members["label"]})
	wrong := tftypes.Object{AttributeTypes: types}
	return encode(tftypes.NewValue(wrong, members), wrong)
}

func transportFault(faults fixture.Faults, name string) error {
	if faults.Has(name + "-grpc") {
		return fmt.Errorf("the line went dead during %s", name)
	}
	return nil
}

func (p *provider) ValidateResourceConfig(_ context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	c := p.call(req.TypeName)
	c.decode("config", req.Config)
	return &tfprotov6.ValidateResourceConfigResponse{Diagnostics: diagnose(c.err)}, nil
}

func (p *provider) UpgradeResourceState(_ context.Context, req *tfprotov6.UpgradeResourceStateRequest) (*tfprotov6.UpgradeResourceStateResponse, error) {
	c := p.call(req.TypeName)
	state, err := req.RawState.Unmarshal(c.declared)
	if err != nil {
		return &tfprotov6.UpgradeResourceStateResponse{Diagnostics: diagnose(err)}, nil
	}
	return &tfprotov6.UpgradeResourceStateResponse{UpgradedState: encode(state, c.declared)}, nil
}

func (p *provider) ImportResourceState(_ context.Context, req *tfprotov6.ImportResourceStateRequest) (*tfprotov6.ImportResourceStateResponse, error) {
	c := p.call(req.TypeName)
	stub := fixture.Must(tfjson.Value(fixture.Object{"id": req.ID, "key": req.ID}, c.declared))
	_, faults := c.about("import", stub)
	found := []*tfprotov6.ImportedResource{{TypeName: req.TypeName, State: encode(stub, c.declared), Private: storedPrivate}}
	if faults.Has("import-none") {
		found = nil
	} else if faults.Has("import-several") {
		found = append(found, found[0])
	}
	return &tfprotov6.ImportResourceStateResponse{ImportedResources: found}, transportFault(faults, "import")
}

func (p *provider) ReadResource(_ context.Context, req *tfprotov6.ReadResourceRequest) (*tfprotov6.ReadResourceResponse, error) {
	c := p.call(req.TypeName)
	prior := c.decode("current_state", req.CurrentState)
	if c.demand(req.Private, storedPrivate); c.err != nil {
		return &tfprotov6.ReadResourceResponse{Diagnostics: diagnose(c.err)}, nil
	}
	ref, faults := c.about("read", prior)
	state := fixture.Must(tfjson.Value(ref.Load(), c.declared))
	resp := &tfprotov6.ReadResourceResponse{NewState: encode(state, c.declared), Private: storedPrivate}
	switch {
	case faults.Has("read-absent"):
		resp.NewState = nil
	case faults.Has("read-undecodable"):
		resp.NewState = c.undecodable(prior)
	case faults.Has("read-garbage"):
		resp.NewState = &tfprotov6.DynamicValue{MsgPack: []byte{0xc1}}
	case faults.Has("read-unknown"):
		resp.NewState = encode(tfjson.With(prior, "label", tftypes.UnknownValue), c.declared)
	}
	return resp, transportFault(faults, "read")
}

func (p *provider) PlanResourceChange(_ context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	c := p.call(req.TypeName)
	c.decode("config", req.Config)
	prior, planned := c.decode("prior_state", req.PriorState), c.decode("proposed_new_state", req.ProposedNewState)
	if !prior.IsNull() {
		c.demand(req.PriorPrivate, storedPrivate)
	}
	if c.err != nil {
		return &tfprotov6.PlanResourceChangeResponse{Diagnostics: diagnose(c.err)}, nil
	}
	if planned.IsNull() {
		return &tfprotov6.PlanResourceChangeResponse{PlannedState: req.ProposedNewState, PlannedPrivate: plannedPrivate}, nil
	}

	ref, faults := c.about("plan", planned)
	resp := &tfprotov6.PlanResourceChangeResponse{PlannedPrivate: plannedPrivate, UnsafeToUseLegacyTypeSystem: faults.Has("legacy")}
	replace := func(name string) {
		resp.RequiresReplace = append(resp.RequiresReplace, tftypes.NewAttributePath().WithAttributeName(name))
	}
	for _, attribute := range p.schemas[req.TypeName].Block.Attributes {
		if attribute.Computed && prior.IsNull() {
			planned = tfjson.With(planned, attribute.Name, tftypes.UnknownValue)
		}
		// These are listed whether or not they change, so the client has to filter them.
		if attribute.Name == "key" || attribute.Name == "site" {
			replace(attribute.Name)
		}
	}
	switch {
	case faults.Has("plan-invalid"):
		planned = tfjson.With(planned, "label", "not what was asked for")
	case faults.Has("plan-replace-nowhere"):
		replace("nowhere")
	case faults.Has("plan-deferred"):
		resp.Deferred = &tfprotov6.Deferred{Reason: tfprotov6.DeferredReasonAbsentPrereq}
	case faults.Has("plan-replace-late") && !prior.IsNull() && !planned.Equal(prior):
		if (fixture.Ref{Kind: "planned", Key: ref.Key}).Create(fixture.Object{}) != nil {
			replace("label")
		}
	}
	resp.PlannedState = encode(planned, c.declared)
	return resp, transportFault(faults, "plan")
}

func (p *provider) ApplyResourceChange(_ context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	c := p.call(req.TypeName)
	c.decode("config", req.Config)
	prior, planned := c.decode("prior_state", req.PriorState), c.decode("planned_state", req.PlannedState)
	if c.demand(req.PlannedPrivate, plannedPrivate); c.err != nil {
		return &tfprotov6.ApplyResourceChangeResponse{NewState: req.PriorState, Private: storedPrivate, Diagnostics: diagnose(c.err)}, nil
	}
	if planned.IsNull() {
		return c.delete(prior)
	}

	name, save := "update", fixture.Ref.Save
	if prior.IsNull() {
		name, save = "create", fixture.Ref.Create
	}
	ref, faults := c.about(name, planned)
	if err := transportFault(faults, "apply"); err != nil {
		return nil, err
	}
	state := tfjson.Fill(planned, ref.Key)
	if err := save(ref, tfjson.Object(state, c.declared)); err != nil {
		return &tfprotov6.ApplyResourceChangeResponse{Diagnostics: diagnose(err)}, nil
	}
	switch {
	case faults.Has("apply-inconsistent"):
		state = tfjson.With(state, "label", "not what was planned")
	case faults.Has("apply-inconsistent-secret"):
		state = tfjson.With(state, "secret", "another secret")
	case faults.Has("apply-unknown"):
		state = tfjson.With(state, "serial", tftypes.UnknownValue)
	case faults.Has("apply-null"):
		state = tftypes.NewValue(c.declared, nil)
	}
	resp := &tfprotov6.ApplyResourceChangeResponse{
		NewState:                    encode(state, c.declared),
		Private:                     storedPrivate,
		UnsafeToUseLegacyTypeSystem: faults.Has("legacy"),
	}
	if faults.Has("apply-undecodable") {
		resp.NewState = c.undecodable(state)
	}
	return resp, nil
}

func (c *call) delete(prior tftypes.Value) (*tfprotov6.ApplyResourceChangeResponse, error) {
	ref, faults := c.about("delete", prior)
	if err := transportFault(faults, "delete"); err != nil {
		return nil, err
	}
	if faults.Has("delete-kept") {
		return &tfprotov6.ApplyResourceChangeResponse{NewState: encode(prior, c.declared), Private: storedPrivate}, nil
	}
	gone := encode(tftypes.NewValue(c.declared, nil), c.declared)
	return &tfprotov6.ApplyResourceChangeResponse{NewState: gone, Diagnostics: diagnose(ref.Delete())}, nil
}
