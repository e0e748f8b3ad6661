//! Paths and prose, from Terraform's spelling to Pulumi's and back.

use std::collections::HashMap;

use super::Shape;
use crate::shim::plan::{Pattern, Selector};
use crate::shim::value::Step;
use crate::tfbridge::pulumi::property::{PropertyPath, Segment};

impl Shape {
    /// A Terraform path as a program would write it.
    pub fn pulumi_path(&self, path: &[Step]) -> PropertyPath {
        let (mut shape, mut segments) = (self, Vec::new());
        for step in path {
            // Some SDKv2 paths skip the index of a block that occurs once.
            if let (Step::Key(_), Shape::OneOfList(inner) | Shape::OneOfSet(inner)) = (step, shape) {
                shape = inner;
            }
            let (inner, field) = shape.child(step);
            segments.extend(match step {
                Step::Key(key) => Some(Segment::Key(field.map_or(&**key, |field| &field.name).to_owned())),
                Step::Index(index) => (!shape.is_flattened()).then_some(Segment::Index(*index)),
            });
            shape = inner;
        }
        PropertyPath(segments)
    }

    /// The Terraform paths that a property path stands for; none if the shape has no such property.
    pub fn patterns(&self, path: &[Segment]) -> Vec<Pattern> {
        let Some((first, rest)) = path.split_first() else { return vec![Pattern::new()] };
        let through = |selector: Selector, shape: &Shape, rest: &[Segment]| -> Vec<Pattern> {
            shape.patterns(rest).into_iter().map(|tail| [vec![selector.clone()], tail].concat()).collect()
        };
        match (self, first) {
            (Self::OneOfList(inner) | Self::OneOfSet(inner), _) => through(Selector::Any, inner, path),
            (Self::Object(object), Segment::Key(name)) => object
                .visible()
                .filter(|field| first.is_wildcard() || field.name == *name)
                .flat_map(|field| through(Selector::Step((&field.tf_name).into()), &field.shape, rest))
                .collect(),
            (Self::List(_) | Self::Set(_) | Self::Map(_) | Self::Tuple(_) | Self::Dynamic, _)
                if first.is_wildcard() =>
            {
                through(Selector::Any, self.item(0), rest)
            }
            (Self::Map(_) | Self::Dynamic, Segment::Key(key)) => {
                through(Selector::Step(key.as_str().into()), self.item(0), rest)
            }
            (Self::List(_) | Self::Set(_) | Self::Tuple(_) | Self::Dynamic, Segment::Index(index)) => {
                through(Selector::Step((*index).into()), self.item(*index), rest)
            }
            _ => Vec::new(),
        }
    }

    /// Pulumi's name for each attribute, at any depth. The shallowest wins.
    pub fn names(&self) -> HashMap<&str, &str> {
        let (mut names, mut queue) = (HashMap::new(), std::collections::VecDeque::from([self]));
        while let Some(shape) = queue.pop_front() {
            queue.extend(shape.element());
            if let Self::Object(object) = shape {
                for field in object.fields() {
                    names.entry(&*field.tf_name).or_insert(field.name.as_str());
                    queue.push_back(&field.shape);
                }
            }
        }
        names
    }

    /// Those of [`Self::names`] that Pulumi spells differently.
    pub fn renames(&self) -> HashMap<&str, &str> {
        let mut names = self.names();
        // `id` is too common a word, and often means the resource's own.
        names.retain(|tf_name, name| tf_name != name && *tf_name != "id");
        names
    }
}

/// Prose with each attribute name replaced by what `rename` answers. A name without an underscore could
/// be an ordinary word, so it counts only in quotes or backticks.
pub fn rename_in_text<'a>(text: &str, mut rename: impl FnMut(&str) -> Option<&'a str>) -> String {
    let is_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    let (mut renamed, mut rest) = (String::with_capacity(text.len()), text);
    while let Some(start) = rest.find(is_word) {
        renamed.push_str(&rest[..start]);
        let word;
        (word, rest) = rest[start..]
            .split_at(rest[start..].find(|letter| !is_word(letter)).unwrap_or(rest.len() - start));
        let quoted = renamed.ends_with(['`', '"']) && rest.starts_with(['`', '"', '.']);
        let in_url = renamed.ends_with(['/', '#', '=']) || rest.starts_with('/');
        let is_name = (quoted || word.contains('_')) && !in_url;
        renamed.push_str(is_name.then(|| rename(word)).flatten().unwrap_or(word));
    }
    renamed + rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::mapping::tests::resource;

    #[test]
    fn paths_lose_and_regain_the_index_of_a_flattened_block() {
        let pen = resource(&json!({"top_roof list block max1": {"tile": ["map", "string"]}}));
        let path = ["top_roof".into(), 0.into(), "tile".into(), "a_b.c".into()];
        let spelled = pen.shape.pulumi_path(&path);
        assert_eq!(spelled.to_string(), r#"topRoof.tile["a_b.c"]"#);
        let [first, _, third, last] = path.map(Selector::Step);
        assert_eq!(pen.shape.patterns(&spelled.0), [vec![first, Selector::Any, third, last]]);
    }

    #[test]
    fn prose_changes_only_where_it_names_an_attribute() {
        let pen = resource(&json!({"min_size": "number", "rule list block": {}}));
        let names = pen.shape.renames();
        let text = "A rule needs min_size; see `rule` and https://x/min_size.";
        assert_eq!(
            rename_in_text(text, |word| names.get(word).copied()),
            "A rule needs minSize; see `rules` and https://x/min_size."
        );
    }
}
