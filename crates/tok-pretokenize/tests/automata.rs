//! Generated patterns and sequences of them, compiled, against the backtracking engine.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use tok_pretokenize::{Behavior, Boundary, Dialect, Splitter};

const CHARS: &[char] = &['a', 'a', 'b', 'B', '1', '1', '½', ' ', ' ', '\n', '\r', '.', 'é', '中', '🦀', 'ſ'];
const ATOMS: &[&str] = &[
    "a",
    "b",
    "1",
    " ",
    r"\n",
    "é",
    "🦀",
    ".",
    "[ab]",
    "[^a]",
    r"\s",
    r"\S",
    r"\d",
    r"\w",
    r"\W",
    r"\p{L}",
    r"\p{N}",
    r"[\p{L}&&[^\p{Han}]]",
    "(?i:b)",
    "(?i:s)",
    r"\R",
];
const ASSERTIONS: &[&str] = &["^", "$", r"\A", r"\z", r"\Z", r"\b", r"\B", "(?<=a)", r"(?<!\d)", "(?<=a|b)"];
const REPEATS: &[&str] =
    &["?", "*", "+", "??", "*?", "+?", "?+", "*+", "++", "{2}", "{1,3}", "{2,}", "{1,2}?"];

fn pattern() -> impl Strategy<Value = String> {
    let atom = (select(ATOMS), prop::option::of(select(REPEATS)));
    let atom = atom.prop_map(|(atom, repeat)| format!("{atom}{}", repeat.unwrap_or("")));
    prop_oneof![6 => atom, 1 => select(ASSERTIONS).prop_map(String::from)].prop_recursive(3, 12, 3, |inner| {
        let several = || prop::collection::vec(inner.clone(), 2..4);
        prop_oneof![
            3 => several().prop_map(|all| all.concat()),
            3 => several().prop_map(|all| format!("(?:{})", all.join("|"))),
            2 => (select(&["(?=", "(?!", "(?>"][..]), inner.clone()).prop_map(|(open, inner)| format!("{open}{inner})")),
            1 => (select(ATOMS), inner.clone(), select(REPEATS)).prop_map(|(a, b, repeat)| format!("(?:{a}{b}){repeat}")),
        ]
    })
}

fn step() -> impl Strategy<Value = Splitter> {
    use Behavior::*;
    let behavior = select(&[Isolated, Isolated, Removed, MergedWithPrevious, MergedWithNext, Contiguous][..]);
    let dialect = select(&[Dialect::Oniguruma, Dialect::Tiktoken][..]);
    (0..12, pattern(), dialect, behavior, any::<bool>()).prop_filter_map(
        "the pattern is refused",
        |(kind, pattern, dialect, behavior, invert)| {
            let splitter = match kind {
                0 => Splitter::digits(behavior),
                1 => Splitter::punctuation(behavior),
                2 => Splitter::literal(["", "a", "aa", "é "][pattern.len() % 4], behavior),
                3 => [Splitter::whitespace, Splitter::bert, Splitter::words_and_symbols][pattern.len() % 3](),
                _ => Splitter::regex(&pattern, dialect, behavior).ok()?,
            };
            Some(if invert { splitter.inverted() } else { splitter })
        },
    )
}

