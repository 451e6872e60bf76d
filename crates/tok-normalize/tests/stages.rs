//! What each stage gives. The values are from the Unicode standard, tokenizers and SentencePiece.

mod common;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use common::{RULES, charsmap, charsmap_bytes};
use tok_normalize::Form::{Nfc, Nfd, Nfkc, Nfkd};
use tok_normalize::*;

#[track_caller]
fn check(normalizer: &Normalizer, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(normalizer.normalize(text).unwrap(), *expected, "{text:?}");
        assert_eq!(normalizer.plain().normalize(text).unwrap(), *expected, "{text:?}, plain");
    }
}

/// Each character of the output, and the source that it maps back to.
#[track_caller]
fn check_sources(normalizer: &Normalizer, text: &str, expected: &[&str]) {
    let (out, map) = normalizer.normalize_mapped(text).unwrap();
    let sources: Vec<_> =
        out.char_indices().map(|(i, c)| &text[map.to_source(i..i + c.len_utf8())]).collect();
    assert_eq!(sources, expected);
}

fn sentencepiece(options: SentencePieceOptions) -> Normalizer {
    Normalizer::sentencepiece(SentencePieceOptions { charsmap: Some(charsmap(RULES)), ..options })
}

#[test]
fn canonical_equivalence() {
    let pairs = [
        ("Ç", "C\u{327}"),
        ("q\u{307}\u{323}", "q\u{323}\u{307}"),
        ("가", "\u{1100}\u{1161}"),
        ("\u{2126}", "\u{3A9}"),
    ];
    check(&Normalizer::form(Nfd), &pairs);
    for (a, b) in pairs {
        assert!(canonically_equivalent(a, b));
        assert_eq!(Normalizer::form(Nfc).normalize(a).unwrap(), Normalizer::form(Nfc).normalize(b).unwrap());
    }
    assert!(!canonically_equivalent("q\u{307}\u{301}", "q\u{301}\u{307}"));
}

#[test]
fn compatibility_equivalence() {
    let pairs = [
        ("ℌ", "H"),
        ("\u{A0}", " "),
        ("\u{FEC9}", "\u{639}"),
        ("①", "1"),
        ("ｶ", "カ"),
        ("︷", "{"),
        ("i⁹", "i9"),
        ("㌀", "アパート"),
        ("¼", "1\u{2044}4"),
        ("ǆ", "dž"),
    ];
    check(&Normalizer::form(Nfkc), &pairs);
    for (a, b) in pairs {
        assert!(compatibility_equivalent(a, b) && !canonically_equivalent(a, b));
    }
    check(&Normalizer::form(Nfkd), &[("ǆ", "dz\u{30C}")]);
}

#[test]
fn unicode_9_leaves_later_characters_alone() {
    let late_mark = "a\u{1DF6}\u{323}";
    check(&Normalizer::form(Nfkc), &[("\u{32FF}", "令和"), (late_mark, "ạ\u{1DF6}")]);
    check(
        &Normalizer::form_in(Nfkc, UnicodeVersion::V9),
        &[("\u{32FF}", "\u{32FF}"), (late_mark, late_mark)],
    );
}

#[test]
fn case_and_accents() {
    let both = Normalizer::sequence([Normalizer::strip_accents(), Normalizer::lowercase()]);
    check(&both, &[("lôw lowér Lower", "low lower lower"), ("한국", "한국")]);
    check(&Normalizer::lowercase(), &[("ΟΔΟΣ İ 𐐀", "οδοσ i\u{307} 𐐨")]);
    check(&Normalizer::strip_marks(), &[("é e\u{301} का", "é e क")]);
}

#[test]
fn bert() {
    let cases = [
        ("Héllo\tWo\0rld\u{200B}\u{FFFD}", "hello world"),
        ("a中b", "a 中 b"),
        ("\u{2B820}\u{2B920}", "\u{2B820} \u{2B920} "),
        ("한", "\u{1112}\u{1161}\u{11AB}"),
        ("A\u{1D16D}\0\u{1D165}", "a\u{1D165}\u{1D16D}"),
    ];
    check(&Normalizer::bert(BertOptions::default()), &cases);
    let cased = BertOptions { strip_accents: false, lowercase: false, ..BertOptions::default() };
    check(&Normalizer::bert(cased), &[("Héllo\u{A0}中", "Héllo  中 ")]);
}

