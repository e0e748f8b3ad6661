//! An example's strings have the same value in each language. Pulumi's generators alone do not see to that.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::compilers::programs;
use crate::support::tools;
use crate::{SDK, furnished};

const PIECES: [&str; 16] =
    ["\n", "\n", "\\", "\\n", "\"", "\"\"\"", "'''", "`", "${", "$", "{", "}", "%", " é ", "*/", "VALUE"];

const PYTHON: &str = "import json, sys, types
pulumi = types.SimpleNamespace(Config=lambda: types.SimpleNamespace(require=lambda name: 'VALUE'))
sdk = types.SimpleNamespace(Thing=lambda name, items: print(json.dumps(items)))
";
const JAVASCRIPT: &str = "const pulumi = { Config: class { require() { return 'VALUE' } } };
const sdk = { Thing: class { constructor(name, { items }) { console.log(JSON.stringify(items)) } } };
";

#[test]
fn any_text_keeps_its_value_in_python_and_typescript() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut draw =
        || (0..random.usize(1..7)).map(|_| PIECES[random.usize(..PIECES.len())]).collect::<String>();
    let texts: Vec<String> = (0..400).map(|_| draw()).collect();
    let mut page = String::from("~~~hcl\n# No\u{2028}code\nresource \"sdk_thing\" \"a\" {\nitems = [\n");
    for text in &texts {
        let quoted = json!(text).to_string().replace('$', "\\u0024").replace('%', "\\u0025");
        writeln!(page, "{},", quoted.replace("VALUE", "${var.x}")).unwrap();
    }
    let sandbox = furnished();
    sandbox.write("own/r/thing.md", page + "]\n}\n~~~");
    let run = sandbox.tfbridge(&["schema", SDK, "--docs", "own", "--examples=python,typescript"]);
    assert!(!run.mentions("warning"), "{}", run.stderr);
    let schema = run.json();
    for (language, start, runner) in [("python", PYTHON, "python"), ("typescript", JAVASCRIPT, "node")] {
        let program = programs(&schema, language).remove(0);
        let lines = program.lines().skip_while(|line| line.starts_with("import "));
        sandbox.write("program", lines.fold(start.to_owned(), |text, line| text + line + "\n"));
        let values: Value = sandbox.run(tools::program(runner), &["program"]).json();
        for (at, text) in texts.iter().enumerate() {
            assert_eq!(values[at], **text, "{language}");
        }
    }
}
