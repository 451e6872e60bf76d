//! The trainers: published examples, the limits, and the plain twins.

use std::ops::ControlFlow;

use proptest::prelude::*;
use tok_models::train::{self, Criterion, Dropped, Options, Ties, WordCounts, unwatched};
use tok_models::{Bpe, BpeOptions, Error, Merge, Model, Scratch, Vocab};

const PAPER: [(&str, u64); 4] = [("low", 5), ("lower", 2), ("newest", 6), ("widest", 3)];

fn with<T: Default>(change: impl FnOnce(&mut T)) -> T {
    let mut value = T::default();
    change(&mut value);
    value
}

fn sized(size: usize) -> Options {
    with(|options: &mut Options| options.vocab_size = Some(size))
}

fn text(vocab: &Vocab, id: u32) -> String {
    String::from_utf8_lossy(vocab.token(id).unwrap()).into_owned()
}

fn tokens(vocab: &Vocab) -> Vec<String> {
    vocab.iter().map(|(id, _)| text(vocab, id)).collect()
}

fn bpe(
    words: &[(&str, u64)],
    spelling: &BpeOptions,
    options: &Options,
) -> Result<(Vocab, Vec<Merge>), Error> {
    train::bpe(&words.iter().copied().collect(), spelling, options, &mut unwatched)
}

fn segment((vocab, merges): &(Vocab, Vec<Merge>), spelling: &BpeOptions, word: &str) -> String {
    let mut out = Vec::new();
    let model = Bpe::from_merges(vocab.clone(), merges, spelling).unwrap();
    model.tokenize(word, &mut Scratch::default(), &mut out).unwrap();
    out.iter().map(|token| text(vocab, token.id)).collect::<Vec<_>>().join(" ")
}

#[test]
fn byte_pair_compression() {
    let bytes = with(|spelling: &mut BpeOptions| spelling.bytes = true);
    let learned = bpe(&[("aaabdaaabac", 1)], &bytes, &Options::default()).unwrap();
    assert_eq!(learned.1.len(), 3);
    assert_eq!(segment(&learned, &bytes, "aaabdaaabac"), "aaab d aaab a c");

    let mut expanded = vec![258, b'd'.into(), 258, b'a'.into(), b'c'.into()];
    for merge in learned.1.iter().rev() {
        let expand = |id| if id == merge.result { vec![merge.left, merge.right] } else { vec![id] };
        expanded = expanded.into_iter().flat_map(expand).collect();
    }
    assert_eq!(expanded, b"aaabdaaabac".map(u32::from));
}

#[test]
fn end_of_word_symbol() {
    let spelling =
        with(|it: &mut BpeOptions| (it.end_of_word_suffix, it.separate_suffix) = ("</w>".into(), true));
    let learned = bpe(&PAPER, &spelling, &with(|it: &mut Options| it.max_merges = Some(10))).unwrap();
    let found = PAPER.map(|(word, _)| segment(&learned, &spelling, word));
    assert_eq!(found, ["low</w>", "low e r </w>", "newest</w>", "wi d est</w>"]);
}

#[test]
fn word_start_marker() {
    let words = [("low", 1), ("Ġlow", 4), ("Ġlower", 2), ("Ġnewest", 6), ("Ġwidest", 3)];
    let mut options = sized(20);
    options.reserved.push("UNK".into());
    let (vocab, _) = bpe(&words, &BpeOptions::default(), &options).unwrap();
    assert_eq!(tokens(&vocab)[12..], ["es", "est", "lo", "low", "Ġlow", "Ġn", "Ġne", "Ġnew"]);
}

#[test]
fn limits_on_merges() {
    let learn = |words: &[(&str, u64)], change: fn(&mut Options)| {
        tokens(&bpe(words, &BpeOptions::default(), &with(change)).unwrap().0)
    };
    assert_eq!(learn(&PAPER, |it| it.min_frequency = Some(7))[10..], ["es", "est", "lo", "low"]);
    assert_eq!(learn(&[("abc", 2)], |it| it.max_token_length = Some(2)), ["a", "b", "c", "ab"]);
    assert_eq!(
        learn(&[("abc", 2)], |it| it.reserved = vec!["ab".into()]),
        ["ab", "a", "b", "c", "bc", "abc"]
    );
    assert_eq!(learn(&[("b", 1)], |it| it.initial_alphabet = vec!['z', 'a']), ["a", "b", "z"]);
    assert_eq!(learn(&[("aaaaxaaaaa", 1)], |it| it.coverage = Some(0.85)), ["a", "aa", "aaaa"]);
    let beyond_32_bits = [("ab", 7), ("cd", (1 << 32) + 1)];
    assert_eq!(learn(&beyond_32_bits, |it| it.max_merges = Some(1))[4], "cd");
}

