//! Padded batches.

use tok::Input;
use tok::batch::{PairStrategy, Side};
use tok::batch_encoder::{BatchEncoder, Choices, LongInputs};
use wasm_bindgen::prelude::*;

use crate::options::{Options, camel_case};
use crate::tokenizer::Inner;

const SIDES: [(&str, Side); 2] = [("left", Side::Left), ("right", Side::Right)];
const STRATEGIES: [(&str, PairStrategy); 3] = [
    ("longest_first", PairStrategy::LongestFirst),
    ("only_first", PairStrategy::OnlyFirst),
    ("only_second", PairStrategy::OnlySecond),
];

#[wasm_bindgen(getter_with_clone)]
pub struct InnerBatch {
    #[wasm_bindgen(readonly)]
    pub width: usize,
    #[wasm_bindgen(readonly)]
    pub input_ids: Vec<i64>,
    #[wasm_bindgen(readonly)]
    pub attention_mask: Vec<i64>,
    #[wasm_bindgen(readonly)]
    pub type_ids: Option<Vec<i64>>,
    #[wasm_bindgen(readonly)]
    pub position_ids: Option<Vec<i64>>,
    #[wasm_bindgen(readonly)]
    pub inputs: Vec<usize>,
    #[wasm_bindgen(readonly)]
    pub dropped: Vec<usize>,
}

fn choices(options: &Options) -> Result<Choices, JsError> {
    let mut choices = Choices::default();
    choices.max_length = options.number("maxLength");
    choices.long_inputs =
        if options.flag("truncate") == Some(false) { LongInputs::Keep } else { LongInputs::Cut };
    choices.truncate_side = options.choice("truncateSide", &SIDES)?;
    choices.pair_strategy = options.choice("pairStrategy", &STRATEGIES)?.unwrap_or_default();
    choices.stride = options.number("stride");
    choices.pad_id = options.number("padId").map(|id| id as u32);
    choices.pad_side = options.choice("padSide", &SIDES)?;
    choices.pad_to_multiple = options.number("padToMultiple");
    choices.pad_to = options.number("padTo");
    Ok(choices)
}

fn reworded(error: impl Into<tok::Error>) -> JsError {
    match error.into() {
        tok::Error::Choice(error) => JsError::new(&error.worded(camel_case)),
        error => error.into(),
    }
}

fn inputs(texts: &[String]) -> Vec<Input<'_>> {
    texts.iter().map(|text| Input::Text(text)).collect()
}

#[wasm_bindgen]
impl Inner {
    pub fn encode_batch(
        &self,
        texts: Vec<String>,
        seconds: Option<Vec<String>>,
        options: &Options,
    ) -> Result<InnerBatch, JsError> {
        let has_type_ids = options.flag("typeIds").unwrap_or_else(|| self.0.spec().takes_type_ids());
        let has_position_ids = options.flag("positionIds") == Some(true);
        let shape = choices(options)?.options(&self.0).map_err(reworded)?;
        let shape = shape.encode(options.encoding()).type_ids(has_type_ids).position_ids(has_position_ids);
        let encoder = BatchEncoder::new(&self.0, shape).map_err(reworded)?;
        let (rows, _) = encoder.encode_inputs(&inputs(&texts), seconds.as_deref().map(inputs).as_deref())?;
        let batch = encoder.pad::<i64>(&rows, 0, rows.len(), None)?;
        Ok(InnerBatch {
            width: batch.width,
            input_ids: batch.input_ids,
            attention_mask: batch.attention_mask,
            type_ids: has_type_ids.then_some(batch.type_ids),
            position_ids: has_position_ids.then_some(batch.position_ids),
            inputs: (0..rows.len()).map(|row| rows.input(row)).collect(),
            dropped: (0..rows.len()).map(|row| rows.dropped(row)).collect(),
        })
    }
}
