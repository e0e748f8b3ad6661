//! Whether a replacement deletes or creates first.

use crate::tfbridge::mapping::overrides::ReplaceOrder;

/// An order, with its reason.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Terraform's rule: most objects are unique by something that the new one shares.
    DeleteFirst,
    /// The new object gets another generated name, so both can exist at once.
    FreshName,
    /// The package's manifest says so.
    Manifest(ReplaceOrder),
    /// There is no old object. Deleting first makes the engine ask about what depended on it.
    Gone,
}

impl Order {
    pub fn of(manifest: Option<ReplaceOrder>, fresh_name: bool, is_gone: bool) -> Self {
        match (is_gone, manifest, fresh_name) {
            (true, ..) => Self::Gone,
            (_, Some(order), _) => Self::Manifest(order),
            (_, None, true) => Self::FreshName,
            (_, None, false) => Self::DeleteFirst,
        }
    }

    pub fn deletes_first(self) -> bool {
        !matches!(self, Self::FreshName | Self::Manifest(ReplaceOrder::CreateFirst))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_fresh_name_or_the_manifest_creates_first() {
        let (create, delete) = (Some(ReplaceOrder::CreateFirst), Some(ReplaceOrder::DeleteFirst));
        for (manifest, fresh_name, is_gone, deletes_first) in [
            (None, false, false, true),
            (None, true, false, false),
            (create, false, false, false),
            (delete, true, false, true),
            (None, true, true, true),
            (create, true, true, true),
        ] {
            let order = Order::of(manifest, fresh_name, is_gone);
            assert_eq!(order.deletes_first(), deletes_first, "{order:?}");
        }
    }
}
