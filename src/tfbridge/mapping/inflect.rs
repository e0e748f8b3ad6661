//! Plurals and singulars, which are part of property and type names.
//!
//! Programs and stored state depend on these, so they follow the names that Pulumi's Terraform bridge
//! gives even where English does not: the plural of `ref` is `reves`.
//!
//! A whole word is looked up first. Otherwise the longest ending in a table decides. Tables are text:
//! `a>b` turns `a` into `b`, and a bare `a` stays as it is.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Singular and plural, for a whole name or what follows its last hyphen.
const PAIRS: &str = "atlas>atlases beef>beefs brother>brothers cafe>cafes child>children cookie>cookies \
    corpus>corpuses cow>cows foot>feet ganglion>ganglions genie>genies genus>genera goose>geese \
    graffito>graffiti hero>heroes hoof>hoofs loaf>loaves man>men money>monies mongoose>mongooses move>moves \
    mythos>mythoi niche>niches numen>numina occiput>occiputs octopus>octopuses opus>opuses ox>oxen \
    penis>penises person>people potato>potatoes sex>sexes soliloquy>soliloquies testis>testes tooth>teeth \
    trilby>trilbys turf>turfs";

/// Whole names that have one form only.
const UNCOUNTABLE: &str = "amoyese bison borghese bream breeches britches buffalo cantus carp chassis clippers \
    cod coitus congoese contretemps corps debris diabetes djinn eland elk equipment faroese flounder \
    foochowese gallows genevese genoese gilbertese graffiti headquarters herpes hijinks hottentotese \
    information innings jackanapes kiplingese kongoese lucchese mackerel maltese mews moose mumps nankingese \
    nexus niasese pekingese piedmontese pincers pistoiese pliers portuguese proceedings rabies rhinoceros \
    rice salmon sarawakese scissors shavese shears siemens species swine trousers trout tuna vermontese \
    wenchowese whiting wildebeest yengeese";
const UNCOUNTABLE_ENDINGS: &str = "deer fish lese measles media mese nese ois pox rese sheep";

/// Stems that take `-us` and `-i`.
const LATIN: &str = "alumn bacill cact foc fung nucle radi stimul syllab termin vir";

const PLURAL_WORDS: &str = "fe>fes people y>ys";
const PLURAL_ENDINGS: &str = ">s s \
    alias>aliases ch>ches quiz>quizzes sh>shes ss>sses us>uses x>xes buffalo>buffaloes tomato>tomatoes \
    y>ies ay>ays ey>eys iy>iys oy>oys uy>uys yy>yys quy>quies \
    ef>eves lf>lves rf>rves fe>ves ffe>ffes \
    axis>axes sis>ses testis>testes ium>ia tum>ta \
    index>indices indix>indices matrex>matrices matrix>matrices vertex>vertices vertix>vertices \
    child>children louse>lice man>men mouse>mice person>people hive>";

const SINGULAR_WORDS: &str = "bases>basis curves>curve foes>foe ies>ie oxens>oxs uses>use ves>ve waves>wave";
/// An ending with a capital counts only where a word of a `camelCase` name starts there.
const SINGULAR_ENDINGS: &str = "s> alias news series ss us Us>U eaus>eau Eaus menus>menu \
    aliases>alias ches>ch caches>cache oes>o shoes>shoe quizzes>quiz shes>sh sses>ss xes>x \
    uses>us Uses>Use auses>ause Auses>Aus ouses>ouse Ouses>Ous \
    ies>y aies>aie eies>eie iies>iie oies>oie uies>uie yies>yie quies>quy movies>movie \
    ves>fe eves>ef lves>lf rves>rf fves>fve oves>ove slaves>slave tives>tive \
    axes>axis faxes>fax taxes>tax waxes>wax crises>crisis testes>testis analyses>analysis \
    diagnoses>diagnosis prognoses>prognosis synopses>synopsis theses>thesis ia>ium ta>tum virii>virius \
    indices>index matrices>matrix vertices>vertex \
    children>child lice>louse men>man mice>mouse people>person";

