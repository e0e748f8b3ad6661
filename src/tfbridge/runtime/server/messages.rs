//! The engine's messages, to and from what the bridge takes and gives.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;
use std::time::Duration;

use bytes::Bytes;
use prost::Message;
use tonic::{Code, Status};

use super::rpc::check_request::autonaming_options::Mode;
use super::rpc::diff_response::DiffChanges;
use super::rpc::list_response::{Computed, Continuation, Response as Listed, Result as ListResult};
use super::rpc::property_diff::Kind;
use super::rpc::{self, check_request};
use crate::shim::plugin::protocol::wellknown;
use crate::shim::schema;
use crate::shim::threads::aside_if_large;
use crate::tfbridge::pulumi::project_file::ProjectFile;
use crate::tfbridge::pulumi::property::{Property, wire};
use crate::tfbridge::resource::diff::{Change, ChangeKind, DiffResult};
use crate::tfbridge::resource::inputs::auto_name::Policy;
use crate::tfbridge::resource::messages::failure_property;
use crate::tfbridge::runtime::bridge::{Call, Existing, Page};

const LONGEST_ERROR: usize = 128 << 10;

pub(super) async fn decode(bytes: Bytes) -> Result<Property, Status> {
    let decoded = aside_if_large(bytes.len(), move || wire::decode(&bytes)).await.map_err(panicked)?;
    decoded.map(Property::Object).map_err(|error| Status::invalid_argument(error.to_string()))
}

pub(super) fn panicked<E>(_: E) -> Status {
    Status::internal("pulumi-tfbridge has panicked; please report this bug")
}

pub(super) fn encode(object: &Property) -> Bytes {
    wire::encode(object.members())
}

/// The YAML host previews an output that is absent as unknown, and so what refers to it as changing. Other
/// languages go without the nulls: a TypeScript program expects `undefined` there.
pub(super) fn encode_outputs(call: &Call, mut outputs: Property) -> Bytes {
    static IS_YAML: LazyLock<bool> = LazyLock::new(
        || matches!(ProjectFile::find(), Ok(Some(project)) if project.runtime() == Some("yaml")),
    );
    if let (Property::Object(members), true) =
        (&mut outputs, call.entity.kind == schema::Kind::Resource && *IS_YAML)
    {
        for field in call.entity.object().visible().filter(|field| !field.write_only) {
            members.entry(field.name.clone()).or_default();
        }
    }
    encode(&outputs)
}

pub(super) async fn existing(id: String, outputs: Bytes, inputs: Option<Bytes>) -> Result<Existing, Status> {
    Ok(Existing {
        id,
        outputs: decode(outputs).await?,
        inputs: if let Some(inputs) = inputs { decode(inputs).await? } else { Property::Null },
    })
}

/// Zero means that the program set none.
pub(super) fn timeout(seconds: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds).ok().filter(|timeout| !timeout.is_zero())
}

pub(super) fn naming_policy(options: Option<check_request::AutonamingOptions>) -> Policy {
    match options {
        Some(options) if options.mode() == Mode::Disable => Policy::Disabled,
        Some(options) if options.proposed_name.is_empty() => Policy::Default,
        Some(options) if options.mode() == Mode::Enforce => Policy::Enforced(options.proposed_name),
        Some(options) => Policy::Proposed(options.proposed_name),
        None => Policy::Default,
    }
}

/// Cut to fit a header, which is where an error travels. One that is too large closes the engine's connection.
fn reasons(call: &Call) -> Vec<String> {
    let (mut reasons, mut room) = (Vec::new(), LONGEST_ERROR);
    for error in call.diags.errors() {
        let reason = call.describe(error);
        if reason.len() > room {
            let head: String =
                reason.char_indices().take_while(|(at, _)| *at < room).map(|(_, letter)| letter).collect();
            reasons.push(format!("{head} [the rest is cut]"));
            break;
        }
        room -= reason.len();
        reasons.push(reason);
    }
    reasons
}

