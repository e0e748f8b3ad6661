//! A Terraform object as a Pulumi resource.

use std::sync::Arc;

use crate::shim::tfstate::Object;
use crate::tfbridge::importer::Derived;
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::pulumi::property::Property;

pub(super) struct ImportedResource<'a> {
    pub object: &'a Object,
    pub entity: Arc<Entity>,
    pub urn: String,
    pub provider_urn: String,
    pub dependencies: Vec<String>,
    pub id: String,
    pub outputs: Property,
    pub derived: Derived,
}
