//! Every way in which the bridge's calls may differ from Terraform's, and why. Anything else is a mismatch.

use std::collections::BTreeSet;

use serde_json::Value as Json;

use super::order::Inversion;
use super::program::{bare, each, labelled};
use super::{ACTION, Observation, STATE, Step, type_in};
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::schema::Field;
use crate::shim::value::{self, Number, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Terraform,
    Pulumi,
}

pub struct Difference {
    pub name: &'static str,
    pub reason: &'static str,
    pub(super) rule: Rule,
}

pub(super) enum Rule {
    /// Takes the difference out of a call before it is compared.
    Normalize(fn(&StepPair<'_>, Side, &mut Call)),
    /// Whether a call of this side may have no equal on the other.
    AllowUnmatched(Side, fn(&StepPair<'_>, &Call) -> bool),
    /// Likewise for a call of either side.
    AllowOnEitherSide(fn(&StepPair<'_>, &Call) -> bool),
    /// Whether two applies may come in the other order.
    AllowReordered(fn(&StepPair<'_>, &Inversion<'_>) -> bool),
    /// Values lose it when they are decoded.
    Decoding,
}

pub(super) struct StepPair<'a> {
    pub step: &'a Step,
    pub terraform: &'a Observation,
    pub pulumi: &'a Observation,
    /// Each dependent's address with its parent's, before the step or after it.
    pub dependencies: &'a BTreeSet<(String, String)>,
    pub follows_a_failure: bool,
    /// The types of which only Pulumi has read an object, in this step or before.
    pub read_types: &'a BTreeSet<String>,
}

pub const DIFFERENCES: &[Difference] = &[
    Difference {
        name: "refined unknowns",
        reason: "Pulumi's unknown says nothing about the value to come, such as that it is not null.",
        rule: Rule::Decoding,
    },
    Difference {
        name: "untyped unknowns",
        reason: "Pulumi's unknown has no type, so a dynamic value that holds one has none either.",
        rule: Rule::Normalize(|_, _, call| {
            call.sent.values_mut().for_each(|part| *part = untyped(part, &|value| !value.is_known()));
        }),
    },
    Difference {
        name: "plain outputs",
        reason: "Outputs have no Terraform types, their numbers are doubles, and null blocks look like none. \
                 The provider gets back the exact values.",
        rule: Rule::Normalize(|_, _, call| {
            let block = &call.schema.block;
            if let (STATE, Some(state)) = (call.name, call.sent.get_mut(STATE)) {
                *state = rounded(&untyped(&with_strays(state, &block.with_empty_blocks(state)), &|_| true));
            }
        }),
    },
    Difference {
        name: "a block too many",
        reason: "Where a provider returns several blocks although its schema allows one, outputs have room for the \
                 first. The provider gets them all back.",
        rule: Rule::Normalize(|_, _, call| {
            let first_only = |field: &Field, blocks: &Value| {
                let too_many = field.nested.as_ref()?.max_items == 1 && blocks.items().len() > 1;
                let first = || [blocks.items()[0].clone()];
                too_many.then(|| {
                    if let Value::Set(_) = blocks { Value::set(first()) } else { Value::list(first()) }
                })
            };
            if let (STATE, Some(state)) = (call.name, call.sent.get_mut(STATE)) {
                *state = with_strays(state, &call.schema.block.rewrite(state, &first_only));
            }
        }),
    },
    Difference {
        name: "client version",
        reason: "The bridge names the Terraform release that it was tested against, not the one installed.",
        rule: Rule::Normalize(|_, _, call| drop(call.sent.remove("client"))),
    },
    Difference {
        name: "deferral",
        reason: "Terraform offers deferral while it applies. Pulumi cannot put a change off, so the bridge never does.",
        rule: Rule::Normalize(|_, side, call| {
            if let (Side::Terraform, Some(offered)) = (side, call.sent.get_mut("deferral_allowed")) {
                *offered = Value::Bool(false);
            }
        }),
    },
    Difference {
        name: "a replacement's second plan",
        reason: "Terraform hands it the first plan's private bytes and identity, and plans without them before it \
                 creates. Pulumi previews a replacement as any other create.",
        rule: Rule::Normalize(|pair, side, call| {
            if side == Side::Terraform
                && call.is(Method::Plan)
                && call.part("prior").is_null()
                && pair.replaces(call)
            {
                forget_private(call);
            }
        }),
    },
    Difference {
        name: "a replacement's delete",
        reason: "Terraform sends it the private bytes and identity of the new object's plan. Pulumi's Delete knows \
                 nothing of that plan, so the old object's own are sent.",
        rule: Rule::Normalize(|pair, _, call| {
            if call.is(Method::Apply) && pair.deletes_to_replace(call) {
                forget_private(call);
            }
        }),
    },
    Difference {
        name: "a replacement's plan to delete",
        reason: "Pulumi's Delete does not say that it is part of a replacement, so it is planned like any other.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            call.is(Method::Plan) && pair.deletes_to_replace(call)
        }),
    },
    Difference {
        name: "a replacement decided again",
        reason: "Terraform settles on a replacement while arguments are unknown. Pulumi asks again once they are known.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            let was_unsure = pair.plans_from(call).any(|plan| !plan.part("config").is_known());
            call.is(Method::Plan) && call.part("config").is_known() && pair.replaces(call) && was_unsure
        }),
    },
    Difference {
        name: "a question about a dependent",
        reason: "Before it deletes a resource to replace it, Pulumi asks about each dependent without running the \
                 program. The bridge plans it from its old inputs, with the values that certainly change.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            call.is(Method::Plan) && pair.is_about_a_dependent(call)
        }),
    },
    Difference {
        name: "a replaced dependent",
        reason: "If the answer to that question is a replacement, Pulumi does not plan from the old object again.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            is_plan_from_an_object(call) && pair.replaces(call) && pair.is_about_a_dependent(call)
        }),
    },
    Difference {
        name: "a read of a dependent",
        reason: "A dependent may vanish with its parent, so the bridge reads each one that it has kept.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            call.is(Method::Read) && pair.is_about_a_dependent(call)
        }),
    },
    Difference {
        name: "null or empty after a read",
        reason: "SDKv2 reads many a null value as empty. So where only the bridge has read a resource, the two count \
                 as one in its state.",
        rule: Rule::Normalize(|pair, _, call| {
            let was_read = pair.read_types.contains(type_in(&call.subject));
            for part in ["prior", "proposed", "planned", STATE].into_iter().filter(|_| was_read) {
                call.sent.entry(part).and_modify(|state| *state = state.zeros_as_null());
            }
        }),
    },
    Difference {
        name: "a dependent that one tool replaces",
        reason: "Terraform replaces a dependent whose argument is unknown, even if it turns out the same; Pulumi \
                 keeps it then. And Pulumi makes one again that has vanished with its parent, which Terraform \
                 does after its next refresh.",
        rule: Rule::AllowOnEitherSide(|pair, call| {
            let is_about = |address: &String| match call.name {
                ACTION => call.subject == *address,
                _ => (call.is(Method::Plan) || call.is(Method::Apply)) && call.subject == type_in(address),
            };
            pair.dependents_replaced_by_one_tool().any(is_about)
        }),
    },
    Difference {
        name: "a dependent that goes late",
        reason: "Pulumi deletes a dependent before its parent's replacement only if an input certainly changes. \
                 Otherwise it decides once the new parent exists.",
        rule: Rule::AllowReordered(|pair, it| {
            it.is_late && it.dependent.1 == "delete" && pair.is_replaced(&it.parent.0)
        }),
    },
    Difference {
        name: "deletes come last",
        reason: "Pulumi deletes what has left the program after all creates and updates. Terraform does so first.",
        rule: Rule::AllowReordered(|pair, it| {
            let (late, early) =
                if it.is_late { (it.dependent, it.parent) } else { (it.parent, it.dependent) };
            let has_left = |address| pair.pulumi.actions[address] == ["delete"];
            has_left(&late.0) && !has_left(&early.0)
        }),
    },
    Difference {
        name: "a read around a late delete",
        reason: "Deleting an old object can undo the one created in its place, so the bridge reads both \
                 before, and the new one after.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            call.is(Method::Read) && pair.deletes_after_a_create(call)
        }),
    },
    Difference {
        name: "a delete of the same object",
        reason: "The bridge does not delete an old object that has the ID or identity of its replacement, or that a \
                 read shows to be gone or overwritten. Under create_before_destroy Terraform does, and may lose both.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            let id = call.part("prior").get("id");
            let has_that_id = |(address, state): (&String, &Value)| {
                type_in(address) == call.subject && !id.is_null() && state.get("id") == id
            };
            let finds_another = |read: &Call| {
                read.part("state") == call.part("prior") && read.answer.first() != Some(call.part("prior"))
            };
            call.is(Method::Apply)
                && call.part("config").is_null()
                && pair.deletes_after_a_create(call)
                && (pair.terraform.states.iter().any(has_that_id)
                    || pair.pulumi.calls.iter().any(finds_another))
        }),
    },
    Difference {
        name: "a read of doubtful state",
        reason: "Pulumi does not refresh before it plans. So after a failure, and before the first change under \
                 another release of the provider or another type, the bridge reads the resource.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            let converts =
                |it: &Call| it.is(Method::Move) || it.is(Method::UpgradeIdentity) || is_from_older_schema(it);
            let is_doubtful = pair.follows_a_failure
                || pair.pulumi.calls.iter().any(|it| it.subject == call.subject && converts(it));
            is_doubtful && call.is(Method::Read)
        }),
    },
    Difference {
        name: "a read before a replacement that the program did not ask for",
        reason: "Pulumi does not refresh before it plans. So before a replacement that no changed argument \
                 explains, the bridge reads the resource and plans again.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            let planned_again = call.is(Method::Plan) && pair.was_read(call, call.part("prior"));
            pair.replaces(call) && (call.is(Method::Read) || planned_again)
        }),
    },
    Difference {
        name: "ignored changes",
        reason: "Terraform validates and applies with the configuration as it is written. Pulumi's engine has \
                 put the old values in before the bridge sees it. The plans are the same.",
        rule: Rule::Normalize(|pair, _, call| {
            if call.is(Method::ValidateResource) || call.is(Method::Apply) {
                let ignored =
                    |step| matches!(step, value::Step::Key(name) if pair.ignores(&call.subject, &name));
                let config = call.part("config");
                let rest =
                    config.map_children(|step, it| if ignored(step) { Value::Null } else { it.clone() });
                call.sent.insert("config", rest);
            }
        }),
    },
    Difference {
        name: "an upgrade of an upgrade",
        reason: "Terraform keeps what an upgrade gave it, and has that upgraded next time.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            pair.pulumi.calls.iter().any(|it| upgrades_to(it, call))
        }),
    },
    Difference {
        name: "the same upgrade again",
        reason: "Pulumi stores nothing after a preview, or for a resource that does not change, so the bridge has \
                 the older state upgraded again.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            pair.terraform.calls.iter().any(|it| upgrades_to(call, it))
        }),
    },
    Difference {
        name: "stored settings",
        reason: "To destroy, Pulumi takes the provider's settings from its state, and does not check them again.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            matches!(pair.step, Step::Destroy(_)) && call.is(Method::ValidateProvider)
        }),
    },
    Difference {
        name: "early validation",
        reason: "Terraform first validates with every reference unknown. Pulumi sees no resource before its references \
                 have their values.",
        rule: Rule::AllowUnmatched(Side::Terraform, |_, call| {
            is_validation(call) && !call.part("config").is_known()
        }),
    },
    Difference {
        name: "no program in a refresh",
        reason: "Pulumi refreshes without running the program, so it validates nothing and reads no data source.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            let of_program = is_validation(call)
                || [Method::ReadData, Method::Open, Method::Close].iter().any(|it| call.is(*it));
            *pair.step == Step::Refresh && of_program
        }),
    },
    Difference {
        name: "a diff after a read",
        reason: "After a refresh or an import, Pulumi has the bridge load the new state and plan from it, to show drift.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            let was_read = |state: &Value| pair.was_read(call, state);
            (call.is(Method::Upgrade) && was_read(call.part("state")))
                || (call.is(Method::Plan) && *pair.step == Step::Refresh && was_read(call.part("prior")))
        }),
    },
    Difference {
        name: "inputs for an import",
        reason: "Pulumi wants inputs with each imported resource. The bridge derives them from its state, and \
                 validates and plans to try them out.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            let imported =
                pair.pulumi.calls.iter().any(|it| it.is(Method::Import) && it.subject == call.subject);
            let from_the_import = call.is(Method::Plan) && pair.was_read(call, call.part("prior"));
            imported && (call.is(Method::ValidateResource) || from_the_import)
        }),
    },
    Difference {
        name: "how far Terraform gets",
        reason: "When both fail, each stops asking at another point. What they apply and store is still compared.",
        rule: Rule::AllowUnmatched(Side::Terraform, asked_before_failing),
    },
    Difference {
        name: "how far Pulumi gets",
        reason: "The same, where Pulumi asks more.",
        rule: Rule::AllowUnmatched(Side::Pulumi, asked_before_failing),
    },
    Difference {
        name: "how often Terraform renews",
        reason: "That depends on how long a run lasts. Each renewal must still carry what the provider gave that tool.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| continues_a_lease(pair.terraform, call)),
    },
    Difference {
        name: "how often Pulumi renews",
        reason: "The same, where Pulumi's run lasts longer.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| continues_a_lease(pair.pulumi, call)),
    },
    Difference {
        name: "an update after a failed one",
        reason: "After a failed update Pulumi's engine always runs another. The provider applies nothing if nothing differs.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            pair.follows_a_failure && call.name == ACTION && *call.part(ACTION) == "update".into()
        }),
    },
    Difference {
        name: "a move is an update",
        reason: "Pulumi stores nothing for a resource that does not change, so a move to another type shows as an \
                 update. The provider applies nothing.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            let is_its_move = |it: &Call| it.is(Method::Move) && it.subject == type_in(&call.subject);
            call.name == ACTION
                && *call.part(ACTION) == "update".into()
                && pair.terraform.calls.iter().any(is_its_move)
        }),
    },
];

