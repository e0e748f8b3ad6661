//! Keeping secrets out of the changes that the bridge names and puts into words.

use super::{Change, ChangeKind};
use crate::tfbridge::mapping::Shape;
use crate::tfbridge::mapping::convert::SecretMatcher;
use crate::tfbridge::mapping::convert::secrets::{Part, map_keys};
use crate::tfbridge::pulumi::property::{Property, Segment};

/// Marks the copies of secrets in the values to be quoted, and ends each path before a secret key.
pub fn hide_secrets(shape: &Shape, changes: &mut Vec<Change>, matcher: &SecretMatcher) {
    for change in changes.iter_mut() {
        let secret_key = map_keys(shape, &change.path).find(|(_, key)| matcher.matches(Part::Key(key)));
        let position = secret_key.map(|(position, _)| position);
        if let Some(position) = position {
            change.path.0.truncate(position);
            change.kind = ChangeKind::Update;
        }
        let (shape, key) = change.path.0.iter().fold((shape, ""), |(shape, key), segment| match segment {
            Segment::Key(key) => (shape.of_member(key).0, key),
            Segment::Index(index) => (shape.of_item(*index), key),
        });
        for value in change.provider_initiated.iter_mut().flat_map(|(before, after)| [before, after]) {
            if position.is_some() {
                // It stands for the whole map now.
                *value = Property::from([]).secret();
            }
            matcher.mark_member(shape, key, value);
        }
    }
    changes.dedup_by(|next, kept| {
        let is_same = next.path == kept.path;
        kept.replaces |= is_same && next.replaces;
        is_same
    });
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::convert::SecretScope;
    use crate::tfbridge::mapping::convert::tests::property;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn a_change_names_no_secret_key_and_quotes_no_secret() {
        let shape = resource(&json!({"tags": ["map", "string"], "tags_all computed": ["map", "string"]}))
            .shape
            .clone();
        let mut matcher = SecretMatcher::default();
        let inputs = property(&json!({"tags": {"secret": {"a": "hunter2", "b": "x"}}}));
        matcher.add(&shape, &inputs, SecretScope::Own);
        let change = |(path, replaces, after): (&str, bool, &str)| Change {
            path: path.parse().unwrap(),
            kind: ChangeKind::Add,
            replaces,
            provider_initiated: Some((Property::Null, after.into())),
        };
        let changes = [("tagsAll.a", false, "1"), ("tagsAll.b", true, "2"), ("tagsAll.c", false, "hunter2!")];
        let mut changes = changes.into_iter().chain([("tagsAll.d", false, "open")]).map(change).collect();
        hide_secrets(&shape, &mut changes, &matcher);
        let show = |it: Change| format!("{} {} {:?}", it.path, it.replaces, it.provider_initiated.unwrap());
        assert_eq!(
            changes.into_iter().map(show).collect::<Vec<_>>(),
            [
                "tagsAll true ([secret], [secret])",
                "tagsAll.c false (null, [secret])",
                "tagsAll.d false (null, \"open\")"
            ]
        );
    }
}
