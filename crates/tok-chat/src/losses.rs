//! Checks that a rendering has all that its dialogue said. Each byte's source tells what it is a part of.

use std::ops::Range;

use tok_jinja::{Kind, Rendering, Source};

use crate::json::Json;
use crate::markup::Markup;
use crate::media::Modality;
use crate::message::{self, REASONING, function, role};
use crate::spellings::is_attachment;
use crate::view::{FIRST_DOCUMENT, UNCOUNTED, item};
use crate::{Dialogue, Warning, turns};

/// Something that is wrong with a rendering, and the index of the message that it is about.
pub type Finding = (Warning, Option<usize>);

/// A message, what one of its strings is to it, and which of its parts or calls holds that string. They are packed into
/// one number, which sorts in that order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key(u64);

impl Key {
    fn new(message: Option<u32>, kind: Kind, item: u16) -> Self {
        let message = message.map_or(0, |at| u64::from(at) + 1);
        Self(message << 24 | (kind as u64) << 16 | u64::from(item))
    }
}

pub struct Checker<'a> {
    text: &'a str,
    /// The runs that came from the dialogue, by their keys.
    runs: Vec<(Key, Range<usize>)>,
    markup: &'a Markup,
    /// What the template looks for in a message, and may take out of it.
    sought: &'a [String],
}

impl<'a> Checker<'a> {
    pub fn new(rendering: &'a Rendering, markup: &'a Markup, sought: &'a [String]) -> Self {
        let mut runs = Vec::with_capacity(rendering.passes().len());
        for (bytes, provenance) in rendering.runs() {
            let Source { kind, message, item } = provenance.source;
            if !matches!(kind, Kind::Template | Kind::Word | Kind::Label) {
                runs.push((Key::new(message, kind, item), bytes));
            }
        }
        runs.sort_unstable_by_key(|(key, _)| *key);
        Self { text: rendering.text(), runs, markup, sought }
    }

    /// What was written of some items of a message's field, or of the tools and documents.
    fn shown(
        &self,
        message: Option<usize>,
        kind: Kind,
        items: Range<u16>,
    ) -> impl Iterator<Item = &str> + Clone {
        let [first, end] =
            [items.start, items.end].map(|item| Key::new(message.map(|at| at as u32), kind, item));
        let from_first = &self.runs[self.runs.partition_point(|(key, _)| *key < first)..];
        from_first.iter().take_while(move |(key, _)| *key < end).map(|(_, bytes)| &self.text[bytes.clone()])
    }

    fn shows_any(&self, message: usize, kind: Kind) -> bool {
        self.shown(Some(message), kind, 0..UNCOUNTED + 1).next().is_some()
    }

    /// Whether all of a text was written, apart from whitespace and the markup that the template took out of it.
    fn shows_whole(&self, message: usize, kind: Kind, item: u16, text: &str) -> bool {
        let shown = self.shown(Some(message), kind, item..item + 1);
        let length: usize = shown.clone().map(str::len).sum();
        if length >= text.len() || length >= text.trim().len() {
            return true;
        }
        let visible = |text: &str| text.chars().filter(|c| !c.is_whitespace()).count();
        let tags: usize = self.markup.find(text).map(|(tag, _)| visible(&tag.text)).sum();
        let mut sought =
            Vec::from_iter(self.sought.iter().filter(|it| self.markup.find(it).next().is_none()));
        sought.sort_unstable();
        sought.dedup();
        let taken_out: usize = sought.iter().map(|it| text.matches(it.as_str()).count() * visible(it)).sum();
        let shown: usize = shown.map(visible).sum();
        // A message that is only a tag is lost if nothing of it is left.
        shown + tags + taken_out >= visible(text) && (shown > 0 || !self.sought.is_empty())
    }

