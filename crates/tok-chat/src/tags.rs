//! Which tags a template writes, and which of those are the assistant's own to say.
//!
//! ```text
//! <|im_start|>user … <tool_response> … </tool_response> <|im_end|>      frames: they say whose words these are
//! <think> … </think> <tool_call> … </tool_call>                         the assistant's
//! ```

use std::collections::{HashMap, HashSet};

use crate::conventions::Conventions;
use crate::markup::{Markup, Tag};
use crate::probes::Probes;

/// Tags, by id.
#[derive(Default)]
pub struct Tags {
    /// Those in the probes. That includes any that the template puts together, as in `'<|' + role + '|>'`.
    pub written: HashSet<u32>,
    /// Those that an assistant generates.
    pub assistants: HashSet<u32>,
}

impl Tags {
    /// Adds those of one template. `sought` are the strings that it looks for in messages.
    pub fn add(&mut self, probes: &Probes, conventions: &Conventions, sought: &[String], markup: &Markup) {
        let tags_in = |text| markup.find(text).map(|(tag, _)| tag);
        let pairs = Pairs::new(markup);

        // The assistant's are in its turns, or are looked for in its messages, as `</think>` is.
        let mut said: Vec<&Tag> = sought.iter().flat_map(|text| tags_in(text)).collect();
        let mut frames: Vec<&Tag> = tags_in(&conventions.footer).collect();
        // A prompt may open or close one of the assistant's blocks. Its other tags start the turn.
        for tag in
            conventions.headers.iter().chain([&conventions.generation_prompt]).flat_map(|text| tags_in(text))
        {
            if pairs.of(tag).len() > 1 { said.push(tag) } else { frames.push(tag) }
        }
        for probe in probes.all() {
            let text = probe.text();
            self.written.extend(tags_in(text).map(|tag| tag.id));
            for turn in &probe.turns {
                match (probe.role(turn), &turn.body) {
                    ("assistant", _) => said.extend(tags_in(&text[turn.bytes.clone()])),
                    (role, Some(body)) => {
                        // Other messages may have instructions before them, which show the assistant's tags.
                        let before: Vec<&Tag> = tags_in(&text[turn.bytes.start..body.start]).collect();
                        frames.extend(if role == "tool" {
                            &before[..]
                        } else {
                            &before[..before.len().min(1)]
                        });
                        let after = text[body.end..].trim_start();
                        frames.extend(
                            markup.find(after).next().filter(|(_, at)| at.start == 0).map(|(tag, _)| tag),
                        );
                    }
                    (_, None) => {}
                }
            }
        }
        self.written.extend(tags_in(&conventions.generation_prompt).map(|tag| tag.id));

        let frames: HashSet<u32> = frames.into_iter().flat_map(|tag| pairs.of(tag)).copied().collect();
        self.assistants
            .extend(said.into_iter().flat_map(|tag| pairs.of(tag)).filter(|id| !frames.contains(id)));
    }
}

/// The tags that differ only by slashes, as `<think>` and `</think>` do.
struct Pairs(HashMap<String, Vec<u32>>);

impl Pairs {
    fn new(markup: &Markup) -> Self {
        let mut pairs = HashMap::<_, Vec<_>>::new();
        markup.tags.iter().for_each(|tag| pairs.entry(tag.text.replace('/', "")).or_default().push(tag.id));
        Self(pairs)
    }

    /// The tag and its partner.
    fn of(&self, tag: &Tag) -> &[u32] {
        &self.0[&tag.text.replace('/', "")]
    }
}
