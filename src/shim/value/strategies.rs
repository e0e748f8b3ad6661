//! Generators of types and values for property tests.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Number, Text, Type, Value};

/// The same cases on every run.
pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

fn key() -> impl Strategy<Value = Text> {
    prop::sample::select(vec!["a", "b_c", "rule", "ipv4_cidr_2", "camelKey", "replace"]).prop_map(Text::from)
}

pub fn any_type(dynamic: bool) -> impl Strategy<Value = Type> {
    let mut leaves = vec![Type::Bool, Type::Number, Type::String];
    leaves.extend(dynamic.then_some(Type::Dynamic));
    prop::sample::select(leaves).prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            inner.clone().prop_map(|ty| Type::List(ty.into())),
            inner.clone().prop_map(|ty| Type::Set(ty.into())),
            inner.clone().prop_map(|ty| Type::Map(ty.into())),
            prop::collection::vec(inner.clone(), 0..3).prop_map(|types| Type::Tuple(types.into())),
            prop::collection::btree_map(key(), inner, 0..4).prop_map(Type::object),
        ]
    })
}

pub fn value_of(ty: &Type, unknowns: bool) -> BoxedStrategy<Value> {
    let of = |ty: &Type| value_of(ty, unknowns);
    let known = match ty {
        Type::Bool => any::<bool>().prop_map(Value::Bool).boxed(),
        Type::Number => (any::<i64>(), -25..25, 0..4)
            .prop_map(|(digits, exponent, form)| match form {
                0 => Number::from(digits % 100),
                1 => Number::from(digits),
                2 => format!("{}.5", digits % 100).parse().unwrap(),
                _ => format!("{digits}e{exponent}").parse().unwrap(),
            })
            .prop_map(Value::Number)
            .boxed(),
        Type::String => "[a-c\"e\u{301}\n]{0,4}".prop_map(|text| text.as_str().into()).boxed(),
        Type::List(element) => prop::collection::vec(of(element), 0..3).prop_map(Value::list).boxed(),
        Type::Set(element) => prop::collection::vec(of(element), 0..3).prop_map(Value::set).boxed(),
        Type::Map(element) => {
            prop::collection::btree_map(key(), of(element), 0..3).prop_map(Value::map).boxed()
        }
        Type::Tuple(types) => types.iter().map(of).collect::<Vec<_>>().prop_map(Value::list).boxed(),
        Type::Object(object) => {
            let members = object.members.iter().map(|(name, ty)| (Just(name.clone()), of(ty)));
            members.collect::<Vec<_>>().prop_map(Value::map).boxed()
        }
        Type::Dynamic => any_type(false)
            .prop_flat_map(move |ty| value_of(&ty, unknowns).prop_map(move |v| Value::dynamic(ty.clone(), v)))
            .boxed(),
        Type::Boxed(inner) => of(inner),
    };
    let absent = if unknowns { Value::Unknown } else { Value::Null };
    prop_oneof![8 => known, 1 => Just(Value::Null), 1 => Just(absent)].boxed()
}

pub fn typed_value(unknowns: bool) -> impl Strategy<Value = (Type, Value)> {
    any_type(true).prop_flat_map(move |ty| (Just(ty.clone()), value_of(&ty, unknowns)))
}
