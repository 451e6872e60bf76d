//! Finds the assistant's words in a rendering, with no help from the template.
//!
//! The plain way is to render the dialogue again with one message replaced, and see which part changes. That takes
//! a rendering for each message, so first all contents are fenced in at once, which settles most dialogues.

use std::collections::HashMap;
use std::ops::Range;

use minijinja::Value;

use crate::dialogue::{field, is_assistant, with_content};
use crate::template::Template;
use crate::{Dialogue, Error};

/// The fields besides the content in which the assistant speaks.
const SPEECH: [&str; 5] = ["tool_calls", "function_call", "reasoning_content", "reasoning", "thinking"];

pub struct Rendering<'a> {
    pub template: &'a Template,
    pub dialogue: &'a Dialogue,
    pub generation_prompt: bool,
    pub text: &'a str,
}

impl Rendering<'_> {
    /// The bytes of each of the assistant's messages, without what the template puts around them.
    pub fn assistant_spans(&self) -> Result<Vec<Range<usize>>, Error> {
        let untraceable = || Error::Untraceable("the assistant's words");
        let fence = ('\u{E000}'..='\u{F8FF}').find(|&c| !self.text.contains(c)).ok_or_else(untraceable)?;
        if self.template.has_generation_blocks {
            let fenced = self.template.render_fenced(
                self.dialogue,
                self.generation_prompt,
                &format!("{fence}0{fence}"),
            )?;
            let places = self.fences(&fenced, fence).ok_or_else(untraceable)?.remove(&0).unwrap_or_default();
            return Ok(places.chunks_exact(2).map(|pair| pair[0]..pair[1]).collect());
        }
        let fenced = self.fence_contents(fence).unwrap_or_default();
        let mut spans: Vec<Range<usize>> = Vec::new();
        for (index, _) in
            self.dialogue.messages.iter().enumerate().filter(|(_, message)| is_trained_on(message))
        {
            match fenced.get(&index).map(Vec::as_slice) {
                Some(&[start, end]) => spans.push(start..end),
                _ => {
                    let earliest = spans.last().map_or(0, |span| span.end);
                    let found = self.by_replacing(index, fence, earliest);
                    spans.extend(
                        found.or_else(|_| self.by_prefixes(index).map(Some).ok_or_else(untraceable))?,
                    );
                }
            }
        }
        Ok(spans)
    }

    fn render(&self, messages: Vec<Value>, generation_prompt: bool) -> Result<String, Error> {
        let Dialogue { tools, documents, .. } = self.dialogue;
        self.template.render(
            &Dialogue { messages, tools: tools.clone(), documents: documents.clone() },
            generation_prompt,
        )
    }

    fn fence_contents(&self, fence: char) -> Option<HashMap<usize, Vec<usize>>> {
        let fence_in = |(index, message): (usize, &Value)| match field(message, "content").as_str() {
            Some(content)
                if is_trained_on(message) && !SPEECH.iter().any(|key| field(message, key).is_true()) =>
            {
                with_content(message, &format!("{fence}{index}{fence}{content}{fence}{index}{fence}"), &[])
            }
            _ => message.clone(),
        };
        let messages = self.dialogue.messages.iter().enumerate().map(fence_in).collect();
        self.fences(&self.render(messages, self.generation_prompt).ok()?, fence)
    }

    /// The places in the text of each numbered fence, if the fences changed nothing else.
    fn fences(&self, fenced: &str, fence: char) -> Option<HashMap<usize, Vec<usize>>> {
        let (mut places, mut rest, mut pieces) =
            (HashMap::<_, Vec<_>>::new(), self.text, fenced.split(fence));
        while let Some(piece) = pieces.next() {
            rest = rest.strip_prefix(piece)?;
            if let Some(number) = pieces.next() {
                places.entry(number.parse().ok()?).or_default().push(self.text.len() - rest.len());
            }
        }
        rest.is_empty().then_some(places)
    }

    /// Gives nothing if the template leaves the message out.
    fn by_replacing(
        &self,
        index: usize,
        fence: char,
        earliest: usize,
    ) -> Result<Option<Range<usize>>, Error> {
        let mut messages = self.dialogue.messages.clone();
        messages[index] = with_content(&messages[index], &fence.to_string(), &SPEECH);
        let other = self.render(messages, self.generation_prompt)?;
        let Some(place) = other.find(fence) else { return Ok(None) };
        let mut start = common_length(self.text.chars(), other.chars());
        let end = self.text.len() - common_length(self.text[start..].chars().rev(), other.chars().rev());
        // The reasoning differs too, so what opens it, such as `<think>`, is the assistant's to say.
        if start < place
            && let Some(prompt) = self.generation_prompt_before(index)
        {
            // With reasoning switched off, the prompt goes on past the turn's header, which is its first line.
            let mut headers = std::iter::once(prompt.as_str()).chain(prompt.split_inclusive('\n').next());
            let end_of =
                |header: &str| Some(earliest + self.text.get(earliest..start)?.rfind(header)? + header.len());
            start = headers.find_map(end_of).unwrap_or(start);
        }
        Ok(Some(start..self.without_results(index, fence, start..end).unwrap_or(end)))
    }

    /// Where the message ends if the template puts its tools' results inside its turn, as Gemma 4's does.
    fn without_results(&self, index: usize, fence: char, span: Range<usize>) -> Option<usize> {
        let (said, rest) = self.dialogue.messages.split_at(index + 1);
        let results =
            rest.iter().take_while(|message| field(message, "role").as_str() == Some("tool")).count();
        let changed = with_content(rest[..results].first()?, &fence.to_string(), &[]);
        let agreement = |parts: &[&[Value]]| {
            let other = self.render(parts.concat(), self.generation_prompt).ok()?;
            Some(common_length(self.text.chars(), other.chars())).filter(|at| span.contains(at))
        };
        let first_result = agreement(&[said, &[changed], &rest[1..]])?;
        Some(agreement(&[said, &rest[results..]]).map_or(first_result, |at| at.min(first_result)))
    }

    fn generation_prompt_before(&self, index: usize) -> Option<String> {
        let earlier = |prompt| self.render(self.dialogue.messages[..index].to_vec(), prompt).ok();
        earlier(true)?.strip_prefix(&earlier(false)?).filter(|prompt| !prompt.is_empty()).map(String::from)
    }

    /// For a template that refuses a dialogue from which a tool call is missing.
    fn by_prefixes(&self, index: usize) -> Option<Range<usize>> {
        let length = |count: usize, prompt| {
            let prefix = self.render(self.dialogue.messages[..count].to_vec(), prompt).ok()?;
            self.text
                .starts_with(&prefix)
                .then(|| if prompt { prefix.len() } else { prefix.trim_end().len() })
        };
        // Stopping inside the last token keeps the next turn's first from being taken for this one's end.
        Some(length(index, true)?..length(index + 1, false)?.checked_sub(1)?)
    }
}

/// OpenAI's format leaves a message out of training by `"weight": 0`.
fn is_trained_on(message: &Value) -> bool {
    is_assistant(message) && field(message, "weight") != Value::from(0)
}

/// The bytes of the characters that both start with.
fn common_length(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum()
}
