//! Sets, in the order in which Terraform lists them.

use std::cmp::Ordering;
use std::fmt::Write;
use std::sync::Arc;

use super::{Number, Type, Value};

/// Sorted, and without duplicates. Elements that hold an unknown never merge: they may yet differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(Arc<Elements>);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Elements {
    items: Vec<Value>,
    is_known: bool,
}

impl Set {
    pub(super) fn new(mut items: Vec<Value>) -> Self {
        if let Some(order) = reorder(&items, &Type::Dynamic, Ord::cmp) {
            items = order.into_iter().map(|index| std::mem::take(&mut items[index])).collect();
        }
        items.dedup_by(|next, kept| next == kept && next.is_known());
        Self(Arc::new(Elements { is_known: items.iter().all(Value::is_known), items }))
    }

    pub fn items(&self) -> &[Value] {
        &self.0.items
    }

    pub(super) fn is_known(&self) -> bool {
        self.0.is_known
    }

    /// Without their type, maps inside the elements were sorted as if they were objects, which most are.
    pub(super) fn in_order_for(&self, element: &Type) -> Vec<&Value> {
        let items = self.items();
        let order = holds_a_map(element).then(|| reorder(items, element, |_, _| Ordering::Equal)).flatten();
        order.map_or_else(
            || items.iter().collect(),
            |order| order.into_iter().map(|index| &items[index]).collect(),
        )
    }
}

fn holds_a_map(ty: &Type) -> bool {
    match ty {
        Type::Map(_) => true,
        Type::Object(object) => object.members.values().any(holds_a_map),
        _ => ty.item(0).is_some_and(holds_a_map),
    }
}

/// The positions of the elements in Terraform's order, unless they have it already.
fn reorder(items: &[Value], ty: &Type, settle: fn(&Value, &Value) -> Ordering) -> Option<Vec<usize>> {
    if items.len() < 2 {
        return None;
    }
    let (mut texts, mut ends) = (String::new(), Vec::with_capacity(items.len() + 1));
    ends.push(0);
    for item in items {
        match item.without_type() {
            // After all others, which start with a bracket or have no text.
            Value::Unknown => texts.push('|'),
            Value::Null => texts.push('~'),
            Value::List(_) | Value::Set(_) | Value::Map(_) => render(item, ty, &mut texts),
            _ => {}
        }
        ends.push(texts.len());
    }
    let text = |index: usize| &texts.as_bytes()[ends[index]..ends[index + 1]];
    let compare = |a: &usize, b: &usize| {
        let by_text = if texts.is_empty() { Ordering::Equal } else { text(*a).cmp(text(*b)) };
        by_text.then_with(|| settle(&items[*a], &items[*b]))
    };
    (1..items.len()).any(|index| compare(&(index - 1), &index).is_gt()).then(|| {
        let mut order: Vec<usize> = (0..items.len()).collect();
        order.sort_by(compare);
        order
    })
}

/// Terraform sorts compound elements by a text like this one. The order decides which prior element a
/// configured one is paired with, and which one a program finds at an index.
fn render(value: &Value, ty: &Type, text: &mut String) {
    match value.without_type() {
        Value::Null => text.push('~'),
        Value::Unknown => text.push('?'),
        Value::Bool(flag) => text.push(if *flag { 'T' } else { 'F' }),
        Value::Number(number) => text.push_str(&ten_digits(number)),
        Value::String(string) => quote(string, text),
        Value::Map(fields) => {
            text.push(if let Type::Map(_) = ty { '{' } else { '<' });
            for (key, member) in fields.iter() {
                quote(key, text);
                text.push(':');
                render(member, ty.member_for(key, member), text);
                text.push(';');
            }
            text.push('}');
        }
        sequence => {
            text.push('[');
            for (index, item) in sequence.items().iter().enumerate() {
                render(item, ty.item(index).unwrap_or(&Type::Dynamic), text);
                text.push(';');
            }
            text.push(']');
        }
    }
}

fn quote(string: &str, text: &mut String) {
    if string.bytes().all(|byte| matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\') {
        text.push('"');
        text.push_str(string);
        text.push('"');
    } else {
        // Writing to a string cannot fail.
        let _ = write!(text, "{string:?}");
    }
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
