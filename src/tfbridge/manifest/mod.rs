//! What a package's author says beyond the provider's schema, as data.

mod overrides;

pub use overrides::{
    AssetForm, AutoName, AutoNameRule, DefaultRule, EntityRules, FieldRules, Overrides, ReplaceOrder,
};
