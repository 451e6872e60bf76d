//! One forward pass of one batch: building the input, checking the output, and letting each search choose.

use std::collections::HashMap;
use std::iter::repeat_n;
use std::time::Instant;

use super::prefixes::Prefixes;
use super::search::{Feed, unit};
use super::searcher::Searcher;
use super::state::check_like;
use super::{
    BatchTensor, Finish, HiddenLayer, LmAdapter, LmInfo, LmInput, LmOutput, Output, SeqBatcher, Stats,
    Tensor, Token,
};
use crate::Error;
use crate::error::require_shape;

/// The model, and the search of each running request.
pub(super) struct Runner<M: LmAdapter> {
    pub model: M,
    pub info: LmInfo,
    pub searchers: HashMap<u64, Searcher>,
    pub prefixes: Prefixes<M::Tensor>,
    pub stats: Stats,
    /// Tokens and results that the caller hasn't taken yet.
    pub tokens: Vec<Token>,
    pub outputs: Vec<Output>,
}

type Batch<M> = SeqBatcher<<M as LmAdapter>::Tensor>;

impl<M: LmAdapter> Runner<M> {
    /// Runs the prompts of a new batch. After an error, nothing has changed.
    pub fn prefill(&mut self, batch: &mut Batch<M>) -> Result<(), Error> {
        let (ids, mask) = (batch.state.ids.to_dense(), batch.state.mask.to_dense());
        let (rows, columns, positions) = (batch.len(), batch.width(), batch.positions());
        let input =
            LmInput { rows, columns, ids: &ids, positions: &positions, mask: &mask, ..LmInput::default() };
        let mut output = self.forward(&batch.uids(), input)?;
        self.start(batch, &mut output)
    }

    /// Takes the output for all of a new batch's columns. After an error, the batch is as it was.
    pub fn start(&mut self, batch: &mut Batch<M>, output: &mut LmOutput<M::Tensor>) -> Result<(), Error> {
        let (rows, columns) = (batch.len(), batch.width());
        batch.set_cache(std::mem::take(&mut output.cache))?;
        for row in (0..rows).take(if self.prefixes.is_on() { rows } else { 0 }) {
            let state = batch.gather(&[row]).state;
            self.prefixes.insert(state.ids.to_dense(), state.cache);
        }
        batch.state.hidden = Tensor::padding(&[rows, columns, self.info.hidden_size], Some(1));
        batch.state.logits = Tensor::padding(&[rows, self.info.vocab_size], None);
        self.observe(batch, output, columns, &(0..rows).collect::<Vec<_>>());
        Ok(())
    }

