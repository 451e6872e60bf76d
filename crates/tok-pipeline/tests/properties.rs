//! Shortcuts follow from what stages report about themselves, a user's own stages included.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tok_models::{Scratch, Token, Vocab, WordEnds};
use tok_normalize::{Edits, Normalize, Properties, Scope};
use tok_pipeline::spec::*;
use tok_pipeline::{EncodeOptions, Mode, Tokenizer};
use tok_pretokenize::{Boundary, Split};

/// Counts the bytes that it is given. It promises something only if it `reports`.
#[derive(Debug)]
struct Own {
    reports: bool,
    bytes: AtomicUsize,
    vocab: Vocab,
}

fn own(reports: bool) -> Arc<Own> {
    Arc::new(Own { reports, bytes: AtomicUsize::new(0), vocab: Vocab::from_tokens(["0", "1", "2"]).unwrap() })
}

/// Writes `0` for `o`.
impl Normalize for Own {
    fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), tok_normalize::Error> {
        self.bytes.fetch_add(text.len(), Relaxed);
        text.match_indices('o').try_for_each(|(at, _)| edits.replace(at..at + 1, "0"))
    }

    fn properties(&self) -> Properties {
        Properties::new(if self.reports { Scope::Char } else { Scope::Text })
    }
}

fn is_dropped(c: char) -> bool {
    c.is_ascii_whitespace() || c == '_'
}

/// Keeps what lies between whitespace and underscores.
impl Split for Own {
    fn split(&self, text: &str, out: &mut Vec<Range<usize>>) -> Result<(), tok_pretokenize::Error> {
        let mut start = 0;
        for piece in text.split(is_dropped) {
            out.push(start..start + piece.len());
            start += piece.len() + 1;
        }
        Ok(())
    }

    fn boundary(&self, before: Option<char>, after: Option<char>) -> Boundary {
        match (before, after) {
            _ if !self.reports => Boundary::Unknown,
            _ if before.is_some_and(is_dropped) || after.is_some_and(is_dropped) => Boundary::Cut,
            (Some(_), Some(_)) => Boundary::Joined,
            _ => Boundary::Unknown,
        }
    }
}

/// A token for each word, with the `▁` that leads it. Its id is the word's length, modulo 3.
impl tok_models::Model for Own {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(
        &self,
        piece: &str,
        _: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), tok_models::Error> {
        self.bytes.fetch_add(piece.len(), Relaxed);
        let mut start = 0;
        for end in piece.match_indices('▁').map(|(at, _)| at).chain([piece.len()]).filter(|&end| end > 0) {
            tokens.push(Token { id: (end - start) as u32 % 3, start, end });
            start = end;
        }
        Ok(())
    }

    fn word_ends(&self, marker: char) -> Option<WordEnds> {
        (self.reports && marker == '▁').then(|| Box::new(|_| true) as _)
    }
}

fn by_length() -> Spec {
    Spec::new(Model::Custom(Custom(own(false))))
}

/// Checks the ids and offsets against reference mode, and returns how many bytes `stage` saw on a second encoding.
fn warm_bytes(spec: Spec, stage: &Own) -> usize {
    let (tokenizer, text, options) =
        (Tokenizer::new(spec).unwrap(), "one two_too  föur\nno ".repeat(50), EncodeOptions::new());
    let reference = tokenizer.with_mode(Mode::Reference).unwrap().encode_full(&text, &options).unwrap();
    assert_eq!(tokenizer.encode_full(&text, &options).unwrap().offsets(), reference.offsets());
    assert_eq!(tokenizer.encode(&text).unwrap(), reference.ids());
    let before = stage.bytes.load(Relaxed);
    assert_eq!(tokenizer.encode(&text).unwrap(), reference.ids());
    stage.bytes.load(Relaxed) - before
}

