//! The affix rules of English, as named patterns over a few sets of characters.

use super::shape::shapes;
use super::{Spacy, exceptions};
use crate::Error;

/// The Latin, Greek and Cyrillic letters that the rules know. Unicode says which case each has.
const CASED: &str = "A-Za-zÀ-ÖØ-öø-ƿǄ-ʯᴀ-ᴥᵫ-ᵷᵹ-ᶚḀ-ỿⱠ-ⱻⱾⱿꜢ-ꝯꝱ-ꞇꞋ-ꞎꞐ-ꞹꟺꬰ-ꭚꭠ-ꭤＡ-Ｚａ-ｚ\
    ΆΈ-ΊΌΎΏΑ-Ωά-ία-ωό-ώЀЁЃ-ЊЌЍА-ёѓ-њќѝҐґҖҗҢңҮүҺһӘәӨө";

/// Blocks of scripts with no case, whose characters count as both capital and small.
const CASELESS: &str = concat!(
    // Hebrew and Arabic.
    r"\u0591-\u05F4\u0620-\u064A\u066E-\u06D5\u06E5-\u06FF\u0750-\u077F\u08A0-\u08BD\uFB1D-\uFBB1",
    r"\uFBD3-\uFD3D\uFD50-\uFDC7\uFDF0-\uFDFB\uFE70-\uFEFC\x{1EE00}-\x{1EEBB}",
    // South Asia, Hangul and Ethiopic.
    r"\u0900-\u09FF\u0B80-\u0CFF\u0D80-\u0DFF\u1100-\u137F\uAC00-\uD7AF",
    // Han and kana, with their punctuation.
    r"\u2E80-\u2FDF\u2FF0-\u30FF\u31C0-\u31EF\u3200-\u4DBF\u4E00-\u9FFF\uF900-\uFAFF\uFE30-\uFE4F",
    r"\x{1F200}-\x{1F2FF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2EBEF}\x{2F800}-\x{2FA1F}",
);

/// Emoji and other symbols, as of Unicode 11.
const SYMBOL: &str = r"[\p{So}&&\p{Age=11.0}--\u166D]";
const PUNCTUATION: &str = r"!#\&()*,:;<>?\[\]_{}¡·¿…、。！，：；？～\u060C\u061B\u061F\u066A\u06D4\u0964";
const QUOTES: &str = r#""',`«´»‘’‚“”„⟦⟧\u2329\u232A\u3008-\u3011〔〕（）"#;
const CURRENCY: &str = r"[$£¥฿\u20A0-\u20BF\uFDFC]|(?:US|[AC])\$";

const UNITS: &[&str] = &[
    // Length, area and volume.
    "[kdcm]?m[²³]?|[µn]m|ha|yd|in|ft|[кдсм]?м[²³]?|нм",
    // Mass, speed and pressure.
    "[kmµ]?g|t|lb|oz|m/s|km/?h|mph|h?Pa|mbar|[км]?г|м/с|км/ч|к?Па|мбар",
    // Data and proportions.
    "[kmgt]b|[KMGT]B?|%|[КМГТ][Бб]|[кмг]б",
    // Arabic. spaCy runs the Russian for terabyte and the Arabic for kilometre together.
    "тб\u{643}\u{645}|[\u{643}\u{633}\u{645}]?\u{645}[²³]?|غرام|جرام|جم|كغ|ملغ|كوب|اكواب",
];

/// The small letters, to go between a class's brackets.
pub(super) fn lower() -> String {
    format!(r"[[{CASED}]&&\p{{Ll}}]ʔ{CASELESS}")
}

pub(super) fn rules() -> Result<Spacy, Error> {
    let mut rules = affixes();
    exceptions::add_english(&mut rules).map(|()| rules)
}

/// English without its exceptions.
pub(super) fn affixes() -> Spacy {
    let (lower, upper) = (lower(), format!(r"[[{CASED}]&&[\p{{Lu}}\u03A2]]{CASELESS}"));
    let letter = format!("{CASED}{CASELESS}");
    let prefixes = [
        ("punctuation", format!(r"[{PUNCTUATION}§%=–—]")),
        ("plus, unless before a digit", r"\+(?![0-9])".to_owned()),
        ("ellipsis", r"\.{2,}".to_owned()),
        ("quote", format!("[{QUOTES}]")),
        ("currency", CURRENCY.to_owned()),
        ("symbol", SYMBOL.to_owned()),
    ];
    let suffixes = [
        ("punctuation", format!("……|[{PUNCTUATION}–—]")),
        ("ellipsis", r"\.{2,}".to_owned()),
        ("quote", format!("[{QUOTES}]")),
        ("symbol", SYMBOL.to_owned()),
        ("possessive", "['’][sS]".to_owned()),
        ("plus or currency after a digit", format!(r"(?<=[0-9])(?:\+|{CURRENCY})")),
        ("unit after a digit", format!("(?<=[0-9])(?:{})", UNITS.join("|"))),
        ("period after a temperature", r"(?<=°[CFKcfk])\.".to_owned()),
        (
            "period after a small letter, digit or mark",
            format!(r"(?<=[{lower}0-9{PUNCTUATION}{QUOTES}%²+|\-])\."),
        ),
        ("period after two capitals", format!(r"(?<=[{upper}][{upper}])\.")),
    ];
    let infixes = [
        ("ellipsis", r"\.{2,}".to_owned()),
        ("ellipsis", "…".to_owned()),
        ("symbol", SYMBOL.to_owned()),
        ("operator between digits", r"(?<=[0-9])[+*^\-](?=[0-9\-])".to_owned()),
        ("period before a capital", format!(r"(?<=[{lower}{QUOTES}])\.(?=[{upper}{QUOTES}])")),
        ("comma between letters", format!("(?<=[{letter}]),(?=[{letter}])")),
        ("dash before a letter", format!("(?<=[{letter}0-9])(?:--?-?|——?|[–~])(?=[{letter}])")),
        ("separator before a letter", format!("(?<=[{letter}0-9])[/:<=>](?=[{letter}])")),
    ];

    let mut rules = Spacy::empty();
    for (affixes, patterns) in [
        (&mut rules.prefixes, &prefixes[..]),
        (&mut rules.suffixes, &suffixes),
        (&mut rules.infixes, &infixes),
    ] {
        for (name, pattern) in patterns {
            affixes.add_shapes(name, shapes(pattern).expect("each built-in pattern has a shape"));
        }
    }
    rules
}
