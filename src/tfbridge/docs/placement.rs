//! Which bullet of a page describes which attribute.
//!
//! A name alone never decides, since `name` or `enabled` recur in many blocks. A list as a whole goes to the
//! object that its link, lead or heading names, or else to the one whose attributes it fits best.

use std::collections::{HashMap, HashSet};

use super::page::{Group, Item};
use crate::shim::value::Text;
use crate::tfbridge::mapping::overrides::FieldRules;
use crate::tfbridge::mapping::{Entity, Field, Object};

/// The most words of a heading or lead that are looked at, and that one name may have.
const LEAD_WORDS: usize = 40;
const NAME_WORDS: usize = 6;

/// An object of the entity, at any depth.
struct Place<'e> {
    path: Vec<Text>,
    object: &'e Object,
    parent: Option<usize>,
}

/// How surely a list is about an object. Later fields only break ties.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Claim {
    /// The bullet of the object itself links to the list.
    is_linked: bool,
    /// How many steps of the object's path, from its end, the list is introduced by.
    steps_named: usize,
    /// The share of names that they have in common, in thousandths.
    likeness: usize,
    /// The list is the first of its kind after the object's own bullet.
    follows: bool,
}

/// A text for each field that the provider and the manifest leave without one.
pub fn place(entity: &Entity, groups: &[Group]) -> Vec<(Vec<Text>, String)> {
    let places = places(entity.object());
    let lists: Vec<List<'_>> = groups.iter().map(List::new).collect();
    let mut lists_with: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, list) in lists.iter().enumerate() {
        list.items.keys().for_each(|name| lists_with.entry(name).or_default().push(at));
    }
    let shared: Vec<Vec<(usize, usize)>> =
        places.iter().map(|place| shared_names(place, &lists_with)).collect();
    let homes = homes(&places, &lists, &shared);

    let mut by_path: HashMap<Vec<&str>, &Item> = HashMap::new();
    for item in groups.iter().rev().flat_map(|group| &group.items) {
        by_path.extend(item.names.iter().map(|name| (steps(name), item)).filter(|(path, _)| path.len() > 1));
    }
    // Parents come first, since their bullets may tell where their members are described.
    let mut chosen: HashMap<(usize, &str), (usize, &Item)> = HashMap::new();
    let mut texts = Vec::new();
    for (at, place) in places.iter().enumerate() {
        let own = place
            .parent
            .zip(place.path.last())
            .and_then(|(parent, name)| chosen.get(&(parent, &**name)).copied());
        let claim = |&(list, count): &(usize, usize)| {
            let claim = Claim {
                is_linked: own
                    .is_some_and(|(_, item)| item.links.iter().any(|it| groups[list].anchors.contains(it))),
                follows: own.is_some_and(|(parent, _)| parent < list),
                ..lists[list].claim(place, count)
            };
            let is_borrowed =
                own.is_some_and(|(_, item)| lists[list].is_named_in(item)) && lists[list].fits(place, count);
            (claim.is_linked || is_borrowed || homes[list].contains(&at))
                .then_some((std::cmp::Reverse(claim), list))
        };
        let mut claims: Vec<_> = shared[at].iter().filter_map(claim).collect();
        claims.sort();
        for field in place.object.fields() {
            let listed =
                claims.iter().find_map(|&(_, list)| Some((list, *lists[list].items.get(&*field.tf_name)?)));
            chosen.extend(listed.map(|found| ((at, &*field.tf_name), found)));
            let path = [&place.path[..], std::slice::from_ref(&field.tf_name)].concat();
            let dotted = || by_path.get(&path.iter().map(|step| &**step).collect::<Vec<_>>()).copied();
            let item = listed.map(|(_, item)| item).or_else(dotted).filter(|item| !item.text.is_empty());
            if let Some(item) = item.filter(|_| is_hollow(field) && !is_ruled(entity, &path)) {
                texts.push((path, item.text.clone()));
            }
        }
    }
    texts
}

fn places(root: &Object) -> Vec<Place<'_>> {
    let (mut places, mut next) = (vec![Place { path: Vec::new(), object: root, parent: None }], 0);
    while let Some(Place { path, object, .. }) = places.get(next) {
        let inside = |field: &Field| [&path[..], std::slice::from_ref(&field.tf_name)].concat();
        let members = object.fields().iter().filter_map(|field| Some((inside(field), field.shape.object()?)));
        let members: Vec<_> =
            members.map(|(path, object)| Place { path, object, parent: Some(next) }).collect();
        places.extend(members);
        next += 1;
    }
    places
}

/// Each list that has names of the object, with how many.
fn shared_names(place: &Place<'_>, lists_with: &HashMap<&str, Vec<usize>>) -> Vec<(usize, usize)> {
    let mut all: Vec<usize> = place
        .object
        .fields()
        .iter()
        .filter_map(|field| lists_with.get(&*field.tf_name))
        .flatten()
        .copied()
        .collect();
    all.sort_unstable();
    all.chunk_by(|a, b| a == b).map(|same| (same[0], same.len())).collect()
}

