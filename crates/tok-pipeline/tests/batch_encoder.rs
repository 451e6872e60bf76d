//! `BatchEncoder`: where its defaults come from, pairs, and work shared among threads.

use tok_batch::{Overflow, PairStrategy, Side, Template, Truncation, Width};
use tok_pipeline::batch_encoder::{Batch, BatchEncoder, BatchOptions};
use tok_pipeline::spec::{self, AddedToken, Model, Spec, Splitter, Vocab};
use tok_pipeline::{EncodeOptions, Error, Tokenizer};

/// `a`, `b` and `c` are 1, 2 and 3, in BERT's template with 4 and 5.
fn spec() -> Spec {
    let vocab = Vocab::from_tokens(["[UNK]", "a", "b", "c", "[CLS]", "[SEP]", "<pad>"]).unwrap();
    let mut spec = Spec::new(Model::WordLevel { vocab, unknown: Some(0) });
    spec.splitters.push(Splitter::Whitespace);
    spec.template = spec::Template::bert(4, 5);
    spec
}

fn encoder(spec: &Spec, options: BatchOptions) -> Result<BatchEncoder, Error> {
    BatchEncoder::new(&Tokenizer::new(spec.clone())?, options)
}

#[test]
fn the_pad_id_comes_from_the_nearest_source() {
    let pad_id = |spec: &Spec, options| {
        Ok::<_, Error>(encoder(spec, options)?.encode_batch::<u32>(&["", "a"])?.input_ids[2])
    };
    let mut spec = spec();
    spec.metadata.roles.insert("eos_token".into(), "[SEP]".into());
    let message = pad_id(&spec, BatchOptions::new()).unwrap_err().to_string();
    assert!(message.starts_with("`pad_id` is needed") && message.ends_with("the end token, 5"), "{message}");

    spec.added_tokens.push(AddedToken::special("<pad>", 6));
    assert_eq!(pad_id(&spec, BatchOptions::new()).unwrap(), 6);
    spec.metadata.roles.insert("pad_token".into(), "c".into());
    assert_eq!(pad_id(&spec, BatchOptions::new()).unwrap(), 3);
    spec.metadata.pad_id = Some(2);
    assert_eq!(pad_id(&spec, BatchOptions::new()).unwrap(), 2);
    assert_eq!(pad_id(&spec, BatchOptions::new().pad_id(9)).unwrap(), 9);
}

#[test]
fn the_stored_length_and_template_are_only_defaults() {
    let mut spec = spec();
    spec.metadata.max_length = Some(4);
    let ids = |options: BatchOptions| {
        encoder(&spec, options.pad_id(6)).unwrap().encode_batch::<i32>(&["a b c"]).unwrap().input_ids
    };
    assert_eq!(ids(BatchOptions::new()), [4, 1, 2, 5]);
    assert_eq!(ids(BatchOptions::new().max_length(usize::MAX)), [4, 1, 2, 3, 5]);
    assert_eq!(ids(BatchOptions::new().template(Template::t5(5))), [1, 2, 3, 5]);
    assert_eq!(ids(BatchOptions::new().encode(EncodeOptions::new().add_special_tokens(false))), [1, 2, 3]);
    assert_eq!(ids(BatchOptions::new().pad_side(Side::Left).width(Width::MultipleOf(3))), [6, 6, 4, 1, 2, 5]);
}

#[test]
fn a_pair_overflows_into_windows_with_type_ids() {
    let truncation =
        Truncation::new(6).strategy(PairStrategy::OnlySecond).overflow(Overflow::Windows { stride: 0 });
    let encoder =
        encoder(&spec(), BatchOptions::new().pad_id(6).truncation(truncation).type_ids(true)).unwrap();
    let rows = encoder.encode_all_pairs(&[("c", "a b c")]).unwrap();
    let batch: Batch<u32> = encoder.pad(&rows, 0, rows.len(), None).unwrap();
    assert_eq!(batch.input_ids, [4, 3, 5, 1, 2, 5, 4, 3, 5, 3, 5, 6]);
    assert_eq!(batch.type_ids, [0, 0, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0]);
}

#[test]
fn many_texts_keep_their_order_and_the_first_fault_is_named() {
    let mut texts: Vec<String> = (0..40_000).map(|index| "a ".repeat(index % 7)).collect();
    let options = BatchOptions::new().pad_id(6).truncation(Truncation::new(8).overflow(Overflow::Refuse));
    let encoder = encoder(&spec(), options).unwrap();
    let rows = encoder.encode_all(&texts).unwrap();
    assert!(
        (0..texts.len()).all(|index| rows.input(index) == index && rows.ids(index).len() == index % 7 + 2)
    );
    assert_eq!(encoder.encode_batch::<i64>(&texts[..0]).unwrap().shape(), [0, 1]);

    (texts[25_000], texts[39_000]) = ("b ".repeat(7), "b ".repeat(9));
    let message = encoder.encode_all(&texts).unwrap_err().to_string();
    assert_eq!(message, "text 25000: the input has 9 tokens, more than the maximum length of 8");
}

#[test]
fn the_stored_sides_are_only_defaults() {
    let mut spec = spec();
    (spec.metadata.pad_side, spec.metadata.truncate_side) = (Side::Left, Side::Left);
    let ids = |options: BatchOptions| {
        encoder(&spec, options.pad_id(6)).unwrap().encode_batch::<i32>(&["a b c", "a"]).unwrap().input_ids
    };
    assert_eq!(ids(BatchOptions::new().max_length(4)), [4, 2, 3, 5, 6, 4, 1, 5]);
    assert_eq!(
        ids(BatchOptions::new().truncation(Truncation::new(4)).pad_side(Side::Right)),
        [4, 1, 2, 5, 4, 1, 5, 6]
    );
}

#[test]
fn the_end_token_is_the_named_one_or_else_a_usual_one() {
    let mut spec = spec();
    assert_eq!(spec.end_id(), None);
    spec.added_tokens.extend([AddedToken::special("[SEP]", 5), AddedToken::new("</s>", 7)]);
    assert_eq!(spec.end_id(), Some(5));
    spec.added_tokens.push(AddedToken::special("<eos>", 8));
    assert_eq!(spec.end_id(), Some(8));
    spec.metadata.roles.insert("eos_token".into(), "c".into());
    assert_eq!(spec.end_id(), Some(3));
}
