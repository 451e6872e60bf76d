//! tok-lm's models by name.

use std::path::Path;

use tok_batch::generate::Config;
use tok_lm::Model;
use tok_pipeline::Tokenizer;

use crate::{Error, Generator};

impl Generator<Model> {
    /// The usual limits for tok-lm's models: prompts enter 128 tokens at a time, and 4,096 of their tokens are remembered.
    pub fn config() -> Config {
        Config::new().prefill_chunk(128).prefix_cache_tokens(4096)
    }

    /// Loads a GPT-2 or Llama model from a folder or a hub id, with its own tokenizer unless one is given.
    ///
    /// # Errors
    /// [`Error::Load`] if either can't be loaded, and as for [`new`](Self::new).
    pub fn load(name: &str, tokenizer: Option<Tokenizer>, config: Config) -> Result<Self, Error> {
        let path = Path::new(name);
        let model = if path.is_dir() {
            Model::load(path).map_err(|error| error.to_string())
        } else if path.exists() || path.is_absolute() || name.starts_with('.') {
            Err(format!("{name} is not a folder: a model is the folder that holds config.json, or a hub id"))
        } else {
            Model::load_with(|file| tok_formats::hub::fetch(name, file))
                .map_err(|error| format!("{name} is not a folder, and can't be loaded from the hub: {error}"))
        };
        let model = model.map_err(Error::Load)?;
        let tokenizer = tokenizer.map_or_else(|| tok_formats::load(name), Ok);
        let generator =
            Self::new(model.clone(), tokenizer.map_err(|it| Error::Load(it.to_string()))?, config)?;
        Ok(model.generation_config().into_iter().fold(generator, Self::model_defaults))
    }
}
