//! A spot check, at load, that a model's shortcuts give what its `tokenize` gives.
//!
//! A fork of tok-models that changes only `tokenize` would otherwise be bypassed for most words. One that fails the check
//! is run through `tokenize` alone. It tries a few dozen pieces, so it finds a general change, and not one to a single word.

use tok_models::{Model, Scratch, Token, TokenLists};

use super::report::Reason;

/// How many of the model's own tokens are tried, and as many of its whole tokens.
const SAMPLES: usize = 16;
const PIECES: [&str; 6] =
    ["The", " the", "▁the", "2048", "self.name(x)==tokenization_of_words", "你好，世界。こんにちは"];

pub(super) fn check(model: &dyn Model) -> Result<(), Reason> {
    let vocab = model.vocab();
    let spread = (0..vocab.len() as u32).step_by(vocab.len() / SAMPLES + 1).filter_map(|id| vocab.token(id));
    let mut pieces: Vec<&str> = spread.filter_map(|token| str::from_utf8(token).ok()).chain(PIECES).collect();
    pieces.retain(|piece| !piece.is_empty());

    let mut checker = Checker { model, scratch: Scratch::default() };
    for (id, text) in model.whole_tokens().step_by(7).take(SAMPLES) {
        let tokens = str::from_utf8(text).ok().map(|piece| checker.tokenize(piece));
        if tokens.is_some_and(|tokens| !matches!(tokens[..], [only] if only.id == id)) {
            return Err("its `whole_tokens` disagrees with its `tokenize`");
        }
    }
    pieces.into_iter().try_for_each(|piece| checker.check(piece))
}

struct Checker<'a> {
    model: &'a dyn Model,
    scratch: Scratch,
}

impl Checker<'_> {
    /// No tokens stand for a failure, as in the model's lists.
    fn tokenize(&mut self, piece: &str) -> Vec<Token> {
        let mut tokens = Vec::new();
        let outcome = self.model.tokenize(piece, &mut self.scratch, &mut tokens);
        outcome.map_or(Vec::new(), |()| tokens)
    }

    fn check(&mut self, piece: &str) -> Result<(), Reason> {
        let expected = self.tokenize(piece);

        let mut lists = TokenLists::default();
        self.model.tokenize_all(
            piece,
            std::slice::from_ref(&(0..piece.len())),
            &mut self.scratch,
            &mut lists,
        );
        if !lists.tokens.is_empty() && lists.tokens != expected {
            return Err("its `tokenize_all` disagrees with its `tokenize`");
        }

        let mut starts = Vec::new();
        self.model.part_starts(piece, 0, true, &mut starts);
        let ends = starts.iter().copied().skip(1).chain([piece.len()]);
        let parts: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| start..end).collect();
        lists.clear();
        self.model.tokenize_parts(piece, &parts, &mut self.scratch, &mut lists);
        let has_all = !parts.is_empty() && (0..parts.len()).all(|part| !lists.get(part).is_empty());
        if has_all && lists.tokens != expected {
            return Err("its `tokenize_parts` disagrees with its `tokenize`");
        }

        let mut tokens = Vec::new();
        let summed = self
            .model
            .running_sum()
            .map(|it| it.tokenize_after(piece, &mut 0.0, &mut self.scratch, &mut tokens));
        if matches!(summed, Some(Ok(_))) && tokens != expected {
            return Err("its `running_sum` disagrees with its `tokenize`");
        }
        Ok(())
    }
}
