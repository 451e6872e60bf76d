//! The loop around the batches: the queue, admission, regrouping, and keeping one failure from spreading.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::take;
use std::time::Instant;

use super::entering::Entering;
use super::pass::Runner;
use super::policy::Member;
use super::prefixes::{Prefixes, WORTH_REUSING, shared_length};
use super::searcher::{Hooks, Searcher};
use super::{Config, Finish, LmAdapter, LogitsHook, Output, Request, SeqBatcher, Stats, Token};
use crate::Error;

/// Runs requests that arrive and finish at different times. See the [module](super) for an example.
pub struct SeqBatchScheduler<M: LmAdapter> {
    runner: Runner<M>,
    config: Config,
    queue: VecDeque<(u64, Request, Hooks)>,
    /// The admitted requests whose prompts haven't been run to their end.
    entering: VecDeque<Entering<M::Tensor>>,
    batches: Vec<SeqBatcher<M::Tensor>>,
    /// Every uid from `add_request` until `collect_results`.
    uids: HashSet<u64>,
}

/// A forward pass: [`Runner::prefill`] or [`Runner::decode`].
type Pass<M> = fn(&mut Runner<M>, &mut SeqBatcher<<M as LmAdapter>::Tensor>) -> Result<(), Error>;

impl<M: LmAdapter> SeqBatchScheduler<M> {
    /// A scheduler with no requests.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidOption`] if a limit of `config` is 0, or its policy is out of range.
    pub fn new(model: M, config: Config) -> Result<Self, Error> {
        config.validate()?;
        let (info, searchers, stats) = (model.info(), HashMap::new(), Stats::default());
        let prefixes = Prefixes::new(config.prefix_cache_tokens);
        let runner =
            Runner { model, info, searchers, prefixes, stats, tokens: Vec::new(), outputs: Vec::new() };
        Ok(Self {
            runner,
            config,
            queue: VecDeque::new(),
            entering: VecDeque::new(),
            batches: Vec::new(),
            uids: HashSet::new(),
        })
    }

    /// Queues a request.
    ///
    /// Every accepted uid gets exactly one [`Output`]. An invalid request gets [`Finish::Failed`] at once.
    ///
    /// # Errors
    ///
    /// [`Error::DuplicateUid`] for a uid whose result hasn't been collected yet.
    pub fn add_request(&mut self, uid: u64, request: Request) -> Result<(), Error> {
        self.add_request_with(uid, request, Vec::new())
    }

    /// [`add_request`](Self::add_request), with hooks that see its logits in this order at every step.
    ///
    /// # Errors
    ///
    /// As for `add_request`.
    pub fn add_request_with(
        &mut self,
        uid: u64,
        request: Request,
        hooks: Vec<Box<dyn LogitsHook>>,
    ) -> Result<(), Error> {
        if !self.uids.insert(uid) {
            return Err(Error::DuplicateUid(uid));
        }
        let budget = self.config.max_tokens;
        match request.resolve(&self.runner.info) {
            Err(error) => self.end_unstarted(uid, Finish::Failed(error)),
            Ok(request) if request.limit() == request.prompt.len() => self.end_unstarted(uid, Finish::Length),
            Ok(request) => match request.search.rows().saturating_mul(request.limit()) {
                cells if cells <= budget => self.queue.push_back((uid, request, hooks.into())),
                cells => {
                    let reason =
                        format!("the request alone may grow to {cells} tokens, over the budget of {budget}");
                    self.end_unstarted(uid, Finish::Failed(Error::InvalidRequest(reason)));
                }
            },
        }
        Ok(())
    }

    /// Admits the queued requests that fit, runs their prompts and merges them into the running batches.
    /// Returns the tokens produced. [`increment_forward`](Self::increment_forward) does this too.
    pub fn init_forward(&mut self) -> Vec<Token> {
        for (uid, request, hooks) in self.admit() {
            self.runner.searchers.insert(uid, Searcher::new(&request, hooks));
            self.entering.push_back(Entering::new(uid, request));
        }
        // With nothing running, nobody is held up.
        let mut budget = if self.batches.is_empty() { usize::MAX } else { self.config.prefill_chunk };
        let (mut whole, mut new) = (Vec::<(u64, Request)>::new(), Vec::new());
        while budget > 0
            && let Some(mut next) = self.entering.pop_front()
        {
            let starts_alike =
                |(_, it): &(u64, Request)| shared_length(&it.prompt, &next.request.prompt) >= WORTH_REUSING;
            if self.runner.prefixes.is_on() && whole.iter().any(starts_alike) {
                new.extend(self.prefill(take(&mut whole)));
            }
            next.reuse(&mut self.runner);
            let tokens = next.left().min(budget);
            budget -= tokens;
            if tokens == next.request.prompt.len() {
                whole.push((next.uid, next.request));
                continue;
            }
            match next.advance(&mut self.runner, tokens) {
                Ok(Some(batch)) => new.push(batch),
                Ok(None) => self.entering.push_front(next),
                Err(error) => self.end_unstarted(next.uid, Finish::Failed(error)),
            }
        }
        new.extend(self.prefill(whole));
        new.retain(|batch| !batch.is_empty());
        if !new.is_empty() {
            self.regroup(new);
        }
        take(&mut self.runner.tokens)
    }

    /// Takes up to `steps` steps, and returns the tokens produced. A step gives each running request one
    /// more token, and then fills the free places from the queue.
    pub fn increment_forward(&mut self, steps: usize) -> Vec<Token> {
        let mut tokens = Vec::new();
        for _ in 0..steps {
            if self.is_idle() {
                break;
            }
            let (running, mut split) = (self.running(), Vec::new());
            for batch in take(&mut self.batches) {
                match self.run(batch, Runner::decode) {
                    whole if whole.len() == 1 => self.batches.extend(whole),
                    parts => split.extend(parts),
                }
            }
            if self.running() < running || !split.is_empty() {
                self.regroup(split);
            }
            tokens.extend(self.init_forward());
        }
        tokens
    }