fn text(most: usize) -> impl Strategy<Value = String> {
    prop::collection::vec(select(CHARS), 0..most).prop_map(String::from_iter)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_sequence_splits_as_its_steps_do_in_turn(
        steps in prop::collection::vec(step(), 1..4),
        texts in prop::collection::vec(text(14), 30),
        long in text(400),
    ) {
        let splitter = Splitter::sequence(steps);
        for text in texts.iter().chain([&long]) {
            // The backtracking engine gives up on some of these.
            let Ok(expected) = splitter.plain().split(text) else { continue };
            prop_assert_eq!(&splitter.split(text).unwrap(), &expected, "{:?}", text);
            prop_assert_eq!(&splitter.portable().split(text).unwrap(), &expected, "{:?}", text);
        }
    }

    /// The runs are just short of the counts, as long, and longer.
    #[test]
    fn a_long_repeat_splits_as_by_backtracking(
        (before, after, others) in (prop::option::of(pattern()), prop::option::of(pattern()), pattern()),
        atom in select(&[" ", r"\s", "a", r"\w", "[é中]"][..]),
        count in select(&["{600}", "{600,}", "{1,600}", "{2,600}?", "{600,602}+"][..]),
        behavior in select(&[Behavior::Isolated, Behavior::Isolated, Behavior::Removed, Behavior::MergedWithNext, Behavior::Contiguous][..]),
        stretches in prop::collection::vec((text(12), select(&[" ", "a", "é"][..]), select(&[0, 3, 599, 600, 601, 1203][..])), 0..9),
    ) {
        let pattern = format!("{}{atom}{count}{}|{others}", before.unwrap_or_default(), after.unwrap_or_default());
        let Ok(splitter) = Splitter::regex(&pattern, Dialect::Tiktoken, behavior) else { return Ok(()) };
        let text: String = stretches.iter().map(|(text, run, len)| format!("{text}{}", run.repeat(*len))).collect();
        if let Ok(expected) = splitter.plain().split(&text) {
            prop_assert!(splitter.split(&text).unwrap() == expected, "{} on {}", pattern, splitter.matcher());
        }
    }

    #[test]
    fn a_reported_boundary_holds(steps in prop::collection::vec(step(), 1..3), texts in prop::collection::vec(text(10), 12)) {
        let splitter = Splitter::sequence(steps);
        let plain = |text: &str| splitter.plain().split(text).unwrap();
        for text in &texts {
            for (at, after) in text.char_indices().skip(1) {
                let before = text[..at].chars().next_back();
                let boundary = splitter.boundary(before, Some(after));
                for wider in [splitter.boundary(None, Some(after)), splitter.boundary(before, None)] {
                    prop_assert!(wider == boundary || wider == Boundary::Unknown);
                }
                let mut pieces = plain(&text[..at]);
                let mut second = plain(&text[at..]).into_iter().map(|piece| at + piece.start..at + piece.end);
                match boundary {
                    Boundary::Cut => {}
                    Boundary::Joined => pieces.last_mut().unwrap().end = second.next().unwrap().end,
                    _ => continue,
                }
                pieces.extend(second);
                prop_assert_eq!(pieces, plain(text), "{:?} at {}", text, at);
            }
        }
    }
}

#[test]
fn nearly_all_generated_patterns_compile() {
    use proptest::strategy::ValueTree;
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let compiles = |_: &usize| {
        let pattern = pattern().new_tree(&mut runner).unwrap().current();
        let splitter = Splitter::regex(&pattern, Dialect::Tiktoken, Behavior::Isolated).unwrap();
        splitter.matcher().starts_with("an automaton")
    };
    assert!((0..200).filter(compiles).count() >= 180);
}

#[test]
fn only_a_long_run_needs_backtracking() {
    let splitter = Splitter::regex(r"\s{512}|\s|\w+", Dialect::Oniguruma, Behavior::Isolated).unwrap();
    assert!(splitter.matcher().ends_with("around runs of 512 or more"), "{}", splitter.matcher());
    assert_eq!(
        splitter.split(&format!("ab{}c", " ".repeat(513))).unwrap(),
        [0..2, 2..514, 514..515, 515..516]
    );
    assert_eq!(splitter.boundary(Some('a'), Some(' ')), Boundary::Cut);
    assert_eq!(splitter.boundary(Some(' '), Some(' ')), Boundary::Unknown);
}

#[test]
fn what_does_not_compile_says_why_and_still_splits() {
    for (pattern, why, text, pieces) in [
        (r"(.)\1", "back-reference", "abbc", vec![0..1, 1..3, 3..4]),
        (r"(?<=ab)c", "look-behind", "abcc", vec![0..2, 2..3, 3..4]),
        (r"(?:a*b?)+c", "can match nothing", "xabc", vec![0..1, 1..4]),
        (r"[ab]{12}a", "too many states", "bbbbbbbbbbbbbab", vec![0..1, 1..14, 14..15]),
    ] {
        let splitter = Splitter::regex(pattern, Dialect::Oniguruma, Behavior::Isolated).unwrap();
        assert!(splitter.matcher().contains(why), "{pattern}: {}", splitter.matcher());
        assert_eq!(splitter.split(text).unwrap(), pieces);
        assert_eq!(splitter.boundary(Some('x'), Some(' ')), Boundary::Unknown);
    }
}

#[test]
fn a_pattern_that_makes_backtracking_exponential_needs_none() {
    let splitter = Splitter::regex(r"(?:a|aa)+(?=b)", Dialect::Oniguruma, Behavior::Removed).unwrap();
    let text = "a".repeat(1_000_000);
    assert_eq!(splitter.split(&text).unwrap(), vec![0..1_000_000; 1]);
    assert_eq!(splitter.split(&(text + "b")).unwrap(), vec![1_000_000..1_000_001; 1]);
}