impl StepPair<'_> {
    /// What Terraform did to each resource of the call's type.
    fn actions(&self, call: &Call) -> impl Iterator<Item = &Vec<String>> {
        let actions = self.terraform.actions.iter();
        actions.filter(|(address, _)| type_in(address) == type_in(&call.subject)).map(|(_, done)| done)
    }

    fn replaces(&self, call: &Call) -> bool {
        self.actions(call).any(|done| done.len() > 1)
    }

    /// The bodies of this step's resources of a type.
    fn bodies(&self, tf_name: &str) -> impl Iterator<Item = &Json> {
        let config =
            if let Step::Plan(config) | Step::Apply(config) = self.step { config } else { &Json::Null };
        let of_type = labelled(&config["resource"]).filter(move |(name, _)| *name == tf_name);
        of_type.flat_map(|(_, named)| labelled(named)).flat_map(|(_, body)| each(body))
    }

    fn is_replaced(&self, address: &str) -> bool {
        self.terraform.actions.get(address).is_some_and(|done| done.len() > 1)
    }

    /// The resources that depend on one which either tool replaces.
    fn dependents(&self) -> impl Iterator<Item = &String> {
        let has_gone = |parent| {
            self.is_replaced(parent) || self.pulumi.actions.get(parent).is_some_and(|it| it.len() > 1)
        };
        self.dependencies.iter().filter(move |(_, parent)| has_gone(parent)).map(|(dependent, _)| dependent)
    }

    fn is_about_a_dependent(&self, call: &Call) -> bool {
        self.dependents().any(|address| type_in(address) == call.subject)
    }

    /// Only Terraform, from an unknown argument; or only Pulumi, after a read that found nothing.
    pub(super) fn dependents_replaced_by_one_tool(&self) -> impl Iterator<Item = &String> {
        self.dependents().filter(|address| {
            let has = |seen: &Observation, test: fn(&Call) -> bool| {
                seen.calls.iter().any(|call| call.subject == type_in(address) && test(call))
            };
            match (
                self.is_replaced(address),
                self.pulumi.actions.get(*address).is_some_and(|done| done.len() > 1),
            ) {
                (true, false) => has(self.terraform, |call| {
                    is_plan_from_an_object(call) && !call.part("config").is_known()
                }),
                (false, true) => has(self.pulumi, |call| {
                    call.is(Method::Read) && call.answer.first().is_some_and(Value::is_null)
                }),
                _ => false,
            }
        })
    }

    /// Whether Pulumi has deleted a resource of the call's type after it created one.
    fn deletes_after_a_create(&self, call: &Call) -> bool {
        let applies = self.pulumi.applies.iter().filter(|(address, _)| type_in(address) == call.subject);
        applies.skip_while(|(_, action)| action != "create").any(|(_, action)| action == "delete")
    }

    /// Whether a resource of this type ignores changes to the attribute, or to a part of it.
    fn ignores(&self, tf_name: &str, attribute: &str) -> bool {
        let lifecycles = self.bodies(tf_name).flat_map(|body| each(&body["lifecycle"]));
        let mut paths = lifecycles.flat_map(|lifecycle| each(&lifecycle["ignore_changes"])).map(bare);
        paths.any(|path| path == "all" || path.split(['.', '[']).next() == Some(attribute))
    }

    /// Either side's plans to keep the object that the call starts from.
    fn plans_from(&self, call: &Call) -> impl Iterator<Item = &Call> {
        self.terraform.calls.iter().chain(&self.pulumi.calls).filter(|plan| {
            plan.is(Method::Plan)
                && plan.subject == call.subject
                && !plan.part("config").is_null()
                && !plan.part("prior").is_null()
                && plan.part("prior") == call.part("prior")
        })
    }

    /// A tainted object is replaced without a plan from it.
    fn deletes_to_replace(&self, call: &Call) -> bool {
        call.part("config").is_null()
            && self.replaces(call)
            && (self.plans_from(call).next().is_some() || self.actions(call).all(|done| *done != ["delete"]))
    }

    /// Whether this is a state that the provider gave Pulumi in this step.
    fn was_read(&self, call: &Call, state: &Value) -> bool {
        let reads = self.pulumi.calls.iter().filter(|it| it.is(Method::Read) || it.is(Method::Upgrade));
        let mut reads = reads.filter(|read| read.subject == call.subject);
        reads.clone().any(|read| read.is(Method::Read))
            && reads.any(|read| call.schema.block.with_empty_blocks(&read.answer[0]) == *state)
    }
}

