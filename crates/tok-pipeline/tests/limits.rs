//! Specs that would blow a text up are refused, and long chains that only look like them are not.

use tok_pipeline::spec::*;
use tok_pipeline::{Error, Tokenizer};

fn build(change: impl FnOnce(&mut Spec)) -> Result<Tokenizer, Error> {
    let vocab = Vocab::from_tokens(["?", "a", "1", "2"]).unwrap();
    let mut spec = Spec::new(Model::WordLevel { vocab, unknown: Some(0) });
    change(&mut spec);
    Tokenizer::new(spec)
}

#[track_caller]
fn assert_refused(mentions: &str, change: impl FnOnce(&mut Spec)) {
    let message = build(change).unwrap_err().to_string();
    assert!(message.contains(mentions) && message.contains("limit"), "{message}");
}

fn replace(from: &str, to: &str) -> Normalizer {
    Normalizer::Replace(Pattern::Literal(from.into()), to.into())
}

fn cycle<T: Clone>(stages: &[T], count: usize) -> Vec<T> {
    stages.iter().cycle().take(count).cloned().collect()
}

#[test]
fn ten_doublings_are_the_most() {
    assert!(build(|spec| spec.normalizers = cycle(&[replace("a", "aa")], 10)).is_ok());
    assert_refused("normalizers", |spec| spec.normalizers = cycle(&[replace("a", "aa")], 11));
}

#[test]
fn every_way_of_doubling_is_refused() {
    let regex = |from: &str, to: &str| Normalizer::Replace(Pattern::Regex(from.into()), to.into());
    let trie = yada::builder::DoubleArrayBuilder::build(&[("a", 0)]).unwrap();
    let charsmap = [&(trie.len() as u32).to_le_bytes()[..], &trie, b"aa\0"].concat();
    for stages in [
        &[replace("a", "bb"), replace("b", "a")][..],
        &[replace("", "a")],
        &[regex("x*", "a")],
        &[regex(".", "İ"), Normalizer::Lowercase],
        &[replace("a", "AA"), Normalizer::Lowercase],
        &[replace(" ", "ﷺ"), Normalizer::Form(Form::Nfkc)],
        &[Normalizer::ByteLevel],
        &[Normalizer::Charsmap(charsmap)],
    ] {
        assert_refused("normalizers", |spec| spec.normalizers = cycle(stages, 60));
    }
    let marker = |marker| Splitter::Metaspace { marker, prepend: Prepend::Always, split: false };
    let bytes = Splitter::ByteLevel { add_prefix_space: false, split: false };
    for stages in
        [&[bytes][..], &[marker('x'), Splitter::FixedLength(1), marker('y'), Splitter::FixedLength(1)]]
    {
        assert_refused("splitters", |spec| spec.splitters = cycle(stages, 60));
    }
    for stage in [Decoder::Replace(Pattern::Literal("a".into()), "aa".into()), Decoder::Suffix(String::new())]
    {
        assert_refused("decoders", |spec| spec.decoders = Some(cycle(&[stage], 60)));
    }
    assert_refused("template", |spec| spec.template.single = cycle(&[Part::First { type_id: 0 }], 2000));
}

#[test]
fn many_replacements_that_dont_feed_each_other_pass() {
    let digits = (0..10).map(|digit| replace(&digit.to_string(), &format!(" {digit} ")));
    let letters = ('b'..='z').map(|c| Normalizer::Replace(Pattern::Regex(format!("{c}+")), "a".into()));
    let unicode =
        [Normalizer::Form(Form::Nfkd), Normalizer::Lowercase, Normalizer::Bert(BertOptions::default())];
    let tokenizer = build(|spec| {
        spec.normalizers = unicode.into_iter().chain(letters).chain(digits).collect();
        spec.splitters = vec![Splitter::Whitespace];
    });
    assert_eq!(tokenizer.unwrap().encode("ZZ12").unwrap(), [1, 2, 3]);
}

#[test]
fn an_added_token_has_a_longest_length() {
    assert!(build(|spec| spec.added_tokens.push(AddedToken::new(&"x".repeat(1024), 4))).is_ok());
    assert_refused("1025 bytes", |spec| spec.added_tokens.push(AddedToken::new(&"x".repeat(1025), 4)));
}
