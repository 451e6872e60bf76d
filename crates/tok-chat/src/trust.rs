//! Finds which bytes of a rendering came from the dialogue.
//!
//! The dialogue is rendered again with its characters blotted out by others of the same length. The two texts
//! then differ exactly where the dialogue shows through, however the template cut, joined or quoted it. The real
//! rendering is never touched, so nothing in a message can change or forge it.

use std::ops::Range;

use minijinja::Value;
use minijinja::value::ValueKind;

use crate::dialogue::{entries, is_assistant, items};
use crate::template::Template;
use crate::{Dialogue, Error};

/// Templates build tokens out of these, as in `'<|' + role + '|>'`.
const ROLES: [&str; 7] = ["system", "developer", "user", "assistant", "tool", "function", "ipython"];
/// Two blots for each length in UTF-8, so that a blot can be blotted too.
const BLOTS: [[char; 2]; 4] = [['~', '^'], ['¤', '¦'], ['∎', '∅'], ['🁢', '🁣']];

/// The text of the tokens that a message must not produce.
#[derive(Default)]
pub struct Controls {
    pub special: Vec<String>,
    pub markers: Vec<String>,
    /// The characters that any of them starts or ends with.
    edges: Vec<char>,
}

impl Controls {
    pub fn new(special: Vec<String>, markers: Vec<String>) -> Self {
        let ends = |token: &String| token.chars().next().into_iter().chain(token.chars().next_back());
        let mut edges: Vec<char> = special.iter().chain(&markers).flat_map(ends).collect();
        edges.sort_unstable();
        edges.dedup();
        Self { special, markers, edges }
    }

    /// Whether a token could start or end in `text`.
    fn may_touch(&self, text: &str) -> bool {
        text.contains(&self.edges[..])
    }
}

/// The untrusted ranges of `text`, which is the rendering of `dialogue`, in order.
pub fn untrusted(
    template: &Template,
    controls: &Controls,
    dialogue: &Dialogue,
    generation_prompt: bool,
    text: &str,
) -> Result<Vec<Range<usize>>, Error> {
    // A template that looks into the messages, as for `</think>`, takes another course unless that is spared.
    for spared in [&[][..], &template.tested] {
        let blotter = Blotter { controls, spared, spare_markers: false };
        let of_assistant = Blotter { spare_markers: true, ..blotter };
        let message = |message| if is_assistant(message) { of_assistant } else { blotter }.value(message, "");
        let blotted = Dialogue {
            messages: dialogue.messages.iter().map(message).collect(),
            tools: blotter.value(&dialogue.tools, ""),
            documents: blotter.value(&dialogue.documents, ""),
        };
        let shadow = template.render(&blotted, generation_prompt).ok();
        if let Some(ranges) = shadow.and_then(|shadow| differences(text, &shadow)) {
            return Ok(ranges);
        }
    }
    let mut values = dialogue.messages.iter().chain([&dialogue.tools, &dialogue.documents]);
    if values.any(|value| any_string(value, &|text| controls.may_touch(text))) {
        return Err(Error::Untraceable("a message that may hold a control token"));
    }
    Ok(Vec::new())
}

#[derive(Clone, Copy)]
struct Blotter<'a> {
    controls: &'a Controls,
    spared: &'a [String],
    /// A marker that the template looks for in the assistant's own message is its markup.
    spare_markers: bool,
}

impl Blotter<'_> {
    fn value(self, value: &Value, key: &str) -> Value {
        match (value.kind(), value.as_str()) {
            (_, Some(role)) if key == "role" && ROLES.contains(&role) => value.clone(),
            (_, Some(_)) if matches!(key, "type" | "required") => self.name(value),
            (_, Some(text)) => self.text(text).into(),
            (ValueKind::Seq, _) => items(value).iter().map(|item| self.value(item, key)).collect(),
            (ValueKind::Map, _) => entries(value)
                .map(|(key, item)| (self.name(&key), self.value(&item, key.as_str().unwrap_or_default())))
                .collect(),
            _ => value.clone(),
        }
    }

    /// Templates go by keys, types and lists of required keys, so harmless ones stay.
    fn name(self, name: &Value) -> Value {
        name.as_str()
            .filter(|text| self.controls.may_touch(text))
            .map_or(name.clone(), |text| self.text(text).into())
    }

    /// Whitespace stays because templates trim it, and so does whatever quoting would lengthen.
    fn text(self, text: &str) -> String {
        let mut spared = vec![false; text.len()];
        let mut set = |needles: &[String], to| {
            for (at, found) in needles.iter().flat_map(|needle| text.match_indices(needle)) {
                spared[at..at + found.len()].fill(to);
            }
        };
        if !self.spared.is_empty() {
            set(self.spared, true);
            set(&self.controls.special, false);
            set(if self.spare_markers { &[] } else { &self.controls.markers }, false);
        }
        let blot = |(at, c): (usize, char)| match BLOTS[c.len_utf8() - 1] {
            _ if spared[at] || c.is_whitespace() || c.is_control() || "\"'\\".contains(c) => c,
            [usual, other] if c == usual => other,
            [usual, _] => usual,
        };
        text.char_indices().map(blot).collect()
    }
}

/// Where the texts differ, or `None` if they differ by anything but blots or their `\u` escapes.
fn differences(text: &str, shadow: &str) -> Option<Vec<Range<usize>>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for ((at, real), other) in
        text.char_indices().zip(shadow.chars()).filter(|((_, real), other)| real != other)
    {
        if !(BLOTS[real.len_utf8() - 1].contains(&other)
            || real.is_ascii_hexdigit() && other.is_ascii_hexdigit())
        {
            return None;
        }
        match ranges.last_mut() {
            Some(last) if matches!(&text[last.end..at], "" | " ") => last.end = at + real.len_utf8(),
            _ => ranges.push(at..at + real.len_utf8()),
        }
    }
    (text.len() == shadow.len()).then_some(ranges)
}

fn any_string(value: &Value, test: &dyn Fn(&str) -> bool) -> bool {
    match value.kind() {
        ValueKind::Seq => items(value).iter().any(|item| any_string(item, test)),
        ValueKind::Map => entries(value).any(|(key, item)| any_string(&key, test) || any_string(&item, test)),
        _ => value.as_str().is_some_and(test),
    }
}