    /// Takes the requests that have ended since the last call, in the order that they ended.
    pub fn collect_results(&mut self) -> Vec<Output> {
        for output in &self.runner.outputs {
            self.uids.remove(&output.uid);
        }
        take(&mut self.runner.outputs)
    }

    /// Ends a waiting or running request with the tokens reported so far. Returns whether there was one.
    pub fn cancel(&mut self, uid: u64) -> bool {
        let unstarted = self.queue.len() + self.entering.len();
        self.queue.retain(|(queued, ..)| *queued != uid);
        self.entering.retain(|entering| entering.uid != uid);
        if self.queue.len() + self.entering.len() < unstarted {
            self.end_unstarted(uid, Finish::Cancelled);
            return true;
        }
        let Some(batch) = self.batches.iter_mut().find(|batch| batch.uids().contains(&uid)) else {
            return false;
        };
        batch.finish(uid, Finish::Cancelled);
        self.runner.retire(batch);
        self.regroup(Vec::new());
        true
    }

    /// The number of requests waiting for a place.
    pub fn queued(&self) -> usize {
        self.queue.len()
    }

    /// The number of requests in the batches, or entering them.
    pub fn running(&self) -> usize {
        self.runner.searchers.len()
    }

    /// Whether no request is waiting or running.
    pub fn is_idle(&self) -> bool {
        self.queued() == 0 && self.running() == 0
    }

    /// The running batches. Each takes one forward pass in a step.
    pub fn batches(&self) -> &[SeqBatcher<M::Tensor>] {
        &self.batches
    }

    /// Counts and times so far.
    pub fn stats(&self) -> Stats {
        self.runner.stats
    }

    fn end_unstarted(&mut self, uid: u64, finish: Finish) {
        self.runner.searchers.remove(&uid);
        self.runner.outputs.push(Output { uid, ids: Vec::new(), finish });
    }

    /// Takes requests from the front of the queue while they fit. None overtakes, so none starves.
    fn admit(&mut self) -> Vec<(u64, Request, Hooks)> {
        if !self.config.rolling && self.running() > 0 {
            return Vec::new();
        }
        let mut rows: usize = self.runner.searchers.values().map(|searcher| searcher.rows).sum();
        let mut width = self.runner.searchers.values().map(|searcher| searcher.limit).max().unwrap_or(0);
        let places = self.queue.iter().take(self.config.max_batch - self.running());
        let fitting = places.take_while(|(_, request, _)| {
            (rows, width) = (rows + request.search.rows(), width.max(request.limit()));
            rows.saturating_mul(width) <= self.config.max_tokens
        });
        let count = fitting.count();
        self.queue.drain(..count).collect()
    }

    /// Runs whole prompts, in the groups that the policy wants.
    fn prefill(&mut self, mut requests: Vec<(u64, Request)>) -> Vec<SeqBatcher<M::Tensor>> {
        let prompts: Vec<Member> =
            requests.iter().map(|(uid, request)| (*uid, request.prompt.len())).collect();
        let mut new = Vec::new();
        for group in self.config.policy.assign(Vec::new(), &prompts, self.runner.info.pass_cost) {
            let uids: HashSet<u64> = group.iter().map(|&(uid, _)| uid).collect();
            let requests: Vec<_> = requests.extract_if(.., |(uid, _)| uids.contains(uid)).collect();
            let batch = SeqBatcher::new(&requests).expect("add_request lets in no duplicate or empty prompt");
            new.extend(self.run(batch, Runner::prefill));
        }
        new
    }

    /// Runs a pass and returns what is left of the batch. If the model fails, each request is run alone,
    /// and only those that fail again are lost.
    fn run(&mut self, mut batch: SeqBatcher<M::Tensor>, pass: Pass<M>) -> Vec<SeqBatcher<M::Tensor>> {
        if let Err(error) = pass(&mut self.runner, &mut batch) {
            let uids: Vec<u64> = batch.requests().map(|(uid, _)| uid).collect();
            if uids.len() > 1 {
                let alone = |uid| self.run(batch.split_off(|other| other == uid), pass);
                return uids.into_iter().flat_map(alone).collect();
            }
            batch.finish(uids[0], Finish::Failed(error));
            self.runner.retire(&mut batch);
        }
        if batch.is_empty() { Vec::new() } else { vec![batch] }
    }

    /// Forms the batches that the policy wants out of the running ones and `new`.
    fn regroup(&mut self, new: Vec<SeqBatcher<M::Tensor>>) {
        let started = Instant::now();
        let mut old = take(&mut self.batches);
        old.retain(|batch| !batch.is_empty());
        let running = old.iter().map(SeqBatcher::lengths).collect();
        let arrivals: Vec<Member> = new.iter().flat_map(SeqBatcher::lengths).collect();
        old.extend(new);
        for group in self.config.policy.assign(running, &arrivals, self.runner.info.pass_cost) {
            let uids: HashSet<u64> = group.iter().map(|&(uid, _)| uid).collect();
            let mut merged = SeqBatcher::default();
            for batch in &mut old {
                let mut part = batch.split_off(|uid| uids.contains(&uid));
                // Caches of unlike shapes can't be merged, but each can go on by itself.
                if merged.add_batch(&mut part).is_err() {
                    self.batches.push(part);
                }
            }
            self.batches.push(merged);
        }
        self.runner.stats.batching_time += started.elapsed();
    }
}
