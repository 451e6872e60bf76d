//! Divides a reply's text among the fields of its [`Grammar`], as the text arrives.
//!
//! Outside any field, it watches for each one's opening pattern. Inside a field it watches only for that one's close.
//! The match that starts first wins, then the longest. Text is passed on once no match can start in it.

use std::ops::Range;
use std::sync::Arc;

use super::calls::{Reading, Written};
use super::contents::transformed;
use super::decoder::unmarked;
use super::grammar::{Field, Grammar, Reader, Role};
use super::search::{Match, Outcome, Search};
use super::types;
use super::writer::{Spaces, Writer};
use crate::json::{Json, Text};
use crate::{Delta, Problem, Tools, message};

pub struct Regions {
    /// All of the reply so far.
    pub text: String,
    /// Whether a stop string ended it.
    pub is_stopped: bool,
    /// Whether the last field was reasoning that nothing but the reply's end closed.
    pub ended_in_reasoning: bool,
    grammar: Arc<Grammar>,
    tools: Tools,
    /// For each field, those of its opening and its closing pattern.
    watchers: Vec<[Watcher; 2]>,
    is_seen: Vec<bool>,
    region: Region,
    /// The text before this has been dealt with.
    at: usize,
    /// Where the last reasoning ended, with what closed it.
    reasoning_end: Option<usize>,
    /// How many bytes were read in vain.
    wasted: usize,
    writer: Writer,
}

#[derive(Default)]
struct Watcher {
    search: Search,
    /// It keeps an empty match from being taken for ever.
    earliest: usize,
}

/// The stretch of text that is being read.
struct Region {
    /// There is none between the fields of a grammar that has no field for such text.
    field: Option<usize>,
    opening: Option<Match>,
    body: usize,
    /// The end of the first close before which the body couldn't be read.
    first_close: Option<usize>,
}

struct Event {
    field: usize,
    closes: bool,
    found: Match,
}

impl Regions {
    /// `begun` is what the prompt has of the reply.
    pub fn new(grammar: Arc<Grammar>, tools: Tools, begun: String, prompt: &[u32]) -> Self {
        Self {
            text: begun,
            is_stopped: false,
            ended_in_reasoning: false,
            watchers: grammar.fields.iter().map(|_| Default::default()).collect(),
            is_seen: vec![false; grammar.fields.len()],
            region: Region::outside(&grammar, 0),
            grammar,
            tools,
            at: 0,
            reasoning_end: None,
            wasted: 0,
            writer: Writer::new(prompt),
        }
    }

    /// What the text has added since the last call.
    pub fn advance(&mut self, is_whole: bool) -> Vec<Delta> {
        loop {
            let (event, certain) = self.next_event(is_whole);
            self.pass_on(certain);
            match event {
                Some(Event { field, closes: false, found }) => self.open(field, found),
                Some(Event { found, .. }) => self.close(Some(found)),
                None if !is_whole => break,
                None if self.region.opening.is_some() => self.close(None),
                None => {
                    self.finish();
                    break;
                }
            }
        }
        std::mem::take(&mut self.writer.deltas)
    }

    /// The next match that is sure, and how far the text belongs to the present region.
    fn next_event(&mut self, is_whole: bool) -> (Option<Event>, usize) {
        let mut best: Option<Event> = None;
        let mut waiting = usize::MAX;
        let rank =
            |event: &Event| (event.found.bytes.start, std::cmp::Reverse(event.found.bytes.end), event.closes);
        for (index, (field, watchers)) in self.grammar.fields.iter().zip(&mut self.watchers).enumerate() {
            let closes = self.region.field == Some(index);
            let pattern = if closes { &field.close } else { &field.open };
            let Some(pattern) = pattern.as_ref().filter(|_| closes || self.region.opening.is_none()) else {
                continue;
            };
            let Watcher { search, earliest } = &mut watchers[usize::from(closes)];
            match search.next(pattern, &self.text, self.at.max(*earliest), is_whole) {
                Outcome::Found(found) => {
                    best = best.into_iter().chain([Event { field: index, closes, found }]).min_by_key(rank);
                }
                Outcome::Waiting(start) => waiting = waiting.min(start),
                Outcome::None => {}
            }
        }
        let best = best.filter(|event| event.found.bytes.start < waiting);
        let certain = best.as_ref().map_or(waiting.min(self.text.len()), |event| event.found.bytes.start);
        (best, certain)
    }

