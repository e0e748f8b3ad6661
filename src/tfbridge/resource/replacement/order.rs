//! Whether a replacement deletes or creates first.

use crate::tfbridge::mapping::overrides::ReplaceOrder;

/// What decides where the manifest has no rule for the resource.
#[derive(Clone, Copy, Debug)]
pub enum Convention {
    /// Terraform deletes first: most objects are unique by something that the new one shares. With a `fresh_name`,
    /// a generated one that the old object does not have, both can exist at once.
    Terraform { fresh_name: bool },
    /// A static package creates first, unless it knows that the two objects would collide.
    Static { would_collide: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    DeleteFirst,
    CreateFirst,
    /// There is no old object. Deleting first makes the engine ask about what depended on it.
    Gone,
}

impl Order {
    pub fn of(manifest: Option<ReplaceOrder>, convention: Convention, is_gone: bool) -> Self {
        match (manifest, convention) {
            _ if is_gone => Self::Gone,
            (Some(ReplaceOrder::CreateFirst), _)
            | (
                None,
                Convention::Terraform { fresh_name: true } | Convention::Static { would_collide: false },
            ) => Self::CreateFirst,
            _ => Self::DeleteFirst,
        }
    }

    pub fn deletes_first(self) -> bool {
        self != Self::CreateFirst
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manifest_outweighs_the_convention() {
        let (create, delete) = (Some(ReplaceOrder::CreateFirst), Some(ReplaceOrder::DeleteFirst));
        let [same_name, fresh_name] = [false, true].map(|fresh_name| Convention::Terraform { fresh_name });
        let [apart, colliding] = [false, true].map(|would_collide| Convention::Static { would_collide });
        for (manifest, convention, is_gone, deletes_first) in [
            (None, same_name, false, true),
            (None, fresh_name, false, false),
            (None, apart, false, false),
            (None, colliding, false, true),
            (create, same_name, false, false),
            (create, colliding, false, false),
            (delete, fresh_name, false, true),
            (delete, apart, false, true),
            (None, fresh_name, true, true),
            (create, apart, true, true),
        ] {
            let order = Order::of(manifest, convention, is_gone);
            assert_eq!(order.deletes_first(), deletes_first, "{manifest:?} {convention:?}");
        }
    }
}
