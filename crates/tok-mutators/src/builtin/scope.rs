//! The parameters that say which text a mutator changes.

use crate::{Arguments, Entry, Episode, Error, Example, Mutator, Rng};

pub const PRESERVE_CONTEXT: &str = "preserve_context";

/// Which strings of an episode a mutator of words changes.
#[derive(Clone, Copy)]
pub struct Scope {
    text: bool,
    labels: bool,
    preserve_context: bool,
}

impl Scope {
    pub fn declare(entry: Entry, on: &'static str, preserve_context: &'static str) -> Entry {
        entry
            .parameter("on", Some(on), "what to change: text, labels (with their candidates) or both")
            .parameter(PRESERVE_CONTEXT, Some(preserve_context), "leave the context as it is")
    }

    pub fn new(arguments: &Arguments<'_>) -> Result<Self, Error> {
        let on = arguments.choice("on", &["text", "labels", "both"])?;
        Ok(Self {
            text: on != "labels",
            labels: on != "text",
            preserve_context: arguments.flag(PRESERVE_CONTEXT)?,
        })
    }

    /// Replaces each line in scope that isn't blank. A candidate that is a label stays equal to it.
    pub fn change_lines(self, episode: &mut [Example], mut change: impl FnMut(&str) -> String) {
        let mut change = |text: &str| {
            let lines = text.split('\n').map(|line| match line.trim() {
                "" | crate::example::SILENCE => line.to_owned(),
                _ => change(line),
            });
            lines.collect::<Vec<_>>().join("\n")
        };
        for (index, example) in episode.iter_mut().enumerate() {
            if self.text {
                let start = if index == 0 && self.preserve_context { example.last_line_start() } else { 0 };
                let changed = change(&example.text[start..]);
                example.text.replace_range(start.., &changed);
            }
            if self.labels {
                let changed: Vec<String> = example.labels.iter().map(|label| change(label)).collect();
                for candidate in &mut example.candidates {
                    let label = example.labels.iter().position(|label| label == candidate);
                    *candidate = label.map_or_else(|| change(candidate), |at| changed[at].clone());
                }
                example.labels = changed;
            }
        }
    }

    pub fn mutator(self, change: impl Fn(&str, &mut Rng) -> String + Send + Sync + 'static) -> Mutator {
        Mutator::episode(move |mut episode: Episode, rng: &mut Rng| {
            self.change_lines(&mut episode, |line| change(line, rng));
            Ok(episode)
        })
    }
}

/// The parameter of a mutator whose result has no place for tool calls.
pub const DROP_TOOL_CALLS: &str = "drop_tool_calls";

pub fn would_drop_tool_calls(mutator: &str) -> crate::Error {
    crate::Error::other(format!(
        "{mutator} has no place for a dialogue's tool calls; {mutator}({DROP_TOOL_CALLS}=true) leaves them out"
    ))
}
