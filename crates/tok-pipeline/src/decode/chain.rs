//! Runs the decoders on one token at a time, and holds back only what the next token could change.
//!
//! A step passes text on in fragments, the last of which closes the token. That lets a step behind one that joins
//! all tokens into one still work as the text arrives. A step that needs a whole token waits for it.

use std::borrow::Cow;

use super::step::{Source, Step, fallback_byte};
use crate::engine::Engine;
use crate::spec::PieceKind;
use crate::{DecodeOptions, Error, byte_level};

#[derive(Debug)]
pub(super) struct Chain {
    states: Vec<State>,
    /// The first failure of a regex, whose token was passed on unchanged.
    pub(super) error: Option<Error>,
}

impl Clone for Chain {
    fn clone(&self) -> Self {
        Self { states: self.states.clone(), error: None }
    }
}

#[derive(Clone, Debug, Default)]
struct State {
    /// How many tokens have come in whole.
    tokens: usize,
    /// The fragments of the token that is coming in.
    partial: String,
    /// Text that waits on what follows, or for CTC the last token.
    held: String,
    /// The start of a character.
    bytes: Vec<u8>,
    /// Whether the token that is held back is literal.
    literal: bool,
    /// Whether a token has been begun for the next step and not closed.
    open: bool,
    /// How much has been stripped from the start. It is `usize::MAX` once anything else has come.
    stripped: usize,
}

/// The steps from some point on, and where their text goes.
struct Rest<'a> {
    steps: &'a [Step],
    states: &'a mut [State],
    literal: bool,
    error: &'a mut Option<Error>,
    out: &'a mut String,
}

impl Chain {
    pub(super) fn new(steps: &[Step]) -> Self {
        Self { states: vec![State::default(); steps.len()], error: None }
    }

    /// Whether nothing is held back.
    pub(super) fn is_at_rest(&self) -> bool {
        self.error.is_none()
            && self
                .states
                .iter()
                .all(|state| state.bytes.is_empty() && state.partial.is_empty() && state.held.is_empty())
    }

    /// Appends what `id` adds to `out`, or returns `false` if it has no token and isn't to be skipped.
    pub(super) fn push(
        &mut self,
        engine: &Engine,
        steps: &[Step],
        id: u32,
        options: &DecodeOptions,
        out: &mut String,
    ) -> bool {
        let Some(token) = Source::of(engine, id) else { return options.skip_unknown };
        // SentencePiece's own decoder writes nothing for a control piece, but ends a run of bytes at it.
        let is_control =
            token.kind == PieceKind::Control && !matches!(steps, [Step::SentencePiece { .. }, ..]);
        if !((token.special || is_control) && options.skip_special) {
            Rest { steps, states: &mut self.states, literal: token.literal, error: &mut self.error, out }
                .start(&token);
        }
        true
    }

    pub(super) fn finish(&mut self, steps: &[Step], out: &mut String) {
        Rest { steps, states: &mut self.states, literal: false, error: &mut self.error, out }.finish();
    }
}

impl State {
    /// Adds `bytes`, and takes the characters that are complete. With `flush`, an unfinished one is invalid too.
    /// Invalid bytes give a U+FFFD for each byte with `per_byte`, and else one for each broken character.
    fn take_chars(&mut self, bytes: &[u8], per_byte: bool, flush: bool) -> String {
        self.bytes.extend_from_slice(bytes);
        let (mut text, mut used) = (String::new(), 0);
        for chunk in self.bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            used += chunk.valid().len();
            let invalid = chunk.invalid();
            let may_go_on = used + invalid.len() == self.bytes.len()
                && std::str::from_utf8(invalid).is_err_and(|error| error.error_len().is_none());
            if flush || !may_go_on {
                let count = if per_byte { invalid.len() } else { invalid.len().min(1) };
                text.extend(std::iter::repeat_n(char::REPLACEMENT_CHARACTER, count));
                used += invalid.len();
            }
        }
        self.bytes.drain(..used);
        text
    }
}

