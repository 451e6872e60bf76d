//! The forward passes and the searches against transformers, on the tiny models that record.py makes.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tok_batch::generate::{
    Beam, Config, Contrastive, EarlyStopping, LmAdapter, LmInput, Request, Search, SeqBatchScheduler,
};
use tok_lm::Model;

const MODELS: [&str; 3] = ["gpt2", "gpt2-f16", "llama-bf16-shards"];

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tiny").join(name)
}

fn cases(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(folder(name).join("cases.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn list<T: serde::de::DeserializeOwned>(value: &Value) -> Vec<T> {
    serde_json::from_value(value.clone()).unwrap()
}

fn request(case: &Value) -> Request {
    let number = |key: &str| case[key].as_f64().unwrap();
    let search = if case.get("num_beams").is_some() {
        let stopping = match case["early_stopping"] {
            Value::Bool(true) => EarlyStopping::Always,
            Value::Bool(false) => EarlyStopping::Heuristic,
            _ => EarlyStopping::Never,
        };
        let beam = Beam::new(number("num_beams") as usize).length_penalty(number("length_penalty") as f32);
        beam.early_stopping(stopping).into()
    } else if case.get("top_k").is_some() {
        Contrastive::new(number("top_k") as usize, number("penalty_alpha") as f32).into()
    } else {
        Search::Greedy
    };
    Request::new(list(&case["prompt"])).search(search).max_new_tokens(14)
}

#[test]
fn continuations_equal_those_of_transformers_at_any_batch_size() {
    for name in MODELS {
        let (model, cases) = (Model::load(folder(name)).unwrap(), cases(name));
        for max_batch in [1, 5, 64] {
            let mut scheduler =
                SeqBatchScheduler::new(model.clone(), Config::new().max_batch(max_batch)).unwrap();
            for (uid, case) in (0..).zip(&cases) {
                scheduler.add_request(uid, request(case)).unwrap();
            }
            scheduler.increment_forward(usize::MAX);
            let outputs = scheduler.collect_results();
            assert_eq!(outputs.len(), cases.len());
            for output in outputs {
                let case = &cases[output.uid as usize];
                assert_eq!(output.ids, list::<u32>(&case["ids"]), "{name} at batch size {max_batch}: {case}");
            }
        }
    }
}

#[test]
fn logits_equal_those_of_transformers_in_one_pass_or_two() {
    for name in MODELS {
        let mut model = Model::load(folder(name)).unwrap();
        let case = &cases(name)[0];
        let (ids, expected) = (list::<u32>(&case["prompt"]), list::<f32>(&case["logits"]));
        let (positions, mask): (Vec<u32>, _) = ((0..ids.len() as u32).collect(), vec![1; ids.len()]);
        let input = |start: usize, end: usize| {
            let mut input = LmInput::default();
            (input.rows, input.past_columns, input.columns) = (1, start, end - start);
            (input.ids, input.positions, input.mask) =
                (&ids[start..end], &positions[start..end], &mask[..end]);
            input
        };
        let whole = model.forward(&input(0, ids.len())).unwrap();
        let start = model.forward(&input(0, 50)).unwrap();
        let mut rest = input(50, ids.len());
        (rest.past, rest.past_rows) = (&start.cache, &[0]);
        for logits in [whole.logits, model.forward(&rest).unwrap().logits] {
            assert_eq!(logits.len(), expected.len());
            assert!(logits.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-4), "{name}: {logits:?}");
        }
    }
}

#[test]
fn malformed_input_is_an_error() {
    let mut model = Model::load(folder("gpt2")).unwrap();
    let mut error = |ids: &[u32], positions: &[u32], mask: &[u8], past_columns| {
        let mut input = LmInput::default();
        (input.rows, input.columns, input.past_columns) = (1, 1, past_columns);
        (input.ids, input.positions, input.mask) = (ids, positions, mask);
        model.forward(&input).unwrap_err().to_string()
    };
    assert!(error(&[24], &[0], &[1], 0).contains("outside the vocabulary"));
    assert!(error(&[0], &[128], &[1], 0).contains("past the model's maximum"));
    assert!(error(&[0], &[0], &[0], 0).contains("ends in padding"));
    assert!(error(&[0, 1], &[0], &[1], 0).contains("[rows, columns]"));
    assert!(error(&[0], &[1], &[1, 1], 1).contains("past is incomplete"));
}
