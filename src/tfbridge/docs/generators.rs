//! What each language's generator must be given, and what of its output must be refused or mended.

use super::pcl::{CERTAIN, Program};
use crate::tfbridge::schema::{Language, comment};

/// The PCL for its generator.
pub fn source(language: Language, example: &Program) -> &str {
    match language {
        Language::Nodejs => &example.for_typescript,
        Language::Yaml => &example.for_yaml,
        _ => &example.text,
    }
}

/// The program among a generator's files, unless the generator gave up on a part of it.
pub fn program(
    language: Language,
    example: &Program,
    files: Vec<(String, String)>,
    warnings: &[String],
) -> Result<String, String> {
    let text = files.into_iter().filter(|(name, _)| name.ends_with(language.ending())).min();
    let (_, text) = text.ok_or("the generator wrote no program")?;
    let is_grave =
        |warning: &&String| warning.contains("could not format") || warning.contains("not yet implemented");
    if let Some(warning) = warnings.iter().find(is_grave) {
        return Err(warning.lines().next().unwrap_or_default().trim().to_owned());
    }
    if ["PANIC=", "TODO: ", "notImplemented(", "not_implemented("]
        .iter()
        .any(|mark| text.contains(mark) && !example.text.contains(mark))
    {
        return Err("the generator could not write a part of it".to_owned());
    }
    if comment(&text) != text.trim() {
        return Err("it has characters that an SDK's comments cannot hold".to_owned());
    }
    if language != Language::Nodejs {
        return Ok(text);
    }
    if example.converts && !["Number(", "String(", "=== \"true\""].iter().any(|call| text.contains(call)) {
        return Err("the generator did not convert a value to its property's type".to_owned());
    }
    Ok(if example.for_typescript == example.text { text } else { with_assertions(&text) })
}

/// Strict TypeScript refuses an output that may be unset for an input that may not, and PCL cannot say that it is set.
/// So each such output went to the generator inside a call, which here becomes a `!`.
fn with_assertions(program: &str) -> String {
    let (mut mended, mut rest) = (String::new(), program);
    while let Some((before, inside)) = rest.split_once(&format!("pulumi.{CERTAIN}(")) {
        let mut depth = 1;
        let closes = |letter| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        };
        let Some((output, after)) = inside.split_once(closes) else { break };
        let (parent, property) = output.rsplit_once('.').unwrap_or((output, ""));
        match output.strip_suffix(')') {
            Some(callback) => mended.extend([before, callback, "!)"]),
            // A resource's properties are outputs. Those of an output may themselves be missing.
            None if program.contains(&format!("const {parent} = new ")) => {
                mended.extend([before, output, ".apply(value => value!)"]);
            }
            None if property.is_empty() || property.contains(']') => {
                mended.extend([before, output, "!.apply(value => value!)"]);
            }
            None => mended.extend([before, parent, ".apply(value => value.", property, "!)"]),
        }
        rest = after;
    }
    // The generator names a callback's parameter after the call.
    (mended + rest).replace(CERTAIN, "certain")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_marked_output_is_asserted_to_be_set() {
        for (marked, want) in [
            (
                "pulumi.unsecret(pen.size).apply(unsecret => f(unsecret))",
                "pen.size.apply(value => value!).apply(certain => f(certain))",
            ),
            ("pulumi.unsecret(pen.roof.apply(roof => roof?.tile)),", "pen.roof.apply(roof => roof?.tile!),"),
            ("pulumi.unsecret(pen.gates[0].side)", "pen.gates[0].apply(value => value.side!)"),
            ("pulumi.unsecret(found.size)", "found.apply(value => value.size!)"),
        ] {
            let start = "const pen = new zoo.Pen();";
            assert_eq!(with_assertions(&[start, marked].concat()), [start, want].concat());
        }
    }

    #[test]
    fn a_program_that_its_generator_botched_is_refused() {
        let example = Program { converts: true, ..Program::default() };
        let outcome = |language: Language, file: &str, text: &str, warning: &str| {
            program(language, &example, vec![(file.into(), text.into())], &[warning.into()]).is_ok()
        };
        assert!(
            outcome(Language::Go, "main.go", "x", "")
                && outcome(Language::Nodejs, "index.ts", "Number(x)", "")
        );
        assert!(!outcome(Language::Go, "main.go", "%!v(PANIC=Format)", ""));
        assert!(!outcome(Language::Go, "main.go", "x", "could not format go code"));
        assert!(!outcome(Language::Go, "main.go", "\"a\u{2028}b\"", ""));
        assert!(!outcome(Language::Go, "go.mod", "x", ""));
        assert!(!outcome(Language::Nodejs, "index.ts", "x", ""));
    }
}
