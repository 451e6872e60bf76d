//! The loop that a server turns: submit requests, take a step, hand on the updates.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use tok_batch::generate::{
    Config, LmAdapter, LmInfo, LogitsHook, Penalties, Request, SeqBatchScheduler, Stats,
};
use tok_chat::{Chat, ChatOptions, Dialogue, PromptOptions};
use tok_pipeline::{DecodeOptions, Tokenizer};

use crate::job::{Decoder, Job, Message};
use crate::logprobs::Recorder;
use crate::{Error, Options, Update};

/// What a request starts from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Prompt {
    /// A text to continue. It gets the tokenizer's template, and special tokens match in it.
    Text(String),
    /// Ids to continue, as they are.
    Ids(Vec<u32>),
    /// Messages to answer, through the chat template. No special token comes from their text.
    Chat(Dialogue),
    /// The same, with a request's options for the template.
    Request(tok_chat::Request),
}

/// A model with its tokenizer, running any number of requests in one rolling batch.
pub struct Generator<M: LmAdapter> {
    scheduler: SeqBatchScheduler<M>,
    info: LmInfo,
    tokenizer: Tokenizer,
    /// It is made for the first chat, unless it was given.
    chat: Option<Chat>,
    model_defaults: Result<Options, String>,
    #[cfg(feature = "structured")]
    constraints: crate::structured::Constraints,
    jobs: HashMap<u64, Job>,
    submitted: u64,
}

impl<M: LmAdapter> Generator<M> {
    /// A generator with no requests.
    ///
    /// # Errors
    /// [`Error::Scheduler`] if a limit of `config` is out of range.
    pub fn new(model: M, tokenizer: Tokenizer, config: Config) -> Result<Self, Error> {
        Ok(Self {
            info: model.info(),
            scheduler: SeqBatchScheduler::new(model, config)?,
            tokenizer,
            chat: None,
            model_defaults: Ok(Options::default()),
            #[cfg(feature = "structured")]
            constraints: Default::default(),
            jobs: HashMap::new(),
            submitted: 0,
        })
    }

    /// Renders messages with this, in place of the tokenizer's own template.
    #[must_use]
    pub fn chat(self, chat: Chat) -> Self {
        Self { chat: Some(chat), ..self }
    }

    /// The content of the model's generation_config.json, for requests that set `model_defaults`. If it
    /// can't be used, those requests get the error, and the others run.
    #[must_use]
    pub fn model_defaults(self, json: &str) -> Self {
        let defaults = Options::from_generation_config(json);
        Self { model_defaults: defaults.map_err(|error| format!("generation_config.json: {error}")), ..self }
    }

    /// Its tokenizer.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// Queues a request, and returns its uid. Uids count from 0, and each gets exactly one update with a finish.
    ///
    /// # Errors
    /// If the options aren't [valid](Options::validate), or the prompt can't be encoded. One that the model can't run,
    /// as when it is too long, finishes as [`Failed`](crate::Finish::Failed) in the next step.
    pub fn submit(&mut self, prompt: &Prompt, options: &Options) -> Result<u64, Error> {
        if options.n > Some(1) {
            return Err(Error::Request("n is more than 1, which needs submit_all".into()));
        }
        let mut options = options.clone();
        if options.model_defaults == Some(true) {
            options.search = options.search.or(options.implied_search());
            options = options.or(self.model_defaults.as_ref().map_err(|why| Error::Load(why.clone()))?);
        }
        options.validate()?;
        let (ids, message) = self.encode(prompt, &options)?;
        let is_chat = message.is_some();
        let end_tokens = options.eos_id.clone().unwrap_or_else(|| self.info.end_tokens.clone());

        let mut hooks: Vec<Box<dyn LogitsHook>> = Vec::new();
        let recorder =
            options.logprobs.map(|count| Arc::new(Mutex::new(Recorder::new(count, end_tokens.clone()))));
        if let Some(recorder) = recorder.clone() {
            hooks.push(Box::new(move |_: &[u32], generated: &[u32], logits: &mut [f32]| {
                recorder.lock().unwrap_or_else(PoisonError::into_inner).record(generated, logits);
                Ok(())
            }));
        }
        let penalties = options.penalties(&end_tokens);
        if penalties != Penalties::new() {
            hooks.push(Box::new(penalties));
        }
        #[cfg(feature = "structured")]
        hooks.extend(self.constraints.hook(&self.tokenizer, self.info.vocab_size, &end_tokens, &options)?);

        let decoder = if options.is_constrained() {
            Decoder::Exact { tokenizer: self.tokenizer.clone(), pending: Vec::new() }
        } else {
            let skips = options.skip_special_tokens.unwrap_or(is_chat);
            let decoding = DecodeOptions::new().skip_special_tokens(skips).skip_unknown_ids(true);
            Decoder::Usual(
                self.tokenizer.decode_stream(&ids, &decoding).stop_at(options.stop.iter().flatten())?.into(),
            )
        };
        let usual = if is_chat || options.is_constrained() { 1024 } else { 64 };
        let request = Request::new(ids)
            .search(options.to_search())
            .max_new_tokens(options.max_new_tokens.or(options.max_length).unwrap_or(usual))
            .max_length(options.max_length.unwrap_or(usize::MAX))
            .end_tokens(end_tokens.clone());
        let uid = self.submitted;
        self.scheduler.add_request_with(uid, request, hooks)?;
        self.jobs.insert(uid, Job { decoder, message, recorder, end_tokens, ids: Vec::new() });
        self.submitted += 1;
        Ok(uid)
    }