fn asked_before_failing(pair: &StepPair<'_>, call: &Call) -> bool {
    let changes =
        call.is(Method::Apply) || call.is(Method::InvokeAction) || [ACTION, STATE].contains(&call.name);
    pair.terraform.error.is_some() && pair.pulumi.error.is_some() && !changes
}

/// Whether the call is a renewal with private bytes from one of the tool's own answers.
fn continues_a_lease(seen: &Observation, call: &Call) -> bool {
    let mut grants = seen.calls.iter().filter(|it| it.is(Method::Open) || it.is(Method::Renew));
    call.is(Method::Renew)
        && grants.any(|it| it.subject == call.subject && it.answer[1] == *call.part("private"))
}

/// Whether both are upgrades, and the second starts from what the first gave.
fn upgrades_to(first: &Call, second: &Call) -> bool {
    first.is(Method::Upgrade)
        && second.is(Method::Upgrade)
        && first.subject == second.subject
        && first.schema.block.with_empty_blocks(&first.answer[0]) == *second.part("state")
}

fn is_plan_from_an_object(call: &Call) -> bool {
    call.is(Method::Plan) && !call.part("prior").is_null()
}

fn is_from_older_schema(call: &Call) -> bool {
    call.is(Method::Upgrade) && *call.part("version") != call.schema.version.into()
}

fn is_validation(call: &Call) -> bool {
    call.name.starts_with("Validate")
}

fn forget_private(call: &mut Call) {
    call.sent.extend([("private", Value::Null), ("identity", Value::Null)]);
}

/// The value without the types of the dynamic values that `chosen` accepts.
fn untyped(value: &Value, chosen: &dyn Fn(&Value) -> bool) -> Value {
    let bare = if chosen(value) { value.without_type() } else { value };
    bare.map_children(|_, child| untyped(child, chosen))
}

/// A walk along the schema drops an output that the schema lacks, which must stay to be noticed.
fn with_strays(state: &Value, walked: &Value) -> Value {
    Value::map(state.fields().clone().into_iter().chain(walked.fields().clone()))
}

fn rounded(value: &Value) -> Value {
    match value {
        Value::Number(number) => Number::from_f64(number.to_f64()).map_or(Value::Null, Value::Number),
        other => other.map_children(|_, child| rounded(child)),
    }
}
