//! One request on its way from tokens to text.

use std::sync::{Arc, Mutex, PoisonError};

use tok_batch::generate;
use tok_chat::{Delta, Parser, Problem, Reply};
use tok_pipeline::{DecodeStream, Tokenizer};

use crate::Logprob;
use crate::logprobs::Recorder;

/// Why a request ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// Its last id is an end token.
    Eos,
    /// It reached a maximum length.
    Length,
    /// Its text ends before a stop string, and its ids with the token that showed that to be the first.
    Stop,
    /// The caller cancelled it.
    Cancelled,
    /// The model can't run it, or failed on it, for this reason.
    Failed(String),
}

impl Finish {
    /// `eos`, `length`, `stop`, `cancelled` or `error`.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Eos => "eos",
            Self::Length => "length",
            Self::Stop => "stop",
            Self::Cancelled => "cancelled",
            Self::Failed(_) => "error",
        }
    }
}

/// What one step added to a request. None of it is ever taken back.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Update {
    /// The request.
    pub uid: u64,
    /// Its new tokens.
    pub ids: Vec<u32>,
    /// Its new text, in whole characters and with no part of a stop string.
    pub text: String,
    /// For a chat, what that adds to the [message](Self::message): reasoning, content and calls.
    pub deltas: Option<Vec<Delta>>,
    /// One for each of `ids`, if the request asked for them.
    pub logprobs: Option<Vec<Logprob>>,
    /// It is set in a request's last update.
    pub finish: Option<Finish>,
}

impl Update {
    /// Adds the next update of the same request.
    pub fn append(&mut self, next: Self) {
        self.ids.extend(next.ids);
        self.text += &next.text;
        if let Some(more) = next.logprobs {
            self.logprobs.get_or_insert_default().extend(more);
        }
        if let Some(more) = next.deltas {
            self.deltas.get_or_insert_default().extend(more);
        }
        (self.uid, self.finish) = (next.uid, next.finish);
    }

    /// For a chat, the message that the deltas add up to.
    pub fn message(&self) -> Option<Reply> {
        let mut reply = Reply::default();
        self.deltas.as_ref()?.iter().for_each(|delta| reply.push(delta));
        Some(reply)
    }
}

pub(crate) enum Decoder {
    Usual(Box<DecodeStream>),
    /// The very bytes that a constraint was matched against, which a tokenizer's decoders might tidy.
    Exact {
        tokenizer: Tokenizer,
        pending: Vec<u8>,
    },
}

/// How a chat's answer becomes a message.
pub(crate) enum Message {
    Parsed(Box<Parser>),
    /// The text is the content.
    Plain,
}

pub(crate) struct Job {
    pub decoder: Decoder,
    pub message: Option<Message>,
    pub end_tokens: Vec<u32>,
    pub recorder: Option<Arc<Mutex<Recorder>>>,
    pub ids: Vec<u32>,
}

impl Job {
    /// An update with nothing in it yet.
    pub fn update(&self, uid: u64) -> Update {
        let (logprobs, deltas) =
            (self.recorder.as_ref().map(|_| Vec::new()), self.message.as_ref().map(|_| Vec::new()));
        Update { uid, logprobs, deltas, ..Update::default() }
    }

    pub fn is_stopped(&self) -> bool {
        matches!(&self.decoder, Decoder::Usual(stream) if stream.stopped_by().is_some())
    }

    pub fn push(&mut self, id: u32, update: &mut Update) {
        // Beam search can settle several tokens in one step, and those after a stop don't count.
        if self.is_stopped() {
            return;
        }
        if let Some((recorder, logprobs)) = self.recorder.as_ref().zip(update.logprobs.as_mut()) {
            logprobs.extend(recorder.lock().unwrap_or_else(PoisonError::into_inner).get(&self.ids, id));
        }
        self.ids.push(id);
        update.ids.push(id);
        let (start, is_end) = (update.text.len(), self.end_tokens.contains(&id));
        match &mut self.decoder {
            Decoder::Usual(stream) => update.text += stream.push(id),
            Decoder::Exact { tokenizer, pending } => {
                pending.extend(tokenizer.token_bytes(id).filter(|_| !is_end).unwrap_or_default());
                let whole = pending.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                update.text += whole;
                pending.drain(..whole.len());
            }
        }
        self.add_deltas(update, start, |parser| if is_end { Vec::new() } else { parser.push(id) });
    }

    /// For the update's text from `start` on.
    fn add_deltas(
        &mut self,
        update: &mut Update,
        start: usize,
        parse: impl FnOnce(&mut Parser) -> Vec<Delta>,
    ) {
        let (Some(message), Some(deltas)) = (&mut self.message, &mut update.deltas) else { return };
        match (message, &update.text[start..]) {
            (Message::Parsed(parser), _) => deltas.extend(parse(parser)),
            (Message::Plain, "") => {}
            (Message::Plain, text) => deltas.push(Delta::Content(text.to_owned())),
        }
    }

    pub fn close(mut self, finish: generate::Finish, update: &mut Update) {
        let start = update.text.len();
        match &mut self.decoder {
            Decoder::Usual(stream) => update.text += stream.flush(),
            Decoder::Exact { pending, .. } => update.text += &String::from_utf8_lossy(pending),
        }
        self.add_deltas(update, start, Parser::finish);
        // The request's own end tokens decide this, and not the template's.
        let is_cut_off = !self.is_stopped() && !matches!(finish, generate::Finish::Eos);
        if let Some(deltas) = &mut update.deltas {
            deltas.retain(|delta| *delta != Delta::Problem(Problem::CutOff));
            deltas.extend(is_cut_off.then_some(Delta::Problem(Problem::CutOff)));
        }
        update.finish = Some(match finish {
            _ if self.is_stopped() => Finish::Stop,
            generate::Finish::Eos => Finish::Eos,
            generate::Finish::Cancelled => Finish::Cancelled,
            generate::Finish::Failed(error) => Finish::Failed(error.to_string()),
            _ => Finish::Length,
        });
    }
}