static TO_PLURAL: LazyLock<Inflection> = LazyLock::new(|| {
    let latin = LATIN.split(' ').map(|stem| (format!("{stem}us"), format!("{stem}i")));
    Inflection::new(table(PAIRS), PLURAL_WORDS, table(PLURAL_ENDINGS).chain(latin))
});

static TO_SINGULAR: LazyLock<Inflection> = LazyLock::new(|| {
    let latin = LATIN.split(' ').map(|stem| (format!("{stem}i"), format!("{stem}us")));
    let pairs = table(PAIRS).map(|(one, many)| (many, one));
    Inflection::new(pairs, SINGULAR_WORDS, table(SINGULAR_ENDINGS).chain(latin))
});

/// The plural of a `snake_case` name. It is empty for `hive`.
pub fn plural(name: &str) -> String {
    TO_PLURAL.apply(name)
}

/// The singular of a `camelCase` name.
pub fn singular(name: &str) -> String {
    TO_SINGULAR.apply(name)
}

type Change = (String, String);

fn table(text: &str) -> impl Iterator<Item = Change> {
    let changes = text.split_whitespace().map(|entry| entry.split_once('>').unwrap_or((entry, entry)));
    changes.map(|(from, to)| (from.to_owned(), to.to_owned()))
}

struct Inflection {
    pairs: HashMap<String, String>,
    words: HashMap<String, String>,
    /// The longest first, and of two as long, the one with a capital.
    endings: Vec<Change>,
}

impl Inflection {
    fn new(pairs: impl Iterator<Item = Change>, words: &str, endings: impl Iterator<Item = Change>) -> Self {
        let mut endings: Vec<Change> = endings.chain(table(UNCOUNTABLE_ENDINGS)).collect();
        endings.sort_by(|(a, _), (b, _)| b.len().cmp(&a.len()).then(a.cmp(b)));
        Self { pairs: pairs.collect(), words: table(UNCOUNTABLE).chain(table(words)).collect(), endings }
    }

    fn apply(&self, name: &str) -> String {
        let lower = name.to_ascii_lowercase();
        let last_word = lower.rfind('-').map_or(0, |hyphen| hyphen + 1);
        if let Some(other) = self.pairs.get(&lower[last_word..]) {
            // After a hyphen too, the word takes its first letter from the start of the name.
            let first = name.chars().next().unwrap_or_default();
            return format!("{}{first}{}", &name[..last_word], &other[1..]);
        }
        let ending = || {
            let mut changes = self.endings.iter().map(|(from, to)| (from, to));
            changes.find(|(from, _)| lower.ends_with(*from) || name.ends_with(*from))
        };
        let Some((from, to)) = self.words.get_key_value(&lower).or_else(ending) else {
            return name.to_owned();
        };
        // What both forms share keeps its letter case.
        let shared = from.bytes().zip(to.bytes()).take_while(|(a, b)| a == b).count();
        [&name[..name.len() - from.len() + shared], &to[shared..]].concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plurals_keep_the_oddities_that_programs_rely_on() {
        let cases = "rule>rules ip_family>ip_families key>keys address>addresses dns data>datas \
            secret_ref>secret_reves safe>saves human>humen tooth>teeth my_tooth>my_tooths archive>arc \
            information index>indices radius>radii condition_1>condition_1s";
        for (one, many) in table(cases) {
            assert_eq!(plural(&one), many);
        }
    }

    #[test]
    fn singulars_keep_the_case_of_a_camel_name() {
        let cases = "ipFamilies>ipFamily dns>dn myChildren>myChild allowedUses>allowedUse statuses>status \
            drives>drife secretReves>secretRef curves>curve myCurves>myCurf myData>myDatum item";
        for (many, one) in table(cases) {
            assert_eq!(singular(&many), one);
        }
    }
}