#[test]
fn a_large_alphabet_has_the_same_pairs() {
    let alphabet = with(|it: &mut Options| it.initial_alphabet = ('\0'..'\u{400}').collect());
    let (vocab, _) = bpe(&[("aя", 2), ("юя", 4), ("яa", 3)], &BpeOptions::default(), &alphabet).unwrap();
    assert_eq!(tokens(&vocab)[0x402..], ["юя", "яa", "aя"]);
}

#[test]
fn each_criterion_has_its_favourite() {
    // `ab` is the commonest pair, but its parts are common anyway. `cd` and `xy` have parts that occur nowhere else.
    let words = WordCounts::from_iter([("ab", 30), ("a", 300), ("b", 300), ("cd", 20), ("xy", 1)]);
    let options = with(|it: &mut Options| it.max_merges = Some(1));
    for (criterion, first) in
        [(Criterion::Frequency, "ab"), (Criterion::Likelihood, "cd"), (Criterion::Ratio, "xy")]
    {
        let vocab = train::wordpiece(&words, "", criterion, &options, &mut unwatched).unwrap();
        assert_eq!(tokens(&vocab).last().unwrap(), first);
    }
}

#[test]
fn unigram_finds_the_morphemes() {
    let (stems, endings) = (["walk", "jump", "sort", "fix"], ["ing", "ed", "ly", ""]);
    let words = stems.iter().flat_map(|stem| endings.map(|ending| (format!("{stem}{ending}"), 1))).collect();
    let (vocab, scores) = train::unigram(&words, &sized(20 + 7), &mut unwatched).unwrap();
    let mut learned = tokens(&vocab);
    learned.retain(|token| token.len() > 1);
    learned.sort();
    assert_eq!(learned, ["ed", "fix", "ing", "jump", "ly", "sort", "walk"]);
    // Each is 4 of the 28 tokens.
    assert!((scores[0].exp() - 1.0 / 7.0).abs() < 0.01, "{scores:?}");
}

#[test]
fn errors_give_a_size_that_works() {
    type Trainer = fn(&WordCounts, &Options) -> Result<Vocab, Error>;
    let trainers: [Trainer; 4] = [
        |words, options| Ok(train::bpe(words, &BpeOptions::default(), options, &mut unwatched)?.0),
        |words, options| train::wordpiece(words, "##", Criterion::Likelihood, options, &mut unwatched),
        |words, options| Ok(train::unigram(words, options, &mut unwatched)?.0),
        train::wordlevel,
    ];
    for trainer in trainers {
        let run = |size| {
            let mut options = sized(size);
            options.reserved = vec!["<a>".into(), "<b>".into()];
            trainer(&WordCounts::from_iter(PAPER), &options)
        };
        let Err(Error::VocabTooSmall { reserved, alphabet, .. }) = run(1) else { panic!() };
        let Err(Error::VocabTooLarge { most, .. }) = run(1000) else { panic!() };
        let least = reserved + alphabet;
        assert_eq!([least, most].map(|size| run(size).unwrap().len()), [least, most]);
        assert!(run(least - 1).is_err() && run(most + 1).is_err());
        assert!(matches!(trainer(&WordCounts::new(), &sized(10)), Err(Error::EmptyCorpus)));
    }
}

#[test]
fn a_monitor_cancels() {
    let (words, stop) = (WordCounts::from_iter(PAPER), &mut |_| ControlFlow::Break(()));
    assert!(matches!(train::bpe(&words, &BpeOptions::default(), &sized(12), stop), Err(Error::Cancelled)));
    assert!(matches!(train::unigram(&words, &sized(12), stop), Err(Error::Cancelled)));
}

