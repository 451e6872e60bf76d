//! Keeps a dialogue's own text from becoming control tokens.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use tok_jinja::{Kind, Rendering};
use tok_pipeline::{Segment, Tokenizer};

use crate::json::Json;
use crate::markup::Markup;
use crate::message::role;
use crate::tags::Tags;
use crate::{ChatOptions, Error, Warning};

/// What is done with a control token that a message spells out.
#[derive(Clone, Copy)]
struct Rule {
    /// Who may say it. In anyone else's message it is encoded as text.
    allowed_to: Speaker,
    /// Whether there is a warning then. There is none for a marker that the caller named.
    warns: bool,
}

#[derive(Clone, Copy)]
enum Speaker {
    Anyone,
    Assistant,
    Nobody,
}

/// The control tokens: the special ones, the other tags that the template writes, and the caller's markers.
pub struct Controls {
    rules: HashMap<u32, Rule>,
    /// Those that aren't special.
    pub markers: Vec<u32>,
}

impl Controls {
    pub fn new(
        tokenizer: &Tokenizer,
        options: &ChatOptions,
        markup: &Markup,
        tags: &Tags,
    ) -> Result<Self, Error> {
        let is_added =
            |name: &String| tokenizer.spec().added_tokens.iter().any(|token| &token.content == name);
        if let Some(name) = options.allowed.iter().find(|name| !is_added(name)) {
            return Err(Error::UnknownToken(name.clone()));
        }
        let spelled = options.source.iter().flat_map(|source| tokenizer.markers_of(source));
        let known = tokenizer.chat_markers().iter().chain(&tags.written).chain(&options.markers);
        let markers: HashSet<u32> =
            spelled.chain(known.copied()).filter(|&id| !markup.is_special(id)).collect();

        let mut rules = HashMap::new();
        for tag in markup.tags.iter().filter(|tag| markup.is_special(tag.id) || markers.contains(&tag.id)) {
            let is_named = options.markers.contains(&tag.id) && !markup.is_special(tag.id);
            let allowed_to = if options.allowed.contains(&tag.text) || options.allows_all && !is_named {
                Speaker::Anyone
            } else if tags.assistants.contains(&tag.id) && !markup.is_special(tag.id) {
                Speaker::Assistant
            } else {
                Speaker::Nobody
            };
            rules.insert(tag.id, Rule { allowed_to, warns: !is_named });
        }
        Ok(Self { rules, markers: markers.into_iter().collect() })
    }

    /// The ranges of the text in which no control token may match, in order.
    pub fn untrusted(
        &self,
        rendering: &Rendering,
        messages: &[Json],
        markup: &Markup,
        warnings: &mut Vec<Warning>,
    ) -> Vec<Range<usize>> {
        let text = rendering.text();
        let mut ranges = Vec::with_capacity(messages.len());
        let mut tags = markup.find(text).peekable();
        for (bytes, provenance) in rendering.runs() {
            let source = provenance.source;
            if matches!(source.kind, Kind::Template | Kind::Word) {
                continue;
            }
            // Few runs have a tag, and the search of the whole text goes only as far as the last that does.
            if !markup.is_in(&text[bytes.clone()]) {
                ranges.push(trimmed(text, bytes));
                continue;
            }
            let is_assistants = || {
                matches!(source.kind, Kind::Content | Kind::Reasoning | Kind::Call)
                    && source.message.is_some_and(|at| role(&messages[at as usize]) == "assistant")
            };
            let mut start = bytes.start;
            while let Some((tag, found)) = tags.next_if(|(_, found)| found.end <= bytes.end) {
                let rule = (found.start >= bytes.start).then(|| self.rules.get(&tag.id));
                let Some(rule) = rule.flatten() else { continue };
                let is_allowed = match rule.allowed_to {
                    Speaker::Anyone => true,
                    Speaker::Assistant => is_assistants(),
                    Speaker::Nobody => false,
                };
                if is_allowed {
                    ranges.push(trimmed(text, start..found.start));
                    start = found.end;
                } else if rule.warns {
                    warnings.push(Warning::SpecialTokenSplit(tag.text.clone()));
                }
            }
            ranges.push(trimmed(text, start..bytes.end));
        }
        ranges.retain(|range| !range.is_empty());
        ranges
    }
}

/// A text as the trusted and the untrusted stretches that make it up.
pub fn segments<'a>(text: &'a str, untrusted: &[Range<usize>]) -> Vec<Segment<'a>> {
    let mut segments = Vec::new();
    let mut done = 0;
    for range in untrusted {
        segments
            .extend([Segment::Trusted(&text[done..range.start]), Segment::Untrusted(&text[range.clone()])]);
        done = range.end;
    }
    segments.push(Segment::Trusted(&text[done..]));
    segments.retain(|segment| *segment != Segment::Trusted(""));
    segments
}

/// A range without the whitespace at its edges. That is left to an added token that takes it, as it would be in any text.
fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_start();
    let start = range.end - rest.len();
    start..start + rest.trim_end().len()
}
