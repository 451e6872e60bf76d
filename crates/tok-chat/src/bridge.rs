//! What a chat template puts between one reply and the next.
//!
//! The new messages are rendered after a stand-in for the reply, and the text is cut where the real reply left off.
//!
//! ```text
//! rendered  …assistant\nSTAND-IN<|im_end|>\n<|im_start|>user\nAnd?<|im_end|>\n<|im_start|>assistant\n
//! sampled   …assistant\nHello<|im_end|>
//! bridge                                  \n<|im_start|>user\nAnd?<|im_end|>\n<|im_start|>assistant\n
//! ```

use std::ops::Range;

use tok_jinja::Kind;

use crate::json::Json;
use crate::parsing::samples::{self, CONTENT, VALUES};
use crate::parsing::{Atom, Glue, Layout, Part};
use crate::renderer::Rendered;
use crate::template::Ending;
use crate::{Chat, Dialogue, Encoded, Error, Problem, Reply, Shape, Warning, media, message, turns};

/// A reply as the model wrote it.
#[derive(Clone)]
pub struct Said {
    pub reply: Reply,
    /// The end of its text.
    pub ending: String,
    pub is_reasoning: bool,
    /// Whether no text follows its last call.
    pub ends_with_call: bool,
}

/// The reply's number in a dialogue. The history's messages have 0, and the new ones count from 1.
const REPLY: usize = usize::MAX;

fn joined(history: &Dialogue, reply: Json, further: &[Json]) -> Result<Dialogue, Error> {
    let mut dialogue = history.clone();
    dialogue.extend(vec![reply])?;
    dialogue.numbers.fill(0);
    dialogue.extend(further.to_vec())?;
    dialogue.numbers[history.messages.len()] = REPLY;
    Ok(dialogue)
}

/// A message that ends as the reply does, and that any template takes.
fn stand_in(reply: &Reply) -> Json {
    let mut plain = Reply { calls: reply.calls.clone(), ..Reply::default() };
    plain.calls.iter_mut().for_each(|call| call.arguments = samples::one_argument().to_text());
    if plain.calls.is_empty() {
        CONTENT.clone_into(&mut plain.content);
    }
    plain.json(Shape::Message)
}

impl Chat {
    /// The tokens from the end of a reply to the start of the next.
    pub(crate) fn bridge(&self, history: &Dialogue, said: &Said, further: &[Json]) -> Result<Encoded, Error> {
        let layout = self.layout()?;
        let dialogue = joined(history, stand_in(&said.reply), further)?;
        let mut rendered = self.run(&dialogue, &Ending::GenerationPrompt)?;
        let is_new = |number: usize| number != 0 && number != REPLY;
        let numbers = rendered.dialogue.numbers.clone();
        rendered.findings.retain(|(_, at)| at.is_some_and(|at| is_new(numbers[at])));
        let untrusted = self.untrusted(&mut rendered);
        let mut warnings = self.judge(&mut rendered, &Ending::GenerationPrompt)?;

        let text = rendered.rendering.text();
        let gap = gap(&rendered).ok_or_else(|| {
            Error::Rollout("the template doesn't write these messages after the reply".into())
        })?;
        let next_turn =
            turns::find(&rendered.rendering).into_iter().find(|turn| is_new(numbers[turn.message]));
        let own_end = next_turn.map_or(gap.end, |turn| turn.bytes.start.max(gap.start)) - gap.start;
        let mut start = gap.start
            + resumption(&Glue::new(&text[gap.clone()], &self.settings.markup), own_end, said, layout);
        let trailing = &said.ending[said.ending.trim_end().len()..];
        start +=
            text[start..].bytes().zip(trailing.bytes()).take_while(|(a, b)| a == b && a.is_ascii()).count();

        // The history has had its warnings.
        warnings.retain(|warning| match warning {
            Warning::SpecialTokenSplit(token) => {
                untrusted.iter().any(|it| it.start >= start && text[it.clone()].contains(token))
            }
            _ => *warning != Warning::ArgumentsNotJson,
        });

        let closing = layout.between(Part::Reasoning, Part::Content).next().filter(|_| said.is_reasoning);
        let closing = closing.map(Glue::text).unwrap_or_default();
        let moved = |place: usize| place.max(start) - start + closing.len();
        let untrusted = Vec::from_iter(
            untrusted.iter().filter(|it| it.end > start).map(|it| moved(it.start)..moved(it.end)),
        );
        let last_tag = self.settings.markup.find(&text[gap.start..start]).last();
        let last_tag =
            last_tag.filter(|(_, bytes)| gap.start + bytes.end == start).map(|(tag, _)| &*tag.text);
        let mut ids = self.encode_after(last_tag, &(closing.clone() + &text[start..]), &untrusted)?;

        let first_new = numbers.iter().position(|&number| is_new(number)).unwrap_or(numbers.len());
        let media = media::expand(
            &rendered.dialogue.messages[first_new..],
            &rendered.placeholders,
            &mut ids,
            &mut Vec::new(),
        )?;
        Ok(Encoded { assistant_mask: vec![false; ids.len()], ids, media, warnings })
    }