#[test]
fn a_users_normalizer_and_splitter_go_behind_the_cache_only_if_both_report() {
    for (normalizer, splitter) in [(true, true), (true, false), (false, true)] {
        let (mut spec, stage) = (by_length(), own(normalizer));
        spec.normalizers.push(Normalizer::Custom(Custom(stage.clone())));
        spec.splitters.push(Splitter::Custom(Custom(own(splitter))));
        assert_eq!(warm_bytes(spec, &stage), if normalizer && splitter { 0 } else { 50 * 22 });
    }
}

#[test]
fn a_normalized_added_token_leaves_the_normalizer_behind_the_cache() {
    let (mut spec, stage) = (by_length(), own(true));
    spec.normalizers.push(Normalizer::Custom(Custom(stage.clone())));
    spec.splitters.push(Splitter::Whitespace);
    let mut token = AddedToken::new("o_t", 3);
    token.normalized = true;
    spec.added_tokens.push(token);
    assert_eq!(warm_bytes(spec, &stage), 0);
}

#[test]
fn a_users_model_gets_single_words_only_if_it_reports_where_they_end() {
    for reports in [true, false] {
        let stage = own(reports);
        let mut spec = Spec::new(Model::Custom(Custom(stage.clone())));
        spec.normalizers.push(Normalizer::Replace(Pattern::Literal(" ".into()), "▁".into()));
        // The last word is a lone space, which is never cached.
        assert_eq!(warm_bytes(spec, &stage), if reports { 3 } else { 50 * (22 + 4 * 2) });
    }
}

#[test]
fn a_text_is_cut_wherever_its_patterns_always_cut() {
    let listed: std::collections::BTreeMap<String, Vec<String>> =
        serde_json::from_str(include_str!("../../tok-pretokenize/tests/split-patterns.json")).unwrap();
    let prose = "Some words, and 1234567 more words.\n  x = 'It's'\n".repeat(400);
    for (name, patterns) in listed {
        let (mut spec, stage) = (by_length(), own(true));
        spec.normalizers.extend([Normalizer::Custom(Custom(stage.clone())), Normalizer::Form(Form::Nfc)]);
        let isolate = |regex| Splitter::Pattern {
            pattern: Pattern::Regex(regex),
            behavior: Behavior::Isolated,
            invert: false,
        };
        spec.splitters.extend(patterns.into_iter().map(isolate));
        let (tokenizer, options) = (Tokenizer::new(spec).unwrap(), EncodeOptions::new());
        for text in [prose.clone(), "天地玄黄，宇宙洪荒。".repeat(800)] {
            let expected = tokenizer.with_mode(Mode::Reference).unwrap().encode(&text).unwrap();
            stage.bytes.store(0, Relaxed);
            assert_eq!(tokenizer.encode_first(&text, 20, &options).unwrap(), expected[..20], "{name}");
            assert!(
                stage.bytes.load(Relaxed) < text.len() / 4,
                "{name} read most of the text for its first tokens"
            );

            let (mut appender, chars) = (tokenizer.appender(&options), Vec::from_iter(text.chars()));
            for more in chars.chunks(7) {
                appender.push(&String::from_iter(more)).unwrap();
            }
            assert_eq!(appender.ids(), expected, "{name}");
            assert!(
                stage.bytes.load(Relaxed) < text.len() * 30,
                "{name} encoded it all again for each addition"
            );
        }
    }
}

#[test]
fn a_slow_matcher_and_each_missed_shortcut_are_explained() {
    let mut spec = by_length();
    spec.splitters.push(Splitter::Tiktoken(r"(.)\1*".into()));
    let tokenizer = Tokenizer::new(spec).unwrap();
    assert!(
        tokenizer.fast_path().contains("slow, because it has a back-reference"),
        "{}",
        tokenizer.fast_path()
    );
    let missed = tokenizer.missed_shortcuts().join("\n");
    assert!(missed.contains("appending: a splitter doesn't promise where it cuts"), "{missed}");
}
