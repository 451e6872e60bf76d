//! tok-generate on a real instruct model: chats, penalties and log-probabilities against transformers, constraints, and
//! prompts that are sliced or reused.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tok_batch::generate::Config;
use tok_generate::{Finish, Generator, Prompt, Update};

use super::Run;
use crate::models::SMOLLM2;
use crate::{cache, process, torch};

/// The results, and how many tokens were reused. Each request comes a step after the one before.
fn answers(config: Config, requests: &[Value]) -> Result<(Vec<Update>, u64)> {
    let mut generator = Generator::load(&SMOLLM2.folder()?.to_string_lossy(), None, config)?;
    let (mut results, mut requests) = (BTreeMap::<u64, Update>::new(), requests.iter());
    while requests.len() > 0 || !generator.is_idle() {
        if let Some(request) = requests.next() {
            let (prompt, options) = Prompt::from_json(&request.to_string(), "prompt")?;
            generator.submit(&prompt, &options)?;
        }
        generator.step().into_iter().for_each(|update| results.entry(update.uid).or_default().append(update));
    }
    Ok((results.into_values().collect(), generator.stats().reused_tokens))
}

fn ask(question: &str, mut keys: Value) -> Value {
    (keys["messages"], keys["logprobs"]) = (json!([{"role": "user", "content": question}]), 3.into());
    keys
}

pub fn run(run: &mut Run) -> Result<()> {
    run.check("transformers", || {
        let requests = [
            ask("What is the capital of France?", json!({"max_new_tokens": 16})),
            ask("What is the capital of France?", json!({"max_new_tokens": 16, "min_new_tokens": 14})),
            ask("Say la la la.", json!({"max_new_tokens": 16, "repetition_penalty": 1.8, "logit_bias": {"198": -9.0, "28": 4.0}})),
            ask("Name a colour.", json!({"max_new_tokens": 10, "beams": 3, "repetition_penalty": 1.5, "min_new_tokens": 6})),
        ];
        let mut python = Command::new(torch::python()?);
        python.arg(cache::workspace().join("xtask/python/answers.py")).arg(SMOLLM2.folder()?);
        let printed = process::output(python.args(requests.iter().map(Value::to_string)))?;
        ensure!(printed.lines().count() == requests.len(), "not one answer for each request");
        for (line, ours) in printed.lines().zip(answers(Generator::config(), &requests)?.0) {
            let (ids, logprobs): (Vec<u32>, Vec<f32>) = serde_json::from_str(line)?;
            ensure!(ours.ids == ids, "{ours:?} should have the ids {ids:?}");
            let own = Vec::from_iter(ours.logprobs.iter().flatten().map(|it| it.logprob));
            let are_close = own.iter().zip(&logprobs).all(|(a, b)| (a - b).abs() < 1e-3);
            ensure!(own.len() == ids.len() && are_close, "the log-probabilities are {own:?}, not {logprobs:?}");
        }
        Ok(format!("{} chats have its ids and log-probabilities", requests.len()))
    });
    run.check("slices", || {
        let story = "The keeper counts the lights, and writes each in a ledger. ".repeat(12);
        let questions =
            ["Hi!".to_owned(), format!("{story}Who counts?"), format!("{story}What is counted, and where?")];
        let requests = questions.map(|it| ask(&it, json!({"max_new_tokens": 8, "min_new_tokens": 8})));
        let (sliced, reused) = answers(Generator::config().prefill_chunk(97), &requests)?;
        ensure!(
            reused > 150 && sliced == answers(Config::new(), &requests)?.0,
            "the results differ, with {reused} reused"
        );
        Ok(format!("with {reused} tokens reused, the log-probabilities are the same to the bit"))
    });
    run.check("constraints", || {
        let properties = json!({"city": {"type": "string", "maxLength": 12}, "size": {"type": "integer", "minimum": 3, "maximum": 40}});
        let schema = json!({"type": "object", "properties": properties, "required": ["city", "size"], "additionalProperties": false});
        let requests = [0, 1, 2].map(|seed| ask("Name a city.", json!({"json_schema": schema, "temperature": 2, "seed": seed})));
        for result in answers(Generator::config(), &requests)?.0 {
            let value: Value = serde_json::from_str(&result.text).context(result.text.clone())?;
            let is_valid = value["city"].as_str().is_some_and(|it| it.chars().count() <= 12)
                && value["size"].as_u64().is_some_and(|it| (3..=40).contains(&it));
            ensure!(result.finish == Some(Finish::Eos) && is_valid, "{result:?} is not valid");
        }
        Ok(format!("{} sampled answers satisfy their schema", requests.len()))
    });
    Ok(())
}
