package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

// answer is the result of a call. State is nil where the call has no object to give.
type answer struct {
	state fixture.Object
	fixture.Outcome
}

// faultsOf adds the files `fault-NAME` and `fault-OWNER` to the faults of every object.
func faultsOf(object fixture.Object) fixture.Faults {
	var words []string
	for _, attribute := range []string{"name", "owner"} {
		text, _ := os.ReadFile(fixture.Path("fault-" + fixture.Text(object, attribute))) // No file means no faults.
		words = append(words, string(text))
	}
	return fixture.FaultsOf(fixture.Object{"fault": strings.Join(words, " "), "value": object["owner"]})
}

// attempt logs a call, and does its work while no other process touches the store.
func (k kind) attempt(ctx context.Context, call string, received fixture.Object, work func() error) fixture.Outcome {
	ref := k.ref(received)
	if ref.Key == "" {
		ref.Key = fixture.Text(received, "name")
	}
	ref.Log(call, fixture.Object{"received": received, "second": second()})
	outcome := faultsOf(received).Attempt(ctx, ref, call, func() error {
		lock := fixture.Must(os.Create(fixture.Path("lock")))
		defer lock.Close()
		fixture.Check(syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
		return work()
	})
	if outcome.Err != nil {
		ref.Log("failed", fixture.Object{"during": call, "owner": received["owner"], "error": outcome.Err.Error()})
	}
	return outcome
}

func (k kind) create(ctx context.Context, wanted fixture.Object) (result answer) {
	result.Outcome = k.attempt(ctx, "create", wanted, func() error {
		object := maps.Clone(wanted)
		k.complete(object, nextNumber())
		everything := survey()
		rival := slices.IndexFunc(everything, func(other entity) bool {
			return other.kind == k && !k.nameless && other.object["name"] == object["name"]
		})
		if rival >= 0 && !k.overwrites {
			return fmt.Errorf("%s %q already exists", k.name, object["name"])
		}
		references := []any{object["parent"]}
		if parents, ok := object["parents"].(fixture.Object); ok {
			references = slices.AppendSeq(references, maps.Values(parents))
		}
		var parentErr, linkErr error
		object["attached"], parentErr = resolve(everything, references...)
		object["linked"], linkErr = resolve(everything, object["link"])
		if err := errors.Join(parentErr, linkErr); err != nil {
			return err
		}
		result.state = object
		if faultsOf(wanted).Has("create-dropped") {
			return fmt.Errorf("create was dropped [%s]", fixture.Text(wanted, "owner"))
		}
		made := entity{k, object}
		if rival >= 0 {
			everything[rival].record("ended", fixture.Object{"cause": "overwritten", "by": object["serial"]})
		}
		made.record("began", fixture.Object{})
		return k.ref(object).Save(object)
	})
	return result
}

func (k kind) read(ctx context.Context, prior fixture.Object) (result answer) {
	result.Outcome = k.attempt(ctx, "read", prior, func() error {
		// A file with other content counts as gone.
		if object := k.ref(prior).Load(); object["id"] == prior["id"] {
			result.state = object
		}
		return nil
	})
	return result
}

func (k kind) update(ctx context.Context, wanted fixture.Object) (result answer) {
	result.Outcome = k.attempt(ctx, "update", wanted, func() error {
		ref := k.ref(wanted)
		object := ref.Load()
		if object == nil {
			return fmt.Errorf("%s %q not found", k.name, ref.Key)
		}
		if faultsOf(wanted).Has("update-wishful") {
			return fmt.Errorf("update refused [%s]", fixture.Text(wanted, "owner"))
		}
		linked, err := resolve(survey(), wanted["link"])
		if err != nil {
			return err
		}
		object["linked"] = linked
		for _, attribute := range updatable {
			if delete(object, attribute); wanted[attribute] != nil {
				object[attribute] = wanted[attribute]
			}
		}
		result.state = object
		return ref.Save(object)
	})
	return result
}

func (k kind) delete(ctx context.Context, prior fixture.Object) fixture.Outcome {
	return k.attempt(ctx, "delete", prior, func() error {
		ref := k.ref(prior)
		object := ref.Load()
		if object == nil {
			return fmt.Errorf("%s %q not found", k.name, ref.Key)
		}
		everything := survey()
		doomed := []entity{{k, object}}
		for next := 0; next < len(doomed); next++ {
			holder := doomed[next]
			for _, other := range everything {
				if !other.hangsOn(holder) || slices.ContainsFunc(doomed, other.is) {
					continue
				}
				if holder.kind.guarded {
					return fmt.Errorf("%s is in use by %s", holder.place(), other.place())
				}
				doomed = append(doomed, other)
			}
		}
		for index, each := range doomed {
			details := fixture.Object{"cause": "deleted"}
			if index > 0 {
				details = fixture.Object{"cause": "vanished", "by": object["serial"]}
			}
			each.record("ended", details)
			fixture.Check(each.kind.ref(each.object).Delete())
		}
		return nil
	})
}

var updatable = []string{"owner", "label", "link"}

// entity is a stored object with its kind.
type entity struct {
	kind   kind
	object fixture.Object
}

func survey() []entity {
	var all []entity
	for _, k := range kinds {
		for _, key := range fixture.Keys(k.name) {
			all = append(all, entity{k, fixture.Ref{Kind: k.name, Key: key}.Load()})
		}
	}
	return all
}

func (e entity) place() string {
	return e.kind.name + "/" + e.kind.ref(e.object).Key
}

func (e entity) is(other entity) bool {
	return e.place() == other.place()
}

func (e entity) hangsOn(holder entity) bool {
	attached, _ := e.object["attached"].([]any)
	linked, _ := e.object["linked"].([]any)
	return slices.Contains(slices.Concat(attached, linked), any(holder.place()))
}

func (e entity) answersTo(word string) bool {
	is := func(attribute string) bool { return e.object[attribute] == word }
	return is("name") || is("arn") || is("serial") || (is("id") && e.kind.id != fromZone)
}

// record logs the start or the end of an object's life.
func (e entity) record(event string, details fixture.Object) {
	details["serial"], details["owner"] = e.object["serial"], e.object["owner"]
	e.kind.ref(e.object).Log(event, details)
}

// resolve gives the place of the object that each text names, alone or between slashes.
func resolve(everything []entity, texts ...any) ([]any, error) {
	places := []any{}
	for _, text := range texts {
		text, _ := text.(string)
		if text == "" {
			continue
		}
		found := slices.IndexFunc(everything, func(e entity) bool {
			return slices.ContainsFunc(strings.Split(text, "/"), e.answersTo)
		})
		if found < 0 {
			return nil, fmt.Errorf("nothing to attach to at %q", text)
		}
		places = append(places, everything[found].place())
	}
	return places, nil
}

func nextNumber() int {
	text, _ := os.ReadFile(fixture.Path("counter")) // No file means zero.
	last, _ := strconv.Atoi(string(text))
	fixture.Check(os.WriteFile(fixture.Path("counter"), []byte(strconv.Itoa(last+1)), 0o644))
	return last + 1
}
