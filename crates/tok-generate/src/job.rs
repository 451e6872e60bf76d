//! One request on its way from tokens to text.

use std::sync::{Arc, Mutex, PoisonError};

use tok_batch::generate;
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
    /// Its text ends before a stop string, and its ids with the token that completed that.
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
        (self.uid, self.finish) = (next.uid, next.finish);
    }
}

pub(crate) enum Decoder {
    Usual(Box<DecodeStream>),
    /// The very bytes that a constraint was matched against, which a tokenizer's decoders might tidy.
    Exact {
        tokenizer: Tokenizer,
        end_tokens: Vec<u32>,
        pending: Vec<u8>,
    },
}

pub(crate) struct Job {
    pub decoder: Decoder,
    pub recorder: Option<Arc<Mutex<Recorder>>>,
    pub ids: Vec<u32>,
}

impl Job {
    /// An update with nothing in it yet.
    pub fn update(&self, uid: u64) -> Update {
        Update { uid, logprobs: self.recorder.as_ref().map(|_| Vec::new()), ..Update::default() }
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
        match &mut self.decoder {
            Decoder::Usual(stream) => update.text += stream.push(id),
            Decoder::Exact { tokenizer, end_tokens, pending } => {
                pending.extend(
                    tokenizer.token_bytes(id).filter(|_| !end_tokens.contains(&id)).unwrap_or_default(),
                );
                let whole = pending.utf8_chunks().next().map_or("", |chunk| chunk.valid());
                update.text += whole;
                pending.drain(..whole.len());
            }
        }
    }

    pub fn close(mut self, finish: generate::Finish, update: &mut Update) {
        match &mut self.decoder {
            Decoder::Usual(stream) => update.text += stream.flush(),
            Decoder::Exact { pending, .. } => update.text += &String::from_utf8_lossy(pending),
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
