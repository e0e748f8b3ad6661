//! Which of a plan's `requires_replace` paths really force a replacement.

use crate::shim::schema::Block;
use crate::shim::value::{Path, PathError, Value};

/// Terraform's rule that `requires_replace` only names candidates: a path counts where the value changes or may,
/// or is write-only. Assumes that the object exists, since nothing forces the replacement of a create.
pub fn forcing_paths(
    block: &Block,
    prior: &Value,
    planned: &Value,
    candidates: &[Path],
) -> Result<Vec<Path>, PathError> {
    let mut forcing = Vec::new();
    for path in candidates {
        let (before, after) = (prior.at(path), planned.at(path));
        if before.is_none() && after.is_none() {
            return Err(PathError::at(path.clone(), "is said to force a replacement, but does not exist"));
        }
        // A path that only one side has counts even if it leads to null there.
        let unchanged = before.zip(after).is_some_and(|(before, after)| before.is_known_equal(after));
        if !unchanged || block.fields_along(path).any(|field| field.write_only) {
            forcing.push(path.clone());
        }
    }
    forcing.sort();
    forcing.dedup();
    Ok(forcing)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::shim::schema::test_schema::{block, object};

    #[test]
    fn only_changed_unknown_and_write_only_paths_count() {
        let schema =
            block(&json!({"same": "string", "new": "string", "later": "string", "pin write_only": "string"}));
        let prior = object(&schema, &json!({"same": "a", "later": "b"}));
        let planned = object(&schema, &json!({"same": "a", "new": "c", "later": "?"}));
        let paths = |names: &[&str]| names.iter().map(|&name| vec![name.into()]).collect::<Vec<Path>>();
        let forcing = forcing_paths(&schema, &prior, &planned, &paths(&["same", "new", "later", "pin"]));
        assert_eq!(forcing.unwrap(), paths(&["later", "new", "pin"]));
        assert!(forcing_paths(&schema, &prior, &planned, &paths(&["absent"])).is_err());
    }

    #[test]
    fn a_null_in_a_new_element_counts() {
        let schema = block(&json!({"gate list block": {"hinge": "string"}}));
        let (prior, planned) = (object(&schema, &json!({})), object(&schema, &json!({"gate": [{}]})));
        let hinge = [vec!["gate".into(), 0.into(), "hinge".into()]];
        assert_eq!(forcing_paths(&schema, &prior, &planned, &hinge).unwrap(), hinge);
    }
}