    /// Queues a request once for each of its [`n`](Options::n) answers, and returns their uids. With a seed, each
    /// answer has the next one.
    ///
    /// # Errors
    /// As for [`submit`](Self::submit).
    pub fn submit_all(&mut self, prompt: &Prompt, options: &Options) -> Result<Vec<u64>, Error> {
        options.validate()?;
        let search = options.search.or(options.implied_search());
        let choice = |at: u64| Options {
            n: None,
            search,
            seed: options.seed.map(|seed| seed.wrapping_add(at)),
            ..options.clone()
        };
        (0..options.n.unwrap_or(1) as u64).map(|at| self.submit(prompt, &choice(at))).collect()
    }

    /// Takes one step of the scheduler. Returns what that added to each request, by uid.
    pub fn step(&mut self) -> Vec<Update> {
        let mut updates = BTreeMap::new();
        for token in self.scheduler.increment_forward(1) {
            let Some(job) = self.jobs.get_mut(&token.uid) else { continue };
            job.push(token.id, updates.entry(token.uid).or_insert_with(|| job.update(token.uid)));
            if job.is_stopped() {
                self.scheduler.cancel(token.uid);
            }
        }
        for output in self.scheduler.collect_results() {
            let Some(job) = self.jobs.remove(&output.uid) else { continue };
            let update = updates.entry(output.uid).or_insert_with(|| job.update(output.uid));
            job.close(output.finish, update);
        }
        updates.into_values().collect()
    }

    /// Ends a request, which gets its last update in the next step. Returns whether it was waiting or running.
    pub fn cancel(&mut self, uid: u64) -> bool {
        self.scheduler.cancel(uid)
    }

    /// Whether every request has had its last update.
    pub fn is_idle(&self) -> bool {
        self.jobs.is_empty()
    }

    /// The number of requests waiting for a place.
    pub fn queued(&self) -> usize {
        self.scheduler.queued()
    }

    /// The scheduler's counts and times so far.
    pub fn stats(&self) -> Stats {
        self.scheduler.stats()
    }

    /// The prompt's ids, and for a chat what reads the answer.
    fn encode(&mut self, prompt: &Prompt, options: &Options) -> Result<(Vec<u32>, Option<Message>), Error> {
        let request = match prompt {
            Prompt::Text(text) => return Ok((self.tokenizer.encode(text)?, None)),
            Prompt::Ids(ids) => return Ok((ids.clone(), None)),
            Prompt::Chat(dialogue) => &dialogue.clone().into(),
            Prompt::Request(request) => request,
        };
        let chat = match &mut self.chat {
            Some(chat) => chat,
            none => none.insert(Chat::new(&self.tokenizer, ChatOptions::new())?),
        };
        let (ids, tools) = (chat.prompt(request, &PromptOptions::new())?.ids, request.tools());
        let message = match (!options.is_constrained()).then(|| chat.parser(&ids, &tools)) {
            Some(Ok(parser)) => Message::Parsed(Box::new(parser.stop_at(options.stop.iter().flatten())?)),
            Some(Err(error)) if !tools.is_empty() => return Err(error.into()),
            // A constrained text is all content. With no tools there are no calls to miss, and the text has the rest.
            _ => Message::Plain,
        };
        Ok((ids, Some(message)))
    }
}
