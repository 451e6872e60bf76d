//! From a request to the ids of its prompt, within a budget.

use std::borrow::Cow;
use std::ops::Range;

use tok_pipeline::{Encoding, Segment};

use crate::json::Json;
use crate::message::{self, role};
use crate::renderer::Rendered;
use crate::template::Ending;
use crate::{Chat, Dialogue, Error, Media, Request, Warning, media, trust, turns};

/// The caller's own options for one prompt. Those of the client are in the [`Request`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PromptOptions {
    max_tokens: Option<usize>,
    wants_ranges: bool,
}

impl PromptOptions {
    /// With no budget.
    pub fn new() -> Self {
        Self::default()
    }

    /// Drops as few of the oldest turns as it must to stay within this. A turn runs from one of the user's messages
    /// to the next. The tools, the instructions at the start and the last turn always stay.
    pub fn max_tokens(self, max_tokens: impl Into<Option<usize>>) -> Self {
        Self { max_tokens: max_tokens.into(), ..self }
    }

    /// Whether to work out [each message's tokens](Prompt::ranges), which takes about as long again.
    pub fn ranges(self, wants_ranges: bool) -> Self {
        Self { wants_ranges, ..self }
    }
}

/// What a model is to continue.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Prompt {
    /// The ids. No control token among them comes from the request.
    pub ids: Vec<u32>,
    /// The text. Encoding it would trust the request; [`segments`](Self::segments) tells the parts apart.
    pub text: String,
    /// If they were [asked for](PromptOptions::ranges), the tokens of each of the request's messages, with its header and
    /// its end. A message that was dropped has none.
    pub ranges: Vec<Option<Range<usize>>>,
    /// How many messages the budget dropped.
    pub dropped: usize,
    /// Where each image, sound or video has its placeholders, in order.
    pub media: Vec<Media>,
    /// Each reason to doubt the ids, once. There is usually none.
    pub warnings: Vec<Warning>,
    untrusted: Vec<Range<usize>>,
}

impl Prompt {
    /// The text in trusted and untrusted parts, for a server that encodes it itself.
    pub fn segments(&self) -> Vec<Segment<'_>> {
        trust::segments(&self.text, &self.untrusted)
    }
}

impl Chat {
    /// The prompt for a request. It ends with the generation prompt, unless the request says otherwise or the chat
    /// [continues final messages](crate::ChatOptions::continue_final_message).
    ///
    /// # Errors
    ///
    /// As for [`encode`](Self::encode), and [`Error::TooLong`] if what must stay is over the budget.
    pub fn prompt(&self, request: &Request, options: &PromptOptions) -> Result<Prompt, Error> {
        let (dialogue, ending) = self.resolve(request);
        let budget = options.max_tokens.unwrap_or(usize::MAX);
        let count = dialogue.numbers.last().copied().filter(|_| options.wants_ranges);
        let whole = self.prompt_of(&dialogue, ending, count)?;
        if whole.ids.len() <= budget {
            return Ok(whole);
        }
        let (instructions, starts) = (dialogue.instructions(), later_turns(&dialogue));
        let from = |start: usize| {
            let kept = dialogue.with_only((0..instructions).chain(start..dialogue.messages.len()));
            let dropped = dialogue.numbers[start] - dialogue.numbers[instructions];
            Ok::<_, Error>(Prompt { dropped, ..self.prompt_of(&kept, ending, count)? })
        };
        let mut best = starts.last().map_or(Ok(whole), |&last| from(last))?;
        if best.ids.len() > budget {
            return Err(Error::TooLong { needed: best.ids.len(), budget });
        }
        let mut open = &starts[..starts.len() - 1];
        while !open.is_empty() {
            let middle = open.len() / 2;
            let prompt = from(open[middle])?;
            if prompt.ids.len() <= budget {
                (best, open) = (prompt, &open[..middle]);
            } else {
                open = &open[middle + 1..];
            }
        }
        Ok(best)
    }

    /// The number of ids in a request's whole prompt.
    ///
    /// # Errors
    ///
    /// As for [`encode`](Self::encode).
    pub fn count(&self, request: &Request) -> Result<usize, Error> {
        Ok(self.prompt(request, &PromptOptions::new())?.ids.len())
    }

