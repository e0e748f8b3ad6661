//! Invoke: data sources, ephemeral resources and provider functions.

use super::write::warn_of_rounding;
use super::{Bridge, Call};
use crate::shim::diagnostics::Diagnostic;
use crate::shim::provider::Outcome;
use crate::shim::schema::Kind;
use crate::shim::value::{Step, Value};
use crate::shim::variables;
use crate::tfbridge::mapping::convert::{Strictness, is_rounded, to_property};
use crate::tfbridge::mapping::{Details, Shape, Signature};
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::inputs::apply_defaults;
use crate::tfbridge::resource::state;

impl Bridge {
    /// The arguments as a configuration that the provider has accepted.
    pub async fn check_arguments(&self, call: &mut Call, arguments: &mut Property) -> Outcome<Value> {
        let entity = call.entity.clone();
        if matches!(entity.kind, Kind::Resource | Kind::Action) {
            return Err(call.diags.fail(format!("{} is a resource, not a function", entity.token)));
        }
        apply_defaults(&entity.shape, arguments, variables::get);
        self.prepare(call, arguments, &Property::Null).await?;
        let config = call.convert(arguments, Strictness::Strict)?;
        let (server, _) = self.server(entity.kind, &entity, &mut call.diags)?;
        server.validate(entity.kind, &entity.tf_name, &config, &mut call.diags).await.map(|()| config)
    }

    /// With `hidden`, every result is secret: any of them may be made from a secret argument.
    pub async fn invoke(
        &self,
        call: &mut Call,
        arguments: &Property,
        config: &Value,
        hidden: bool,
    ) -> Outcome<Property> {
        let entity = call.entity.clone();
        if !config.is_known() {
            // Terraform waits for the arguments. An empty answer is how the engine says the same.
            return Ok([].into());
        }
        let mut results = if let Details::Function(signature) = &entity.details {
            self.call_function(call, signature, config).await?
        } else {
            let (server, _) = self.server(entity.kind, &entity, &mut call.diags)?;
            let object = if entity.kind == Kind::Ephemeral {
                self.leases.open(server, call, config, &self.notify).await?
            } else {
                server.read_data(&entity.tf_name, config, &mut call.diags).await?
            };
            require_known(call, &object, false)?;
            warn_of_rounding(call, &object);
            state::visible(&entity, &object, &call.marks(arguments)).0
        };
        call.register_secrets(&results);
        if entity.kind == Kind::DataSource && !hidden && wants_unmarked_results() {
            return Ok(Property::from_json(&results.to_plain_json()));
        }
        if let (Property::Object(members), true) = (&mut results, hidden || entity.kind == Kind::Ephemeral) {
            for (_, member) in members {
                *member = std::mem::take(member).secret();
            }
        }
        Ok(results)
    }

    async fn call_function(
        &self,
        call: &mut Call,
        signature: &Signature,
        config: &Value,
    ) -> Outcome<Property> {
        let mut arguments: Vec<Value> = signature.order.iter().map(|name| config.get(name).clone()).collect();
        if signature.variadic {
            let further = arguments.pop().unwrap_or_default();
            arguments.extend_from_slice(further.items());
        }
        let (server, _) = self.server(Kind::Function, &call.entity, &mut call.diags)?;
        let result =
            server.call(&call.entity.tf_name, &arguments, &mut call.diags).await?.map_err(|error| {
                let name = error
                    .argument
                    .and_then(|position| signature.order.get(position).or(signature.order.last()));
                call.diags.fail(Diagnostic::error(error.text).at(name.map(Step::from).into_iter().collect()))
            })?;
        require_known(call, &result, true)?;
        if is_rounded(&signature.result, &result) {
            call.diags.warn(
                "the result has more digits than Pulumi's numbers hold, so the program sees it rounded",
            );
        }
        Ok(match (&signature.result, to_property(&signature.result, &result)) {
            (Shape::Object(_), Property::Null) => [].into(),
            (Shape::Object(_), members) => members,
            (_, other) => [("result", other)].into(),
        })
    }
}

/// Go's SDK refuses a secret in the result of a plain call, and the request does not say which form the
/// program used. A Go program written for the peer, which marks nothing, can ask for the same.
fn wants_unmarked_results() -> bool {
    variables::get("TFBRIDGE_UNMARKED_RESULTS").is_some_and(|setting| setting.eq_ignore_ascii_case("true"))
}

fn require_known(call: &mut Call, result: &Value, may_be_null: bool) -> Outcome<()> {
    if result.is_known() && (may_be_null || !result.is_null()) {
        return Ok(());
    }
    let error = Diagnostic::error("the provider's result is null or unknown")
        .at(result.first_unknown().unwrap_or_default());
    Err(call.diags.fail(error.detail("This is a bug in the provider; please report it there.")))
}