#[test]
fn shrinking_drops_the_rarest() {
    let mut words = WordCounts::from_iter([("a", 1), ("b", 2), ("c", 9), ("d", 2)]);
    let (mut dropped, mut gone) = (Dropped::default(), String::new());
    words.shrink_to(words.memory() / 2, &mut dropped, |word| gone.push_str(word));
    words.add("c", 1);
    assert_eq!(words.iter().collect::<Vec<_>>(), [("b", 2), ("c", 10)]);
    assert_eq!((&*gone, dropped.words, dropped.occurrences, dropped.highest_count), ("ad", 2, 3, 2));
}

#[test]
fn distinct_words_can_be_added_to() {
    let numbers = Vec::from_iter((0..1000).map(|number| number.to_string()));
    let mut words = WordCounts::from_distinct(numbers.iter().map(|number| (&**number, 1)));
    numbers.iter().for_each(|number| words.add(number, 2));
    assert!(words.iter().eq(numbers.iter().map(|number| (&**number, 3))));
}

fn corpus() -> impl Strategy<Value = WordCounts> {
    let count = prop_oneof![1..4u64, 1..2000u64, 65_530..65_540u64];
    prop::collection::vec(("[ab#é\\x00]{1,12}|[a-f]{1,5}|a{60,70}", count), 1..30)
        .prop_map(WordCounts::from_iter)
}

fn options() -> impl Strategy<Value = Options> {
    let (small, ties) =
        (|| prop::option::of(1..6usize), prop_oneof![Just(Ties::FirstSeen), Just(Ties::LowestIds)]);
    (30..150usize, small(), small(), ties, prop::option::of(0.8..1.0)).prop_map(
        |(size, min, max, ties, coverage)| {
            let mut options = sized(size);
            (options.min_frequency, options.max_token_length) = (min.map(|min| min as u64), max);
            (options.ties, options.coverage, options.allow_smaller) = (ties, coverage, true);
            options.reserved = vec!["ab".into(), "f".into()];
            options
        },
    )
}

fn plain(options: &Options) -> Options {
    let mut options = options.clone();
    options.plain = true;
    options
}

proptest! {
    #[test]
    fn bpe_equals_its_twin(words in corpus(), mut options in options(), style in 0..4) {
        let mut spelling = BpeOptions::default();
        (spelling.bytes, spelling.separate_suffix) = (style == 1, style == 2);
        spelling.end_of_word_suffix = if style >= 2 { "#" } else { "" }.into();
        options.vocab_size = options.vocab_size.map(|size| size + if spelling.bytes { 256 } else { 0 });
        let run = |options| train::bpe(&words, &spelling, options, &mut unwatched).unwrap();
        prop_assert_eq!(run(&options), run(&plain(&options)));
    }

    #[test]
    fn an_alphabet_for_bytes_equals_writing_the_words_in_it(words in corpus(), mut options in options()) {
        // The letters stand for themselves, and the other bytes are out of order.
        let alphabet: [char; 256] = std::array::from_fn(|byte| match byte as u8 {
            letter @ b'a'..=b'z' => letter.into(),
            other => char::from_u32(0x4FF - u32::from(other)).unwrap(),
        });
        let write = |word: &str| String::from_iter(word.bytes().map(|byte| alphabet[usize::from(byte)]));
        let written = words.iter().map(|(word, count)| (write(word), count)).collect();
        options.vocab_size = options.vocab_size.map(|size| size + 256);
        let found = train::bpe_in_alphabet(&words, &alphabet, &options, &mut unwatched).unwrap();
        options.initial_alphabet = alphabet.into();
        let expected = train::bpe(&written, &BpeOptions::default(), &plain(&options), &mut unwatched).unwrap();
        prop_assert_eq!(found, expected);
    }

    #[test]
    fn wordpiece_equals_its_twin(words in corpus(), options in options()) {
        for criterion in [Criterion::Frequency, Criterion::Likelihood, Criterion::Ratio] {
            let run = |options: &Options| train::wordpiece(&words, "##", criterion, options, &mut unwatched).unwrap();
            prop_assert_eq!(tokens(&run(&options)), tokens(&run(&plain(&options))), "{:?}", criterion);
        }
    }

    #[test]
    fn unigram_equals_its_twin(words in corpus(), options in options()) {
        let run = |options| train::unigram(&words, options, &mut unwatched).unwrap();
        prop_assert_eq!(run(&options), run(&plain(&options)));
    }
}
