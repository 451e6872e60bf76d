//! A conversation that grows token by token, for reinforcement learning.

use tok_jinja::Time;

use crate::bridge::Said;
use crate::dialogue::{messages_of, parse_record};
use crate::json::Json;
use crate::message::{self, role};
use crate::template::Ending;
use crate::{
    Call, Chat, Dialogue, Encoded, Error, Media, Problem, PromptOptions, Reply, Request, Shape, Tools,
    Warning,
};

/// So many bytes of each end of a text are kept in the history.
const KEPT: usize = 64;

/// The ids that a model has seen and sampled. None of them ever changes: a step only adds to them.
///
/// ```text
/// let mut rollout = chat.rollout(&request)?;
/// let reply = rollout.add_reply(&sample(rollout.ids()), None)?;
/// rollout.add(r#"[{"role": "tool", "content": "…"}]"#)?;
/// ```
#[derive(Clone)]
pub struct Rollout {
    chat: Chat,
    tools: Tools,
    tokens: Encoded,
    logprobs: Vec<f32>,
    /// The messages before the last reply, with their long texts cut short. They only set the scene for new ones.
    history: Dialogue,
    /// The place in the history of the user's last message.
    last_question: usize,
    /// Whether a user has given a switch that the template looks for, such as `/no_think`. It may hold for later turns.
    has_switch: bool,
    /// Where the last reply starts among the ids, and what it is, until messages follow it.
    reply: Option<(usize, Said)>,
    is_rewritten: bool,
}

impl Chat {
    /// Starts a rollout with the request's prompt.
    ///
    /// # Errors
    ///
    /// As for [`prompt`](Self::prompt) and [`parse`](Self::parse).
    pub fn rollout(&self, request: &Request) -> Result<Rollout, Error> {
        let (dialogue, ending) = self.resolve(request);
        let mut request = Request { dialogue: dialogue.into_owned(), ending: Some(ending.clone()) };
        if self.choose(&request.dialogue).template.jinja.reads("strftime_now") {
            request.dialogue.now.get_or_insert_with(Time::now);
        }
        let (prompt, tools) = (self.prompt(&request, &PromptOptions::new())?, request.tools());
        self.parser(&prompt.ids, &tools)?;
        self.layout()?;

        let mut history = request.dialogue;
        let mut messages = std::mem::take(&mut history.messages);
        history.numbers.clear();
        // A message that is continued becomes the start of the reply.
        if matches!(request.ending, Some(Ending::Continued(_))) {
            messages.pop();
        }
        let (ids, media, warnings) = (prompt.ids, prompt.media, prompt.warnings);
        let mut rollout = Rollout {
            chat: self.clone(),
            tools,
            logprobs: vec![0.0; ids.len()],
            tokens: Encoded { assistant_mask: vec![false; ids.len()], ids, media, warnings },
            history,
            last_question: 0,
            has_switch: false,
            reply: None,
            is_rewritten: false,
        };
        rollout.remember(messages)?;
        Ok(rollout)
    }
}

impl Rollout {
    /// All ids so far. After [`add`](Self::add), they are the prompt for the next reply.
    pub fn ids(&self) -> &[u32] {
        &self.tokens.ids
    }

    /// For each id, whether the model sampled it.
    pub fn assistant_mask(&self) -> &[bool] {
        &self.tokens.assistant_mask
    }

    /// For each id, its log-probability if it was sampled, or NaN if that wasn't given. The others have 0.
    /// [`Packed::lay_out`](tok_batch::Packed::lay_out) packs them as the ids are.
    pub fn logprobs(&self) -> &[f32] {
        &self.logprobs
    }

    /// The ids with their mask and warnings, as a row to [pad](crate::pad) or [pack](crate::pack).
    pub fn encoded(&self) -> &Encoded {
        &self.tokens
    }

    /// Whether the template would have changed what came before some step, as by dropping earlier reasoning. The ids
    /// then still are what the model saw, and differ from a fresh rendering.
    pub fn is_rewritten(&self) -> bool {
        self.is_rewritten
    }

    /// Adds the ids that the model sampled, with the token that ended them, and parses them. After a reply that was
    /// cut off, more of it may be added; the result is then the whole reply.
    ///
    /// # Errors
    ///
    /// [`Error::Rollout`] if the last reply is complete, or there isn't one log-probability for each id.
    pub fn add_reply(&mut self, ids: &[u32], logprobs: Option<&[f32]>) -> Result<Reply, Error> {
        if let Some(count) = logprobs.map(<[f32]>::len).filter(|&count| count != ids.len()) {
            return Err(Error::Rollout(format!("there are {} ids and {count} log-probabilities", ids.len())));
        }
        let start = match &self.reply {
            None => self.ids().len(),
            Some((start, said)) if said.reply.problems.contains(&Problem::CutOff) => *start,
            Some(_) => {
                return Err(Error::Rollout("the last reply is complete, so messages must come next".into()));
            }
        };
        let mut parser = self.chat.parser(&self.ids()[..start], &self.tools)?;
        self.tokens.ids.extend(ids);
        self.tokens.assistant_mask.resize(self.tokens.ids.len(), true);
        self.logprobs.extend(logprobs.unwrap_or_default());
        self.logprobs.resize(self.tokens.ids.len(), f32::NAN);
        parser.read_all(&self.ids()[start..]);

        let text = parser.text();
        let ending = text[boundary(text, text.len().saturating_sub(4 * KEPT))..].to_owned();
        let reply = parser.reply().clone();
        let (is_reasoning, ends_with_call) = (parser.is_reasoning(), parser.ends_with_call);
        self.reply = Some((start, Said { reply: reply.clone(), ending, is_reasoning, ends_with_call }));
        Ok(reply)
    }

