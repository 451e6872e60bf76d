//! Fast against plain, the forms against unicode-normalization, and the promises of the source map.

mod common;

use std::ops::Range;
use std::sync::LazyLock;

use common::{RULES, charsmap};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use tok_normalize::{BertOptions, Form, Normalizer, SentencePieceOptions, UnicodeVersion};
use unicode_normalization::UnicodeNormalization;

const FORMS: [Form; 4] = [Form::Nfc, Form::Nfd, Form::Nfkc, Form::Nfkd];
const AWKWARD: &str = "aeoE<> \t\r\n\0\u{1}\u{A0}¨ªﬁ▁éİΣйя中\u{F900}ｶﾞか한가𝐀🦀🇩🇪\u{200D}\u{600}क\u{94D}\u{93F}\
    \u{301}\u{302}\u{323}\u{344}\u{1DF6}\u{F73}\u{1100}\u{1161}\u{11A8}\u{3099}\u{1D165}\u{1D16D}\u{32FF}\u{B47}\u{B3E}";

static STAGES: LazyLock<Vec<Normalizer>> = LazyLock::new(|| {
    let maps = [charsmap(RULES), charsmap(&[("ae", "æ"), ("e o", " "), ("я", "  "), ("中a", "")])];
    let mut stages = vec![
        Normalizer::lowercase(),
        Normalizer::strip_marks(),
        Normalizer::strip_accents(),
        Normalizer::collapse_whitespace(),
        Normalizer::nmt(),
        Normalizer::byte_level(),
        Normalizer::strip(true, true),
        Normalizer::prepend("▁"),
        Normalizer::replace("a", ""),
        Normalizer::replace_regex(r"\s+|(?=e)", "_").unwrap(),
    ];
    stages.extend(maps.clone().map(Normalizer::charsmap));
    stages.extend(FORMS.map(Normalizer::form));
    stages.extend(FORMS.map(|form| Normalizer::form_in(form, UnicodeVersion::V9)));
    for bits in 0..16 {
        let [a, b, c, d] = [1, 2, 4, 8].map(|bit| bits & bit != 0);
        stages.push(Normalizer::bert(BertOptions {
            clean_text: a,
            pad_cjk: b,
            strip_accents: c,
            lowercase: d,
        }));
        stages.push(Normalizer::sentencepiece(SentencePieceOptions {
            charsmap: maps.get(bits % 3).cloned(),
            add_dummy_prefix: a,
            remove_extra_whitespaces: b,
            escape_whitespaces: c,
            whitespace_as_suffix: d,
            user_defined: ["<ﬁ", "  ", "й"].into_iter().take(bits % 5).map(String::from).collect(),
        }));
    }
    stages
});

fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        12 => select(AWKWARD.chars().map(String::from).collect::<Vec<_>>()),
        1 => any::<char>().prop_map(String::from),
        1 => (0..20usize).prop_map(|n| "e".repeat(n)),
    ];
    prop::collection::vec(piece, 0..14).prop_map(|pieces| pieces.concat())
}

/// The output, and the source of each of its characters.
fn traced(normalizer: &Normalizer, text: &str) -> (String, Vec<Range<usize>>) {
    let (out, map) = normalizer.normalize_mapped(text).unwrap();
    let sources = out.char_indices().map(|(i, c)| map.to_source(i..i + c.len_utf8())).collect();
    (out.into_owned(), sources)
}

fn check(normalizer: &Normalizer, text: &str) {
    let (out, sources) = traced(normalizer, text);
    assert_eq!((out.clone(), sources.clone()), traced(&normalizer.plain(), text), "{normalizer:?}");
    assert!(sources.iter().all(|range| text.get(range.clone()).is_some()), "{normalizer:?}");
    assert!(sources.is_sorted_by_key(|range| range.start), "{normalizer:?}");

    let mut appended = String::from("▁ ");
    if !normalizer.normalize_into(text, &mut appended).unwrap() {
        appended.push_str(text);
    }
    assert_eq!(appended, format!("▁ {out}"), "{normalizer:?}");
}

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_stage_equals_its_plain_twin(text in text()) {
        STAGES.iter().for_each(|stage| check(stage, &text));
    }

    #[test]
    fn a_sequence_equals_its_stages_in_turn(
        text in text(),
        picks in prop::collection::vec(0..STAGES.len(), 0..5),
    ) {
        let sequence = Normalizer::sequence(picks.iter().map(|&i| STAGES[i].clone()));
        check(&sequence, &text);
        let in_turn = picks.iter().fold(text.clone(), |text, &i| STAGES[i].normalize(&text).unwrap().into());
        prop_assert_eq!(sequence.normalize(&text).unwrap(), in_turn);
    }

    #[test]
    fn forms_equal_the_library(text in text()) {
        let expected: [String; 4] =
            [text.nfc().collect(), text.nfd().collect(), text.nfkc().collect(), text.nfkd().collect()];
        prop_assert_eq!(FORMS.map(|form| Normalizer::form(form).normalize(&text).unwrap()), expected);
    }
}

#[test]
fn a_mark_is_found_anywhere_in_a_long_stable_text() {
    let nfc = Normalizer::form(Form::Nfc);
    for (stable, composing) in [
        ("か", "\u{3099}"),
        ("и", "\u{306}"),
        ("中\u{302C}", "\u{302A}"),
        ("é e", "\u{301}"),
        ("하", "\u{11AB}"),
    ] {
        for (shift, before) in (0..4).flat_map(|shift| (0..60).map(move |before| (shift, before))) {
            let text =
                ["я", &"a".repeat(shift), &stable.repeat(before), composing, &"中".repeat(30)].concat();
            assert_eq!(nfc.normalize(&text).unwrap(), text.nfc().collect::<String>());
        }
    }
}

#[test]
fn a_long_run_of_marks_is_sorted() {
    let text = format!("q{}", "\u{307}\u{323}".repeat(100_000));
    let expected = format!("q{}{}", "\u{323}".repeat(100_000), "\u{307}".repeat(100_000));
    assert!(Normalizer::form(Form::Nfc).normalize(&text).unwrap() == expected);
}
