//! Every way in which the bridge's calls may differ from Terraform's, and why. Anything else is a mismatch.

use std::collections::{BTreeSet, HashSet};

use super::order::Inversion;
use super::pair::{Side, StepPair, is_plan_from_an_object, without_null_entries};
use super::predicates::{
    asked_before_failing, continues_a_lease, forget_private, is_declared, is_from_older_schema, is_idle,
    is_of_the_program, is_validation, rounded, undeclared, untyped, upgrades_to, with_strays, write_only,
};
use super::{ACTION, STATE, Step, type_in};
use crate::shim::plugin::protocol::Method;
use crate::shim::record::Call;
use crate::shim::schema::Field;
use crate::shim::value::{self, Value};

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
    /// The program makes up for it at these addresses.
    Translated(for<'a> fn(&StepPair<'a>) -> &'a BTreeSet<String>),
    /// Values lose it when they are decoded.
    Decoding,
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
            let mut plans =
                [Side::Terraform, Side::Pulumi].into_iter().flat_map(|side| pair.beside(side, call));
            let was_unsure =
                plans.any(|plan| is_plan_from_an_object(plan) && !plan.part("config").is_known());
            is_plan_from_an_object(call)
                && call.part("config").is_known()
                && pair.replaces(call)
                && was_unsure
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
            let was_read = !call.owners.is_disjoint(&pair.history.read);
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
            let is_of_the_change = call.name == ACTION || call.is(Method::Plan) || call.is(Method::Apply);
            is_of_the_change && call.owners.iter().any(|owner| pair.is_replaced_by_one_tool(owner))
        }),
    },
    Difference {
        name: "a dependent that goes late",
        reason: "Pulumi deletes a dependent before its parent's replacement only if an input certainly changes. \
                 Otherwise it decides once the new parent exists.",
        rule: Rule::AllowReordered(|pair, it| {
            it.is_late && it.dependent.1 == "delete" && pair.terraform.replaces(&it.parent.0)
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
                    || pair.beside(Side::Pulumi, call).any(finds_another))
        }),
    },
    Difference {
        name: "a read of doubtful state",
        reason: "Pulumi does not refresh before it plans. So after a failure, and before the first change under \
                 another release of the provider or another type, the bridge reads the resource.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            let converts =
                |it: &Call| it.is(Method::Move) || it.is(Method::UpgradeIdentity) || is_from_older_schema(it);
            let is_doubtful = !call.owners.is_disjoint(&pair.history.doubtful)
                || pair.beside(Side::Pulumi, call).any(converts);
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
                let ignored = |step| matches!(step, value::Step::Key(name) if pair.ignores(call, &name));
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
            pair.beside(Side::Pulumi, call).any(|it| upgrades_to(it, call))
        }),
    },
    Difference {
        name: "the same upgrade again",
        reason: "Pulumi stores nothing after a preview, or for a resource that does not change, so the bridge has \
                 the older state upgraded again.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            pair.beside(Side::Terraform, call).any(|it| upgrades_to(call, it))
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
            *pair.step == Step::Refresh && is_of_the_program(call)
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
            // Inputs that the provider refuses are never planned, so nothing ties them to their instance.
            let is_its = |it: &Call| {
                it.subject == call.subject && (call.owners.is_empty() || !it.owners.is_disjoint(&call.owners))
            };
            let imported = pair.pulumi.calls.iter().any(|it| it.is(Method::Import) && is_its(it));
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
            pair.history.doubtful.contains(&call.subject)
                && call.name == ACTION
                && *call.part(ACTION) == "update".into()
        }),
    },
    Difference {
        name: "a move is an update",
        reason: "Pulumi stores nothing for a resource that does not change, so a move to another type shows as an \
                 update. The provider applies nothing.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            call.name == ACTION
                && *call.part(ACTION) == "update".into()
                && pair.beside(Side::Terraform, call).any(|it| it.is(Method::Move))
        }),
    },
    Difference {
        name: "a triggered replacement",
        reason: "Pulumi's engine replaces a resource whose trigger has changed without asking the bridge for a plan from \
                 the old object.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            let keeps_it = is_plan_from_an_object(call) && !call.part("config").is_null();
            keeps_it && pair.replaces(call) && !call.owners.is_disjoint(&pair.triggered)
        }),
    },
    Difference {
        name: "an action planned again",
        reason: "Terraform plans an action once, with unknowns if need be. The bridge validates and plans it again \
                 before it runs it.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| {
            let is_its_run =
                |it: &Call| it.is(Method::InvokeAction) && it.part("config") == call.part("config");
            (call.is(Method::ValidateAction) || call.is(Method::PlanAction))
                && pair.beside(Side::Pulumi, call).any(is_its_run)
        }),
    },
    Difference {
        name: "a change that no plan showed",
        reason: "Where a provider plans no change while an argument is unknown, Terraform makes none until its next \
                 run. Pulumi asks again once it is known, and may update or replace the resource.",
        rule: Rule::AllowOnEitherSide(|pair, call| {
            // Terraform's own plan must still have its equal.
            call.part("config").is_known() && call.owners.iter().any(|owner| pair.is_changed_unplanned(owner))
        }),
    },
    Difference {
        name: "null entries",
        reason: "Pulumi's SDKs drop a map's null entries, so no program can send one.",
        rule: Rule::Normalize(|_, _, call| {
            for part in ["config", "prior", "proposed", "planned", STATE] {
                let ty = call.schema.block.ty();
                call.sent.entry(part).and_modify(|it| *it = without_null_entries(it, ty));
            }
        }),
    },
    Difference {
        name: "an update for a null entry",
        reason: "For the same reason, Pulumi sees no change where only such an entry comes or goes.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            (call.name == ACTION || call.is(Method::Apply))
                && call.owners.iter().any(|owner| pair.changes_only_null_entries(owner))
        }),
    },
    Difference {
        name: "a data source that waits",
        reason: "Terraform puts off a read that depends on a pending change. Pulumi's YAML host reads as soon as the \
                 arguments are known, so the test's program holds the read back. A program of yours must do so too.",
        rule: Rule::Translated(|pair| &pair.terraform.deferred),
    },
    Difference {
        name: "a value that Terraform worked out",
        reason: "It was unknown in the plan, and is no plain reference: it came through a function, or from another \
                 provider. Pulumi's preview gets an unknown, and its update the value from Terraform's run.",
        rule: Rule::Translated(|pair| &pair.terraform.copied),
    },
    Difference {
        name: "a value that is new each time",
        reason: "An ephemeral value may differ between Terraform's plan and its apply. Pulumi gets the last one for both.",
        rule: Rule::AllowOnEitherSide(|pair, call| {
            let plans = pair.beside(Side::Terraform, call).filter(|it| it.is(Method::Plan));
            let given = plans.map(write_only).filter(|values| values.iter().all(Value::is_known));
            pair.terraform.is_evaluated
                && (call.is(Method::Plan) || is_validation(call))
                && given.collect::<HashSet<_>>().len() > 1
        }),
    },
    Difference {
        name: "declared types",
        reason: "Where the schema takes any type, Terraform can send a list, a set or a map. A program has only what \
                 Terraform calls tuples and objects.",
        rule: Rule::Normalize(|pair, _, call| {
            let has_any_type = pair.terraform.is_evaluated && call.schema.block.ty().has_dynamic();
            if has_any_type && pair.beside(Side::Terraform, call).any(|it| is_declared(it.part("config"))) {
                call.sent.values_mut().for_each(|part| *part = undeclared(part));
            }
        }),
    },
    Difference {
        name: "provider_meta",
        reason: "A module can attach values to the calls about its resources, such as a user agent. Pulumi has no modules.",
        rule: Rule::Normalize(|pair, side, call| {
            if let (Side::Terraform, Value::Map(_)) = (side, call.part("meta")) {
                let plain = pair.pulumi.calls.iter().find(|it| it.name == call.name);
                call.sent.insert("meta", plain.map_or(Value::Null, |it| it.part("meta").clone()));
            }
        }),
    },
    Difference {
        name: "no program in a destroy",
        reason: "Terraform evaluates a configuration to destroy it. Pulumi does not run the program.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            matches!(pair.step, Step::Destroy(_)) && pair.terraform.is_evaluated && is_of_the_program(call)
        }),
    },
    Difference {
        name: "a block that is only validated",
        reason: "Terraform validates every block, even one that has no instance or that it does not read yet. Pulumi \
                 hears only of what a program makes or reads.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            let uses_it = |it: &Call| {
                !is_validation(it) && it.subject == call.subject && it.part("config") == call.part("config")
            };
            let may_be_unused =
                pair.terraform.is_evaluated || !call.owners.is_disjoint(&pair.terraform.deferred);
            is_validation(call) && may_be_unused && !pair.terraform.calls.iter().any(uses_it)
        }),
    },
    Difference {
        name: "settings that are not known yet",
        reason: "Terraform plans with a provider whose settings hold unknowns. The test's program has their values.",
        rule: Rule::AllowUnmatched(Side::Terraform, |_, call| {
            call.is(Method::Configure) && !call.part("config").is_known()
        }),
    },
    Difference {
        name: "a provider that Terraform leaves idle",
        reason: "Terraform needs no settings to call a function. Pulumi configures each provider that a program has.",
        rule: Rule::AllowUnmatched(Side::Pulumi, |pair, call| is_idle(pair, Side::Pulumi, call)),
    },
    Difference {
        name: "a provider that Pulumi leaves idle",
        reason: "To refresh or destroy, Pulumi starts only the providers that have resources.",
        rule: Rule::AllowUnmatched(Side::Terraform, |pair, call| {
            matches!(pair.step, Step::Refresh | Step::Destroy(_)) && is_idle(pair, Side::Terraform, call)
        }),
    },
];
