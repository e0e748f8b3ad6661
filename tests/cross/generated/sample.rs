//! A generated case, and the seeded generator of schemas and pairs of inputs.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

/// `{"?": VALUE}` in an input is unknown while planning, and `VALUE` afterwards.
pub const LATER: &str = "?";

/// Some are renamed, some pluralised, and `item` clashes with `items`.
const NAMES: [&str; 9] =
    ["label", "name", "max_size", "item", "items", "rule", "ipv4_cidr_2", "policy", "urn"];
const KEYS: [&str; 4] = ["a", "snake_key", "camelKey", "two words"];
const TEXTS: [&str; 10] = ["a", "A", "b", "a b", "", "007", "true", "cafe\u{301}", "\u{1f989}", "\"q\"\n"];
const NUMBERS: [&str; 10] =
    ["0", "1", "9", "10", "-3", "0.5", "0.1", "1e21", "12345678901", "9007199254740993"];

#[derive(Clone, Serialize, Deserialize)]
pub struct Sample {
    /// On SDKv2, or else on the framework.
    pub sdk: bool,
    /// As testdata/providers/generated reads them.
    pub fields: Vec<Json>,
    /// In Terraform's JSON syntax.
    pub inputs: [Json; 2],
}

pub fn inner_fields(field: &Json) -> &[Json] {
    field["fields"].as_array().map_or(&[], Vec::as_slice)
}

impl Sample {
    pub fn generate(seed: u64) -> Self {
        let mut generator = Generator { rng: Rng::with_seed(seed), sdk: seed.is_multiple_of(2) };
        let fields = generator.fields(Place::default());
        let first = generator.object(&fields, None);
        let second =
            if generator.chance(15) { first.clone() } else { generator.object(&fields, Some(&first)) };
        let inputs = [first, second]
            .map(|input| if generator.chance(30) { generator.delay(&fields, &input) } else { input });
        Self { sdk: generator.sdk, fields, inputs }
    }
}

/// What encloses a field. Each SDK forbids some fields in some places.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: usize,
    in_attribute: bool,
    in_collection: bool,
    in_set: bool,
}

