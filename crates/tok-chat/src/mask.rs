//! From the [turns](crate::turns) of a rendering to the tokens that the assistant must learn to say.
//!
//! Take a ChatML template that writes an empty `<think>` block before the reply `Hi!`:
//!
//! ```text
//! tokens  <|im_start|> assistant \n <think> </think> Hi ! <|im_end|> \n
//! turn    [------- header --------]                  body [- footer --]
//! mask         0           0     0     1       1     1  1     1      0
//! ```
//!
//! The body is what came from the message. The mask starts after the header, because a prompt supplies that much and
//! the model must write the rest. It ends with the end-of-turn token, so that the model learns to stop.
//!
//! A template with `{% generation %}` blocks says itself what is masked. Only each turn's start is put right, and a
//! missing end-of-turn token is added.

use std::cell::Cell;
use std::ops::Range;

use tok_jinja::{Kind, Rendering};
use tok_pipeline::Encoding;

use crate::Warning;
use crate::conventions::Conventions;
use crate::json::Json;
use crate::markup::Markup;
use crate::message::{self, has_no_weight, is_trained_on};
use crate::turns::{self, Turn};
use crate::view::ROLES;

/// How many tokens to either side of the last one found are searched first.
const NEAR: usize = 32;

pub struct Masker<'a> {
    pub rendering: &'a Rendering,
    pub encoding: &'a Encoding,
    pub messages: &'a [Json],
    pub conventions: &'a Conventions,
    pub markup: &'a Markup,
    /// Where any generation prompt starts, or else the end of the text.
    pub end: usize,
    /// The token that the last search found.
    pub last_found: Cell<usize>,
}