/// The errors of a call. The engine leaves the stack as it was.
pub(super) fn failure(call: &Call) -> Status {
    Status::unknown(reasons(call).join("\n"))
}

/// The errors of a check, which the engine shows as faults in the program.
pub(super) fn check_failures(call: &Call, inputs: &Property) -> Vec<rpc::CheckFailure> {
    let failure = |error| {
        let property = failure_property(&call.entity, error, inputs);
        let reason = call.describe(error);
        let reason =
            reason.strip_prefix(&format!("{property}: ")).map_or_else(|| reason.clone(), str::to_owned);
        rpc::CheckFailure { property, reason }
    };
    call.diags.errors().map(failure).collect()
}

/// The errors of a call, with a resource that the engine must store all the same.
pub(super) fn partial_failure(
    call: &Call,
    id: String,
    outputs: &Property,
    refresh_before_update: bool,
) -> Status {
    let reasons = reasons(call);
    let message = reasons.join("\n");
    let resource = rpc::ErrorResourceInitFailed {
        id,
        properties: Some(encode(outputs)),
        reasons,
        inputs: None,
        refresh_before_update,
    };
    let detail = wellknown::Any {
        type_url: "type.googleapis.com/pulumirpc.ErrorResourceInitFailed".into(),
        value: resource.encode_to_vec().into(),
    };
    let status =
        wellknown::Status { code: Code::Unknown.into(), message: message.clone(), details: vec![detail] };
    Status::with_details(Code::Unknown, message, status.encode_to_vec().into())
}

pub(super) fn diff_response(result: &DiffResult) -> rpc::DiffResponse {
    let roots = |changes: &mut dyn Iterator<Item = &Change>| {
        let roots: BTreeSet<_> = changes.filter_map(|change| change.path.root()).collect();
        roots.into_iter().map(str::to_owned).collect::<Vec<_>>()
    };
    let detail = |change: &Change, input_diff| {
        let kind = match (change.kind, change.replaces) {
            (ChangeKind::Add, false) => Kind::Add,
            (ChangeKind::Add, true) => Kind::AddReplace,
            (ChangeKind::Delete, false) => Kind::Delete,
            (ChangeKind::Delete, true) => Kind::DeleteReplace,
            (ChangeKind::Update, false) => Kind::Update,
            (ChangeKind::Update, true) => Kind::UpdateReplace,
        };
        (change.path.to_string(), rpc::PropertyDiff { kind: kind.into(), input_diff })
    };
    let replaces = roots(&mut result.all().filter(|change| change.replaces));
    let detailed_diff: HashMap<_, _> = (result.changes.iter().map(|change| detail(change, false)))
        .chain(result.input_changes.iter().map(|change| detail(change, true)))
        .collect();
    // Given a detailed diff with no path, the CLI prints all the old inputs, and one may have just become secret.
    // Given none, it prints those in `diffs`. The empty name is no input's, and no `replaceOnChanges` matches it.
    let has_detailed_diff = !(result.has_changes() && detailed_diff.is_empty());
    rpc::DiffResponse {
        changes: if result.has_changes() { DiffChanges::DiffSome } else { DiffChanges::DiffNone }.into(),
        delete_before_replace: result.delete_first,
        replaces,
        diffs: if has_detailed_diff { roots(&mut result.all()) } else { vec![String::new()] },
        detailed_diff,
        has_detailed_diff,
    }
}

/// Without a page, the query is not known yet.
pub(super) fn list_responses(page: Option<Page>) -> Vec<Result<rpc::ListResponse, Status>> {
    let wrap = |item| Ok(rpc::ListResponse { response: Some(item) });
    let Some(page) = page else { return vec![wrap(Listed::Computed(Computed {}))] };
    let results = page.results.into_iter().map(|(id, name)| Listed::Result(ListResult { id, name }));
    let more = page.continuation.map(|continuation_token| Continuation { continuation_token });
    results.chain(more.map(Listed::Continuation)).map(wrap).collect()
}