    /// The ids of a text as they are in the middle of another. At a text's start a tokenizer may add a space, and a tag
    /// may take the whitespace after it. So it is encoded after the tag, or after a character that doesn't merge with it.
    fn encode_after(
        &self,
        tag: Option<&str>,
        text: &str,
        untrusted: &[Range<usize>],
    ) -> Result<Vec<u32>, Error> {
        for lead in tag.into_iter().chain(["a", "0", "\n"]) {
            let moved = Vec::from_iter(untrusted.iter().map(|it| lead.len() + it.start..lead.len() + it.end));
            let whole = self.tokenizer.encode_guarded(&[lead, text].concat(), &moved, &self.encoding)?;
            if let Some(ids) =
                whole.strip_prefix(&*self.tokenizer.encode_guarded(lead, &[], &self.encoding)?)
            {
                return Ok(ids.to_vec());
            }
        }
        Ok(self.tokenizer.encode_guarded(text, untrusted, &self.encoding)?)
    }

    /// Whether rendering all of it afresh would change what the model has seen or said.
    pub(crate) fn rewrites(&self, mut history: Dialogue, reply: &Reply, further: &[Json]) -> bool {
        // One tool shows where the template puts them.
        if let Json::List(tools) = &mut history.tools {
            tools.truncate(1);
        }
        let history = &history;
        let keeps = || {
            let dialogue = joined(history, reply.json(Shape::Message), further).ok()?;
            let whole = self.run(&dialogue, &Ending::GenerationPrompt).ok()?.rendering.into_text();
            let prompt = self.run(history, &Ending::GenerationPrompt).ok()?.rendering;
            let answered = dialogue.up_to(history.messages.len() + 1);
            let answered = self.run(&answered, &Ending::Closed).ok()?.rendering;
            let end = turns::find(&answered).iter().map(|turn| turn.bytes.end).max()?;
            let added = whole.get(prompt.text().len()..)?;
            let has_words = [&reply.reasoning, &reply.content].iter().all(|text| added.contains(text.trim()));
            Some(
                whole.starts_with(prompt.text())
                    && whole.starts_with(answered.text()[..end].trim_end())
                    && has_words,
            )
        };
        keeps() != Some(true)
    }

