//! Which inputs of a dependent certainly change when its parent is replaced.
//!
//! The engine says that an input refers to the parent, but not to which of its outputs. So the input's old
//! value is held against the parent's. A wrong "changes" destroys an object that Terraform keeps, while a wrong
//! "stays" only has it replaced later; so whatever is in doubt stays.

use std::collections::{HashMap, HashSet};

use crate::tfbridge::pulumi::property::Property;

/// Text with fewer letters and digits than this turns up by chance.
const DISTINCTIVE: usize = 6;

/// A resource that is deleted to be replaced.
pub struct Parent<'a> {
    /// Its name in the program.
    pub name: &'a str,
    pub old_outputs: &'a Property,
    /// The planned outputs of the new object.
    pub successor: &'a Property,
    /// The property that holds the ID, if there is one.
    pub id: Option<&'a str>,
    /// The property that holds a generated name, if there is one.
    pub generated_name: Option<&'a str>,
}

/// One replacement: its resource, and the dependents that go with it.
#[derive(Default)]
pub struct Cascade {
    /// The old values that change, as text.
    changing: HashMap<String, Changing>,
    staying: HashSet<String>,
    /// Those of the changing values that no program could have written, by their longest word.
    unique: HashMap<String, Vec<String>>,
}

struct Changing {
    /// Such as `network.id`.
    source: String,
    successor: Property,
}

/// A dependent's inputs as they will be, as far as that is certain.
pub struct Narrowed {
    pub inputs: Property,
    /// Each input that changes, with the output that it changes with.
    pub causes: Vec<(String, String)>,
}

/// A scalar among the old outputs that the successor does not keep in its place.
struct Departure<'a> {
    property: &'a str,
    text: String,
    successor: &'a Property,
}

impl Departure<'_> {
    /// A program may take a value's first word, or its lower case, and so get the old text from the new one too.
    fn is_within_successor(&self) -> bool {
        let new = self.successor.as_str().unwrap_or_default();
        find_word(&new.to_lowercase(), &self.text.to_lowercase()).is_some()
    }
}

impl Cascade {
    pub fn add(&mut self, parent: &Parent<'_>) {
        self.staying.extend(scalars(parent.successor).into_iter().filter_map(text_of));
        let mut departures = Vec::new();
        for (property, old) in parent.old_outputs.members() {
            collect_departures(property, old, parent.successor.get(property), &mut departures);
        }
        let names =
            [parent.id, Some("name")].map(|name| parent.old_outputs.get(name.unwrap_or_default()).as_str());
        let lives_on = |it: &&Departure<'_>| !names.contains(&Some(&it.text)) && it.is_within_successor();
        self.staying.extend(departures.iter().filter(lives_on).map(|it| it.text.clone()));
        departures.retain(|departure| !self.staying.contains(&departure.text));

        let kept: Vec<&str> = parent.successor.members().values().filter_map(Property::as_str).collect();
        let is_unknown = |departure: &Departure<'_>| *departure.successor.plain() == Property::Unknown;
        let is_own_id = |departure: &Departure<'_>| {
            Some(departure.property) == parent.id && is_distinctive(after_last(&departure.text, &kept))
        };
        let is_top_level =
            |departure: &Departure<'_>| parent.old_outputs.get(departure.property).as_str().is_some();
        let certain = departures.iter().filter(|it| is_top_level(it) && (!is_unknown(it) || is_own_id(it)));
        let certain: Vec<&str> = certain.map(|it| it.text.as_str()).collect();
        let given: HashSet<&str> =
            departures.iter().filter(|it| !is_unknown(it)).map(|it| it.text.as_str()).collect();