#[test]
fn whitespace_and_edges() {
    check(&Normalizer::collapse_whitespace(), &[(" a \t\n b\u{A0}c ", "a b c"), ("  ", "")]);
    check(&Normalizer::strip(true, false), &[(" a ", "a "), (" ", "")]);
    check(&Normalizer::strip(false, true), &[(" a\u{3000}", " a")]);
    check(&Normalizer::strip(true, true), &[("  ", "")]);
    check(&Normalizer::prepend("▁"), &[("a", "▁a"), ("▁", "▁▁"), ("", "")]);
    check(&Normalizer::nmt(), &[("a\u{1}b\n▁\0", "ab  \0")]);
    check(&Normalizer::byte_level(), &[("a é\n\u{7F}\u{AD}", "aĠÃ©ĊġÂŃ")]);
}

#[test]
fn replacement() {
    check(&Normalizer::replace("``", "\""), &[("```a", "\"`a")]);
    check(&Normalizer::replace("", "_"), &[("aé", "_a_é_"), ("", "")]);
    for (pattern, text, expected) in [
        (" {2,}", "a   b c", "a_b c"),
        ("^(?=C)", "Cat", "_Cat"),
        ("^", "a\n\nb\n", "_a\n_\n_b\n"),
        ("$", "ab\n", "ab_\n_"),
        ("", "ab\n", "_a_b_\n_"),
        (r"\w", "a²\u{200D}", "__\u{200D}"),
        (r"[^\w^]", "a^²\u{200D}", "a^__"),
        ("a*", "baab\n", "_b_b_\n_"),
        (r"\d{1,2}+", "12345", "_"),
    ] {
        check(&Normalizer::replace_regex(pattern, "_").unwrap(), &[(text, expected), ("", "")]);
    }
    assert!(Normalizer::replace_regex("(a", "").unwrap_err().to_string().contains("`(a`"));
}

#[test]
fn one_charsmap_two_algorithms() {
    let by_grapheme = [("so\u{302}\u{301}", "sô"), ("ª\u{301}", "a"), ("a\r\nb", "a b"), ("ｶﾞ", "カﾞ")];
    check(&Normalizer::charsmap(charsmap(RULES)), &by_grapheme);
    let by_longest =
        [("so\u{302}\u{301}", "▁số"), ("ª\u{301}", "▁a\u{301}"), ("a\r\nb", "▁a▁\nb"), ("ｶﾞ", "▁ガ")];
    check(&sentencepiece(Default::default()), &by_longest);
}

#[test]
fn sentencepiece_options() {
    let default = SentencePieceOptions::default;
    check(&sentencepiece(default()), &[("\t a \u{1} ¨ ", "▁a▁\u{308}"), ("  ", ""), ("\u{1}", ""), ("", "")]);
    check(&Normalizer::sentencepiece(default()), &[("▁a▁", "▁▁a")]);
    let keep = SentencePieceOptions { remove_extra_whitespaces: false, ..default() };
    check(&sentencepiece(keep), &[(" a  ", "▁▁a▁▁"), ("", "")]);
    let suffix = SentencePieceOptions { whitespace_as_suffix: true, escape_whitespaces: false, ..default() };
    check(&sentencepiece(suffix), &[(" a  b  ", "a b ")]);
    let user_defined = ["<ﬁ", "<ﬁﬁ>", ""].map(String::from).into();
    check(&sentencepiece(SentencePieceOptions { user_defined, ..default() }), &[("ﬁ<ﬁﬁ<ﬁﬁ>", "▁fi<ﬁfi<ﬁﬁ>")]);
}

#[test]
fn a_stage_promises_no_more_than_it_keeps() {
    use tok_normalize::Scope;
    let scope = |normalizer: Normalizer| normalizer.properties().scope;
    let (within, across) = (charsmap(&[("\t", " "), ("e\u{301}", "é")]), charsmap(&[("a b", "c")]));
    let longest_match =
        |charsmap| Normalizer::sentencepiece(SentencePieceOptions { charsmap, ..Default::default() });
    assert_eq!(scope(Normalizer::charsmap(within.clone())), Scope::Grapheme);
    assert_eq!(scope(Normalizer::charsmap(across.clone())), Scope::Text);
    assert_eq!(
        [None, Some(within), Some(across)].map(longest_match).map(scope),
        [Scope::Spacing, Scope::Word, Scope::Text]
    );

    let to_space = |pattern| scope(Normalizer::replace_regex(pattern, " ").unwrap());
    assert_eq!([" {2,}", r"\s+", r"[ \t][ \t]+"].map(to_space), [const { Scope::Spacing }; 3]);
    assert_eq!([" *", r"\s+$", " +|,", " (?=a)"].map(to_space), [const { Scope::Text }; 4]);
    assert_eq!(scope(Normalizer::strip_accents()), Scope::Text);
}

