//! The parts of a resource's URN, which is `urn:pulumi:STACK::PROJECT::PARENT$TYPE::NAME`.

/// The token of the resource's own type.
pub fn token(urn: &str) -> &str {
    part(urn, 2).rsplit('$').next().unwrap_or_default()
}

/// The resource's name in the program.
pub fn name(urn: &str) -> &str {
    part(urn, 3)
}

/// The same resource under another token.
pub fn with_token(urn: &str, new: &str) -> String {
    let ([stack, project], types) = (stack_and_project(urn), part(urn, 2));
    format!("{stack}::{project}::{}{new}::{}", &types[..types.len() - token(urn).len()], name(urn))
}

pub fn stack_and_project(urn: &str) -> [&str; 2] {
    [part(urn, 0), part(urn, 1)]
}

fn part(urn: &str, position: usize) -> &str {
    urn.splitn(4, "::").nth(position).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_hold_the_separators() {
        let urn = "urn:pulumi:dev::zoo::my:index:Park$zoo:index/pen:Pen::north::a$b";
        assert_eq!((token(urn), name(urn)), ("zoo:index/pen:Pen", "north::a$b"));
        assert_eq!(with_token(urn, "zoo:pen/pen:Pen"), urn.replace("index/", "pen/"));
    }
}
