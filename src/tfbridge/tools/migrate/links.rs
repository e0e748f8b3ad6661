//! Which output of another resource a text came from. A state has only values, so they are compared, and
//! Terraform's dependencies say which resources come into question.

use std::collections::{HashMap, HashSet};

use super::order::{FEW, Order};
use crate::shim::schema::Presence;
use crate::shim::tfconfig::Sources;
use crate::shim::tfstate::{Key, Object, ResourceAddress};
use crate::shim::value::Text;
use crate::tfbridge::mapping::Entity;
use crate::tfbridge::pulumi::property::Property;

/// A shorter text equals another resource's output by chance.
const SHORTEST: usize = 6;
/// Likewise for a part of a text.
const SHORTEST_PART: usize = 8;

/// An output that other resources can refer to.
pub(super) struct Link {
    /// Of its object in the state.
    pub position: usize,
    pub property: String,
    pub is_secret: bool,
    tf_name: Text,
    text: String,
    /// Whether only the provider can have set it. Two resources often get the same input from one variable.
    is_computed: bool,
    /// Whether the resource also has the text among what can be set, as when its ID is its name.
    repeats_input: bool,
}

pub(super) enum Piece<'a> {
    Text(&'a str),
    Link(&'a Link),
}

/// The outputs of the resources so far.
pub(super) struct Links<'a> {
    objects: &'a [Object],
    offers: Vec<Vec<Link>>,
    /// A position, and a place among its offers.
    by_text: HashMap<String, Vec<(usize, usize)>>,
    /// By its block and all the keys in its address.
    by_keys: HashMap<(String, Vec<String>), usize>,
}

/// What one resource, or a stack output, can refer to.
pub(super) struct Reach<'a> {
    links: &'a Links<'a>,
    order: &'a Order<'a>,
    /// By block, the instances. `None` for a stack output, which may refer to anything.
    upstream: Option<HashMap<&'a str, &'a [usize]>>,
    /// The instances with the resource's own keys, such as `a[3]` for `b[3]`.
    twins: HashSet<usize>,
    /// Those, and the instances of small blocks.
    near: Vec<usize>,
}

fn keys(address: &ResourceAddress) -> Vec<String> {
    let of_modules = address.module.0.iter().filter_map(|call| call.index.clone());
    of_modules.chain(address.key.as_ref().map(Key::to_string)).collect()
}

impl<'a> Links<'a> {
    pub(super) fn new(objects: &'a [Object]) -> Self {
        let offers = objects.iter().map(|_| Vec::new()).collect();
        Self { objects, offers, by_text: HashMap::new(), by_keys: HashMap::new() }
    }

    pub(super) fn offer(&mut self, position: usize, entity: &Entity, id: &str, outputs: &Property) {
        let fields = || entity.object().visible().filter(|field| &*field.tf_name != "id");
        let link = |property: &str, tf_name: &Text, output: &Property, is_computed| {
            let text = output.as_str().filter(|text| !text.is_empty())?;
            let repeats_input = fields()
                .any(|it| it.presence.is_configurable() && outputs.get(&it.name).as_str() == Some(text));
            let (property, tf_name, text) = (property.to_owned(), tf_name.clone(), text.to_owned());
            Some(Link {
                position,
                property,
                is_secret: output.is_secret(),
                tf_name,
                text,
                is_computed,
                repeats_input,
            })
        };
        // A typed language would refuse an output that may be absent where a value is required.
        let present = fields().filter(|field| field.presence != Presence::Optional && field.asset.is_none());
        let others = present
            .map(|it| link(&it.name, &it.tf_name, outputs.get(&it.name), it.presence == Presence::Computed));
        self.offers[position] =
            std::iter::once(link("id", &"id".into(), &id.into(), true)).chain(others).flatten().collect();
        for (place, link) in self.offers[position].iter().enumerate() {
            self.by_text.entry(link.text.clone()).or_default().push((position, place));
        }
        let address = &self.objects[position].address;
        self.by_keys.insert((address.block(), keys(address)), position);
    }

    pub(super) fn reach<'b>(&'b self, order: &'b Order<'b>, position: Option<usize>) -> Reach<'b> {
        let mut reach = Reach { links: self, order, upstream: None, twins: HashSet::new(), near: Vec::new() };
        let Some(position) = position else { return reach };
        let (upstream, own) = (order.upstream(position), keys(&self.objects[position].address));
        for instances in upstream.iter().rev() {
            let twin = self.by_keys.get(&(order.block(instances[0]).to_owned(), own.clone()));
            reach.twins.extend(twin);
            reach.near.extend(if instances.len() <= FEW {
                instances
            } else {
                twin.map_or(&[][..], std::slice::from_ref)
            });
        }
        Reach { upstream: Some(upstream.into_iter().map(|it| (order.block(it[0]), it)).collect()), ..reach }
    }
}