    /// Whether the text after a reply can depend on turns before the last, as where a template counts all calls.
    pub(crate) fn looks_far_back(&self) -> bool {
        let differs = || {
            let sampler = self.sampler();
            let question = || samples::question(samples::QUESTION);
            let calling = [samples::answer("", "", &[samples::one_argument()]), samples::result(0)];
            let answering = [samples::answer("", CONTENT, &[]), question()];
            [&calling, &answering].into_iter().any(|step| {
                let after = |history: &[Json]| {
                    let history = sampler.dialogue([&[question()], history].concat()).ok()?;
                    let dialogue = joined(&history, step[0].clone(), &step[1..]).ok()?;
                    let rendered = self.run(&dialogue, &Ending::GenerationPrompt).ok()?;
                    Some(rendered.rendering.text()[gap(&rendered)?.start..].to_owned())
                };
                let mut earlier = calling.clone();
                earlier[0]
                    .get_mut("tool_calls")
                    .into_iter()
                    .flat_map(Json::items_mut)
                    .for_each(|call| call.set("id", samples::IDS[1].into()));
                earlier[1].set("tool_call_id", samples::IDS[1].into());
                let histories = [[&earlier[..], &answering].concat(), answering.to_vec()];
                histories.iter().any(|history| after(history).is_some_and(|text| Some(text) != after(&[])))
            })
        };
        *self.replies.looks_far_back.get_or_init(differs)
    }
}

/// The bytes from the stand-in's last word to the first of a new message. There are none if they come the other way round.
fn gap(rendered: &Rendered<'_>) -> Option<Range<usize>> {
    let Rendered { rendering, dialogue, .. } = rendered;
    let (mut start, mut end) = (None, rendering.text().len());
    for (bytes, provenance) in rendering.runs() {
        let Some(at) = provenance.source.message.map(|at| at as usize) else { continue };
        if dialogue.numbers[at] == REPLY {
            let word = if message::calls(&dialogue.messages[at]).is_empty() { CONTENT } else { VALUES[0] };
            start = rendering.text()[bytes.clone()]
                .rfind(word)
                .map(|place| bytes.start + place + word.len())
                .or(start);
        } else if dialogue.numbers[at] > 0 && provenance.source.kind == Kind::Content {
            end = end.min(bytes.start);
        }
    }
    start.filter(|&start| start <= end).map(|start| start..end)
}

/// How many bytes of the gap the reply has written already. Those before `own_end` belong to the reply's turn.
fn resumption(gap: &Glue, own_end: usize, said: &Said, layout: &Layout) -> usize {
    let is_end = |atom: &Atom| layout.ends.iter().any(|end| end == atom.text());
    // The reply can reach as far as the gap's first run of tags that end a turn.
    let mut closing = gap.through(is_end).0.len();
    for (at, atom) in gap.0.iter().enumerate().skip(closing) {
        match atom {
            Atom::Space(_) => {}
            _ if is_end(atom) => closing = at + 1,
            _ => break,
        }
    }
    let has_end = gap.0.iter().any(is_end);
    let (text, spoken) = (gap.text(), said.ending.trim_end());
    let (mut end, mut best) = (0, None);
    for atom in &gap.0[..closing] {
        end += atom.text().len();
        let shared = text.as_bytes()[..end]
            .iter()
            .rev()
            .zip(spoken.bytes().rev())
            .take_while(|(a, b)| **a == *b)
            .count();
        let is_written = match atom {
            Atom::Tag(tag) => {
                shared >= tag.len() && (is_end(atom) || said.ends_with_call || said.reply.calls.is_empty())
            }
            Atom::Word(_) => shared > 0 && said.ends_with_call,
            _ => false,
        };
        if is_written
            && !said.is_reasoning
            && (has_end || end <= own_end)
            && best.is_none_or(|(most, _)| shared > most)
        {
            best = Some((shared, end));
        }
    }
    match best {
        Some((_, end)) => end,
        // It ended with another tag than the template's, which stands in for that one.
        None if !said.reply.problems.contains(&Problem::CutOff) => end.min(own_end),
        None if said.reply.calls.is_empty() => 0,
        // What closes the stand-in's call has no place after text.
        None => gap
            .0
            .iter()
            .take_while(|atom| !is_end(atom))
            .map(|atom| atom.text().len())
            .sum::<usize>()
            .min(own_end),
    }
}