struct Generator {
    rng: Rng,
    sdk: bool,
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<'a>(&mut self, options: &[&'a str]) -> &'a str {
        options[self.rng.usize(..options.len())]
    }

    fn some_of<'a>(&mut self, options: &[&'a str], least: usize, most: usize) -> Vec<&'a str> {
        let mut options = options.to_vec();
        self.rng.shuffle(&mut options);
        options.truncate(self.rng.usize(least..=most));
        options
    }

    fn fields(&mut self, place: Place) -> Vec<Json> {
        let names = if place.depth == 0 { self.some_of(&NAMES, 2, 4) } else { self.some_of(&NAMES, 1, 3) };
        names.into_iter().enumerate().map(|(index, name)| self.field(name, place, index == 0)).collect()
    }

    /// SDKv2 takes a block whose fields are all computed for an attribute, so the `first` can be set.
    fn field(&mut self, name: &str, place: Place, first: bool) -> Json {
        let mut field = json!({ "name": name });
        let mut presence =
            self.pick(&["required", "optional", "optional", "optional", "optional computed", "computed"]);
        if first && presence == "computed" {
            presence = "optional";
        }
        if self.chance([50, 25, 0][place.depth]) {
            let is_block = self.sdk || (!place.in_attribute && self.chance(45));
            let modes =
                &["list", "set", "single", "map"][..if self.sdk { 2 } else { 4 - usize::from(is_block) }];
            let nesting = self.pick(modes);
            field["nesting"] = nesting.into();
            field["fields"] = self
                .fields(Place {
                    depth: place.depth + 1,
                    in_attribute: !is_block,
                    in_collection: place.in_collection || nesting != "single",
                    in_set: place.in_set || nesting == "set",
                })
                .into();
            if is_block {
                field["block"] = true.into();
                presence = if self.sdk && presence != "computed" { presence } else { "optional" };
            }
            self.flag(&mut field, "one", if self.sdk { 35 } else { 0 });
        } else {
            let dynamic = !self.sdk && !place.in_collection && self.chance(15);
            field["type"] = if dynamic { "dynamic".into() } else { self.ty(0) };
            self.flag(&mut field, "sensitive", 10);
        }
        presence.split(' ').for_each(|word| field[word] = true.into());
        self.flag(&mut field, "replace", if presence == "computed" { 0 } else { 15 });
        if field["type"] == "string" {
            // The framework cannot tell which element of a set a default or a prior value belongs to.
            if presence == "optional" && (self.sdk || !place.in_set) && self.chance(30) {
                field["default"] = "usual".into();
            }
            if self.sdk && !presence.contains("computed") {
                self.flag(&mut field, "hashed", 20);
                self.flag(&mut field, "folded", 20);
            } else if !self.sdk && !place.in_set && presence.contains("computed") {
                self.flag(&mut field, "stable", 50);
            }
        }
        field
    }

    fn flag(&mut self, field: &mut Json, flag: &str, percent: u8) {
        if self.chance(percent) {
            field[flag] = true.into();
        }
    }

    fn ty(&mut self, depth: usize) -> Json {
        if !self.chance([40, if self.sdk { 0 } else { 35 }, 0][depth]) {
            return self.pick(&["string", "string", "string", "number", "bool"]).into();
        }
        match self.pick(&["list", "set", "map", "object"][..4 - usize::from(self.sdk)]) {
            "object" => {
                let members = self.some_of(&NAMES, 1, 2).into_iter().map(|name| (name, self.ty(depth + 1)));
                json!(["object", members.collect::<Json>()])
            }
            kind => json!([kind, self.ty(depth + 1)]),
        }
    }

    /// A new object, or one like `before` with a few changes.
    fn object(&mut self, fields: &[Json], before: Option<&Json>) -> Json {
        let mut object = json!({});
        for field in fields.iter().filter(|field| field["required"] == true || field["optional"] == true) {
            let name = field["name"].as_str().unwrap();
            let member = match before.map(|before| &before[name]) {
                Some(kept) if self.chance(45) => kept.clone(),
                _ if field["required"] != true && self.chance(25) => Json::Null,
                _ if field["nesting"].is_null() => self.value(&field["type"]),
                before => self.nested(field, before.filter(|before| !before.is_null())),
            };
            if !member.is_null() {
                object[name] = member;
            }
        }
        object
    }

    fn nested(&mut self, field: &Json, before: Option<&Json>) -> Json {
        let fields = inner_fields(field);
        if field["nesting"] == "single" {
            return self.object(fields, before);
        }
        if field["nesting"] == "map" {
            let keys = self.some_of(&KEYS, 0, 3).into_iter();
            return keys
                .map(|key| (key, self.object(fields, before.and_then(|before| before.get(key)))))
                .collect();
        }
        let mut old = before.and_then(Json::as_array).cloned().unwrap_or_default();
        if self.chance(40) {
            self.rng.shuffle(&mut old);
        }
        let count =
            self.rng.usize(usize::from(field["required"] == true)..=if field["one"] == true { 1 } else { 3 });
        let element = |index| match old.get(index) {
            Some(kept) if self.chance(60) => Json::clone(kept),
            before => self.object(fields, before),
        };
        (0..count).map(element).collect()
    }

    fn value(&mut self, ty: &Json) -> Json {
        match ty.as_str().or(ty[0].as_str()).unwrap() {
            "string" => self.pick(&TEXTS).into(),
            "bool" => self.rng.bool().into(),
            "number" => self.pick(&NUMBERS).parse().unwrap(),
            "dynamic" => self.literal(0),
            "object" => {
                ty[1].as_object().unwrap().iter().map(|(name, ty)| (name, self.element(ty))).collect()
            }
            "map" => {
                let entries = self.some_of(&KEYS, 0, 3).into_iter().map(|key| (key, self.element(&ty[1])));
                // A program cannot send a null entry.
                entries.filter(|(_, element)| !element.is_null()).collect()
            }
            _ => (0..self.rng.usize(..4)).map(|_| self.element(&ty[1])).collect(),
        }
    }

    fn element(&mut self, ty: &Json) -> Json {
        if !self.sdk && self.chance(8) { Json::Null } else { self.value(ty) }
    }

    /// A dynamic value. A program has no way to give it a number that a double cannot hold.
    fn literal(&mut self, depth: usize) -> Json {
        match self.rng.u8(..if depth < 2 { 6 } else { 3 }) {
            0 => self.pick(&TEXTS).into(),
            1 => self.pick(&NUMBERS[..9]).parse().unwrap(),
            2 => self.rng.bool().into(),
            3 => self.some_of(&KEYS, 0, 2).into_iter().map(|key| (key, self.literal(depth + 1))).collect(),
            _ => (0..self.rng.usize(..3)).map(|_| self.literal(depth + 1)).collect(),
        }
    }

    /// The object with some of its parts unknown at first: blocks, attributes or what is inside them.
    fn delay(&mut self, fields: &[Json], object: &Json) -> Json {
        let mut object = object.clone();
        for field in fields {
            let Some(member) = object.get_mut(field["name"].as_str().unwrap()) else { continue };
            // Terraform makes a block unknown through `dynamic`, which repeats one body.
            let whole = field["block"] != true || member.as_array().is_some_and(|blocks| blocks.len() == 1);
            if whole && self.chance(25) {
                *member = json!({ LATER: member });
            } else if field["nesting"] == "single" {
                *member = self.delay(inner_fields(field), member);
            } else {
                for child in children(member) {
                    if !field["nesting"].is_null() {
                        *child = self.delay(inner_fields(field), child);
                    } else if self.chance(30) {
                        *child = json!({ LATER: child });
                    }
                }
            }
        }
        object
    }
}

pub fn children(json: &mut Json) -> Vec<&mut Json> {
    match json {
        Json::Array(items) => items.iter_mut().collect(),
        Json::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    }
}

/// The input with each late value replaced.
pub fn resolve(input: &Json, late: &mut impl FnMut(&Json) -> Json) -> Json {
    if let Some(value) = input.get(LATER) {
        return late(value);
    }
    let mut input = input.clone();
    for child in children(&mut input) {
        *child = resolve(child, late);
    }
    input
}
