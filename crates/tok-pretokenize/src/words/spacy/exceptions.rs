//! The exceptions of English. In these lists, whitespace separates entries and `·` separates tokens.

use super::Spacy;
use crate::Error;

/// Stems, and the endings that each takes. All are also found capitalized, and without their apostrophes.
const CONTRACTIONS: &[(&str, &str)] = &[
    ("i", "'m 'm·a"),
    (
        "i you he she it we they who what when where why how there that this these those",
        "'d 'd·'ve 'll 'll·'ve",
    ),
    ("he she it who what when where why how there that this", "'s"),
    ("you we they who what when where why how there these those", "'re 've"),
    ("i could might must should would not", "'ve"),
    ("ca could did do does had may might must need ought sha should wo would", "n't n't·'ve"),
    ("ai are dare has have is was were", "n't"),
    ("doin' goin' havin' lovin' nothin' nuthin' ol' somethin'", ""),
];

/// Words in their own right, which only look like contractions without an apostrophe.
const WORDS: &str = "hell ill its shed shell well were whore";

/// These are also found capitalized.
const INFORMAL: &str = "c'm·on can·not gon·na got·ta how·'d·'y let·'s ma'am o'clock";

const AS_WRITTEN: &[&str] = &[
    // Clipped words.
    "y'·all y·all 'bout 'cause 'Cause 'cos 'Cos 'coz 'Coz 'cuz 'Cuz 'd 'em em 'll ll 'nuff nuff 're 's 'S ‘s ‘S",
    // Titles and firms.
    "Adm. Dr. Gen. Gov. Jr. Messrs. Mr. Mrs. Ms. Mt. Ph.D. Prof. Rep. Rev. Sen. St. Bros. co. Co. Corp. Inc. Ltd.",
    // Months.
    "Jan. Feb. Mar. Apr. Jun. Jul. Aug. Sep. Sept. Oct. Nov. Dec.",
    // American states.
    "Ak. Ala. Ariz. Ark. Calif. Colo. Conn. D.C. Del. Fla. Ga. Ia. Id. Ill. Ind. Kan. Kans. Ky. La. Mass. Md.",
    "Mich. Minn. Miss. Mo. Mont. N.C. N.D. N.H. N.J. N.M. N.Y. Neb. Nebr. Nev. Okla. Ore. Pa. S.C. Tenn. Va.",
    "Wash. Wis.",
    // Other abbreviations, and bits of markup.
    r#"a.m. p.m. e.g. E.g. E.G. i.e. I.e. I.E. vs. v.s. and/or w/o C++ ' '' — \") \n \t <space>"#,
    // Faces with no nose, faces from the front, and hearts.
    "(= =( =) =/ =3 =D =[ =] =| [= ]= :1 :() >:( >:o xD xDD XD XDD <3 <33 <333 </3",
    "-_- -__- ._. ;_; @_@ ^_^ ^__^ ^___^ <.< >.< >.> v.v V.V v_v V_V 0.0 0.o o.0 0_0 0_o o_0",
    "o.o o.O O.o O.O o_o o_O O_o O_O (*_*) (-_-) (._.) (>_<) (^_^) (¬_¬) ಠ_ಠ ಠ︵ಠ (ಠ_ಠ) :o) (o: (-8",
    r"><(((*> ¯\(ツ)/¯ (╯°□°）╯︵┻━┻",
];

/// The two halves of faces that are found with and without a `-` between them.
const FACES: &[(&str, &str)] = &[
    (":", ") )) ))) ( (( ((( ] } / | * > 0 3 D o O p P x X"),
    (":'", "( )"),
    ("; 8", ") D"),
    ("(", ": ;"),
    (") [", ":"),
];

pub(super) fn add_english(rules: &mut Spacy) -> Result<(), Error> {
    let mut entries: Vec<String> =
        AS_WRITTEN.iter().flat_map(|list| list.split(' ')).map(Into::into).collect();
    let mut capitalizable: Vec<String> = INFORMAL.split(' ').map(Into::into).collect();
    for (stem, ending) in pairs(CONTRACTIONS) {
        let entry = if ending.is_empty() { stem.to_owned() } else { format!("{stem}·{ending}") };
        let bare = entry.replace('\'', "");
        let is_word = WORDS.split(' ').any(|word| word == bare.replace('·', ""));
        capitalizable.extend([entry].into_iter().chain((!is_word).then_some(bare)));
    }
    entries.extend(capitalizable.iter().map(|entry| entry[..1].to_uppercase() + &entry[1..]));
    entries.extend(capitalizable);
    entries
        .extend(pairs(FACES).flat_map(|(left, right)| ["", "-"].map(|nose| format!("{left}{nose}{right}"))));
    entries.extend(('a'..='z').chain(['ä', 'ö', 'ü']).map(|letter| format!("{letter}.")));
    entries.extend("CFKcfk".chars().map(|scale| format!("°·{scale}·.")));
    entries
        .extend((1..=12).flat_map(|hour| ["am", "a.m.", "pm", "p.m."].map(|half| format!("{hour}·{half}"))));
    entries.extend([" ", "\t", "\n", "\u{A0}"].map(Into::into));

    let curly: Vec<String> =
        entries.iter().filter(|entry| entry.contains('\'')).map(|entry| entry.replace('\'', "’")).collect();
    entries
        .iter()
        .chain(&curly)
        .try_for_each(|entry| rules.add_exception(&entry.split('·').collect::<Vec<_>>()))
}

/// Each entry of a row's first list with each of its second.
fn pairs(rows: &[(&'static str, &'static str)]) -> impl Iterator<Item = (&'static str, &'static str)> {
    rows.iter().flat_map(|(lefts, rights)| {
        lefts.split(' ').flat_map(|left| rights.split(' ').map(move |right| (left, right)))
    })
}
