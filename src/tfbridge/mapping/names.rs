//! Spelling Terraform's names as Pulumi does.

/// `ipv4_cidr_2` is `ipv4Cidr2`. Leading underscores and a last one stay. This cannot be inverted.
pub fn camel_case(name: &str) -> String {
    let body = name.trim_start_matches('_');
    let mut camel = name[..name.len() - body.len()].to_owned();
    for (position, word) in body.split('_').enumerate() {
        camel += &if position == 0 { word.to_owned() } else { upper_first(word) };
    }
    if body.ends_with('_') {
        camel.push('_');
    }
    camel
}

/// The Terraform name that stored state assumes for a property, unless it says otherwise.
pub fn snake_case(name: &str) -> String {
    let mut snake = String::with_capacity(name.len() + 4);
    for letter in name.chars() {
        if letter.is_ascii_uppercase() && !snake.is_empty() {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}

pub fn upper_first(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

pub fn lower_first(word: &str) -> String {
    let mut letters = word.chars();
    letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect()
}

/// The candidate that `typed` is most likely a slip for.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let scored =
        candidates.into_iter().map(|name| (strsim::damerau_levenshtein(&typed, &name.to_lowercase()), name));
    scored.min().filter(|(distance, _)| *distance <= 1 + typed.len() / 4).map(|(_, name)| name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn underscores_go_except_at_the_ends() {
        for (name, camel) in
            [("ipv4_cidr_2", "ipv4Cidr2"), ("a__b", "aB"), ("_lead", "_lead"), ("trail_", "trail_")]
        {
            assert_eq!(camel_case(name), camel);
        }
    }

    #[test]
    fn only_a_near_name_is_suggested() {
        assert_eq!(closest("lenght", ["length", "lower"]), Some("length"));
        assert_eq!(closest("colour", ["length", "lower"]), None);
    }
}
