//! The splitters on worked examples.

use std::ops::Range;
use std::sync::Arc;

use tok_pretokenize::{Behavior, Dialect, Error, Split, Splitter};

#[track_caller]
fn check(splitter: Splitter, text: &str, expected: &[&str]) {
    let pieces: Vec<&str> = splitter.split(text).unwrap().into_iter().map(|range| &text[range]).collect();
    assert_eq!(pieces, expected);
}

#[test]
fn behaviors() {
    check(Splitter::literal("-", Behavior::Removed), "a--b", &["a", "b"]);
    check(Splitter::literal("-", Behavior::Isolated), "a--b", &["a", "-", "-", "b"]);
    check(Splitter::literal("-", Behavior::MergedWithPrevious), "a--b", &["a-", "-", "b"]);
    check(Splitter::literal("-", Behavior::MergedWithNext), "a--b", &["a", "-", "-b"]);
    check(Splitter::literal("-", Behavior::Contiguous), "a--b", &["a", "--", "b"]);
    check(Splitter::literal("-", Behavior::Removed).inverted(), "a--b", &["-", "-"]);
}

#[test]
fn berts_punctuation_is_that_of_unicode_8() {
    check(Splitter::bert(), "a\u{2E42}b c\u{2E43}d!!", &["a", "\u{2E42}", "b", "c\u{2E43}d", "!", "!"]);
}

#[test]
fn other_rules() {
    check(Splitter::words_and_symbols(), "it's a_b?!", &["it", "'", "s", "a_b", "?!"]);
    check(Splitter::fixed_length(2).unwrap(), "aé中bc", &["aé", "中b", "c"]);
    check(Splitter::scripts(), "かな漢字 abc.", &["かな漢字 ", "abc", "."]);
}

#[test]
fn dialects_differ_in_counted_repeats() {
    let digits = |dialect| Splitter::regex(r"\d{1,3}+", dialect, Behavior::Isolated).unwrap();
    check(digits(Dialect::Tiktoken), "12345", &["123", "45"]);
    check(digits(Dialect::Oniguruma), "12345", &["12345"]);
}

#[test]
fn a_bad_pattern_is_named() {
    let error = Splitter::regex("(a", Dialect::Oniguruma, Behavior::Isolated).unwrap_err();
    assert!(error.to_string().contains("`(a`"), "{error}");
}

#[test]
fn a_users_range_inside_a_character_is_refused() {
    #[derive(Debug)]
    struct FirstByte;
    impl Split for FirstByte {
        fn split(&self, _: &str, out: &mut Vec<Range<usize>>) -> Result<(), Error> {
            out.push(0..1);
            Ok(())
        }
    }
    assert!(matches!(Splitter::custom(Arc::new(FirstByte)).split("é"), Err(Error::Range { end: 1, .. })));
}

#[test]
fn onigurumas_word_boundary_takes_a_fraction_for_a_word_character() {
    let isolate = |pattern| Splitter::regex(pattern, Dialect::Oniguruma, Behavior::Isolated).unwrap();
    let numbers = Splitter::sequence([r"\d{1,3}(?=(?:\d{3})*\b)", r"\p{N}{1,3}"].map(isolate));
    for splitter in [numbers.plain(), numbers] {
        assert_eq!(splitter.split("1234½").unwrap(), [0..3, 3..6]);
        assert_eq!(splitter.split("1234").unwrap(), [0..1, 1..4]);
    }
}

#[test]
fn a_pattern_for_ranks_is_a_name_or_leaves_no_text_out() {
    use tok_pretokenize::Dialect::Tiktoken;
    use tok_pretokenize::patterns::{self, resolve};

    assert_eq!(resolve("O200K_harmony", Tiktoken).unwrap(), patterns::O200K);
    for whole in [patterns::R50K, patterns::CL100K, patterns::KIMI, patterns::TEKKEN, r"(\w)\1|(?s:.)"] {
        assert_eq!(resolve(whole, Tiktoken).unwrap(), whole);
    }
    for (given, fault) in [
        ("llama-3", "no pattern has that name"),
        ("", "no pattern has that name"),
        (r"\w+|\s+", r#"leaves "!" unmatched"#),
        (r".+", r#"leaves "\n" unmatched"#),
        (r"[^ᚠ]", "leaves some text unmatched"),
        (r"(\w)\1|\W", r#"leaves "a" unmatched"#),
    ] {
        let message = resolve(given, Tiktoken).unwrap_err().to_string();
        assert!(message.contains(fault), "{message}");
    }
}

/// The pieces are those of tokenizers 0.23.3.
#[test]
fn onigurumas_corners_match_as_in_the_reference() {
    let cases: &[(&str, &str, &[&str])] = &[
        (r"(?:\p{L}*|\d)+", "ab12", &["ab", "1", "2"]),
        (r"(?i:[\p{L}&&[^a-z]])", "Hello", &["H", "e", "l", "l", "o"]),
        (r"(?i:[ßx])!", "SS! ß! s!", &["SS!", " ", "ß!", " s!"]),
        (r"(?i:s\x73)", "aßa", &["a", "ß", "a"]),
        (r"(?:a+?)*", "aab", &["aa", "b"]),
        (r"a(?i)b|c", "c aC", &["c ", "aC"]),
        (r".*\n??.*", "a\nb", &["a", "\n", "b"]),
        (r"\xC3\xA9+", "céé", &["c", "éé"]),
        (r"[\x00-\xFF]+", "café", &["caf", "é"]),
    ];
    for &(pattern, text, expected) in cases {
        let fast = Splitter::regex(pattern, Dialect::Oniguruma, Behavior::Isolated).unwrap();
        check(fast.plain(), text, expected);
        check(fast, text, expected);
    }
}

#[test]
fn a_pattern_that_might_match_otherwise_is_refused() {
    let deep = "(".repeat(100_000);
    for (dialect, pattern, fault) in [
        (Dialect::Oniguruma, r"(?:|a){2}b", "a counted repeat"),
        (Dialect::Oniguruma, r"\B.+a", "behind an assertion"),
        (Dialect::Oniguruma, r"(?<=a++)b", "a look-behind"),
        (Dialect::Oniguruma, r"[^\x00-\xFF]", "a negated class of bytes"),
        (Dialect::Oniguruma, &deep, "nested more than 64"),
        (Dialect::Tiktoken, r"((?i)a)b", "outlast their group"),
        (Dialect::Tiktoken, r"(?:\b|a)*", "a word boundary"),
        (Dialect::Tiktoken, r"a+b?a+", "the same repeat on both sides"),
    ] {
        let message = Splitter::regex(pattern, dialect, Behavior::Isolated).unwrap_err().to_string();
        assert!(message.contains(fault), "{message:.200}");
    }
}
