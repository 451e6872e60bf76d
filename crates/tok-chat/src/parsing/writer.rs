//! Turns what is read of a reply's fields into deltas.

use tok_jinja::is_space;

use super::calls::Written;
use super::decoder::unmarked;
use super::grammar::{Field, Role};
use crate::json::Json;
use crate::{Call, Delta, Problem};

pub struct Writer {
    pub deltas: Vec<Delta>,
    /// Of the content and of the reasoning.
    texts: [Text; 2],
    problems: Vec<Problem>,
    calls: usize,
    /// The values of the fields that are no part of a usual message.
    pub others: Json,
    /// What sets the ids of this reply's calls apart from others'.
    seed: u64,
}

/// A field's text comes in pieces, one for each time that the field opens.
#[derive(Default)]
struct Text {
    has_earlier_piece: bool,
    has_words_in_piece: bool,
    /// Whitespace that is given only if more words follow.
    held: String,
}

/// What to do with the whitespace around a piece.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spaces {
    Keep,
    /// It stays unless the piece is nothing else.
    KeepBesideWords,
    Strip,
}

impl Writer {
    pub fn new(prompt: &[u32]) -> Self {
        let ending = prompt.iter().rev().take(64).flat_map(|id| id.to_le_bytes());
        Self {
            deltas: Vec::new(),
            texts: Default::default(),
            problems: Vec::new(),
            calls: 0,
            others: Json::Object(Vec::new()),
            seed: hash(prompt.len() as u64, ending),
        }
    }

    /// More of a piece of the content or the reasoning.
    pub fn text(&mut self, role: Role, mut text: &str, spaces: Spaces, join: Option<&str>) {
        let state = &mut self.texts[usize::from(role == Role::Reasoning)];
        let is_blank = text.trim_start_matches(is_space).is_empty();
        if !state.has_words_in_piece {
            if is_blank && spaces != Spaces::Keep {
                state.held.extend((spaces == Spaces::KeepBesideWords).then_some(text));
                return;
            }
            if spaces == Spaces::Strip
                && (!state.has_earlier_piece || join.is_some() || !state.held.is_empty())
            {
                text = text.trim_start_matches(is_space);
            }
            if let Some(join) = join.filter(|_| state.has_earlier_piece) {
                state.held.insert_str(0, join);
            }
            state.has_words_in_piece = true;
        }
        let certain = if spaces == Spaces::Strip { text.trim_end_matches(is_space) } else { text };
        if !certain.is_empty() {
            let given = std::mem::take(&mut state.held) + &unmarked(certain);
            match (self.deltas.last_mut(), role) {
                (Some(Delta::Reasoning(earlier)), Role::Reasoning)
                | (Some(Delta::Content(earlier)), Role::Content) => *earlier += &given,
                (_, Role::Reasoning) => self.deltas.push(Delta::Reasoning(given)),
                _ => self.deltas.push(Delta::Content(given)),
            }
        }
        state.held += &text[certain.len()..];
    }

    /// Whitespace at the end of a stripped piece stays held, to part it from a later one that nothing else joins to it.
    pub fn end_piece(&mut self, role: Role, is_joined: bool) {
        let state = &mut self.texts[usize::from(role == Role::Reasoning)];
        state.has_earlier_piece |= std::mem::take(&mut state.has_words_in_piece);
        if is_joined || !state.has_earlier_piece {
            state.held.clear();
        }
    }

    /// Keeps text that couldn't be read as what it should be.
    pub fn salvage(&mut self, text: &str, problem: Problem) {
        self.text(Role::Content, text, Spaces::KeepBesideWords, None);
        self.problem(problem);
    }

    pub fn problem(&mut self, problem: Problem) {
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
            self.deltas.push(Delta::Problem(problem));
        }
    }

    pub fn call(&mut self, Written { id, name, arguments }: Written) {
        let arguments = arguments.to_text();
        let id = id.unwrap_or_else(|| {
            call_id(hash(self.seed.wrapping_add(self.calls as u64), name.bytes().chain(arguments.bytes())))
        });
        self.deltas.push(Delta::Call(self.calls, Call { id, name, arguments }));
        self.calls += 1;
    }

    /// The value of a field that is neither calls nor plain text.
    pub fn value(&mut self, field: &Field, value: Json) {
        if field.role != Role::Other {
            let text = value.as_str().map_or_else(|| value.to_text(), String::from);
            self.text(field.role, &text, Spaces::Keep, field.join.as_deref());
            return self.end_piece(field.role, true);
        }
        let whole = match (self.others.take(&field.name), &field.join, value) {
            (Json::Str(earlier), Some(join), Json::Str(text)) => Json::Str(earlier + join + &text),
            (Json::List(mut earlier), None, value) if field.repeats => {
                earlier.push(value);
                Json::List(earlier)
            }
            (_, None, value) if field.repeats => Json::List(vec![value]),
            (.., value) => value,
        };
        self.others.set(&field.name, whole);
    }
}

/// FNV-1a.
fn hash(seed: u64, bytes: impl Iterator<Item = u8>) -> u64 {
    let start = seed.to_le_bytes().into_iter();
    start
        .chain(bytes)
        .fold(0xCBF2_9CE4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3))
}

/// Nine letters and digits, which is the only form that Mistral's templates take.
fn call_id(number: u64) -> String {
    const DIGITS: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    (0..9).map(|place| char::from(DIGITS[(number / 62_u64.pow(place) % 62) as usize])).collect()
}
