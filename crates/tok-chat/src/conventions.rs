//! How a template lays out the assistant's turns, learnt once from the [probes](crate::probes).

use crate::markup::Markup;
use crate::probes::{self, Probe, Probes};
use crate::template::{Ending, Template};
use crate::turns::Turn;

/// A template's conventions. The examples are ChatML's.
#[derive(Default)]
pub struct Conventions {
    /// What the assistant's turn starts with, as far as a prompt supplies it, such as `<|im_start|>assistant\n`. It may
    /// differ between the middle of a dialogue, its end, and after a tool's result.
    pub headers: Vec<String>,
    /// What the turn has after the answer, such as `<|im_end|>\n`.
    pub footer: String,
    /// Whether the footer has no added token, so that the token which ends a turn is written with the next turn.
    pub leaves_turns_open: bool,
    /// What `add_generation_prompt` adds to a dialogue.
    pub generation_prompt: String,
    /// Whether the arguments of a call come out as JSON only if they go in as a string.
    pub wants_string_arguments: bool,
}

impl Conventions {
    pub fn of(template: &Template, probes: &Probes, markup: &Markup) -> Self {
        let mut conventions =
            Self { wants_string_arguments: probes::wants_string_arguments(template), ..Self::default() };
        for probe in probes.plain.iter().chain(&probes.call) {
            for turn in probe.turns.iter().filter(|turn| probe.role(turn) == "assistant" && !turn.has_call) {
                let Some(body) = &turn.body else { continue };
                if conventions.headers.is_empty() {
                    conventions.footer = probe.text()[body.end..turn.bytes.end].to_owned();
                    conventions.leaves_turns_open = markup.find(&conventions.footer).next().is_none();
                }
                let before_body = &probe.text()[turn.bytes.start..body.start];
                conventions.headers.push(supplied(template, probe, turn, before_body, markup).to_owned());
            }
        }
        conventions.headers.dedup();
        let prompt = probes.plain.as_ref().and_then(|probe| generation_prompt(template, probe));
        Self { generation_prompt: prompt.unwrap_or_default(), ..conventions }
    }

    fn known_headers(&self) -> impl Iterator<Item = &String> {
        self.headers.iter().chain(Some(&self.generation_prompt).filter(|prompt| !prompt.is_empty()))
    }

    /// Where the header ends in the text before a body, if a whole one is there. What follows it, such as `<think>` or
    /// `<|channel|>final<|message|>`, is the assistant's to say.
    pub fn whole_header(&self, before_body: &str) -> Option<usize> {
        let start =
            |header: &str| if before_body.starts_with(header) { Some(0) } else { before_body.find(header) };
        let fitting = self.known_headers().filter(|header| header.len() <= before_body.len());
        fitting.filter_map(|header| Some(start(header)? + header.len())).max()
    }

    /// The same, for a header that only starts as the known ones do.
    pub fn partial_header(&self, before_body: &str) -> usize {
        let shared = self.known_headers().map(|header| common_length(header, before_body));
        shared.max().unwrap_or(before_body.len())
    }
}

/// The part of the text before an answer that the prompt for that answer has too.
///
/// ```text
/// prompt   …<|end|><|start|>assistant
/// answer           <|start|>assistant<|channel|>final<|message|>So.
/// result           <|start|>assistant
/// ```
fn supplied<'a>(
    template: &Template,
    probe: &Probe,
    turn: &Turn,
    before_body: &'a str,
    markup: &Markup,
) -> &'a str {
    // A template for training may have no generation prompt. Its user then writes the likes of `assistant:` by hand.
    let tag_bytes: usize = markup.find(before_body).map(|(_, bytes)| bytes.len()).sum();
    if !template.jinja.reads("add_generation_prompt") && tag_bytes < before_body.trim().len() {
        return before_body;
    }
    let Some(prompt) = probe.before(template, turn.message, &Ending::GenerationPrompt) else {
        return before_body;
    };
    if probe.text().starts_with(&prompt) {
        let length = prompt.len().saturating_sub(turn.bytes.start);
        return &before_body[..length.min(before_body.len())];
    }
    // The prompt has something that a finished turn lacks, such as an opening `<think>`, or a further instruction.
    let ending = probes::after_last_message(&prompt);
    let ends = Vec::from_iter(before_body.char_indices().map(|(at, c)| at + c.len_utf8()));
    let shared = ends[..ends.partition_point(|&end| ending.contains(&before_body[..end]))].last();
    let length = shared.copied().unwrap_or(0);
    let cut_tag = markup.find(before_body).find(|(_, bytes)| bytes.contains(&length));
    &before_body[..cut_tag.map_or(length, |(_, bytes)| bytes.start)]
}

fn generation_prompt(template: &Template, plain: &Probe) -> Option<String> {
    let closed = plain.before(template, 1, &Ending::Closed)?;
    let prompted = plain.before(template, 1, &Ending::GenerationPrompt)?;
    let mut shared = common_length(&closed, &prompted);
    // A template may write `<|endoftext|>` where it would write `<|assistant|>`. The `<|` then belongs to the prompt.
    if shared < closed.len() {
        shared = closed[..shared].trim_end_matches(['<', '|', '｜', '[']).len();
    }
    Some(prompted[shared..].to_owned())
}

/// The bytes of the characters that both start with.
pub fn common_length(a: &str, b: &str) -> usize {
    a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}
