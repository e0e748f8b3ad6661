//! An object of the state file, at its provider's schema version.

use std::sync::Arc;

use super::packages::ProjectPackage;
use super::{MigrateError, Migrated, refuse, sensitive};
use crate::shim::diagnostics::Diagnostics;
use crate::shim::lifecycle::Resource;
use crate::shim::provider::{Outcome, Stored};
use crate::shim::schema::Kind;
use crate::shim::tfstate::Object;
use crate::shim::value::{Value, json};
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::mapping::convert::to_property;
use crate::tfbridge::package::LoadedPackage;
use crate::tfbridge::pulumi::property::Property;
use crate::tfbridge::resource::messages::describe;

pub(super) struct Current<'a> {
    pub entity: Arc<Entity>,
    pub resource: Resource<'a>,
    pub stored: Stored,
    pub value: Value,
    /// The value with the marks that Terraform and the schema give it.
    pub marked: Property,
}

pub(super) fn resource<'a>(
    loaded: &'a LoadedPackage,
    object: &'a Object,
) -> Migrated<(Arc<Entity>, Resource<'a>)> {
    let type_name = &object.address.type_name;
    let found =
        loaded.package.by_name(Kind::Resource, type_name).zip(loaded.mux.route(Kind::Resource, type_name));
    let Some((entry, (_, server))) = found else { return refuse(format!("the provider has no {type_name}")) };
    Ok((loaded.package.entity(entry)?, Resource::new(&**server, type_name)?))
}

pub(super) async fn read<'a>(object: &'a Object, package: &'a ProjectPackage) -> Migrated<Current<'a>> {
    let ((entity, resource), mut diags) = (resource(&package.loaded, object)?, Diagnostics::default());
    let (stored, value) = upgraded(object, &resource, &mut diags).await.map_err(|_| {
        let errors: Vec<_> = diags.errors().map(|error| describe(&entity, error, &package.loaded.redactor)).collect();
        MigrateError::Refused(format!(
            "{}: {} cannot read its state: {}\nUse the provider's version that wrote it, or let Terraform upgrade it \
             with `terraform apply -refresh-only`.",
            object.address,
            package.loaded.addresses.join(" or "),
            errors.join("\n"),
        ))
    })?;
    let mut marked = to_property(&entity.shape, &value);
    sensitive::mark(&entity.shape, &object.sensitive, &mut marked);
    Ok(Current { entity, resource, stored, value, marked })
}

/// Only state that does not fit the provider's schema version goes through the provider.
async fn upgraded(
    object: &Object,
    resource: &Resource<'_>,
    diags: &mut Diagnostics,
) -> Outcome<(Stored, Value)> {
    let (mut stored, block) = (object.stored.clone(), &resource.schema.block);
    if stored.state.version == resource.schema.version {
        json::retain_declared(&mut stored.state.json, block.ty());
        if let Ok(value) = json::decode(&stored.state.json, block.ty()) {
            return Ok((stored, block.with_empty_blocks(&value)));
        }
    }
    // The identity keeps its version, and is upgraded when it is first used.
    let identity = stored.identity.take();
    let instance = resource.load(stored, diags).await?;
    Ok((Stored { identity, ..resource.store(&instance) }, instance.state))
}
