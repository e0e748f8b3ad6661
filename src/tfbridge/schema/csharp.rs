//! Other names, for C# alone, where the usual one would not compile.

use super::spec::{CSharpProperty, Properties, PropertyLanguage};
use crate::tfbridge::mapping::names::upper_first;

/// The classes that the generator makes of one thing, and what it uses in them.
pub struct Classes {
    suffixes: &'static [&'static str],
    members: &'static [&'static str],
}

pub const RESOURCE: Classes = Classes {
    suffixes: &["", "Args", "State"],
    members: &["Empty", "Get", "MakeResourceOptions", "Utilities"],
};
pub const INPUT_TYPE: Classes = Classes { suffixes: &["", "Args", "GetArgs"], members: &["Empty"] };
pub const OUTPUT_TYPE: Classes = Classes { suffixes: &["", "Result"], members: &[] };

/// A member cannot have the name of its class, nor one that the generator uses there.
pub fn rename_members(properties: &mut Properties<'_>, class: &str, classes: &Classes) {
    let is_taken = |name: &&str| {
        let suffix = name.split_at_checked(class.len()).filter(|(start, _)| is_member(start, class));
        suffix.is_some_and(|(_, suffix)| classes.suffixes.contains(&suffix))
            || classes.members.iter().any(|member| is_member(name, member))
    };
    for name in properties.keys().copied().filter(is_taken).collect::<Vec<_>>() {
        let mut other = upper_first(name) + "Value";
        while properties.keys().any(|sibling| is_member(sibling, &other)) {
            other.push('_');
        }
        if let Some(property) = properties.get_mut(name) {
            property.language = Some(PropertyLanguage { csharp: CSharpProperty { name: other } });
        }
    }
}

fn is_member(property: &str, member: &str) -> bool {
    property.eq_ignore_ascii_case(member) && property.get(1..) == member.get(1..)
}
