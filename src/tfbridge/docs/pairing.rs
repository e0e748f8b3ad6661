//! Which page is about which of a package's types.

use std::collections::BTreeMap;
use std::path::Path;

use super::folder::{self, Folder};
use super::page::Page;
use super::pcl;
use crate::tfbridge::mapping::{Entry, Package};

/// A type's own page has its name, with or without the provider's. A page that is named after no type serves those
/// without one that it has in its title, or in an example if their names start with its own.
pub fn pair<'f, 'p>(package: &'p Package, folder: &'f Folder) -> BTreeMap<&'f Path, Vec<&'p Entry>> {
    let (mut pairs, mut rest) = (BTreeMap::<&Path, Vec<&Entry>>::new(), Vec::new());
    for entry in package.entries() {
        let own = file_names(&entry.tf_name).find_map(|name| folder.pages.get(&(entry.kind, name)));
        match own {
            Some(file) => pairs.entry(file).or_default().push(entry),
            None => rest.push(entry),
        }
    }
    for ((kind, name), file) in &folder.pages {
        let is_a_type = [name.clone(), format!("{}_{name}", package.prefix)]
            .iter()
            .any(|it| package.schema.declares(*kind, it));
        if is_a_type || pairs.contains_key(&**file) || rest.iter().all(|entry| entry.kind != *kind) {
            continue;
        }
        let text = folder::read(file);
        let Ok((text, page)) = text.and_then(|text| Page::parse(&text).map(|page| (text, page))) else {
            // So that it is reported.
            pairs.insert(file, Vec::new());
            continue;
        };
        let titled: Vec<&str> =
            page.title().unwrap_or_default().split(|it: char| !it.is_alphanumeric() && it != '_').collect();
        let serves = |entry: &mut &Entry| {
            let is_kin = || file_names(&entry.tf_name).any(|own| own.starts_with(name));
            entry.kind == *kind
                && (titled.contains(&&*entry.tf_name)
                    || (is_kin() && pcl::uses(&text, *kind, &entry.tf_name)))
        };
        let found: Vec<&Entry> = rest.extract_if(.., serves).collect();
        pairs.extend((!found.is_empty()).then_some((&**file, found)));
    }
    pairs
}

fn file_names(tf_name: &str) -> impl Iterator<Item = String> {
    [Some(tf_name), tf_name.split_once('_').map(|(_, stem)| stem)]
        .into_iter()
        .flatten()
        .map(str::to_lowercase)
}