    /// Adds a JSON list of messages after the last reply, and the generation prompt. It first closes a reply that was
    /// cut off. Returns the warnings of this step.
    ///
    /// # Errors
    ///
    /// [`Error::Rollout`] if no reply comes before them, and otherwise as for [`Chat::prompt`].
    pub fn add(&mut self, messages: &str) -> Result<Vec<Warning>, Error> {
        let messages = messages_of(match parse_record(messages)? {
            one @ Json::Object(_) => Json::List(vec![one]),
            list => list,
        })?;
        let Some(mut said) = self.reply.as_ref().map(|(_, said)| said.clone()) else {
            return Err(Error::Rollout(
                "the ids end with a generation prompt, so a reply must come next".into(),
            ));
        };
        match_calls(&mut said.reply, &messages, &self.tools);
        let scene = self.scene(messages.iter().any(|message| role(message) == "user"));
        let mut bridge = self.chat.bridge(&scene, &said, &messages)?;
        if !self.is_rewritten && self.chat.rewrites(scene, &said.reply, &messages) {
            self.is_rewritten = true;
            bridge.warnings.push(Warning::HistoryRewritten);
        }
        self.remember([vec![said.reply.json(Shape::Message)], messages].concat())?;
        self.reply = None;

        let offset = self.ids().len();
        let moved = |it: Media| Media { tokens: offset + it.tokens.start..offset + it.tokens.end, ..it };
        self.tokens.media.extend(bridge.media.into_iter().map(moved));
        self.tokens.ids.extend(bridge.ids);
        self.tokens.assistant_mask.extend(bridge.assistant_mask);
        self.logprobs.resize(self.tokens.ids.len(), 0.0);
        for warning in &bridge.warnings {
            if !self.tokens.warnings.contains(warning) {
                self.tokens.warnings.push(warning.clone());
            }
        }
        Ok(bridge.warnings)
    }

    /// The part of the history that the next step can depend on, or change. A new turn may change all of the last one.
    fn scene(&self, starts_turn: bool) -> Dialogue {
        let Self { history, last_question, .. } = self;
        let end = history.messages.len();
        if self.has_switch || self.chat.looks_far_back() {
            return history.clone();
        }
        let last_answer = (last_question + 1..end).rfind(|&at| role(&history.messages[at]) == "assistant");
        let resumed = last_answer.filter(|_| !starts_turn).unwrap_or(last_question + 1);
        let instructions = 0..history.instructions().min(*last_question);
        history.with_only(instructions.chain(*last_question..end.min(last_question + 1)).chain(resumed..end))
    }

    fn remember(&mut self, messages: Vec<Json>) -> Result<(), Error> {
        let start = self.history.messages.len();
        self.history.extend(messages)?;
        let sought = self.chat.choose(&self.history).template.jinja.sought();
        let switches = Vec::from_iter(
            sought.iter().map(String::as_str).filter(|it| it.starts_with('/') && it.len() > 1),
        );
        for (at, message) in self.history.messages.iter_mut().enumerate().skip(start) {
            if role(message) == "user" {
                self.last_question = at;
                self.has_switch |=
                    message::texts(message).any(|text| switches.iter().any(|it| text.contains(it)));
            }
            shorten(message, sought);
        }
        Ok(())
    }
}

/// Some templates look a result's call up. Results may name the calls by ids of the caller's own, in the calls' order,
/// and may answer a call that couldn't be read.
fn match_calls(reply: &mut Reply, further: &[Json], tools: &Tools) {
    let results = Vec::from_iter(further.iter().filter(|message| role(message) == "tool"));
    if reply.calls.is_empty() && reply.problems.contains(&Problem::MalformedCall) {
        let names = tools.0.items().iter().filter_map(|tool| message::function(tool).text("name"));
        let meant = names.filter(|name| reply.content.contains(name)).max_by_key(|name| name.len());
        let name =
            results.first().map(|result| result.text("name").or(meant).unwrap_or("unknown").to_owned());
        reply.calls.extend(name.map(|name| Call {
            id: "malformed".to_owned(),
            name,
            arguments: "{}".to_owned(),
        }));
    }
    let ids = Vec::from_iter(results.iter().filter_map(|result| result.text("tool_call_id")));
    if reply.calls.iter().all(|call| !ids.contains(&&*call.id)) {
        reply.calls.iter_mut().zip(ids).for_each(|(call, id)| id.clone_into(&mut call.id));
    }
}

/// Cuts the middle out of long texts, but for what the template looks for in them.
fn shorten(value: &mut Json, sought: &[String]) {
    match value {
        Json::Str(text) if text.len() > 4 * KEPT => match Json::parse("", text) {
            // A template may parse it.
            Ok(mut inner @ Json::Object(_)) => {
                shorten(&mut inner, sought);
                *text = inner.to_text().into();
            }
            _ => {
                let middle = boundary(text, KEPT)..boundary(text, text.len() - KEPT);
                let found: String =
                    sought.iter().filter(|it| text.contains(it.as_str())).map(String::as_str).collect();
                text.replace_range(middle, &found);
            }
        },
        Json::Object(fields) => fields.iter_mut().for_each(|(_, value)| shorten(value, sought)),
        _ => value.items_mut().iter_mut().for_each(|item| shorten(item, sought)),
    }
}

/// The first place from `at` on that is between two characters.
fn boundary(text: &str, at: usize) -> usize {
    (at..text.len()).find(|&at| text.is_char_boundary(at)).unwrap_or(text.len())
}