    fn pass_on(&mut self, end: usize) {
        if let Some(field) = self.region.field.map(|index| &self.grammar.fields[index])
            && let Reader::Text { strips } = field.reader
            && end > self.at
        {
            let kept = if self.grammar.drops_blanks { Spaces::KeepBesideWords } else { Spaces::Keep };
            let spaces = if strips { Spaces::Strip } else { kept };
            self.writer.text(field.role, &self.text[self.at..end], spaces, field.join.as_deref());
        }
        self.at = end;
    }

    fn open(&mut self, field: usize, found: Match) {
        self.close(None);
        if found.bytes.is_empty() {
            self.watchers[field][0].earliest = found.bytes.start + 1;
        }
        self.at = found.bytes.end;
        self.region = Region { field: Some(field), body: self.at, opening: Some(found), first_close: None };
    }

    /// Ends the region at its closing match, or else where the text has got to.
    fn close(&mut self, closing: Option<Match>) {
        let bytes = closing.as_ref().map_or(self.at..self.at, |found| found.bytes.clone());
        let grammar = self.grammar.clone();
        let mut end = bytes.end;
        if let Some(index) = self.region.field {
            let field = &grammar.fields[index];
            if self.region.opening.is_none() && closing.is_some() && bytes.is_empty() {
                self.watchers[index][1].earliest = bytes.start + 1;
            }
            if self.region.opening.is_some() || bytes.start > self.region.body {
                self.is_seen[index] = true;
                self.ended_in_reasoning =
                    field.role == Role::Reasoning && bytes.is_empty() && self.is_at_end(bytes.end);
                if let Reader::Text { .. } = field.reader {
                    self.writer.end_piece(field.role, field.join.is_some());
                    self.reasoning_end =
                        (field.role == Role::Reasoning).then_some(end).or(self.reasoning_end);
                } else if let Some(after) = self.read(field, closing.as_ref(), bytes) {
                    end = after;
                } else {
                    return;
                }
            }
        }
        self.at = end;
        self.region = Region::outside(&grammar, end);
    }

    /// Reads a region that isn't plain text. Returns where the text goes on, or nothing if the region does.
    fn read(&mut self, field: &Field, closing: Option<&Match>, bytes: Range<usize>) -> Option<usize> {
        let Region { opening, body, first_close, .. } = &self.region;
        let (body, start) = (*body, opening.as_ref().map_or(*body, |found| found.bytes.start));
        let Reading { calls, length, is_broken } = match &field.reader {
            Reader::Calls(reader) => {
                let group = |name| field.open.as_ref()?.capture(name, opening.as_ref()?, &self.text);
                reader.read(["name", "id"].map(group), &self.text[body..bytes.end], &self.tools)
            }
            _ => {
                let value = self.value(field, closing, &self.text[body..bytes.start]);
                let calls = match value {
                    Some(value) if field.role == Role::Calls => self.calls_in(field, value),
                    value => value.map(|value| self.writer.value(field, value)).map(|()| Vec::new()),
                };
                Reading {
                    is_broken: calls.is_none(),
                    length: calls.as_ref().map_or(0, |_| bytes.end - body),
                    calls: calls.unwrap_or_default(),
                }
            }
        };
        // A close that is only text may have stood inside a string, so a later one gets its turn.
        let may_be_text = !bytes.is_empty() && !self.grammar.vocabulary.is_in(&self.text[bytes.clone()]);
        let first_close = first_close.unwrap_or(bytes.end);
        if is_broken && length == 0 {
            self.wasted += bytes.end - body;
            if may_be_text && self.wasted < (1 << 20) + 16 * bytes.end {
                (self.at, self.region.first_close) = (bytes.end, Some(first_close));
                return None;
            }
        }
        calls.into_iter().for_each(|call| self.writer.call(call));
        if !is_broken {
            return Some(body + length);
        }
        let own_tag = if let Reader::Calls(reader) = &field.reader { reader.own_tag.as_ref() } else { None };
        let start = start + own_tag.and_then(|tag| self.text[start..body].find(tag)).unwrap_or(0);
        let unread = if length == 0 { start..first_close } else { body + length..bytes.end };
        let problem =
            if field.role == Role::Calls { Problem::MalformedCall } else { Problem::MalformedField };
        let text = without_end(&self.text[unread.clone()], &self.grammar.ends);
        if length == 0 || !text.trim().is_empty() {
            self.writer.salvage(text, problem);
        }
        Some(unread.end)
    }