    /// Runs one more column of a batch. After an error, the batch is as it was.
    pub fn decode(&mut self, batch: &mut Batch<M>) -> Result<(), Error> {
        // Each search names the tokens to try, and which of its rows each one continues.
        let (mut ids, mut past_rows, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        for (uid, rows) in batch.requests() {
            let feeds = self.searcher(uid).feeds(batch.state.logits.cell(rows.start, 0));
            spans.push((uid, ids.len()..ids.len() + feeds.len()));
            for Feed { row, token } in feeds {
                ids.push(token);
                past_rows.push(rows.start + row);
            }
        }
        let (width, offsets) = (batch.width(), batch.offsets());
        let positions: Vec<u32> = past_rows.iter().map(|&row| (width - offsets[row]) as u32).collect();
        let mut mask = Vec::with_capacity(ids.len() * (width + 1));
        for &row in &past_rows {
            mask.extend(repeat_n(0, offsets[row]).chain(repeat_n(1, width + 1 - offsets[row])));
        }
        let input = LmInput {
            rows: ids.len(),
            columns: 1,
            past_columns: width,
            ids: &ids,
            positions: &positions,
            mask: &mask,
            past: &batch.state.cache,
            past_rows: &past_rows,
            ..LmInput::default()
        };
        let mut output = self.forward(&batch.uids(), input)?;
        let mut cache = std::mem::take(&mut output.cache);
        check_like(&cache, &batch.state.cache, ids.len(), 1)?;

        // Contrastive search keeps one of its candidates, and the other searches all their rows.
        let (mut kept, size) = (Vec::new(), self.info.hidden_size);
        for (uid, span) in spans {
            let searcher = self.searcher(uid);
            let Some(layer) = searcher.layer() else {
                kept.extend(span);
                continue;
            };
            let candidates = &states(&output, layer)[span.start * size..span.end * size];
            kept.push(span.start + searcher.pick(candidates, &batch.state.hidden, past_rows[span.start]));
        }

        let started = Instant::now();
        if kept.len() < ids.len() {
            cache = cache.iter().map(|tensor| tensor.gather(&kept)).collect();
        }
        batch.keep(&kept.iter().map(|&row| past_rows[row]).collect::<Vec<_>>());
        batch.push_column(&kept.iter().map(|&row| ids[row]).collect::<Vec<_>>(), cache)?;
        self.stats.batching_time += started.elapsed();
        self.observe(batch, &output, 1, &kept);
        Ok(())
    }

    /// Turns the batch's marked rows into results.
    pub fn retire(&mut self, batch: &mut Batch<M>) {
        let started = Instant::now();
        for Output { uid, finish, .. } in batch.collect_and_trim() {
            // The search knows the result, as a beam request's best sequence may be in none of its rows.
            if let Some(searcher) = self.searchers.remove(&uid) {
                self.outputs.push(Output { uid, ids: searcher.settled, finish });
            }
        }
        self.stats.batching_time += started.elapsed();
    }

    /// Calls the model, and checks the sizes of what comes back.
    pub fn forward(
        &mut self,
        uids: &[u64],
        mut input: LmInput<'_, M::Tensor>,
    ) -> Result<LmOutput<M::Tensor>, Error> {
        let wanted = |layer| uids.iter().any(|uid| self.searchers[uid].layer() == Some(layer));
        input.want_last_hidden = wanted(HiddenLayer::Last);
        input.want_embeddings = wanted(HiddenLayer::Embedding);

        let output = self.model.forward(&input);
        self.stats.passes += 1;
        self.stats.cells += input.mask.len() as u64;
        self.stats.padded_cells += input.mask.iter().filter(|&&cell| cell == 0).count() as u64;

        let output = output.map_err(|error| Error::Model(error.to_string()))?;
        require_shape("the list of logits", &[output.logits.len()], &[input.rows * self.info.vocab_size])?;
        let values = input.rows * input.columns * self.info.hidden_size;
        if input.want_last_hidden {
            require_shape("the list of hidden states", &[output.last_hidden.len()], &[values])?;
        }
        if input.want_embeddings {
            require_shape("the list of embeddings", &[output.embeddings.len()], &[values])?;
        }
        Ok(output)
    }

    /// Shows each search its logits and retires those that end. Row `i` of the batch was row
    /// `sources[i]` of a pass with `columns` new columns.
    fn observe(
        &mut self,
        batch: &mut Batch<M>,
        output: &LmOutput<M::Tensor>,
        columns: usize,
        sources: &[usize],
    ) {
        let (vocab, size) = (self.info.vocab_size, self.info.hidden_size);
        let (first_new, offsets) = (batch.width() - columns, batch.offsets());
        let mut pending = vec![None; batch.len()];
        for (uid, rows) in batch.requests().collect::<Vec<_>>() {
            let (row, source) = (rows.start, sources[rows.start]);
            let logits = &output.logits[source * vocab..][..rows.len() * vocab];
            let searcher = self.searcher(uid);
            let logits = searcher.adjust(logits, vocab);
            if let (Some(layer), Ok(logits)) = (searcher.layer(), &logits) {
                batch.state.logits.set_cell(row, 0, logits);
                for column in first_new.max(offsets[row])..batch.width() {
                    let state =
                        &states(output, layer)[(source * columns + column - first_new) * size..][..size];
                    batch.state.hidden.set_cell(row, column, &unit(state));
                }
            }
            match logits.map_or_else(|error| Some(Finish::Failed(error)), |it| searcher.observe(&it, vocab)) {
                Some(finish) => batch.finish(uid, finish),
                None => pending[row] = searcher.pending(),
            }
            let new: Vec<Token> = searcher.unreported().iter().map(|&id| Token { uid, id }).collect();
            self.tokens.extend(new);
        }
        batch.exit_criteria(&pending);
        self.retire(batch);
    }

    fn searcher(&mut self, uid: u64) -> &mut Searcher {
        self.searchers.get_mut(&uid).expect("a request has a searcher for as long as it has rows")
    }
}

fn states<T>(output: &LmOutput<T>, layer: HiddenLayer) -> &[f32] {
    match layer {
        HiddenLayer::Last => &output.last_hidden,
        HiddenLayer::Embedding => &output.embeddings,
    }
}
