//! Puts a model of your own under the scheduler, and adds requests while it runs.

use tok_batch::generate::{
    Config, LmAdapter, LmInfo, LmInput, LmOutput, ModelError, Request, SeqBatchScheduler, Tensor,
};

/// Predicts the last digit of the sum of the last two tokens. Its cache is the tokens themselves.
struct Fibonacci;

impl LmAdapter for Fibonacci {
    type Tensor = Tensor<u32>;

    fn info(&self) -> LmInfo {
        LmInfo::new(10, 0, 64)
    }

    fn forward(&mut self, input: &LmInput<'_, Tensor<u32>>) -> Result<LmOutput<Tensor<u32>>, ModelError> {
        let mut logits = vec![0.0; input.rows * 10];
        for (row, new) in input.ids.chunks(input.columns).enumerate() {
            // Padding holds 0, which adds nothing. A real model would apply `input.mask` here.
            let past =
                input.past.first().and_then(|past| past.cell(input.past_rows[row], input.past_columns - 1));
            let sum: u32 = past.unwrap_or_default().iter().chain(new).rev().take(2).sum();
            logits[row * 10 + sum as usize % 10] = 1.0;
        }
        let cache = Tensor::from_cells(&[input.rows, input.columns], Some(1), input.ids.chunks(1).map(Some))?;
        Ok(LmOutput::new(logits, vec![cache]))
    }
}

fn main() -> Result<(), tok_batch::Error> {
    let mut scheduler = SeqBatchScheduler::new(Fibonacci, Config::new())?;
    let mut arrivals = (0..).zip([vec![1, 1, 2, 3, 5], vec![2, 1], vec![7]]);
    loop {
        if let Some((uid, prompt)) = arrivals.next() {
            scheduler.add_request(uid, Request::new(prompt).max_new_tokens(5))?;
        } else if scheduler.is_idle() {
            return Ok(());
        }
        scheduler.increment_forward(2);
        for batch in scheduler.batches() {
            println!("uids {:?}, offsets {:?}, width {}", batch.uids(), batch.offsets(), batch.width());
        }
        for output in scheduler.collect_results() {
            println!("request {} ended with {:?}", output.uid, output.ids);
        }
    }
}
