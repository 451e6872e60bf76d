//! Every scanner against its regex, with the text slid across each position of a 64-byte window.

use std::ops::Range;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tok_pretokenize::{Behavior, Dialect, Scanner, Spans, Splitter, patterns};

/// Each scanner with the regex that defines it.
static TWINS: LazyLock<Vec<(Scanner, Splitter)>> = LazyLock::new(|| {
    use patterns::*;
    let regex =
        |pattern, dialect| Splitter::regex(pattern, dialect, Behavior::Removed).unwrap().inverted().plain();
    let tiktoken = [R50K, CL100K, O200K, TEKKEN].map(|pattern| (pattern, Dialect::Tiktoken));
    let oniguruma = [GPT2, CL100K_PORTABLE, LLAMA3, QWEN].map(|pattern| (pattern, Dialect::Oniguruma));
    let known = tiktoken
        .into_iter()
        .chain(oniguruma)
        .map(|(p, d)| (Scanner::for_pattern(p, d).unwrap(), regex(p, d)));
    let words = [
        (Scanner::words(false, false), r"[^ \t\n\r]+"),
        (Scanner::words(true, true), r"[[:punct:]\u4E00-\u9FFF]|[^[:punct:]\u4E00-\u9FFF \t\n\r]+"),
        (Scanner::spaced_words(), r" +[^ ]*|[^ ]+"),
    ];
    known.chain(words.map(|(scanner, pattern)| (scanner, regex(pattern, Dialect::Tiktoken)))).collect()
});

fn scan(scanner: Scanner, text: &str) -> Vec<Range<usize>> {
    let (mut all, mut spans, mut at) = (Vec::new(), Spans::new(), 0);
    while at < text.len() {
        at = scanner.scan(text, at, &mut spans);
        all.extend(spans.iter());
    }
    all
}

fn check(text: &str) {
    let pieces = |ranges: Vec<Range<usize>>| ranges.into_iter().map(|range| &text[range]).collect::<Vec<_>>();
    for (scanner, regex) in TWINS.iter() {
        let expected = pieces(regex.split(text).unwrap());
        assert_eq!(pieces(scan(*scanner, text)), expected, "{} on {text:?}", scanner.name());
        assert_eq!(
            pieces(scan(scanner.portable(), text)),
            expected,
            "portable {} on {text:?}",
            scanner.name()
        );
    }
}

const COMMON: &[&str] = &[
    "a", "word", "B", "ABC", "s", "S", "re", "lL", "'", "'s", "'T", "'ve", "'ll", "ſ", " ", " ", "  ", "\t",
    "\n", "\n", "\r\n", "\x0b", "\x1c", "\0", "1", "2345", ".", "/", "*/", "é", "É", "ǅ", "я", "中", "一",
    "䷀", "ʰ", "—", "。", "🦀", "𝐀",
];
const RARE: &[&str] = &["\u{301}", "\u{93e}", "\u{a0}", "\u{85}", "\u{3000}", "\u{200b}", "٣", "½", "𝟘"];

fn text(atoms: Vec<&'static str>, len: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(atoms), 0..len).prop_map(|atoms| atoms.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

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
    fn on_text_with_rare_characters(text in text([COMMON, RARE].concat(), 600)) {
        check(&text);
    }

    #[test]
    fn on_long_runs(runs in prop::collection::vec((prop::sample::select([COMMON, RARE].concat()), 1..90usize), 0..8)) {
        check(&runs.iter().map(|(atom, times)| atom.repeat(*times)).collect::<String>());
    }
}

#[test]
fn a_million_spaces_need_no_stack() {
    let text = " ".repeat(1_000_000) + "x";
    let splitter = Splitter::regex(patterns::CL100K, Dialect::Tiktoken, Behavior::Isolated).unwrap();
    assert_eq!(splitter.split(&text).unwrap(), [0..999_999, 999_999..1_000_001]);
}