    fn value(&self, field: &Field, closing: Option<&Match>, body: &str) -> Option<Json> {
        let Reader::Value { content, transform, is_for_each } = &field.reader else { return None };
        // Half of a call's arguments would look like all of them.
        if closing.is_none() && field.close.is_some() && field.role == Role::Calls && !content.has_syntax() {
            return None;
        }
        let value = content.read(body)?;
        let Some(transform) = transform else { return Some(value) };
        let matches =
            [field.open.as_ref().zip(self.region.opening.as_ref()), field.close.as_ref().zip(closing)];
        let captures =
            matches.into_iter().flatten().flat_map(|(pattern, found)| pattern.captures(found, &self.text));
        let captures =
            Vec::from_iter(captures.map(|(name, text)| (name.into(), Json::Str(unmarked(text).into()))));
        let apply =
            |own: Vec<(Text, Json)>| transformed(transform, &Json::Object([captures.clone(), own].concat()));
        match value {
            _ if !is_for_each => apply(vec![("content".into(), value)]),
            Json::List(items) => {
                let each = |item| if let Json::Object(fields) = item { apply(fields) } else { None };
                items.into_iter().map(each).collect::<Option<_>>().map(Json::List)
            }
            _ => None,
        }
    }

    /// The calls in a value that is one, or a list of them.
    fn calls_in(&self, field: &Field, value: Json) -> Option<Vec<Written>> {
        let Reader::Value { content, .. } = &field.reader else { return None };
        let call = |given: &Json| {
            let function = message::function(given);
            let arguments =
                function.get("arguments").or_else(|| function.get("parameters")).cloned().unwrap_or_default();
            let mut call =
                Written::new(given.text("id").or(function.text("id")), function.text("name")?, arguments)?;
            if !content.has_own_types() {
                types::cast_all(&mut call.arguments, self.tools.parameters(&call.name), content.has_syntax());
            }
            Some(call)
        };
        if let Json::List(calls) = &value {
            calls.iter().map(call).collect()
        } else {
            Some(vec![call(&value)?])
        }
    }

    /// Whether an end of the turn comes next, or nothing does.
    fn is_at_end(&self, place: usize) -> bool {
        let rest = self.text[place..].trim_start();
        rest.is_empty() || self.grammar.ends.iter().any(|end| rest.starts_with(end))
    }

    fn finish(&mut self) {
        let grammar = self.grammar.clone();
        let spoken = self.text.trim_end();
        // Some models close their reasoning with a tag that can also end a turn.
        let has_ended = grammar.ends.iter().any(|end| spoken.ends_with(end))
            && self.reasoning_end.is_none_or(|end| end < spoken.len());
        let is_cut_off = !has_ended && !self.is_stopped;
        if self.region.field.is_none() && is_cut_off {
            self.writer.salvage(&self.text[self.region.body..], Problem::CutOff);
        }
        self.close(None);
        if is_cut_off {
            self.writer.problem(Problem::CutOff);
        } else if self.ended_in_reasoning && has_ended {
            self.writer.problem(Problem::UnclosedReasoning);
        }
        let lacks = |(field, is_seen): (&Field, &bool)| {
            field.is_required && !is_seen && grammar.defaults.get(&field.name).is_none()
        };
        if grammar.fields.iter().zip(&self.is_seen).any(lacks) {
            self.writer.problem(Problem::MissingField);
        }
        let is_usual = |name: &str| {
            ["role", "content", "tool_calls"].contains(&name) || message::REASONING.contains(&name)
        };
        let others = std::mem::take(&mut self.writer.others);
        let defaults = grammar
            .defaults
            .fields()
            .iter()
            .filter(|(name, _)| !is_usual(name) && others.get(name).is_none());
        let fields = others.fields().iter().chain(defaults);
        self.writer
            .deltas
            .extend(fields.map(|(name, value)| Delta::Field(name.to_string(), value.to_text())));
    }
}

impl Region {
    fn outside(grammar: &Grammar, body: usize) -> Self {
        let field = grammar.fields.iter().position(|field| field.open.is_none());
        Self { field, opening: None, body, first_close: None }
    }
}

fn without_end<'a>(text: &'a str, ends: &[String]) -> &'a str {
    ends.iter().find_map(|end| text.trim_end().strip_suffix(end)).unwrap_or(text)
}