/// For each list, the objects that it is about. One list often serves a block that occurs in several places.
fn homes(places: &[Place<'_>], lists: &[List<'_>], shared: &[Vec<(usize, usize)>]) -> Vec<HashSet<usize>> {
    let mut candidates: Vec<Vec<(usize, usize)>> = vec![Vec::new(); lists.len()];
    for (at, pairs) in shared.iter().enumerate() {
        for &(list, count) in pairs {
            candidates[list].push((at, count));
        }
    }
    let mut homes: Vec<HashSet<usize>> = Vec::new();
    for (list, candidates) in lists.iter().zip(&mut candidates) {
        candidates
            .retain(|&(at, count)| list.fits(&places[at], count) || (at == 0 && !list.speaks_of_a_block));
        let most = candidates.iter().map(|&(_, count)| count).max().unwrap_or(0);
        let named_in = |hints: &Hints| -> Vec<(usize, usize)> {
            candidates.iter().copied().filter(|&(at, _)| hints.steps_named(&places[at].path) > 0).collect()
        };
        let named =
            Some(named_in(&list.lead)).filter(|it| !it.is_empty()).unwrap_or_else(|| named_in(&list.heading));
        let best: Vec<usize> =
            candidates.iter().filter(|&&(_, count)| count == most).map(|&(at, _)| at).collect();
        let goes_on =
            |at: &usize| list.group.lead.is_empty() && homes.last().is_some_and(|last| last.contains(at));
        homes.push(match &best[..] {
            _ if named.iter().any(|&(_, count)| count * 2 > most) => {
                named.iter().map(|&(at, _)| at).collect()
            }
            [0, ..] if !list.speaks_of_a_block => [0].into(),
            _ if best.iter().any(goes_on) => best.iter().copied().filter(goes_on).collect(),
            // One name could be anything's, unless a single object has it.
            _ if most > 1 || candidates.len() == 1 => best.into_iter().collect(),
            _ => HashSet::new(),
        });
    }
    homes
}

struct List<'g> {
    group: &'g Group,
    items: HashMap<&'g str, &'g Item>,
    lead: Hints,
    heading: Hints,
    speaks_of_a_block: bool,
}

impl<'g> List<'g> {
    fn new(group: &'g Group) -> Self {
        let named =
            group.items.iter().rev().flat_map(|item| item.names.iter().map(move |name| (&**name, item)));
        // "Argument Reference" is not about a block `reference`.
        let is_general =
            group.heading.to_lowercase().ends_with("reference") && group.heading.split(' ').count() <= 2;
        let heading = Hints::of(if is_general { "" } else { &group.heading }, true);
        let lead = Hints::of(&group.lead, false);
        let speaks_of_a_block = group.lead.starts_with('`') || group.lead.contains("` block");
        Self { group, items: named.collect(), lead, heading, speaks_of_a_block }
    }

    /// They have at least half of the fewer names in common.
    fn fits(&self, place: &Place<'_>, count: usize) -> bool {
        count * 2 >= self.items.len().min(place.object.fields().len())
    }

    fn claim(&self, place: &Place<'_>, count: usize) -> Claim {
        Claim {
            steps_named: self.lead.steps_named(&place.path).max(self.heading.steps_named(&place.path)),
            likeness: 1000 * count / (self.items.len() + place.object.fields().len() - count),
            ..Claim::default()
        }
    }

    /// As in "`back_gate` - A `gate` block".
    fn is_named_in(&self, item: &Item) -> bool {
        let Some((before, _)) = item.text.split_once("` block") else { return false };
        let name = key(before.rsplit('`').next().unwrap_or_default());
        self.lead.names.contains(&name) || self.heading.names.contains(&name)
    }
}

/// The names that a heading or a lead may be giving.
struct Hints {
    names: HashSet<String>,
    paths: Vec<Vec<String>>,
    /// Those that only tell where, as in "The `lock` block of `gate`".
    parents: HashSet<String>,
}

impl Hints {
    /// In a sentence, only quoted names count, and the words just before "block" or the like.
    fn of(text: &str, is_heading: bool) -> Self {
        let quoted = text
            .split('`')
            .skip(1)
            .step_by(2)
            .chain(text.split(' ').filter(|word| is_heading && word.contains('.')));
        let paths: Vec<Vec<String>> =
            quoted.take(LEAD_WORDS).map(|name| steps(name).into_iter().map(key).collect()).collect();
        let mut names: HashSet<String> = paths.iter().filter_map(|path| path.last().cloned()).collect();
        let after = text.split_once("` block").map_or("", |(_, after)| after);
        let is_parent = |name: &&str| !after.contains(&format!("`{name}` block"));
        let parents: HashSet<String> =
            after.split('`').skip(1).step_by(2).take(LEAD_WORDS).filter(is_parent).map(key).collect();
        names.retain(|name| !parents.contains(name));
        if paths.is_empty() {
            let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            let words: Vec<&str> = words.filter(|word| !word.is_empty()).take(LEAD_WORDS).collect();
            let ends_name =
                |next: &&str| ["block", "object", "support", "export", "contain"].contains(&&*key(next));
            for end in (1..=words.len()).filter(|&end| is_heading || words.get(end).is_some_and(ends_name)) {
                names.extend(
                    (end.saturating_sub(NAME_WORDS)..end).map(|start| key(&words[start..end].concat())),
                );
            }
        }
        Self { names, paths, parents }
    }