    /// What is missing of the first `count` messages.
    pub fn messages(&self, dialogue: &Dialogue, count: usize) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (at, message) in dialogue.messages[..count].iter().enumerate() {
            let is_last = at + 1 == dialogue.messages.len();
            let mut note = |loss: Option<Warning>| findings.extend(loss.map(|loss| (loss, Some(at))));
            note(self.content(at, message, is_last));
            note(self.calls(at, message));
            note(self.reasoning(at, message, is_last));
        }
        findings
    }

    fn content(&self, at: usize, message: &Json, is_last: bool) -> Option<Warning> {
        let is_result = matches!(role(message), "tool" | "function" | "ipython");
        // A tool may well return a list of objects, which is no list of parts.
        let is_part = |part: &Json| part.text("type") == Some("text") || is_attachment(part);
        if (!is_result || message::parts(message).iter().any(is_part)) && self.shows_any(at, Kind::PartKey) {
            return Some(Warning::PartsPrinted);
        }
        let is_shown = |part: usize, text| self.shows_whole(at, Kind::Content, item(part), text);
        let is_whole = match message.get("content") {
            Some(Json::Str(text)) => is_shown(0, text),
            Some(Json::List(parts)) => {
                parts.iter().enumerate().all(|(place, part)| match part.text("text").or(part.as_str()) {
                    Some(text) => is_shown(place, text),
                    None if Modality::of(part).is_some() || !matches!(part, Json::Object(_)) => true,
                    None => self.shown(Some(at), Kind::Content, UNCOUNTED..UNCOUNTED + 1).next().is_some(),
                })
            }
            Some(Json::Object(fields)) => fields.is_empty() || self.shows_any(at, Kind::Content),
            _ => true,
        };
        let has_results = message.get("tool_responses").is_some_and(|results| !results.items().is_empty());
        if has_results && !self.shows_any(at, Kind::Result) || is_result && !is_whole {
            return Some(Warning::ResultLeftOut);
        }
        // What a template cuts from an answer at a tag of its own is the reasoning before that tag.
        let is_cut_at_a_tag = || {
            let is_tag = |it: &&String| !it.trim().is_empty() && it.starts_with(['<', '[']);
            let has_tag = |text: &str| self.sought.iter().filter(is_tag).any(|tag| text.contains(tag));
            role(message) == "assistant" && message::texts(message).any(has_tag)
        };
        match is_whole {
            true => None,
            false if is_cut_at_a_tag() => Some(reasoning_left_out(is_last)),
            false => Some(Warning::ContentLeftOut),
        }
    }

    fn calls(&self, at: usize, message: &Json) -> Option<Warning> {
        let is_shown = |(place, call): (usize, &Json)| {
            let name = function(call).text("name").unwrap_or_default();
            let has_arguments = match function(call).get("arguments") {
                Some(Json::Object(fields)) => !fields.is_empty(),
                Some(Json::Str(text)) => text.contains(':'),
                _ => false,
            };
            let shown = self.shown(Some(at), Kind::Call, item(place)..item(place) + 1);
            shown.map(str::len).sum::<usize>() >= name.len() + usize::from(has_arguments)
        };
        let lacks_old_call = message.get("function_call").is_some() && !self.shows_any(at, Kind::Call);
        (lacks_old_call || !message::calls(message).iter().enumerate().all(is_shown))
            .then_some(Warning::CallLeftOut)
    }

    fn reasoning(&self, at: usize, message: &Json, is_last: bool) -> Option<Warning> {
        let reasoning = message.text(REASONING[0]).filter(|_| role(message) == "assistant")?;
        (!self.shows_whole(at, Kind::Reasoning, 0, reasoning)).then(|| reasoning_left_out(is_last))
    }

    /// What is missing of the tools and the documents. A system message may describe a tool in the template's place.
    pub fn shared(
        &self,
        dialogue: &Dialogue,
        tools: &Json,
        documents: &Json,
    ) -> impl Iterator<Item = Finding> {
        let is_shown = |item: u16| self.shown(None, Kind::Shared, item..item + 1).next().is_some();
        let is_described = |tool: &Json| {
            let instructions =
                dialogue.messages.iter().filter(|it| matches!(role(it), "system" | "developer"));
            let name = function(tool).text("name");
            name.is_some_and(|name| instructions.flat_map(message::texts).any(|text| has_word(text, name)))
        };
        let lacks_tool =
            tools.items().iter().enumerate().any(|(at, tool)| !is_shown(item(at)) && !is_described(tool));
        let lacks_document = (0..documents.items().len()).any(|at| !is_shown(FIRST_DOCUMENT + item(at)));
        let losses = [
            lacks_tool.then_some(Warning::ToolsLeftOut),
            lacks_document.then_some(Warning::DocumentsLeftOut),
        ];
        losses.into_iter().flatten().map(|loss| (loss, None))
    }
}

/// The results whose header names another call than their own, as gpt-oss's names the last call before it.
pub fn mislabelled_results(rendering: &Rendering, messages: &[Json]) -> Vec<Finding> {
    if !message::has_calls_in_a_row(messages) {
        return Vec::new();
    }
    let turns = turns::find(rendering);
    let mislabelled =
        rendering.runs().filter(|(_, it)| it.source.kind == Kind::Call).filter_map(|(bytes, it)| {
            let turn = turns.get(turns.partition_point(|turn| turn.bytes.end <= bytes.start))?;
            let call =
                message::calls(&messages[it.source.message? as usize]).get(usize::from(it.source.item))?;
            let result = Some(&messages[turn.message])
                .filter(|it| role(it) == "tool" && turn.bytes.contains(&bytes.start))?;
            let is_name = function(call).text("name") == Some(&rendering.text()[bytes]);
            (is_name && !message::answers(result, call))
                .then_some((Warning::ResultMislabelled, Some(turn.message)))
        });
    mislabelled.collect()
}

fn has_word(text: &str, word: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || c == '_';
    text.match_indices(word)
        .any(|(at, _)| !text[..at].ends_with(is_letter) && !text[at + word.len()..].starts_with(is_letter))
}

/// Templates drop the reasoning of earlier turns by design.
fn reasoning_left_out(is_last: bool) -> Warning {
    if is_last { Warning::ReasoningLeftOut } else { Warning::EarlierReasoningLeftOut }
}