        for departure in &departures {
            let holds = |parts: &[&str]| parts.iter().any(|part| find_word(&departure.text, part).is_some());
            // A program can build an ARN from a name that stays just as the provider does.
            if is_unknown(departure) && holds(&kept) && !holds(&certain) {
                continue;
            }
            let is_drawn = Some(departure.property) == parent.generated_name
                || (is_own_id(departure) && !given.contains(departure.text.as_str()));
            self.note(parent.name, departure, is_drawn && is_distinctive(&departure.text));
        }
    }

    fn note(&mut self, parent: &str, departure: &Departure<'_>, is_unique: bool) {
        let Departure { property, text, successor } = departure;
        let new = || Changing { source: format!("{parent}.{property}"), successor: (*successor).clone() };
        let changing = self.changing.entry(text.clone()).or_insert_with(new);
        if changing.successor.plain() != successor.plain() {
            changing.successor = Property::Unknown;
        }
        if let Some(word) = words(text).max_by_key(|word| word.len()).filter(|_| is_unique) {
            self.unique.entry(word.to_owned()).or_default().push(text.clone());
        }
    }

    /// `probed` are the engine's inputs, in which each one that refers to the cascade is unknown.
    pub fn narrow(&self, probed: &Property, old_inputs: &Property) -> Narrowed {
        let mut causes = Vec::new();
        let narrow = |(name, input): (&String, &Property)| {
            if !input.has_unknown() {
                return (name.clone(), input.clone());
            }
            let (old, mut cause) = (old_inputs.get(name), None);
            let is_alone = scalars(old).len() == 1;
            let narrowed = replace_scalars(old, &mut |scalar| {
                let (source, successor) = self.successor_of(scalar, is_alone)?;
                cause.get_or_insert(source);
                Some(successor)
            });
            causes.extend(cause.map(|source| (name.clone(), source.to_owned())));
            (name.clone(), narrowed)
        };
        Narrowed { inputs: Property::object(probed.members().iter().map(narrow)), causes }
    }

    /// A scalar that is all of its input comes from the reference. Any other may be literal text, so only a
    /// value that no program could have written tells there.
    fn successor_of(&self, scalar: &Property, is_alone: bool) -> Option<(&str, Property)> {
        let text = text_of(scalar).filter(|text| !self.staying.contains(text))?;
        if let Some(changing) = self.changing.get(&text).filter(|_| is_alone) {
            return Some((&changing.source, changing.successor.clone()));
        }
        let mut candidates = words(&text).filter_map(|word| self.unique.get(word)).flatten();
        let unique = candidates.find(|it| !self.staying.contains(*it) && find_word(&text, it).is_some())?;
        Some((&self.changing.get(unique)?.source, Property::Unknown))
    }
}

/// Positions in an array tell nothing, so its elements depart only if all of it becomes unknown.
fn collect_departures<'a>(
    property: &'a str,
    old: &Property,
    new: &'a Property,
    found: &mut Vec<Departure<'a>>,
) {
    match (old.plain(), new.plain()) {
        (_, Property::Unknown)
        | (Property::String(_) | Property::Number(_), Property::String(_) | Property::Number(_)) => {
            let texts = scalars(old).into_iter().filter_map(text_of);
            found.extend(texts.map(|text| Departure { property, text, successor: new }));
        }
        (Property::Object(members), _) => {
            for (key, member) in members {
                collect_departures(property, member, new.get(key), found);
            }
        }
        _ => {}
    }
}