    /// None if a whole path is given, and it is another's.
    fn steps_named(&self, path: &[Text]) -> usize {
        let keys = || path.iter().rev().map(|step| key(step));
        let mut whole = self.paths.iter().filter(|given| given.len() > 1).peekable();
        if whole.peek().is_none() {
            let is_named = |(at, step): &(usize, String)| {
                self.names.contains(step) || (*at > 0 && self.parents.contains(step))
            };
            return keys().enumerate().take_while(is_named).count();
        }
        let is_ours = |given: &&Vec<String>| given.iter().rev().cloned().eq(keys().take(given.len()));
        whole.filter(is_ours).map(Vec::len).max().unwrap_or(0)
    }
}

/// A name whatever its case, its word breaks and its number.
fn key(name: &str) -> String {
    let letters: String = name.chars().filter(|letter| letter.is_alphanumeric()).collect();
    letters.to_lowercase().trim_end_matches('s').to_owned()
}

/// `rule.0.port` is `rule`, `port`.
fn steps(path: &str) -> Vec<&str> {
    path.split(['.', '[', ']']).filter(|step| step.contains(char::is_alphabetic)).collect()
}

/// The provider's text is empty, or only repeats the name.
fn is_hollow(field: &Field) -> bool {
    let text = field.description.trim();
    text.is_empty() || key(text.strip_prefix("The ").unwrap_or(text)) == key(&field.tf_name)
}

fn is_ruled(entity: &Entity, path: &[Text]) -> bool {
    let Some((first, rest)) = path.split_first() else { return false };
    let inside = |rules: Option<&FieldRules>| {
        rest.iter()
            .try_fold(rules?, |rules, step| rules.fields.get(&**step))
            .map(|it| it.description.is_some())
    };
    inside(entity.rules.fields.get(&**first)).unwrap_or(false)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tfbridge::docs::page::Page;
    use crate::tfbridge::mapping::tests::ruled;

    /// Each text that is placed, after its path.
    fn placed(page: &str, rules: &serde_json::Value) -> String {
        let gate = json!({"name": "string", "width": "number", "lock list block": {"name": "string"}});
        let roof = json!({"name": "string", "tile": "string", "lock list block": {"name": "string"}});
        let pen = json!({"name": "string", "size": "number", "gate list block": gate, "back_door block": gate, "roof block": roof});
        let texts = place(&ruled(&pen, rules, false), &Page::parse(page).unwrap().groups);
        let line = |(path, text): &(Vec<Text>, String)| format!("{}={text}", path.join("."));
        texts.iter().map(line).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_list_goes_to_the_object_that_it_is_about() {
        for (page, want) in [
            (
                "## Argument Reference\n* `name` - A\n\nA `roof` block supports:\n* `name` - B",
                "name=A roof.name=B",
            ),
            (
                "A `roof` block supports:\n* `name` - B\n\n---\n\n## Attributes Reference\n* `name` - A",
                "name=A roof.name=B",
            ),
            ("### Back Door Arguments\n* `name` - A", "back_door.name=A"),
            ("The back door block has:\n* `name` - A", "back_door.name=A"),
            ("* `roof` - A\n  * `name` - (Optional) B", "roof=A roof.name=B"),
            ("* `roof.0.name` - A", "roof.name=A"),
            ("### Nested Schema for `roof.lock`\nOptional:\n- `name` (String) A", "roof.lock.name=A"),
            (
                "The `lock` block supports:\n* `name` - A",
                "back_door.lock.name=A gate.lock.name=A roof.lock.name=A",
            ),
            (
                "The `lock` block of `gate` has:\n* `name` - A\n\nThe `lock` block of `roof` has:\n* `name` - B",
                "back_door.lock.name=A gate.lock.name=A roof.lock.name=B",
            ),
            ("* `roof` - [A](#top)\n\n### Top\n* `name` - B\n* `tile` - C", "roof=A roof.name=B roof.tile=C"),
            (
                "* `back_door` - A `gate` block\n\nA `gate` block has:\n* `width` - B",
                "back_door=A `gate` block back_door.width=B gate.width=B",
            ),
            ("Its parts:\n* `name` - A\n* `tile` - B", "roof.name=A roof.tile=B"),
        ] {
            assert_eq!(placed(page, &json!({})), want, "{page}");
        }
    }

    #[test]
    fn a_name_alone_places_nothing() {
        assert_eq!(placed("* `name` - A\n* `size` - B", &json!({})), "name=A size=B");
        assert_eq!(placed("A `cellar` block supports:\n* `name` - A", &json!({})), "");
    }

    #[test]
    fn a_manifests_text_stays_even_if_it_only_repeats_the_name() {
        let rules = json!({"fields": {"name": {"description": "Name"}}});
        assert_eq!(placed("* `name` - A\n* `size` - B", &rules), "size=B");
    }
}
