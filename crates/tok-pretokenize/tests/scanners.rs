//! Real models' splitters against the backtracking engine, with the text slid across each position of a 64-byte window.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tok_pretokenize::{Behavior, Dialect, Splitter, patterns};

fn isolating(pattern: &str, dialect: Dialect) -> Splitter {
    Splitter::regex(pattern, dialect, Behavior::Isolated).unwrap()
}

static SPLITTERS: LazyLock<BTreeMap<String, Splitter>> = LazyLock::new(|| {
    use Dialect::*;
    use patterns::*;
    let after_digits =
        |behavior| Splitter::sequence([Splitter::digits(behavior), isolating(GPT2, Oniguruma)]);
    let known = [
        ("r50k", isolating(R50K, Tiktoken)),
        ("cl100k", isolating(CL100K, Tiktoken)),
        ("o200k", Splitter::regex(O200K, Tiktoken, Behavior::Removed).unwrap().inverted()),
        ("tekken", isolating(TEKKEN, Tiktoken)),
        ("gpt2", isolating(GPT2, Oniguruma)),
        ("cl100k, portable", isolating(CL100K_PORTABLE, Oniguruma)),
        ("llama3", isolating(LLAMA3, Oniguruma)),
        ("qwen", isolating(QWEN, Oniguruma)),
        ("smollm2", after_digits(Behavior::Isolated)),
        ("gpt2 after numbers", after_digits(Behavior::Contiguous)),
        ("gpt2 with short numbers", isolating(&GPT2.replace(r"?\p{N}+", r"?\p{N}{1,3}"), Oniguruma)),
        (
            "o200k after digits",
            Splitter::sequence([Splitter::digits(Behavior::Isolated), isolating(O200K, Tiktoken)]),
        ),
        (
            "llama3, ideographs apart",
            isolating(
                &format!(r"\p{{Han}}+|{}", LLAMA3.replace(r"\p{L}+", r"[\p{L}&&[^\p{Han}]]+")),
                Tiktoken,
            ),
        ),
        (
            "o200k after ideographs",
            Splitter::sequence([isolating(r"\p{N}{1,3}|\p{Han}+", Tiktoken), isolating(O200K, Tiktoken)]),
        ),
        // It is Llama 3's on ASCII, but one foreign character changes cuts long before it.
        ("far-sighted", isolating(&format!(r"[a-z](?=[a-zA-Z.'0-9]*½)|{LLAMA3}"), Tiktoken)),
        ("ascii words", Splitter::ascii_words(false, false)),
        ("ascii words and punctuation", Splitter::ascii_words(true, true)),
        ("spaced words", Splitter::spaced_words()),
    ];
    let listed: BTreeMap<String, Vec<String>> =
        serde_json::from_str(include_str!("split-patterns.json")).unwrap();
    let sequence =
        |patterns: Vec<String>| Splitter::sequence(patterns.iter().map(|p| isolating(p, Oniguruma)));
    let listed = listed.into_iter().map(|(name, patterns)| (name, sequence(patterns)));
    listed.chain(known.map(|(name, splitter)| (name.to_owned(), splitter))).collect()
});

fn check(text: &str) {
    let pieces = |ranges: Vec<Range<usize>>| ranges.into_iter().map(|range| &text[range]).collect::<Vec<_>>();
    for (name, splitter) in SPLITTERS.iter() {
        let expected = pieces(splitter.plain().split(text).unwrap());
        assert_eq!(pieces(splitter.split(text).unwrap()), expected, "{name} on {text:?}");
        assert_eq!(pieces(splitter.portable().split(text).unwrap()), expected, "portable {name} on {text:?}");
    }
}

#[test]
fn families_are_recognized_by_meaning() {
    for (name, splitter) in SPLITTERS.iter().filter(|(name, _)| !name.contains("words")) {
        let family = match name.as_str() {
            "r50k" | "smollm2" => "GPT-2 family",
            name if name.starts_with("gpt2") => "GPT-2 family",
            "tekken" | "kimi-k2" => "o200k family",
            name if name.starts_with("o200k") => "o200k family",
            "bloom" | "deepseek-coder" | "exaone-moe" | "tiny-aya" => "states",
            "jais-2" => "runs of 64 or more",
            _ => "cl100k family",
        };
        assert!(splitter.matcher().ends_with(family), "{name} runs on {}", splitter.matcher());
    }
}

const COMMON: &[&str] = &[
    "a", "word", "B", "ABC", "s", "S", "re", "lL", "'", "'s", "'T", "'ve", "'ll", " ", " ", "  ", "\t", "\n",
    "\n", "\r\n", "1", "2345", ".", "/", "*/", "é", "É", "ǅ", "я", "א", "あ", "中", "一", "䷀", "ʰ", "—",
    "。", "🦀", "𝐀",
];
const RARE: &[&str] = &[
    "\x0b", "\x1c", "\0", "\x7f", "ſ", "〇", "ー", "\u{301}", "\u{93e}", "\u{a0}", "\u{85}", "\u{3000}",
    "\u{200b}", "٣", "½", "𝟘",
];

fn text(atoms: Vec<&'static str>, len: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(atoms), 0..len).prop_map(|atoms| atoms.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: std::env::var("PROPTEST_CASES").map_or(64, |n| n.parse().unwrap()), rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn at_every_window_position(text in text([COMMON, COMMON, RARE].concat(), 12), tail in "( end)?") {
        for shift in 0..68 {
            check(&format!("{}{}{text}{tail}", "1".repeat(shift % 2), "x,".repeat(shift / 2)));
        }
    }

    #[test]
    fn on_text_that_stays_in_the_masks(text in text(COMMON.to_vec(), 1500)) {
        check(&text);
    }

    #[test]
    fn on_ascii_text_of_several_blocks(text in text(COMMON.iter().copied().filter(|atom| atom.is_ascii()).collect(), 6000)) {
        check(&text);
    }

    #[test]
    fn on_words_longer_than_a_window(text in text([["א", "אא", "あいう", "中", "яя", "É"].repeat(8), COMMON.to_vec()].concat(), 300)) {
        check(&text);
    }

    #[test]
    fn on_text_with_rare_characters(text in text([COMMON, RARE].concat(), 600)) {
        check(&text);
    }

    #[test]
    fn on_long_runs(runs in prop::collection::vec((prop::sample::select([COMMON, RARE].concat()), 1..90usize), 0..8)) {
        check(&runs.iter().map(|(atom, times)| atom.repeat(*times)).collect::<String>());
    }
}

#[test]
fn long_runs_need_no_stack() {
    let text = " ".repeat(2_000_000) + "x";
    for name in ["cl100k", "deepseek-v3", "kimi-k2", "tiny-aya", "exaone-moe"] {
        assert_eq!(SPLITTERS[name].split(&text).unwrap(), [0..1_999_999, 1_999_999..2_000_001], "{name}");
    }
    let digits = "7".repeat(2_000_000);
    assert_eq!(SPLITTERS["tiny-aya"].split(&digits).unwrap()[..2], [0..2, 2..5]);
    assert_eq!(SPLITTERS["deepseek-v3"].split(&digits).unwrap().last(), Some(&(1_999_998..2_000_000)));
}
