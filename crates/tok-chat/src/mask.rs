//! From the [turns](crate::turns) of a rendering to the tokens that the assistant must learn to say.

use std::ops::Range;

use tok_pipeline::Encoding;

use crate::Warning;
use crate::dialogue::{self, has_calls, has_no_weight, is_trained_on};
use crate::habits::{Habits, common_length};
use crate::jinja::{Kind, Rendering};
use crate::json::Json;
use crate::trust::Controls;
use crate::turns::{self, Turn};

pub struct Masker<'a> {
    pub rendering: &'a Rendering,
    pub encoding: &'a Encoding,
    pub messages: &'a [Json],
    pub habits: &'a Habits,
    pub controls: &'a Controls,
    /// Where any generation prompt starts, or else the end of the text.
    pub end: usize,
}

/// What the text shows of one message.
#[derive(Clone, Copy, Default)]
struct Shown {
    speech: bool,
    call: bool,
    masked: bool,
}

impl Masker<'_> {
    pub fn mask(&self, has_generation_blocks: bool, warnings: &mut Vec<Warning>) -> Vec<bool> {
        let (mut mask, turns) = (vec![false; self.encoding.len()], turns::find(self.rendering));
        let mut shown = vec![Shown::default(); self.messages.len()];
        for turn in &turns {
            shown[turn.message].speech |= turn.speech.is_some();
            shown[turn.message].call |= turn.has_call;
        }
        if has_generation_blocks {
            self.mask_blocks(&mut mask);
        }
        for turn in
            turns.iter().filter(|turn| !has_generation_blocks && is_trained_on(&self.messages[turn.message]))
        {
            // A reply with no words is still a turn to end. Beside one with words, such a stretch is a result's frame.
            let shown = &mut shown[turn.message];
            if turn.speech.is_some() || !shown.speech && !shown.masked {
                mask[self.tokens_of(turn, warnings)].fill(true);
                shown.masked = true;
            }
        }
        self.check(&mask, &shown, warnings);
        mask
    }

    fn mask_blocks(&self, mask: &mut [bool]) {
        let mut blocks: Vec<Range<usize>> = Vec::new();
        for (bytes, message) in turns::generated(self.rendering) {
            match blocks.last_mut() {
                _ if message.is_some_and(|at| has_no_weight(&self.messages[at])) => {}
                Some(last) if last.end == bytes.start => last.end = bytes.end,
                _ => blocks.push(bytes),
            }
        }
        for block in blocks {
            let tokens = self.touching(block.clone());
            let is_closed =
                self.encoding.ids()[tokens.clone()].iter().any(|&id| self.controls.is_special(id));
            let closer = self.added_token_after(block.end).filter(|_| !is_closed);
            mask[tokens.start..closer.map_or(tokens.end, |at| tokens.end.max(at + 1))].fill(true);
        }
    }

    fn tokens_of(&self, turn: &Turn, warnings: &mut Vec<Warning>) -> Range<usize> {
        let (text, message) = (&self.rendering.text, &self.messages[turn.message]);
        let end = turn
            .bytes
            .end
            .min(self.end)
            .max(turn.speech.as_ref().map_or(turn.bytes.start, |speech| speech.end));
        // An answer that is written from its own start has only the turn's header before it.
        let opens_content = |run: &&Range<usize>| {
            dialogue::texts(message)
                .next()
                .is_some_and(|said| said.trim_start().starts_with(text[(*run).clone()].trim()))
        };
        let start = turn.opening.as_ref().filter(opens_content).map(|run| run.start).unwrap_or_else(|| {
            let lead = &text[turn.bytes.start..turn.speech.as_ref().map_or(end, |speech| speech.start)];
            if self.habits.headers.is_empty() && !lead.is_empty() || turn.is_loose && turn.has_call {
                warnings.push(Warning::UnclearTurn);
            }
            turn.bytes.start + self.header_length(lead)
        });
        let said = turn.speech.as_ref().map_or(start, |speech| speech.end);

        let (ids, offsets) = (self.encoding.ids(), self.encoding.offsets());
        let tail = self.touching(said..end);
        let mut added = tail.filter(|&at| offsets[at].end > said && self.is_markup(at));
        let closer =
            added.clone().find(|&at| Some(ids[at]) == self.controls.end_of_sequence).or(added.next_back());
        // Without a token to end it, a turn still takes in what closes a call, but not what closes every answer.
        let rest = &text[said..end];
        let rest = if turn.has_call {
            rest.strip_suffix(&self.habits.closing).unwrap_or(rest).trim_end()
        } else {
            ""
        };
        let own_end = closer.map_or(said + rest.len(), |at| offsets[at].end);
        // Some models end a turn by starting the next, and some templates close it only when the next one starts.
        let is_open = closer.is_none() || self.habits.leaves_turns_open;
        let closer = self.added_token_after(own_end).filter(|_| is_open).or(closer);
        let tokens = self.touching(start..own_end);
        let first = if start < own_end { tokens.start } else { closer.unwrap_or(tokens.start) };
        first..closer.map_or(if start < own_end { tokens.end } else { first }, |at| tokens.end.max(at + 1))
    }

    /// How much of the text before a message's first words is the header, which a prompt would supply. The rest,
    /// such as `<think>` or `<tool_call>`, is the assistant's to say.
    fn header_length(&self, lead: &str) -> usize {
        let Habits { headers, generation_prompt, .. } = self.habits;
        let known = || headers.iter().chain((!generation_prompt.is_empty()).then_some(generation_prompt));
        let whole = known().filter_map(|header| Some(lead.find(header.as_str())? + header.len())).max();
        whole.or_else(|| known().map(|header| common_length(header, lead)).max()).unwrap_or(lead.len())
    }

    fn touching(&self, bytes: Range<usize>) -> Range<usize> {
        let offsets = self.encoding.offsets();
        let first = offsets.partition_point(|token| token.end <= bytes.start);
        first..offsets.partition_point(|token| token.start < bytes.end).max(first)
    }

    fn is_blank(&self, token: usize) -> bool {
        self.rendering
            .text
            .get(self.encoding.offsets()[token].clone())
            .is_some_and(|text| text.trim().is_empty())
    }

    fn is_markup(&self, token: usize) -> bool {
        self.controls.is_added(self.encoding.ids()[token]) && !self.is_blank(token)
    }

    /// The added token that follows a place with at most whitespace between, unless it is the generation prompt's.
    fn added_token_after(&self, place: usize) -> Option<usize> {
        let offsets = self.encoding.offsets();
        let next = (offsets.partition_point(|token| token.end <= place)..offsets.len())
            .find(|&at| !self.is_blank(at));
        next.filter(|&at| self.is_markup(at) && offsets[at].start < self.end)
    }

    fn check(&self, mask: &[bool], shown: &[Shown], warnings: &mut Vec<Warning>) {
        for (message, shown) in self.messages.iter().zip(shown) {
            let has_words = dialogue::texts(message).any(|text| !text.trim().is_empty());
            if is_trained_on(message) && has_calls(message) && !shown.call {
                warnings.push(Warning::CallLeftOut);
            } else if has_words
                && !shown.speech
                && (is_trained_on(message) || dialogue::role(message) == "user")
            {
                warnings.push(Warning::ContentLeftOut);
            }
        }
        for (bytes, origin) in self.rendering.text.runs() {
            let (kind, message) =
                (origin.source.kind, origin.source.message.map(|at| &self.messages[at as usize]));
            if kind == Kind::PartKey && message.is_some_and(|message| dialogue::role(message) != "tool") {
                warnings.push(Warning::PartsPrinted);
            }
            let is_foreign = kind == Kind::Content
                && message.is_some_and(|message| dialogue::role(message) != "assistant");
            if is_foreign
                && !self.rendering.text[bytes.clone()].trim().is_empty()
                && mask[self.touching(bytes)].contains(&true)
            {
                warnings.push(Warning::OthersMasked);
            }
        }
        if !mask.contains(&true) {
            let roles = || self.messages.iter().map(dialogue::role);
            if self.messages.iter().any(is_trained_on) {
                warnings.push(Warning::EmptyMask);
            } else if roles().all(|role| role != "assistant") {
                let unknown = roles().find(|role| !crate::view::ROLES.contains(role));
                warnings.extend(unknown.map(|role| Warning::UnknownRole(role.to_owned())));
            }
        }
    }
}