fn text_of(scalar: &Property) -> Option<String> {
    match scalar.plain() {
        Property::String(text) if !text.is_empty() => Some(text.to_string()),
        Property::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

fn scalars(property: &Property) -> Vec<&Property> {
    match property.plain() {
        Property::Array(items) => items.iter().flat_map(scalars).collect(),
        Property::Object(members) => members.values().flat_map(scalars).collect(),
        scalar => vec![scalar],
    }
}

fn replace_scalars(property: &Property, replace: &mut impl FnMut(&Property) -> Option<Property>) -> Property {
    match property {
        Property::Secret(inner) => replace_scalars(inner, replace).secret(),
        Property::Array(items) => {
            Property::Array(items.iter().map(|it| replace_scalars(it, replace)).collect())
        }
        Property::Object(members) => {
            Property::object(members.iter().map(|(key, it)| (key.clone(), replace_scalars(it, replace))))
        }
        scalar => replace(scalar).unwrap_or_else(|| scalar.clone()),
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty())
}

fn is_distinctive(text: &str) -> bool {
    words(text).map(str::len).sum::<usize>() >= DISTINCTIVE
}

/// The end of the last place where `part` stands in the text with no letter or digit beside it.
fn find_word(text: &str, part: &str) -> Option<usize> {
    words(part).next()?;
    let mut places = text.rmatch_indices(part).map(|(start, _)| (start, start + part.len()));
    let is_apart = |&(start, end): &(usize, usize)| {
        !text[..start].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric)
    };
    places.find(is_apart).map(|(_, end)| end)
}

/// What follows the last of the parts in the text.
fn after_last<'a>(text: &'a str, parts: &[&str]) -> &'a str {
    &text[parts.iter().filter_map(|part| find_word(text, part)).max().unwrap_or(0)..]
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;
    use crate::tfbridge::mapping::convert::tests::property;

    fn cascade(parents: &[(Json, Json)], generated_name: Option<&str>) -> Cascade {
        let mut cascade = Cascade::default();
        for (old, new) in parents {
            let (old_outputs, successor) = (&property(old), &property(new));
            cascade.add(&Parent { name: "parent", old_outputs, successor, id: Some("id"), generated_name });
        }
        cascade
    }

    /// Each row is a dependent's input, and what it is taken to become; null if it stays.
    #[track_caller]
    fn check(cascade: &Cascade, rows: &Json) {
        for row in rows.as_array().unwrap() {
            let narrowed =
                cascade.narrow(&property(&json!({"input": "?"})), &property(&json!({"input": row[0]})));
            let want = if row[1].is_null() { &row[0] } else { &row[1] };
            assert_eq!(narrowed.inputs, property(&json!({"input": want})), "{row}");
            assert_eq!(narrowed.causes.is_empty(), row[1].is_null(), "{row}");
        }
    }

    #[test]
    fn an_id_that_the_provider_drew_changes_wherever_it_stands() {
        let old =
            json!({"id": "sg-0a1b2c3d", "arn": "arn:east:group/sg-0a1b2c3d", "name": "sg", "region": "east"});
        let new = json!({"id": "?", "arn": "?", "name": "sg", "region": "east"});
        check(
            &cascade(&[(old, new)], None),
            &json!([
                ["sg-0a1b2c3d", "?"],
                ["arn:east:group/sg-0a1b2c3d", "?"],
                [[{"group": "sg-0a1b2c3d", "zone": "a"}], [{"group": "?", "zone": "a"}]],
                [{"secret": "allow sg-0a1b2c3d"}, {"secret": "?"}],
                ["sg-0a1b2c3d4", null],
                ["sg", null],
                ["sg-logs", null],
            ]),
        );
    }

    #[test]
    fn an_id_or_an_arn_that_repeats_a_name_which_stays_is_doubt() {
        let old =
            json!({"id": "operations", "arn": "arn:keys/operations", "name": "operations", "print": "ab:cd"});
        let new = json!({"id": "?", "arn": "?", "name": "operations", "print": "?"});
        check(
            &cascade(&[(old, new)], None),
            &json!([["operations", null], ["arn:keys/operations", null], ["ab:cd", "?"]]),
        );
        let (old, new) =
            (json!({"id": "arn:topic/orders", "name": "orders"}), json!({"id": "?", "name": "orders"}));
        check(&cascade(&[(old, new)], None), &json!([["arn:topic/orders", null]]));
    }

    #[test]
    fn a_value_that_the_program_gave_changes_only_where_it_is_the_whole_input() {
        let old = json!({"id": "eastern-pen", "name": "eastern-pen", "arn": "arn:zoo:eastern-pen", "site": "eastern", "park": "zoo", "size": 2, "open": true});
        let new = json!({"id": "?", "name": "western-pen", "arn": "?", "site": "western", "park": "zoo", "size": 3, "open": false});
        check(
            &cascade(&[(old, new)], None),
            &json!([
                ["eastern", "western"],
                [{"of": "eastern"}, {"of": "western"}],
                [2, 3],
                ["eastern-pen", "?"],
                ["arn:zoo:eastern-pen", "?"],
                [{"reference": "zoo", "literal": "eastern"}, null],
                [["ZOO", "eastern-pen"], null],
                ["eastern-zoo", null],
                [true, null],
                ["untraceable", null],
            ]),
        );
    }

    #[test]
    fn a_value_that_can_be_had_from_its_successor_is_doubt_unless_it_names_the_parent() {
        let old = json!({"name": "logs", "site": "east", "kind": "cold"});
        let new = json!({"name": "logs-2", "site": "east-2", "kind": "COLD"});
        check(&cascade(&[(old, new)], None), &json!([["east", null], ["cold", null], ["logs", "logs-2"]]));
    }

    #[test]
    fn a_generated_name_is_no_literal_text() {
        let parents = [(json!({"name": "pen-7ea6eff"}), json!({"name": "pen-19b2585"}))];
        check(
            &cascade(&parents, Some("name")),
            &json!([["pen-7ea6eff-logs", "?"], ["pen-7ea6eff", "pen-19b2585"]]),
        );
        check(&cascade(&parents, None), &json!([["pen-7ea6eff-logs", null]]));
    }

    #[test]
    fn a_value_that_any_output_keeps_stays() {
        let moved = (json!({"site": "east"}), json!({"site": "west"}));
        let unmoved = (json!({"site": "east"}), json!({"site": "east"}));
        check(&cascade(&[moved.clone(), unmoved.clone()], None), &json!([["east", null]]));
        check(&cascade(&[unmoved, moved], None), &json!([["east", null]]));
        let tagged = (json!({"site": "east", "tags": ["east"]}), json!({"site": "west", "tags": ["east"]}));
        check(&cascade(&[tagged], None), &json!([["east", null]]));
    }

    #[test]
    fn nothing_changes_with_a_parent_that_is_not_known() {
        check(&Cascade::default(), &json!([["sg-0a1b2c3d", null], [7, null]]));
    }
}