#[test]
fn a_pattern_has_onigurumas_word_boundary() {
    // tokenizers 0.23.3 takes `½` for a word character, and not the joiner.
    let mark = Normalizer::replace_regex(r"4\b", "|").unwrap();
    assert_eq!(mark.normalize("4½ 4\u{200d}").unwrap(), "4½ |\u{200d}");
}

#[test]
fn a_damaged_charsmap_is_an_error_or_harmless() {
    let bytes = charsmap_bytes(RULES);
    assert!(Charsmap::new(&bytes[..3]).unwrap_err().to_string().contains("only 3 bytes"));
    assert!(Charsmap::new(&bytes[..100]).unwrap_err().to_string().contains("96 follow"));
    assert!(Charsmap::new(&bytes[..bytes.len() - 2]).unwrap_err().to_string().contains("no replacement"));
    let text: String = RULES.iter().map(|(key, _)| *key).collect();
    for position in (0..bytes.len()).step_by(3) {
        let mut damaged = bytes.clone();
        damaged[position] ^= 1 << (position % 8);
        if let Ok(map) = Charsmap::new(&damaged) {
            let options = SentencePieceOptions { charsmap: Some(map.clone()), ..Default::default() };
            for normalizer in [Normalizer::charsmap(map), Normalizer::sentencepiece(options)] {
                assert_eq!(
                    normalizer.normalize(&text).unwrap(),
                    normalizer.plain().normalize(&text).unwrap()
                );
            }
        }
    }
}

#[test]
fn output_maps_to_all_that_went_into_it() {
    check_sources(&Normalizer::form(Nfkc), "ﬁ\u{301}x", &["ﬁ", "ﬁ\u{301}", "x"]);
    check_sources(&Normalizer::form(Nfd), "q\u{307}\u{323}", &["q", "\u{307}\u{323}", "\u{307}\u{323}"]);
    check_sources(&Normalizer::bert(Default::default()), "\0E\u{301}中", &["E", "中", "中", "中"]);
    check_sources(&Normalizer::prepend("▁"), "éa", &["é", "é", "a"]);
    check_sources(&Normalizer::replace("``", "\""), "a``b", &["a", "``", "b"]);
    check_sources(&Normalizer::charsmap(charsmap(RULES)), "\u{1}\u{1}ca\u{1}t", &["c", "a", "t"]);
    check_sources(&sentencepiece(Default::default()), " a\t ﬁ ", &["", "a", "\t", "ﬁ", "ﬁ"]);
    let steps = Normalizer::sequence([Normalizer::strip(true, true), Normalizer::byte_level()]);
    check_sources(&steps, " éa ", &["é", "é", "a"]);
}

#[test]
fn a_range_inside_a_character_gets_the_whole_character() {
    let (text, map) = Normalizer::lowercase().normalize_mapped("a🦀").unwrap();
    assert!(matches!(text, Cow::Borrowed(_)));
    assert_eq!(map.to_source(2..3), 1..5);
    assert_eq!(map.to_source(0..usize::MAX), 0..5);
}

struct Fixed(Vec<(Range<usize>, &'static str)>);

impl Normalize for Fixed {
    fn normalize(&self, _: &str, edits: &mut Edits<'_>) -> Result<(), Error> {
        self.0.iter().try_for_each(|(range, text)| edits.replace(range.clone(), text))
    }
}

#[test]
fn custom_edits_are_mapped_and_checked() {
    let custom = |edits| Normalizer::custom(Arc::new(Fixed(edits)));
    check_sources(&custom(vec![(0..0, "<"), (1..4, "x")]), "aébc", &["", "a", "éb", "c"]);
    for wrong in [0..1, 2..3, 3..9] {
        let mut out = String::from("kept");
        let error = custom(vec![(0..1, "x"), (wrong.clone(), "")]).normalize_into("aébc", &mut out);
        assert!(matches!(error, Err(Error::Edit(range)) if range == wrong));
        assert_eq!(out, "kept");
    }
}

/// The results are those of tokenizers 0.23.3.
#[test]
fn a_pattern_has_onigurumas_loops_and_case_folding() {
    for (pattern, text, expected) in [
        (r"(?:\p{L}*|\d)+", "ab12", "_1_2_"),
        (r"(?i:[\p{L}&&[^a-z]])", "Hello", "_____"),
        (r"(?i:[ßx])!", "SS! ß! s!", "_ _ s!"),
    ] {
        assert_eq!(Normalizer::replace_regex(pattern, "_").unwrap().normalize(text).unwrap(), expected);
    }
}
