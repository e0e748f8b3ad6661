//! Sets, in the order in which Terraform lists them.

use std::fmt::Write;
use std::sync::Arc;

use super::Value;

/// Sorted, and without duplicates. Elements that hold an unknown never merge: they may yet differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(Arc<[Value]>);

impl Set {
    pub fn items(&self) -> &[Value] {
        &self.0
    }
}

impl FromIterator<Value> for Set {
    fn from_iter<I: IntoIterator<Item = Value>>(items: I) -> Self {
        let mut items: Vec<Value> = items.into_iter().collect();
        items.sort_by_cached_key(|item| {
            let mut text = String::new();
            if matches!(item.inner(), Value::List(_) | Value::Set(_) | Value::Map(_)) {
                render(item, &mut text);
            }
            (item.is_null(), item.is_unknown(), text, item.clone())
        });
        items.dedup_by(|next, kept| next == kept && next.is_known());
        Self(items.into())
    }
}

/// Terraform sorts compound elements by a text like this one. The order decides which prior element a
/// configured one is paired with, and which one a program finds at an index.
fn render(value: &Value, text: &mut String) {
    // Writing to a string cannot fail.
    let _ = match value.inner() {
        Value::Null => write!(text, "~"),
        Value::Unknown => write!(text, "?"),
        Value::Bool(flag) => write!(text, "{}", if *flag { 'T' } else { 'F' }),
        Value::Number(number) => write!(text, "{number}"),
        Value::String(string) => write!(text, "{string:?}"),
        Value::Map(fields) => {
            text.push('{');
            for (key, member) in fields.iter() {
                let _ = write!(text, "{key:?}:");
                render(member, text);
                text.push(';');
            }
            write!(text, "}}")
        }
        sequence => {
            text.push('[');
            for item in sequence.items() {
                render(item, text);
                text.push(';');
            }
            write!(text, "]")
        }
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn duplicates_merge_but_unknowns_do_not() {
        let set =
            Value::set([Value::Null, Value::Unknown, "b".into(), Value::Unknown, "a".into(), "b".into()]);
        assert_eq!(set.items(), ["a".into(), "b".into(), Value::Unknown, Value::Unknown, Value::Null]);
    }

    #[test]
    fn numbers_sort_by_size_and_objects_by_text() {
        assert_eq!(Value::set([10.into(), 9.into()]).items(), [9.into(), 10.into()]);
        let object = |a: i64| Value::map([("a".into(), a.into())]);
        assert_eq!(Value::set([1, 9, 10].map(object)).items(), [10, 1, 9].map(object));
    }
}
