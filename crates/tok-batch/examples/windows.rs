//! Pads rows of mixed lengths in windows grouped by length, and gets results back in input order.

use tok_batch::{Batch, Error, Padding, Planner, Rows, Template, Truncation, pad_into};

/// Stands in for a model: one number for each row, here the sum of its unmasked ids.
fn model(batch: &Batch<i64>) -> Vec<i64> {
    let rows = batch.input_ids.chunks(batch.width).zip(batch.attention_mask.chunks(batch.width));
    rows.map(|(ids, mask)| ids.iter().zip(mask).map(|(id, on)| id * on).sum()).collect()
}

fn main() -> Result<(), Error> {
    let (template, truncation) = (Template::bert(101, 102), Truncation::new(16));
    let mut rows = Rows::new();
    for length in [12, 1, 30, 2, 11, 3] {
        template.apply(&vec![1000; length], None, Some(&truncation), &mut rows)?;
    }
    println!("{} rows, {} tokens dropped", rows.len(), rows.total_dropped());

    let plan = Planner::new().batch_size(3).group_by_length(true).plan(&rows)?;
    let mut batch = Batch::default();
    let mut results = Vec::new();
    for window in plan.windows() {
        pad_into(&rows, window.start, window.len(), Some(plan.order()), &Padding::new(0), &mut batch)?;
        println!("rows {:?} have shape {:?}", &plan.order()[window.clone()], batch.shape());
        results.extend(model(&batch));
    }
    println!("{:.0}% padding; in input order: {:?}", 100.0 * plan.padding_share(), plan.restore(results)?);
    Ok(())
}
