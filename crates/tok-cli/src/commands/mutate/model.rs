//! `paraphrase(model=NAME)`: rewriting with a local instruct model, through the scheduler.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use serde_json::json;
use tok::{DecodeOptions, Tokenizer};
use tok_batch::generate::{Config, Finish, Request, Sampling, SeqBatchScheduler};
use tok_chat::{Chat, ChatOptions, Dialogue};
use tok_lm::Model;
use tok_mutators::{Arguments, Draft, Error, Rewriter};

const BATCH: usize = 8;
const INSTRUCTION: &str = "Rewrite the message in other words. Keep its meaning, and don't answer it.";
/// A small model answers the message unless it is shown what to do.
const DEMONSTRATIONS: [(&str, &str); 3] = [
    ("Can you book me a table for two?", "Could you reserve a table for two people?"),
    ("Yes, that works.", "Yes, that's fine."),
    ("I want a large pizza with olives.", "I'd like a large olive pizza."),
];

struct Paraphraser {
    scheduler: Mutex<SeqBatchScheduler<Model>>,
    tokenizer: Tokenizer,
    chat: Chat,
    /// The user's own instruction, which the demonstrations may not fit.
    instruction: Option<String>,
    temperature: f32,
}

pub fn load(name: &str, arguments: &Arguments<'_>) -> Result<Box<dyn Rewriter>, Error> {
    let temperature: f32 = arguments.get("temperature")?;
    if !(0.0..f32::INFINITY).contains(&temperature) {
        return Err(arguments.invalid(format!("temperature={temperature} is not a number of 0 or more")));
    }
    let load = || -> Result<Paraphraser> {
        let tokenizer = tok::load(name)?;
        let chat = Chat::new(&tokenizer, ChatOptions::new().generation_prompt(true))?;
        let model = match Path::new(name) {
            folder if folder.is_dir() => Model::load(folder)?,
            _ => Model::load_with(|file| tok::formats::hub::fetch(name, file))?,
        };
        let scheduler = Mutex::new(SeqBatchScheduler::new(model, Config::new().max_batch(BATCH))?);
        let instruction = arguments.text("prompt").map(String::from);
        Ok(Paraphraser { scheduler, tokenizer, chat, instruction, temperature })
    };
    Ok(Box::new(load().with_context(|| format!("paraphrase: model={name}")).map_err(Error::other)?))
}

impl Paraphraser {
    fn request(&self, draft: &Draft) -> Result<Request> {
        let ask = |text| json!({"role": "user", "content": format!("Rewrite: {text}")});
        let mut messages =
            vec![json!({"role": "system", "content": self.instruction.as_deref().unwrap_or(INSTRUCTION)})];
        for (text, rewritten) in DEMONSTRATIONS.into_iter().filter(|_| self.instruction.is_none()) {
            messages.extend([ask(text), json!({"role": "assistant", "content": rewritten})]);
        }
        messages.push(ask(&draft.text));
        let prompt = self.chat.encode(&Dialogue::from_json(&json!(messages).to_string())?)?;
        let request =
            Request::new(prompt.ids()).max_new_tokens(16 + 2 * self.tokenizer.encode(&draft.text)?.len());
        let sampling = Sampling::new(draft.seed).temperature(self.temperature).top_p(0.9);
        Ok(if self.temperature > 0.0 { request.search(sampling) } else { request })
    }

    fn run(&self, drafts: &mut [Draft]) -> Result<()> {
        let mut scheduler = self.scheduler.lock().unwrap_or_else(PoisonError::into_inner);
        for (draft, uid) in drafts.iter().zip(0..) {
            scheduler.add_request(uid, self.request(draft)?)?;
        }
        while !scheduler.is_idle() {
            scheduler.increment_forward(16);
        }
        for output in scheduler.collect_results() {
            let draft = &mut drafts[output.uid as usize];
            if let Finish::Failed(error) = &output.finish {
                bail!("paraphrase: {:?}: {error}", draft.text.chars().take(60).collect::<String>());
            }
            let mut answer = String::new();
            self.tokenizer.decode_into(
                &output.ids,
                &DecodeOptions::new().skip_special_tokens(true),
                &mut answer,
            )?;
            // A model that runs on, or says nothing, has given no paraphrase.
            if let (Finish::Eos, [line]) = (&output.finish, &answer.trim().lines().collect::<Vec<_>>()[..]) {
                draft.text = (*line).to_owned();
            }
        }
        Ok(())
    }
}

impl Rewriter for Paraphraser {
    fn rewrite(&self, drafts: &mut [Draft]) -> Result<(), Error> {
        self.run(drafts).map_err(Error::other)
    }

    fn batch_size(&self) -> usize {
        2 * BATCH
    }
}
