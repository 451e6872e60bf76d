//! The mutator `paraphrase(model=NAME)`: rewriting with a local instruct model.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use serde_json::json;
use tok_chat::{Chat, ChatOptions, Dialogue};
use tok_lm::Model;
use tok_mutators::{Arguments, Draft, Rewriter};

use crate::{Error, Finish, Generator, Options, Prompt, Update};

const INSTRUCTION: &str = "Rewrite the message in other words. Keep its meaning, and don't answer it.";
/// A small model answers the message unless it is shown what to do.
const DEMONSTRATIONS: [(&str, &str); 3] = [
    ("Can you book me a table for two?", "Could you reserve a table for two people?"),
    ("Yes, that works.", "Yes, that's fine."),
    ("I want a large pizza with olives.", "I'd like a large olive pizza."),
];

struct Paraphraser {
    generator: Mutex<Generator<Model>>,
    /// The user's own instruction, which the demonstrations may not fit.
    instruction: Option<String>,
    temperature: f32,
}

/// Loads a model for that mutator. Pass it to [`tok_mutators::Registry::load_models_with`].
///
/// # Errors
/// If the temperature is negative, or the model can't be loaded or has no chat template.
pub fn load(name: &str, arguments: &Arguments<'_>) -> Result<Box<dyn Rewriter>, tok_mutators::Error> {
    let temperature: f32 = arguments.get("temperature")?;
    if !(0.0..f32::INFINITY).contains(&temperature) {
        return Err(arguments.invalid(format!("temperature={temperature} is not a number of 0 or more")));
    }
    let load = || -> Result<_, Error> {
        let tokenizer = tok_formats::load(name).map_err(|error| Error::Load(error.to_string()))?;
        let chat = Chat::new(&tokenizer, ChatOptions::new())?;
        Ok(Generator::load(name, Some(tokenizer), Generator::config())?.chat(chat))
    };
    let generator =
        load().map_err(|error| tok_mutators::Error::other(format!("paraphrase: model={name}: {error}")))?;
    let instruction = arguments.text("prompt").map(String::from);
    Ok(Box::new(Paraphraser { generator: Mutex::new(generator), instruction, temperature }))
}

impl Paraphraser {
    fn submit(&self, generator: &mut Generator<Model>, draft: &Draft) -> Result<u64, Error> {
        let ask = |text| json!({"role": "user", "content": format!("Rewrite: {text}")});
        let mut messages =
            vec![json!({"role": "system", "content": self.instruction.as_deref().unwrap_or(INSTRUCTION)})];
        for (text, rewritten) in DEMONSTRATIONS.into_iter().filter(|_| self.instruction.is_none()) {
            messages.extend([ask(text), json!({"role": "assistant", "content": rewritten})]);
        }
        messages.push(ask(&draft.text));
        let options = Options {
            max_new_tokens: Some(16 + 2 * generator.tokenizer().encode(&draft.text)?.len()),
            temperature: Some(self.temperature),
            top_p: Some(0.9),
            seed: Some(draft.seed),
            ..Options::default()
        };
        generator.submit(&Prompt::Chat(Dialogue::from_json(&json!(messages).to_string())?), &options)
    }

    fn run(&self, drafts: &mut [Draft]) -> Result<(), Error> {
        let mut generator = self.generator.lock().unwrap_or_else(PoisonError::into_inner);
        let uids: Vec<u64> =
            drafts.iter().map(|it| self.submit(&mut generator, it)).collect::<Result<_, _>>()?;
        let mut answers = BTreeMap::<u64, Update>::new();
        while !generator.is_idle() {
            generator
                .step()
                .into_iter()
                .for_each(|update| answers.entry(update.uid).or_default().append(update));
        }
        for (draft, Update { text, finish, .. }) in
            drafts.iter_mut().zip(uids.iter().map(|uid| &answers[uid]))
        {
            match (finish, &Vec::from_iter(text.trim().lines())[..]) {
                (Some(Finish::Failed(why)), _) => {
                    let start: String = draft.text.chars().take(60).collect();
                    return Err(Error::Request(format!("paraphrase: {start:?}: {why}")));
                }
                (Some(Finish::Eos), [line]) => draft.text = (*line).to_owned(),
                // A model that runs on, or says nothing, has given no paraphrase.
                _ => {}
            }
        }
        Ok(())
    }
}

impl Rewriter for Paraphraser {
    fn rewrite(&self, drafts: &mut [Draft]) -> Result<(), tok_mutators::Error> {
        self.run(drafts).map_err(tok_mutators::Error::other)
    }

    fn batch_size(&self) -> usize {
        16
    }
}
