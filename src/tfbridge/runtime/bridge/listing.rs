//! List: the resources of a type that exist, with IDs that import them.

use std::sync::Arc;

use serde_json::Value as Json;

use super::{Bridge, Call, convert};
use crate::shim::diagnostics::{Diagnostics, OrFail};
use crate::shim::provider::Outcome;
use crate::shim::schema::Kind;
use crate::shim::value::{Value, json};
use crate::tfbridge::mapping::Details;
use crate::tfbridge::mapping::convert::Strictness;
use crate::tfbridge::mapping::convert::secrets::{mark_sensitive, register_secrets};
use crate::tfbridge::pulumi::property::Property;

/// What "no limit" is sent as. Providers pass the limit on to APIs that take 32 bits.
const NO_LIMIT: i64 = i32::MAX as i64;

pub struct Page {
    /// Each resource's ID and display name.
    pub results: Vec<(String, String)>,
    pub continuation: Option<String>,
}

/// Providers do not page, so the last listing is kept until its pages have been fetched.
pub(super) struct CachedListing {
    request: (String, Value, i64),
    results: Arc<[(String, String)]>,
}

impl Bridge {
    /// `None` while the query is not known. A continuation is the position of the next result.
    pub async fn list(
        &self,
        call: &mut Call,
        mut query: Property,
        limit: i64,
        page_size: i64,
        continuation: &str,
    ) -> Outcome<Option<Page>> {
        let entity = call.entity.clone();
        let Details::Resource { query: Some(shape), .. } = &entity.details else {
            return Err(call.diags.fail(format!("the provider cannot list {}", entity.token)));
        };
        let start = if continuation.is_empty() { Ok(0) } else { continuation.parse::<usize>() };
        let start = start
            .map_err(|_| "the continuation token is not one that this provider gave")
            .or_fail(&mut call.diags)?;
        mark_sensitive(shape, &mut query);
        register_secrets(&call.redactor, shape, &query);
        let mut faults = Diagnostics::default();
        let config = convert(shape, &query, Strictness::Strict, &mut faults).inspect_err(|_| {
            for fault in faults {
                call.diags.fail(format!("query {}: {}", shape.pulumi_path(&fault.path), fault.summary));
            }
        })?;
        if !config.is_known() {
            return Ok(None);
        }

        let request = (entity.token.clone(), config, if limit < 1 { NO_LIMIT } else { limit });
        let kept = self.run().listing.take().filter(|kept| start > 0 && kept.request == request);
        let all = if let Some(kept) = kept {
            kept.results
        } else {
            self.fetch(call, &request.1, request.2).await?
        };
        let size = usize::try_from(page_size).ok().filter(|&size| size > 0).unwrap_or(usize::MAX);
        let results: Vec<_> = all.iter().skip(start).take(size).cloned().collect();
        let next = Some(start.saturating_add(size)).filter(|&next| next < all.len());
        if next.is_some() {
            self.run().listing = Some(CachedListing { request, results: all });
        }
        Ok(Some(Page { results, continuation: next.map(|next| next.to_string()) }))
    }

    async fn fetch(&self, call: &mut Call, config: &Value, limit: i64) -> Outcome<Arc<[(String, String)]>> {
        let entity = call.entity.clone();
        let (resource, _) = self.resource(&entity, &mut call.diags)?;
        let identity = resource
            .identity
            .ok_or("the provider lists a resource that has no identity")
            .or_fail(&mut call.diags)?;
        let (server, _) = self.server(Kind::List, &entity, &mut call.diags)?;
        let id = |found: &Value| {
            let mut members = json::encode(found, identity.block.ty());
            if let Json::Object(members) = &mut members {
                members.retain(|_, member| !member.is_null());
            }
            members.to_string()
        };
        let listed = server.list(&entity.tf_name, config, limit, &mut call.diags).await?;
        Ok(listed
            .into_iter()
            .map(|found| (id(&found.identity), call.redactor.redact(&found.display_name)))
            .collect())
    }
}