impl<'a> Reach<'a> {
    fn is_upstream(&self, position: usize) -> bool {
        let address = |position: usize| &self.links.objects[position].address;
        self.upstream.as_ref().is_none_or(|upstream| {
            let instances = upstream.get(self.order.block(position)).copied().unwrap_or_default();
            instances.binary_search_by_key(&address(position), |&other| address(other)).is_ok()
        })
    }

    /// Whether the configuration's expression names the link's block at all, and whether its very attribute.
    fn is_named(&self, link: &Link, sources: Option<&Sources>) -> (bool, bool) {
        let Some(Sources { references, .. }) = sources else { return (true, false) };
        let has = |attribute: &str| {
            references.contains(&(self.order.block(link.position).to_owned(), attribute.to_owned()))
        };
        let block = self.order.block(link.position);
        let next = references.range((block.to_owned(), String::new())..).next();
        (next.is_some_and(|(other, _)| other == block), has(&link.tf_name))
    }

    fn nearby(&self) -> impl Iterator<Item = &'a Link> {
        self.near.iter().flat_map(|&position| &self.links.offers[position])
    }

    /// The output that the whole text is. `sources` are those of the configuration's expression, if it is known.
    pub(super) fn whole(&self, text: &str, is_secret: bool, sources: Option<&Sources>) -> Option<&'a Link> {
        let all = self.links.by_text.get(text)?;
        let mut found: Vec<&Link> = if all.len() <= 4 * FEW {
            all.iter().map(|&(position, place)| &self.links.offers[position][place]).collect()
        } else {
            self.nearby().filter(|link| link.text == text).collect()
        };
        found.retain(|link| {
            let (is_block_named, is_named) = self.is_named(link, sources);
            let is_long = text.len() >= SHORTEST || (link.property == "id" && self.upstream.is_some());
            (is_secret || !link.is_secret)
                && (is_named || (is_block_named && link.is_computed && is_long))
                && self.is_upstream(link.position)
        });
        let is_twin = |link: &Link| self.twins.contains(&link.position);
        let best = *found.iter().min_by_key(|link| (!self.is_named(link, sources).1, !is_twin(link)))?;
        let is_rival = |other: &&Link| {
            other.position != best.position
                && self.order.block(other.position) == self.order.block(best.position)
        };
        (is_twin(best) || !found.iter().any(is_rival)).then_some(best)
    }

    /// The text, with the IDs and the like that stand in it as words of their own.
    pub(super) fn parts(&self, text: &'a str, sources: Option<&Sources>) -> Vec<Piece<'a>> {
        let is_made_up = |link: &&Link| {
            let (is_block_named, is_named) = self.is_named(link, sources);
            link.is_computed && is_block_named && (is_named || !link.repeats_input)
        };
        let fits = |link: &&Link| !link.is_secret && (SHORTEST_PART..text.len()).contains(&link.text.len());
        let is_word = |letter: char| letter.is_alphanumeric() || letter == '-' || letter == '_';
        let mut found = Vec::new();
        for link in self.nearby().filter(fits).filter(|link| text.contains(&link.text)).filter(is_made_up) {
            let stands_alone = |&start: &usize| {
                !text[..start].ends_with(is_word) && !text[start + link.text.len()..].starts_with(is_word)
            };
            // What several instances share, such as their account, tells nothing of which one is meant.
            if self.whole(&link.text, false, sources).is_some_and(|best| best.position == link.position) {
                found.extend(
                    text.match_indices(&link.text)
                        .map(|it| it.0)
                        .filter(stands_alone)
                        .map(|start| (start, link)),
                );
            }
        }
        found.sort_by_key(|(start, link)| (*start, std::cmp::Reverse(link.text.len())));
        let (mut pieces, mut end) = (Vec::new(), 0);
        for (start, link) in found {
            if start >= end {
                pieces.extend([Piece::Text(&text[end..start]), Piece::Link(link)]);
                end = start + link.text.len();
            }
        }
        pieces.push(Piece::Text(&text[end..]));
        pieces.retain(|piece| !matches!(piece, Piece::Text("")));
        pieces
    }
}
