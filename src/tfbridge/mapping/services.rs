//! `--modules`: `aws_s3_bucket` is `Bucket` in the module `s3`.
//!
//! The rule sees one name at a time, so a provider's next release moves no token. For the same reason neither list
//! can ever change.

/// Words that cannot name a module in some language, or that an SDK uses for a file, folder or namespace of its own.
const RESERVED_MODULES: &str = "abstract arguments assert await bin boolean break byte case catch chan char class \
    config const continue debugger default defer delete do double else enum enums eval export extends fallthrough \
    false final finally float for func function go goto if implements import in index init input inputs instanceof \
    int interface internal let long main map native new null obj output outputs package private protected provider \
    public pulumi range return scripts select short static strictfp struct super switch synchronized system \
    testdata tests this throw throws transient true try type typeof types utilities var vendor void volatile while \
    with yield";
/// Names that a resource cannot have in some language.
const RESERVED_CLASSES: &str = "args boolean builder doc double error init input inputs integer invoke_options list \
    map nullable object optional output outputs provider pulumi_types state string utilities";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it.eq_ignore_ascii_case(word))
}

/// The module of a type, and the words of its name there. `stem` is its Terraform name without the provider's prefix.
pub(super) fn place(stem: &str) -> (String, &str) {
    let (service, rest) = stem.split_once('_').unwrap_or((stem, ""));
    let mut module: String = service.chars().filter(char::is_ascii_alphanumeric).collect();
    module.make_ascii_lowercase();
    if !module.starts_with(char::is_alphabetic) {
        module.insert_str(0, "svc");
    } else if is_among(RESERVED_MODULES, &module) {
        module.push_str("svc");
    }
    // `aws_vpc_vpc` must not take the name of `aws_vpc`.
    let stands_alone =
        rest.starts_with(char::is_alphabetic) && rest != service && !is_among(RESERVED_CLASSES, rest);
    (module, if stands_alone { rest } else { stem })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_word_is_the_module_and_the_rest_the_name() {
        for (stem, module, name) in [
            ("s3_bucket_policy", "s3", "bucket_policy"),
            ("vpc", "vpc", "vpc"),
            ("vpc_vpc", "vpc", "vpc_vpc"),
            ("s3_object", "s3", "s3_object"),
            ("config_rule", "configsvc", "rule"),
            ("default_vpc", "defaultsvc", "vpc"),
            ("3d_thing", "svc3d", "thing"),
            ("pen_2fa", "pen", "pen_2fa"),
            ("Sea-Lion_pool", "sealion", "pool"),
        ] {
            assert_eq!(super::place(stem), (module.to_owned(), name));
        }
    }
}
