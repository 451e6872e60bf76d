//! From a reply's ids to its message, at once or token by token.

use std::sync::Arc;

use tok_pipeline::Tokenizer;

use crate::json::Json;
use crate::parsing::{Decoder, Grammar, Layout, Regions, Sampler, derive, export, standard};
use crate::{Chat, Delta, Error, Problem, Reply, Tools};

/// Reads one reply as it is generated. Its time grows only with the reply's length.
///
/// The deltas from [`push`](Self::push) and [`finish`](Self::finish) add up to what [`Chat::parse`] gives.
pub struct Parser {
    decoder: Decoder,
    regions: Regions,
    reply: Reply,
    is_finished: bool,
    /// Whether no text has followed the last call.
    pub(crate) ends_with_call: bool,
}

impl Chat {
    /// The message in the ids that a model generated after `prompt`, of which only the end is read. The prompt may have
    /// opened the reasoning or begun the message, and that start is a part of the result.
    ///
    /// A faulty reply is no error: it has [problems](Reply::problems), and none of its text is lost. Ids that have no
    /// token are skipped.
    ///
    /// # Errors
    ///
    /// [`Error::NoParser`] if the response template is faulty, or there is none and samples of the chat template don't
    /// come back whole, or the prompt is empty though it would have opened the reasoning.
    pub fn parse(&self, reply: &[u32], prompt: &[u32], tools: &Tools) -> Result<Reply, Error> {
        let mut parser = self.parser(prompt, tools)?;
        parser.read_all(reply);
        Ok(parser.reply)
    }

    /// A parser for one reply to `prompt`.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn parser(&self, prompt: &[u32], tools: &Tools) -> Result<Parser, Error> {
        let grammar = self.grammar()?;
        if prompt.is_empty() && grammar.needs_prompt {
            let cause =
                "this template's prompts open the reasoning, so a reply can't be read without its prompt";
            return Err(Error::NoParser(cause.to_owned()));
        }
        let tools = match *tools.0 {
            Json::Null => Tools(Arc::new(self.richest().template.usual_tools().clone())),
            _ => tools.clone(),
        };
        let begun = begun(&self.tokenizer, grammar, prompt);
        Ok(Parser {
            decoder: Decoder::new(&self.tokenizer, grammar.vocabulary.clone(), prompt),
            regions: Regions::new(grammar.clone(), tools, begun, prompt),
            reply: Reply::default(),
            is_finished: false,
            ends_with_call: false,
        })
    }

    /// The response template in transformers' JSON: the one that was given or published, or else the derived one.
    /// There is none where that standard can't say how the replies are written.
    ///
    /// # Errors
    ///
    /// As for [`parse`](Self::parse).
    pub fn response_template(&self) -> Result<Option<&str>, Error> {
        self.grammar()?;
        let find = || match self.published() {
            Some(json) => Some(json),
            None => export(self.layout().ok()?, &self.sampler()),
        };
        Ok(self.replies.exported.get_or_init(find).as_deref())
    }

    fn published(&self) -> Option<String> {
        self.replies.given.clone().or_else(|| {
            let carried =
                self.tokenizer.spec().metadata.carried.as_ref().filter(|_| self.replies.is_models_own)?;
            let config = carried.config.as_ref().filter(|config| config.contains("response_template"))?;
            let finite = tok_files::nullify_non_finite(config);
            Some(Json::parse("", finite.as_ref().unwrap_or(config)).ok()?.get("response_template")?.to_text())
        })
    }

    pub(crate) fn sampler(&self) -> Sampler<'_> {
        Sampler::new(self.richest(), &self.settings, &self.tokenizer)
    }

    fn layout_or_cause(&self) -> Result<&Layout, String> {
        self.replies.layout.get_or_init(|| Layout::of(&self.sampler())).as_ref().map_err(String::clone)
    }

    pub(crate) fn layout(&self) -> Result<&Layout, Error> {
        self.layout_or_cause().map_err(Error::NoParser)
    }

    fn grammar(&self) -> Result<&Arc<Grammar>, Error> {
        let build = || {
            let (sampler, layout) = (self.sampler(), self.layout_or_cause());
            match self.published() {
                Some(json) => {
                    let ends = layout.map_or_else(|_| sampler.usual_ends(), |layout| layout.ends.clone());
                    let template =
                        Json::parse("the response template", &json).map_err(|error| error.to_string())?;
                    let grammar = standard::read(&template, &sampler.settings.markup, ends);
                    grammar.map(Arc::new).map_err(|cause| format!("the response template: {cause}"))
                }
                None => derive(layout?, &sampler),
            }
        };
        self.replies.grammar.get_or_init(build).as_ref().map_err(|cause| Error::NoParser(cause.clone()))
    }
}

