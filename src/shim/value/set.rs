//! Sets, in the order in which Terraform lists them.

use std::fmt::Write;
use std::sync::Arc;

use super::{Number, Type, Value};

/// Sorted, and without duplicates. Elements that hold an unknown never merge: they may yet differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(Arc<[Value]>);

impl Set {
    pub(super) fn new(mut items: Vec<Value>) -> Self {
        if items.len() > 1 {
            items.sort_by_cached_key(|item| (rank(item, &Type::Dynamic), item.clone()));
            items.dedup_by(|next, kept| next == kept && next.is_known());
        }
        Self(items.into())
    }

    pub fn items(&self) -> &[Value] {
        &self.0
    }

    /// Without their type, maps inside the elements were sorted as if they were objects, which most are.
    pub(super) fn in_order_for(&self, element: &Type) -> Vec<&Value> {
        let mut items: Vec<&Value> = self.0.iter().collect();
        if items.len() > 1 && holds_a_map(element) {
            items.sort_by_cached_key(|item| rank(item, element));
        }
        items
    }
}

fn holds_a_map(ty: &Type) -> bool {
    match ty {
        Type::Map(_) => true,
        Type::Object(object) => object.members.values().any(holds_a_map),
        _ => ty.item(0).is_some_and(holds_a_map),
    }
}

fn rank(item: &Value, ty: &Type) -> (bool, bool, String) {
    let mut text = String::new();
    if matches!(item.without_type(), Value::List(_) | Value::Set(_) | Value::Map(_)) {
        render(item, ty, &mut text);
    }
    (item.is_null(), item.is_unknown(), text)
}

/// Terraform sorts compound elements by a text like this one. The order decides which prior element a
/// configured one is paired with, and which one a program finds at an index.
fn render(value: &Value, ty: &Type, text: &mut String) {
    // Writing to a string cannot fail.
    let _ = match value.without_type() {
        Value::Null => write!(text, "~"),
        Value::Unknown => write!(text, "?"),
        Value::Bool(flag) => write!(text, "{}", if *flag { 'T' } else { 'F' }),
        Value::Number(number) => write!(text, "{}", ten_digits(number)),
        Value::String(string) => write!(text, "{string:?}"),
        Value::Map(fields) => {
            text.push(if let Type::Map(_) = ty { '{' } else { '<' });
            for (key, member) in fields.iter() {
                let _ = write!(text, "{key:?}:");
                render(member, ty.child(&key.into()), text);
                text.push(';');
            }
            write!(text, "}}")
        }
        sequence => {
            text.push('[');
            for (index, item) in sequence.items().iter().enumerate() {
                render(item, ty.child(&index.into()), text);
                text.push(';');
            }
            write!(text, "]")
        }
    };
}

/// As Go's `%.10g` prints it.
fn ten_digits(number: &Number) -> String {
    if let Some(whole) = number.to_i64().filter(|whole| whole.unsigned_abs() < 10_000_000_000) {
        return whole.to_string();
    }
    let rounded = format!("{:.9e}", number.to_f64());
    match rounded.split_once('e').map(|(digits, exponent)| (digits, exponent.parse().unwrap_or(0_i32))) {
        Some((digits, exponent)) if !(-4..10).contains(&exponent) => {
            format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.'))
        }
        _ => rounded.parse().map_or(rounded, |short: f64| short.to_string()),
    }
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
        assert_eq!(Value::set([10, 12_345_678_901].map(object)).items(), [12_345_678_901, 10].map(object));
    }

    #[test]
    fn an_empty_list_sorts_after_one_of_objects_and_before_one_of_maps() {
        let (empty, filled) = (Value::list([]), Value::list([Value::map([("a".into(), 1.into())])]));
        let set = Set::new(vec![empty.clone(), filled.clone()]);
        assert_eq!(set.items(), [filled.clone(), empty.clone()]);
        assert_eq!(set.in_order_for(&Type::List(Type::Map(Type::Number.into()).into())), [&empty, &filled]);
    }
}
