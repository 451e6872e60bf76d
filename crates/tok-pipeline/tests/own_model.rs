//! A user's own model gets every shortcut that it offers, and is obeyed where it offers none.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tok_models::{Error, Model, Scratch, Token, Vocab};
use tok_pipeline::spec::{self, Custom, Spec, Splitter};
use tok_pipeline::{Mode, Tokenizer};

/// One token for each character, but one for all of `ab`.
#[derive(Debug)]
struct Letters {
    vocab: Vocab,
    has_shortcuts: bool,
    calls: AtomicUsize,
}

impl Model for Letters {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(&self, piece: &str, _: &mut Scratch, tokens: &mut Vec<Token>) -> Result<(), Error> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        let mut start = 0;
        while start < piece.len() {
            let end = start + if piece[start..].starts_with("ab") { 2 } else { 1 };
            tokens.push(Token { id: self.vocab.id(&piece[start..end]).unwrap(), start, end });
            start = end;
        }
        Ok(())
    }

    fn part_starts(&self, piece: &str, base: usize, _: bool, starts: &mut Vec<usize>) {
        let is_start =
            |&at: &usize| self.has_shortcuts && !(piece[..at].ends_with('a') && piece[at..].starts_with('b'));
        starts.extend((0..piece.len()).filter(is_start).map(|at| base + at));
    }

    fn divides_by_neighbours(&self) -> bool {
        self.has_shortcuts
    }

    fn whole_tokens(&self) -> Box<dyn Iterator<Item = (u32, &[u8])> + '_> {
        Box::new(self.vocab.iter().filter(|_| self.has_shortcuts))
    }
}

fn tokenizer(has_shortcuts: bool, pattern: &str) -> (Tokenizer, Arc<Letters>) {
    let vocab = Vocab::from_tokens(["a", "b", " ", "ab"]).unwrap();
    let model = Arc::new(Letters { vocab, has_shortcuts, calls: AtomicUsize::new(0) });
    let mut spec = Spec::new(spec::Model::Custom(Custom(model.clone())));
    spec.splitters.push(Splitter::Tiktoken(pattern.into()));
    (Tokenizer::new(spec).unwrap(), model)
}

#[test]
fn its_whole_tokens_start_the_cache_but_not_reference_modes() {
    for (has_shortcuts, mode, calls) in
        [(true, Mode::Fast, 0), (false, Mode::Fast, 2), (true, Mode::Reference, 2)]
    {
        // A pattern that dropped all whitespace would get a cache of raw words, which starts empty.
        let (tokenizer, model) = tokenizer(has_shortcuts, r"[ab]+|\t");
        assert_eq!(tokenizer.with_mode(mode).unwrap().encode("ab b").unwrap(), [3, 1]);
        assert_eq!(model.calls.load(Ordering::Relaxed), calls);
    }
}

#[test]
fn a_later_cache_gets_them_once_it_has_enough_text() {
    for (repeats, calls) in [(1, 2), (100_000, 0)] {
        let (tokenizer, model) = tokenizer(true, r"[ab]+|\t");
        let ids = tokenizer.with_cache_bytes(1 << 20).encode(&"ab b ".repeat(repeats)).unwrap();
        assert!(ids == [3, 1].repeat(repeats));
        assert_eq!(model.calls.load(Ordering::Relaxed), calls);
    }
}

#[test]
fn pieces_that_run_on_are_cached_in_its_parts() {
    for has_shortcuts in [true, false] {
        let (tokenizer, _) = tokenizer(has_shortcuts, "[ab ]+");
        assert_eq!(tokenizer.fast_path().contains("cached in parts"), has_shortcuts);
        assert_eq!(tokenizer.encode("ab ba ab,b").unwrap(), [3, 2, 1, 0, 2, 3, 1]);
    }
}
