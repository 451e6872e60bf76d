//! From the input's documents to requests.

use std::sync::mpsc::{self, Receiver};

use anyhow::Result;
use indicatif::ProgressBar;
use serde_json::Value;
use tok_corpus::Layout;
use tok_generate::{Options, Prompt};

use super::messages::said;
use super::session::Submission;
use crate::input::{InputArgs, place};

/// Reads on another thread, so that running requests go on while a pipe is silent. With a `history`, each text is a
/// user's message after it.
pub fn in_background(
    input: InputArgs,
    defaults: Options,
    history: Option<Vec<Value>>,
) -> Receiver<Result<Submission>> {
    let (sender, receiver) = mpsc::sync_channel(256);
    std::thread::spawn(move || {
        let field = input.field.as_deref().unwrap_or("prompt");
        let request = |text: &str, is_json: bool| {
            let (prompt, options) = match is_json {
                true => Prompt::from_json(text, field)?,
                false => (Prompt::Text(text.into()), Options::default()),
            };
            let prompt = match (prompt, &history) {
                (Prompt::Text(text), Some(history)) => said(history, &text)?,
                (prompt, _) => prompt,
            };
            Ok((prompt, options.or(&defaults)))
        };
        let outcome = input.readers(ProgressBar::hidden()).try_for_each(|reader| -> Result<()> {
            for block in reader? {
                let block = block?;
                for record in block.records() {
                    let record = record?;
                    let place = place(&block, &record);
                    let request = request(&record.text, block.layout() == Layout::Jsonl);
                    sender.send(Ok(Submission { place, request }))?;
                }
            }
            Ok(())
        });
        // Sending fails only once the command has ended.
        if let Err(error) = outcome {
            let _ = sender.send(Err(error));
        }
    });
    receiver
}