/// What a prompt has of the reply: its text after the last anchor. It is decoded from the end, in growing stretches.
fn begun(tokenizer: &Tokenizer, grammar: &Grammar, prompt: &[u32]) -> String {
    let mut count = 16;
    loop {
        let mut decoder = Decoder::new(tokenizer, grammar.vocabulary.clone(), &[]);
        let mut text = String::new();
        prompt[prompt.len().saturating_sub(count)..].iter().for_each(|&id| decoder.push(id, &mut text));
        decoder.finish(&mut text);
        match grammar.anchor.last_end(&text) {
            // A template may write no anchor after a tool's result, and then this is that of an earlier turn.
            Some(end) if grammar.ends.iter().any(|tag| text[end..].contains(tag)) => return String::new(),
            Some(end) => return text.split_off(end),
            None if count < prompt.len() => count *= 4,
            // transformers reads such a prompt whole, which is right for one that is only the reply's start.
            None if prompt.len() <= 16 && !grammar.ends.iter().any(|tag| text.contains(tag)) => return text,
            None => return String::new(),
        }
    }
}

impl Parser {
    /// Ends the reply before the first of these strings, as [`DecodeStream::stop_at`](tok_pipeline::DecodeStream::stop_at) does.
    ///
    /// # Errors
    ///
    /// If a string is empty.
    pub fn stop_at(self, strings: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        Ok(Self { decoder: self.decoder.stop_at(strings.into_iter().map(Into::into).collect())?, ..self })
    }

    /// The stop string that the reply has reached, if any. From then on no id adds anything.
    pub fn stopped_by(&self) -> Option<&str> {
        self.decoder.stopped_by()
    }

    /// What one more id adds. That is nothing while it is unclear, as inside a call or a tag's text.
    pub fn push(&mut self, id: u32) -> Vec<Delta> {
        if self.is_finished {
            return Vec::new();
        }
        self.decoder.push(id, &mut self.regions.text);
        self.advance()
    }

    /// Ends the reply, and gives what was still held back, with any problem. After that no id adds anything.
    pub fn finish(&mut self) -> Vec<Delta> {
        if std::mem::replace(&mut self.is_finished, true) {
            return Vec::new();
        }
        self.decoder.finish(&mut self.regions.text);
        self.regions.is_stopped = self.stopped_by().is_some();
        self.advance()
    }

    /// The message so far.
    pub fn reply(&self) -> &Reply {
        &self.reply
    }

    pub(crate) fn read_all(&mut self, ids: &[u32]) {
        ids.iter().for_each(|&id| self.decoder.push(id, &mut self.regions.text));
        self.finish();
    }

    /// The reply's text, in which a tag that was only spelled out is marked.
    pub(crate) fn text(&self) -> &str {
        &self.regions.text
    }

    /// Whether it was cut off in its reasoning.
    pub(crate) fn is_reasoning(&self) -> bool {
        self.regions.ended_in_reasoning && self.reply.problems.contains(&Problem::CutOff)
    }

    fn advance(&mut self) -> Vec<Delta> {
        let deltas = self.regions.advance(self.is_finished);
        for delta in &deltas {
            self.reply.push(delta);
            if let Delta::Call(..) | Delta::Content(_) = delta {
                self.ends_with_call = matches!(delta, Delta::Call(..));
            }
        }
        deltas
    }
}
