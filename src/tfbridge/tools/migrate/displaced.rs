//! What a new program puts at risk when `--force` lets it take the place of another: an update deletes each resource
//! that the program lacks.

use std::path::{Path, PathBuf};

use super::Migrated;
use super::notes::Notes;
use super::project::Project;
use super::stack::Stack;

/// Protects the resources that the stack has. Answers with a copy to write of the old program, if any stack may run it.
pub(super) fn guard(
    (file, text): &(PathBuf, String),
    project: &Project,
    stack: &mut Stack<'_>,
    notes: &mut Notes,
) -> Migrated<Option<(PathBuf, String)>> {
    let is_in_use = stack.has_resources();
    if is_in_use {
        stack.protect_existing();
        notes.add(
            "the new program lacks the resources that the stack had, so they are now protected and an update fails; \
             add them to it, which also lifts that protection"
                .into(),
        );
    }
    let others = project.other_stacks(&stack.name);
    if !file.is_file() || (!is_in_use && others.is_empty()) {
        return Ok(None);
    }
    let old = fs_err::read_to_string(file)?;
    if old == *text {
        return Ok(None);
    }
    if !others.is_empty() {
        notes.add(format!(
            "the project's other stacks ({}) run this program too, which has only this state's resources and values; \
             do not update them with it",
            others.join(", ")
        ));
    }
    let copy = free_name(file, "before-import");
    notes.add(format!("the old program is kept as {}", copy.display()));
    Ok(Some((copy, old)))
}

/// For a copy beside the file, such as `main.go.ENDING`, with a number if that is taken.
pub fn free_name(file: &Path, ending: &str) -> PathBuf {
    let named = |number: &str| {
        file.with_file_name(format!("{}.{ending}{number}", file.file_name().unwrap_or_default().display()))
    };
    let (mut name, mut number) = (named(""), 1);
    while name.exists() {
        number += 1;
        name = named(&format!("-{number}"));
    }
    name
}
