use serde_json::json;

use super::*;
use crate::tfbridge::mapping::tests::zoo;

fn converted(hcl: &str) -> Result<Program, Fault> {
    let pen = json!({
        "id optional computed": "string", "label required": "string", "min_size": "number", "is_open": "bool", "note": "string",
        "tags": ["map", "string"], "keeper": ["set", "string"], "serial computed": "string",
        "top_roof list block max1": {"tile_kind": "string"}, "gate set block": {"from_side required": "string"},
        "sign": ["list", ["object", {"big_text": "string"}]],
    });
    convert(
        &zoo(&json!({"zoo_pen": pen, "data zoo_pen": {"label": "string", "area computed": "number"}})),
        hcl,
    )
}

/// On one line, and with the tokens cut short.
fn flat(program: &str) -> String {
    let line = program.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace("\"zoo:index/pen:Pen\"", "Pen").replace("\"zoo:index/getPen:getPen\"", "getPen")
}

fn pen(arguments: &str) -> String {
    format!("resource \"zoo_pen\" \"a\" {{\nlabel = \"x\"\n{arguments}\n}}\n")
}

#[test]
fn arguments_follow_the_mapping() {
    for (hcl, pcl) in [
        ("min_size = \"5\"\nis_open = \"true\"\nnote = 7", "minSize = 5 isOpen = true note = \"7\""),
        ("top_roof {\ntile_kind = \"red\"\n}", "topRoof = { tileKind = \"red\" }"),
        (
            "gate {\nfrom_side = \"n\"\n}\nnote = null\ngate {\nfrom_side = \"s\"\n}",
            "gates = [{ fromSide = \"n\" }, { fromSide = \"s\" }]",
        ),
        ("sign = [{ big_text = \"hi\" }]", "signs = [{ bigText = \"hi\" }]"),
        ("tags = { min_size = 1, \"a b\" = true }", "tags = { \"min_size\" = \"1\" \"a b\" = \"true\" }"),
        (
            "keeper = toset([\"${path.module}/a\", format(\"%s-%d\", \"b\", 2)])",
            "keepers = [\"./a\", \"b-${2}\"]",
        ),
        ("note = <<-END\n  a \"$${b}\"\n  END", r#"note = join("\n", ["a \"\u0024{b}\"", ""])"#),
        ("note = jsonencode({ min_size = [1] })", "note = toJSON({ \"min_size\" = [1] })"),
        ("min_size = (1 + 2) * 3", "minSize = (1 + 2) * 3"),
        (
            "provider = zoo-beta\nlifecycle {\nprevent_destroy = true\nignore_changes = [top_roof[0].tile_kind, tags[\"a\"]]\n}",
            "options { ignoreChanges = [topRoof.tileKind, tags[\"a\"]] protect = true }",
        ),
    ] {
        let program = converted(&pen(hcl)).unwrap();
        assert_eq!(flat(&program.text), format!("resource \"a\" Pen {{ label = \"x\" {pcl} }}"));
        assert_eq!(program.tokens, ["zoo:index/pen:Pen"]);
    }
}

#[test]
fn references_reach_blocks_or_become_configuration() {
    let second = |arguments: &str| format!("{}resource \"zoo_pen\" \"a\" {{\n{arguments}\n}}\n", pen(""));
    for (hcl, parts) in [
        (
            second("label = zoo_pen.a.id\ndepends_on = [zoo_pen.a, other_x.y]"),
            "resource \"aPen\" Pen { label = a.id options { dependsOn = [a] } }",
        ),
        (second("label = \"${zoo_pen.a.top_roof.0.tile_kind}\""), "label = a.topRoof.tileKind"),
        (
            pen("min_size = data.zoo_pen.b.area") + "data \"zoo_pen\" \"b\" {}",
            "minSize = b.area|b = invoke(getPen, {})",
        ),
        (
            pen("keeper = var.names\nmin_size = var.n") + "variable \"n\" {\ndefault = 2\n}",
            "config \"names\" \"list(string)\" {}|config \"n\" \"number\" { default = 2 }",
        ),
        (
            pen("note = other_farm.east.id") + "resource \"other_farm\" \"east\" {\ncount = 2\n}",
            "config \"eastId\" \"string\"|note = eastId",
        ),
        (
            pen("note = zoo_pen.example.serial") + "resource \"zoo_pen\" \"example\" {\n# ...\n}",
            "note = penSerial",
        ),
        (
            pen("note = local.n\nsign = local.s") + "locals {\nn = \"1\"\ns = [{ big_text = local.n }]\n}",
            "n = \"1\"|signs = [{ bigText = n }]",
        ),
        (pen("") + "output \"a\" {\nvalue = zoo_pen.a.serial\n}", "output \"aOutput\" { value = a.serial }"),
        (
            pen("provider = zoo.west") + "provider \"zoo\" {\nalias = \"west\"\n}",
            "resource \"west\" \"pulumi:providers:zoo\" {}|options { provider = west }",
        ),
        (
            pen("note = \"a${var.n}\"") + "variable \"n\" {\ntype = number\nsensitive = true\n}",
            "config \"n\" \"number\" { secret = true }",
        ),
    ] {
        let program = flat(&converted(&hcl).unwrap().text);
        assert!(parts.split('|').all(|part| program.contains(part)), "{program}");
    }
}

#[test]
fn a_fault_has_its_line_and_tells_a_wrong_example_from_one_that_needs_more() {
    use Reason::{Malformed, Unfit, Unsupported};
    let endless = pen("keeper = local.a") + "locals {\na = [local.b]\nb = local.b\n}";
    for (hcl, line, reason, message) in [
        (pen("colour = 1"), 3, Unfit, "the schema has no `colour` here"),
        (pen("serial = 1"), 3, Unfit, "`serial` cannot be set"),
        (pen("min_size = \"big\""), 3, Unfit, "a number is needed, not \"big\""),
        (pen("keeper = \"one\""), 3, Unfit, "a list is needed, not a string"),
        (pen("\ngate {\n}"), 4, Unfit, "the required `from_side` is missing"),
        (pen("top_roof {\n}\ntop_roof {\n}"), 5, Unfit, "there can be only one `top_roof`"),
        (pen("note {\n}"), 3, Unfit, "`note` is an argument, not a block"),
        (
            pen("") + "output \"o\" {\nvalue = zoo_pen.a.colour\n}",
            6,
            Unfit,
            "the schema has no `colour` there",
        ),
        (pen("") + "data \"zoo_cage\" \"c\" {}", 5, Unfit, "the provider has no data source zoo_cage"),
        (pen("for_each = var.x"), 3, Unsupported, "it uses `for_each`"),
        (
            pen("note = join(\",\", toset([]))"),
            3,
            Unsupported,
            "an operand is null, or would have to be converted to another type",
        ),
        (pen("note = jsonencode(tonumber(\"5\"))"), 3, Unsupported, "it uses the function `tonumber`"),
        (pen("min_size = length(\"abc\")"), 3, Unsupported, "it uses the function `length`"),
        (pen("note = uuid()"), 3, Unsupported, "it uses the function `uuid`"),
        (endless, 7, Unsupported, "its values are too large or too deep, or refer to themselves"),
    ] {
        assert_eq!(
            converted(&hcl).unwrap_err(),
            Fault { line, reason, message: message.to_owned() },
            "{hcl}"
        );
    }
    let fault = converted(&pen("...")).unwrap_err();
    assert_eq!((fault.line, fault.reason), (3, Malformed));
}