impl Masker<'_> {
    pub fn mask(&self, has_generation_blocks: bool, warnings: &mut Vec<Warning>) -> Vec<bool> {
        let turns = turns::find(self.rendering);
        let mut mask = vec![false; self.encoding.len()];
        if has_generation_blocks {
            self.mask_blocks(&mut mask);
            self.start_after_prompts(&turns, &mut mask);
        } else {
            self.mask_turns(&turns, &mut mask, warnings);
        }
        if self.covers_others(&mask) {
            warnings.push(Warning::OthersMasked);
        }
        if !mask.contains(&true) {
            warnings.extend(self.why_empty());
        }
        mask
    }

    fn mask_blocks(&self, mask: &mut [bool]) {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for (bytes, message) in turns::generated(self.rendering) {
            if message.is_some_and(|at| has_no_weight(&self.messages[at])) {
                continue;
            }
            match blocks.last_mut() {
                Some(last) if last.end == bytes.start => last.end = bytes.end,
                _ => blocks.push(bytes),
            }
        }
        for block in blocks {
            let mut tokens = self.tokens_touching(block.clone());
            let ids = &self.encoding.ids()[tokens.clone()];
            let is_closed = ids.iter().any(|&id| self.markup.is_special(id));
            if !is_closed && let Some(end_of_turn) = self.added_token_after(block.end) {
                tokens.end = tokens.end.max(end_of_turn + 1);
            }
            mask[tokens].fill(true);
        }
    }

    /// Some blocks take in the header, and some start after tags that the model must generate.
    fn start_after_prompts(&self, turns: &[Turn], mask: &mut [bool]) {
        if self.conventions.generation_prompt.is_empty() {
            return;
        }
        for turn in turns.iter().filter(|turn| is_trained_on(&self.messages[turn.message])) {
            let body_start = turn.body.as_ref().map_or(turn.bytes.end, |body| body.start);
            let before_body = &self.rendering.text()[turn.bytes.start..body_start];
            let Some(length) = self.conventions.whole_header(before_body) else { continue };
            let whole = self.tokens_touching(turn.bytes.clone());
            let own = self.tokens_touching(turn.bytes.start + length..turn.bytes.end);
            if let Some(first) = own.clone().find(|&at| mask[at]) {
                mask[whole.start..own.start].fill(false);
                mask[own.start..first].fill(true);
            }
        }
    }

    fn mask_turns(&self, turns: &[Turn], mask: &mut [bool], warnings: &mut Vec<Warning>) {
        let mut has_body = vec![false; self.messages.len()];
        turns.iter().for_each(|turn| has_body[turn.message] |= turn.body.is_some());
        let mut is_masked = vec![false; self.messages.len()];
        for turn in turns.iter().filter(|turn| is_trained_on(&self.messages[turn.message])) {
            // An empty reply is still a turn that the model must end. Any other stretch without a body only frames
            // a tool's result.
            let is_empty_reply = !has_body[turn.message] && !is_masked[turn.message];
            if turn.body.is_some() || is_empty_reply {
                mask[self.tokens_of(turn, warnings)].fill(true);
                is_masked[turn.message] = true;
            }
        }
    }

    /// The tokens of an assistant's turn that are masked.
    fn tokens_of(&self, turn: &Turn, warnings: &mut Vec<Warning>) -> Range<usize> {
        let earliest_end = turn.body.as_ref().map_or(turn.bytes.start, |body| body.end);
        let turn_end = turn.bytes.end.min(self.end).max(earliest_end);
        let start = self.header_end(turn, turn_end, warnings);
        let body_end = turn.body.as_ref().map_or(start, |body| body.end);

        let mut end_of_turn = self.end_of_turn_in(body_end..turn_end);
        let end = match end_of_turn {
            Some(token) => self.encoding.offsets()[token].end,
            None if turn.has_call => body_end + self.call_ending(body_end..turn_end).len(),
            None => body_end,
        };
        // Some models end a turn by starting the next, and some templates close it only when the next one starts.
        if end_of_turn.is_none() || self.conventions.leaves_turns_open {
            end_of_turn = self.added_token_after(end).or(end_of_turn);
        }

        let tokens = self.tokens_touching(start..end);
        let has_text = start < end;
        match end_of_turn {
            Some(token) if has_text => tokens.start..tokens.end.max(token + 1),
            Some(token) => token..tokens.end.max(token + 1),
            None if has_text => tokens,
            None => tokens.start..tokens.start,
        }
    }

    /// The byte at which the turn's header ends.
    fn header_end(&self, turn: &Turn, turn_end: usize, warnings: &mut Vec<Warning>) -> usize {
        let text = self.rendering.text();
        let body_start = turn.body.as_ref().map_or(turn_end, |body| body.start);
        let before_body = &text[turn.bytes.start..body_start];
        // Behind an unknown header, the very start of the content is the one place that is sure to be the assistant's.
        let whole_header = self.conventions.whole_header(before_body);
        if whole_header.is_none()
            && let Some(run) = &turn.leading_content
            && let Some(content) = message::texts(&self.messages[turn.message]).next()
            && content.trim_start().starts_with(text[run.clone()].trim())
        {
            return run.start;
        }
        let has_unknown_header = self.conventions.headers.is_empty() && !before_body.is_empty();
        let has_stray_call = turn.is_out_of_place && turn.has_call;
        if has_unknown_header || has_stray_call {
            warnings.push(Warning::UnclearTurn);
        }
        turn.bytes.start + whole_header.unwrap_or_else(|| self.conventions.partial_header(before_body))
    }

    /// The token that ends a turn, among the bytes after its body: the end-of-sequence token, or else the last added one.
    fn end_of_turn_in(&self, bytes: Range<usize>) -> Option<usize> {
        let offsets = self.encoding.offsets();
        let tokens = self.tokens_touching(bytes.clone());
        let mut added = tokens.filter(|&at| offsets[at].end > bytes.start && self.is_markup(at));
        let ends_sequence = |&at: &usize| Some(self.encoding.ids()[at]) == self.markup.end_of_sequence;
        added.clone().find(ends_sequence).or_else(|| added.next_back())
    }

    /// What closes a call, such as `}]`, among the bytes after a body. The footer that every answer has is left out.
    fn call_ending(&self, bytes: Range<usize>) -> &str {
        let after_body = &self.rendering.text()[bytes];
        after_body.strip_suffix(&self.conventions.footer).unwrap_or(after_body).trim_end()
    }

    fn tokens_touching(&self, bytes: Range<usize>) -> Range<usize> {
        let first = self.count_tokens(|token| token.end <= bytes.start);
        let end = self.count_tokens(|token| token.start < bytes.end);
        first..end.max(first)
    }

    /// How many tokens come before some place. The turns are gone through in order, so it is seldom far from the last.
    fn count_tokens(&self, is_before: impl Fn(&Range<usize>) -> bool) -> usize {
        let offsets = self.encoding.offsets();
        let last = self.last_found.get();
        let near = last.saturating_sub(NEAR)..offsets.len().min(last + NEAR);
        let is_earlier = offsets[..near.start].last().is_some_and(|token| !is_before(token));
        let is_later = offsets.get(near.end).is_some_and(&is_before);
        let searched = if is_earlier || is_later { 0..offsets.len() } else { near };
        let count = searched.start + offsets[searched].partition_point(is_before);
        self.last_found.set(count);
        count
    }

    fn is_blank(&self, token: usize) -> bool {
        let bytes = self.encoding.offsets()[token].clone();
        self.rendering.text().get(bytes).is_some_and(|text| text.trim().is_empty())
    }

    /// Whether it is an added token other than whitespace.
    fn is_markup(&self, token: usize) -> bool {
        self.markup.is_added(self.encoding.ids()[token]) && !self.is_blank(token)
    }

    /// The added token that follows a byte with at most whitespace between, unless it is the generation prompt's.
    fn added_token_after(&self, place: usize) -> Option<usize> {
        let offsets = self.encoding.offsets();
        let first = self.count_tokens(|token| token.end <= place);
        let next = (first..offsets.len()).find(|&at| !self.is_blank(at));
        next.filter(|&at| self.is_markup(at) && offsets[at].start < self.end)
    }

    fn covers_others(&self, mask: &[bool]) -> bool {
        self.rendering.runs().any(|(bytes, provenance)| {
            let speaker = || provenance.source.message.map(|at| message::role(&self.messages[at as usize]));
            provenance.source.kind == Kind::Content
                && speaker() != Some("assistant")
                && mask[self.tokens_touching(bytes.clone())].contains(&true)
                && !self.rendering.text()[bytes].trim().is_empty()
        })
    }

    /// The warning for an empty mask, if the dialogue seems meant to have something to train on.
    fn why_empty(&self) -> Option<Warning> {
        if self.messages.iter().any(is_trained_on) {
            return Some(Warning::EmptyMask);
        }
        let mut roles = self.messages.iter().map(message::role);
        if roles.clone().any(|role| role == "assistant") {
            return None;
        }
        let unknown = roles.find(|role| !ROLES.contains(role))?;
        Some(Warning::UnknownRole(unknown.to_owned()))
    }
}
