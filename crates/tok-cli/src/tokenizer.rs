//! The options that choose a tokenizer and say how it treats special tokens.

use std::path::{Path, PathBuf};

use anyhow::Result;
use tok::formats::{LoadOptions, Loaded};
use tok::{EncodeOptions, Tokenizer};

use crate::files::{self, Use};

#[derive(clap::Args)]
pub struct TokenizerArgs {
    /// A built-in name (such as o200k_base or cl100k_base), an OpenAI model's name (such as gpt-4o), a file, a model
    /// folder or a hub id (owner/name, perhaps with @revision)
    #[arg(short, long, value_name = "NAME", default_value = "o200k_base")]
    tokenizer: PathBuf,
    #[command(flatten)]
    load: LoadArgs,
}

impl TokenizerArgs {
    pub fn load(&self) -> Result<Tokenizer> {
        Ok(self.open()?.tokenizer)
    }

    pub fn open(&self) -> Result<Loaded> {
        self.open_for(Use::Plain)
    }

    pub fn open_for(&self, usage: Use) -> Result<Loaded> {
        self.load.open_for(&self.tokenizer, usage)
    }
}

#[derive(clap::Args, Default)]
pub struct LoadArgs {
    /// How to split text for a rank file that isn't a well-known one, or a GGUF file whose pre-tokenizer isn't: gpt2,
    /// cl100k, llama3, qwen, qwen3.5, o200k, tekken, kimi, or a regular expression
    #[arg(long, value_name = "PATTERN")]
    pattern: Option<String>,
}

impl LoadArgs {
    pub fn open(&self, source: &Path) -> Result<Loaded> {
        self.open_for(source, Use::Plain)
    }

    pub fn open_for(&self, source: &Path, usage: Use) -> Result<Loaded> {
        let options =
            self.pattern.iter().fold(LoadOptions::new(), |options, pattern| options.pattern(pattern));
        let loaded = tok::formats::load_with(source, &options)?;
        files::reads(&loaded.files, usage)?;
        // A model's vocab.json and its tokenizer.json hold one tokenizer.
        let folder = tok_files::parent(source).join("");
        if source.is_file() && folder.join("tokenizer_config.json").exists() {
            let siblings = tok::formats::files_replaced(&folder);
            if siblings.iter().any(|sibling| sibling.file_name() == source.file_name()) {
                files::reads(siblings, usage)?;
            }
        }
        Ok(loaded)
    }
}

#[derive(clap::Args)]
pub struct SpecialTokenArgs {
    /// Leave out the tokens that the template puts around the text
    #[arg(long)]
    no_special_tokens: bool,
    /// Treat the text of special tokens as plain text, for input that isn't trusted
    #[arg(long)]
    split_special_tokens: bool,
}

impl SpecialTokenArgs {
    pub fn options(&self) -> EncodeOptions {
        EncodeOptions::new()
            .add_special_tokens(!self.no_special_tokens)
            .split_special_tokens(self.split_special_tokens)
    }
}

/// The error from a batch of one text, without its place in the batch.
pub fn unbatched(error: tok::Error) -> tok::Error {
    if let tok::Error::InBatch { error, .. } = error { *error } else { error }
}

/// The ids of one document. A long one is shared among the threads.
pub fn ids(tokenizer: &Tokenizer, text: &str, options: &EncodeOptions) -> Result<Vec<u32>> {
    let mut ids = Vec::with_capacity(text.len() / 3);
    tokenizer.encode_parallel_into(text, options, &mut ids)?;
    Ok(ids)
}
