//! A prompt that runs by itself, a slice at a time, perhaps after a start that is known already.

use super::pass::Runner;
use super::state::check_like;
use super::{BatchTensor, LmAdapter, LmInput, LmOutput, Request, SeqBatcher};
use crate::Error;

/// No slice is a single column, which a model would take for a generated token and might round otherwise.
const SHORTEST: usize = 2;

pub(super) struct Entering<T> {
    pub uid: u64,
    pub request: Request,
    /// How many tokens have been run or reused.
    pub done: usize,
    /// What those gave, joined.
    so_far: LmOutput<T>,
}

impl<T: BatchTensor> Entering<T> {
    pub fn new(uid: u64, request: Request) -> Self {
        Self { uid, request, done: 0, so_far: LmOutput::new(Vec::new(), Vec::new()) }
    }

    pub fn left(&self) -> usize {
        self.request.prompt.len() - self.done
    }

    /// Skips the start of the prompt if an earlier one had it. Contrastive search can't, as it needs every hidden state.
    pub fn reuse<M: LmAdapter<Tensor = T>>(&mut self, runner: &mut Runner<M>) {
        let start = &self.request.prompt[..self.request.prompt.len().saturating_sub(SHORTEST)];
        if self.done == 0
            && runner.searchers[&self.uid].layer().is_none()
            && let Some((length, cache)) = runner.prefixes.find(start)
        {
            (self.done, self.so_far.cache) = (length, cache);
            runner.stats.reused_tokens += length as u64;
        }
    }

    /// Runs about `tokens` more of the prompt. After its last, gives the request as a batch, which is empty if it has ended.
    pub fn advance<M: LmAdapter<Tensor = T>>(
        &mut self,
        runner: &mut Runner<M>,
        tokens: usize,
    ) -> Result<Option<SeqBatcher<T>>, Error> {
        let wanted = tokens.max(SHORTEST);
        let end =
            self.done + if self.left().saturating_sub(wanted) < SHORTEST { self.left() } else { wanted };
        let (positions, mask) = (Vec::from_iter(self.done as u32..end as u32), vec![1; end]);
        let input = LmInput {
            rows: 1,
            columns: end - self.done,
            past_columns: self.done,
            ids: &self.request.prompt[self.done..end],
            positions: &positions,
            mask: &mask,
            past: &self.so_far.cache,
            past_rows: if self.done > 0 { &[0] } else { &[] },
            ..LmInput::default()
        };
        let output = runner.forward(&[self.uid], input)?;
        check_like(
            &output.cache,
            if self.done > 0 { &self.so_far.cache } else { &output.cache },
            1,
            end - self.done,
        )?;

        let so_far = &mut self.so_far;
        let mut earlier = std::mem::take(&mut so_far.cache).into_iter();
        for new in output.cache {
            so_far.cache.push(match earlier.next().filter(|it| it.seq_axis().is_some()) {
                Some(mut all) => {
                    all.append_columns(new);
                    all
                }
                None => new,
            });
        }
        so_far.last_hidden.extend(output.last_hidden);
        so_far.embeddings.extend(output.embeddings);
        (so_far.logits, self.done) = (output.logits, end);
        if self.left() > 0 {
            return Ok(None);
        }
        let mut batch = SeqBatcher::new(&[(self.uid, self.request.clone())])?;
        runner.start(&mut batch, &mut self.so_far).map(|()| Some(batch))
    }
}