impl Rest<'_> {
    fn split(&mut self) -> Option<(&Step, &mut State, Rest<'_>)> {
        let ((step, steps), (state, states)) = self.steps.split_first().zip(self.states.split_first_mut())?;
        Some((step, state, Rest { steps, states, literal: self.literal, error: self.error, out: self.out }))
    }

    /// Takes a token from the vocabulary.
    fn start(&mut self, token: &Source<'_>) {
        match self.split() {
            Some((Step::RawBytes, state, mut rest)) => {
                rest.feed(&state.take_chars(token.bytes, false, false), false)
            }
            Some((Step::SentencePiece { unknown_surface, lead }, state, mut rest)) => {
                let byte = fallback_byte(token.bytes).filter(|_| token.kind == PieceKind::Byte);
                let mut text = state.take_chars(byte.as_slice(), true, byte.is_none());
                let piece = String::from_utf8_lossy(token.bytes);
                match token.kind {
                    PieceKind::Byte | PieceKind::Control => {}
                    PieceKind::Unknown => text.push_str(unknown_surface),
                    _ => {
                        let at_start = text.is_empty() && state.stripped < *lead;
                        let shorter = piece.strip_prefix('▁').filter(|_| at_start);
                        state.stripped += usize::from(shorter.is_some());
                        text.push_str(&shorter.unwrap_or(&piece).replace('▁', " "));
                    }
                }
                if !text.is_empty() {
                    state.stripped = usize::MAX;
                }
                rest.feed(&text, false);
            }
            _ => self.feed(&String::from_utf8_lossy(token.bytes), true),
        }
    }

    /// Takes a fragment of a token, which is its last if `closes`.
    fn feed(&mut self, fragment: &str, closes: bool) {
        let Some((step, state, mut rest)) = self.split() else { return self.out.push_str(fragment) };
        let is_first = state.tokens == 0;
        state.tokens += usize::from(closes);
        match step {
            Step::Fuse => rest.feed(fragment, false),
            Step::Metaspace { .. } | Step::ReplaceChar(..) => {
                rest.rewritten(step, fragment, is_first, closes)
            }
            &Step::Strip { content, start, stop } => {
                let mut fragment = fragment;
                while let Some(shorter) = fragment.strip_prefix(content).filter(|_| state.stripped < start) {
                    (fragment, state.stripped) = (shorter, state.stripped + 1);
                }
                state.stripped = if closes {
                    0
                } else if fragment.is_empty() {
                    state.stripped
                } else {
                    usize::MAX
                };
                state.held.push_str(fragment);
                let doubtful = state.held.chars().rev().take(stop).take_while(|&c| c == content).count();
                let certain = state.held.len() - doubtful * content.len_utf8();
                rest.feed(&state.held[..certain], closes);
                state.held.drain(..if closes { state.held.len() } else { certain });
            }
            Step::ByWord(_) if !closes && fragment.contains(' ') => {
                let space = fragment.rfind(' ').unwrap_or(0);
                let words =
                    std::mem::replace(&mut state.partial, fragment[space..].to_owned()) + &fragment[..space];
                rest.rewritten(step, &words, is_first, false);
            }
            _ if !closes => state.partial.push_str(fragment),
            _ => {
                let token = if state.partial.is_empty() {
                    Cow::Borrowed(fragment)
                } else {
                    (std::mem::take(&mut state.partial) + fragment).into()
                };
                rest.whole_token(step, state, &token, is_first);
            }
        }
    }

    /// Runs `step`, which comes just before these steps, on a whole token.
    fn whole_token(&mut self, step: &Step, state: &mut State, token: &str, is_first: bool) {
        match step {
            Step::ByteLevel => {
                let bytes = byte_level::decode(token.as_bytes()).filter(|_| !self.literal);
                self.feed(
                    &state.take_chars(bytes.as_deref().unwrap_or(token.as_bytes()), false, false),
                    false,
                );
            }
            Step::ByteFallback => {
                let byte = fallback_byte(token.as_bytes());
                if byte.is_some() || state.open {
                    let literal = std::mem::take(&mut self.literal);
                    self.feed(&state.take_chars(byte.as_slice(), true, byte.is_none()), byte.is_none());
                    self.literal = literal;
                }
                state.open = byte.is_some();
                if byte.is_none() {
                    self.feed(token, true);
                }
            }
            Step::Suffix(suffix) => {
                std::mem::swap(&mut self.literal, &mut state.literal);
                if !is_first {
                    self.rewritten(step, &state.held, false, true);
                }
                self.literal = state.literal;
                let (certain, doubtful) = token.split_at(token.find(suffix).unwrap_or(token.len()));
                doubtful.clone_into(&mut state.held);
                self.feed(certain, false);
            }
            Step::Ctc { .. } => {
                if (is_first || state.held != token)
                    && step.rewrite(token, is_first).is_ok_and(|text| !text.is_empty())
                {
                    self.rewritten(step, token, is_first, true);
                }
                token.clone_into(&mut state.held);
            }
            _ => self.rewritten(step, token, is_first, true),
        }
    }

    fn rewritten(&mut self, step: &Step, text: &str, is_first: bool, closes: bool) {
        match step.rewrite(text, is_first) {
            Ok(text) => self.feed(&text, closes),
            Err(error) => {
                self.error.get_or_insert(error);
                self.feed(text, closes);
            }
        }
    }

    fn finish(&mut self) {
        let Some((step, state, mut rest)) = self.split() else { return };
        match step {
            Step::RawBytes | Step::ByteLevel | Step::Fuse => {
                rest.feed(&state.take_chars(&[], false, true), true)
            }
            Step::SentencePiece { .. } => rest.feed(&state.take_chars(&[], true, true), true),
            Step::ByteFallback if state.open => rest.feed(&state.take_chars(&[], true, true), true),
            Step::Suffix(suffix) if state.tokens > 0 => {
                rest.literal = state.literal;
                rest.feed(&state.held.replace(suffix, ""), true);
            }
            _ => {}
        }
        rest.finish();
    }
}
