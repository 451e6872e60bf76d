//! Texts in, windows grouped by length out, and the model's results back in input order.

use tok_pipeline::batch_encoder::{Batch, BatchEncoder, BatchOptions};
use tok_pipeline::spec::{AddedToken, Model, Normalizer, Spec, Splitter, Template, Vocab};
use tok_pipeline::{Error, Tokenizer};

fn main() -> Result<(), Error> {
    let texts = ["Tokenize text, text and more text", "text", "Tokenize, tokenize, tokenize", "more text"];

    let encoder = BatchEncoder::new(&tokenizer()?, BatchOptions::new().max_length(512))?;
    let rows = encoder.encode_all(&texts)?;
    let plan = encoder.planner().batch_size(2).max_tokens(8192).group_by_length(true).plan(&rows)?;

    let (mut batch, mut results) = (Batch::default(), Vec::new());
    for window in plan.windows() {
        encoder.pad_into(&rows, window.start, window.len(), Some(plan.order()), &mut batch)?;
        results.extend(model(&batch));
    }
    for (text, result) in texts.iter().zip(plan.restore(results)?) {
        println!("{result:>2}  {text}");
    }
    println!("{:.0}% of the cells were padding", 100.0 * plan.padding_share());
    Ok(())
}

/// Stands in for your model: it gets `[rows, width]` tensors and gives one result a row, here its length.
fn model(batch: &Batch<i64>) -> Vec<i64> {
    batch.attention_mask.chunks(batch.width).map(|mask| mask.iter().sum()).collect()
}

/// Stands in for `tok::load("tokenizer.json")`.
fn tokenizer() -> Result<Tokenizer, Error> {
    let vocab = Vocab::from_tokens(["[UNK]", "token", "##ize", "text", "[CLS]", "[SEP]", "[PAD]"])?;
    let mut spec =
        Spec::new(Model::WordPiece { vocab, prefix: "##".into(), unknown: Some(0), max_chars: 100 });
    spec.normalizers.push(Normalizer::Lowercase);
    spec.splitters.push(Splitter::Bert);
    spec.template = Template::bert(4, 5);
    spec.added_tokens.push(AddedToken::special("[PAD]", 6));
    Tokenizer::new(spec)
}