    /// What to render for a request. An option that the template doesn't read is put in terms that it does.
    pub(crate) fn resolve<'a>(&'a self, request: &'a Request) -> (Cow<'a, Dialogue>, &'a Ending) {
        let mut dialogue = Cow::Borrowed(&request.dialogue);
        let jinja = &self.choose(&request.dialogue).template.jinja;
        let unread = |name| request.dialogue.variables.text(name).filter(|_| !jinja.reads(name));
        if let Some(effort) = unread("reasoning_effort") {
            dialogue.to_mut().offer_variable("enable_thinking", Json::Bool(effort != "none"));
        }
        if unread("tool_choice") == Some("none") {
            dialogue.to_mut().tools = Json::Null;
        }
        let usual =
            if let Ending::Continued(_) = self.ending { &self.ending } else { &Ending::GenerationPrompt };
        (dialogue, request.ending.as_ref().unwrap_or(usual))
    }

    /// With `count`, it also gives the ranges for a request of so many messages.
    fn prompt_of(&self, dialogue: &Dialogue, ending: &Ending, count: Option<usize>) -> Result<Prompt, Error> {
        let mut rendered = self.run(dialogue, ending)?;
        let untrusted = self.untrusted(&mut rendered);
        let warnings = self.judge(&mut rendered, ending)?;
        let text = rendered.rendering.text();
        let (mut ids, mut ranges) = match count {
            None => (self.tokenizer.encode_guarded(text, &untrusted, &self.encoding)?, Vec::new()),
            Some(count) => {
                let encoding = self.with_offsets(text, &untrusted)?;
                (encoding.ids().to_vec(), ranges(&rendered, &encoding, count))
            }
        };
        let media =
            media::expand(&rendered.dialogue.messages, &rendered.placeholders, &mut ids, &mut Vec::new())?;
        for range in ranges.iter_mut().flatten() {
            *range = media::moved(&media, range.start)..media::moved(&media, range.end);
        }
        Ok(Prompt {
            ids,
            text: rendered.rendering.into_text(),
            ranges,
            dropped: 0,
            media,
            warnings,
            untrusted,
        })
    }
}

/// Where each turn but the first starts. A user's message between a call and its result starts none.
fn later_turns(dialogue: &Dialogue) -> Vec<usize> {
    let messages = &dialogue.messages;
    let mut starts = Vec::new();
    let (mut last_call, mut awaits_results) = (0, false);
    for (at, message) in messages.iter().enumerate().skip(dialogue.instructions() + 1) {
        match role(message) {
            // Some data sets give a result as a user's message, inside a tag.
            "user" if awaits_results && message::texts(message).any(|text| text.starts_with(['<', '['])) => {}
            "user" => starts.push(at),
            "assistant" => {
                awaits_results = !message::calls(message).is_empty();
                if awaits_results || message.get("function_call").is_some() {
                    last_call = at;
                }
            }
            "tool" | "function" | "ipython" => {
                starts.truncate(starts.partition_point(|&start| last_call == 0 || start < last_call));
                awaits_results = false;
            }
            _ => {}
        }
    }
    starts
}

/// The tokens that start in each message's turns.
fn ranges(rendered: &Rendered<'_>, encoding: &Encoding, count: usize) -> Vec<Option<Range<usize>>> {
    let token_at = |byte: usize| encoding.offsets().partition_point(|token| token.start < byte);
    let mut ranges = vec![None; count];
    let turns = turns::find(&rendered.rendering);
    for (place, turn) in turns.iter().enumerate() {
        let mut bytes = turn.bytes.clone();
        // A system message is often written before the loop over the others, and so has no header of its own.
        if turn.message < rendered.dialogue.instructions() && turn.body.as_ref() == Some(&turn.bytes) {
            bytes.start = place.checked_sub(1).map_or(0, |before| turns[before].bytes.end);
            bytes.end = turns.get(place + 1).map_or(bytes.end, |next| next.bytes.start);
        }
        // A system prompt that came beside the messages has the number 0.
        let Some(at) = rendered.dialogue.numbers[turn.message].checked_sub(1) else { continue };
        let end = token_at(bytes.end);
        ranges[at].get_or_insert(token_at(bytes.start)..end).end = end;
    }
    ranges
}
