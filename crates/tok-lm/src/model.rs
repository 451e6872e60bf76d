//! Loading a model by its config.json.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};
use tok_batch::generate::{LmAdapter, LmInfo, LmInput, LmOutput, ModelError, Tensor};

use crate::network::Network;
use crate::weights::{Weights, read_json};
use crate::{Error, gpt2, llama};

/// A GPT-2 or Llama model. Clones share the weights. It runs on the current rayon thread pool.
///
/// ```
/// use tok_batch::generate::{Config, Request, SeqBatchScheduler};
///
/// let model = tok_lm::Model::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tiny/gpt2"))?;
/// let mut scheduler = SeqBatchScheduler::new(model, Config::new())?;
/// scheduler.add_request(0, Request::new([3, 1, 4]).max_new_tokens(5).end_tokens([]))?;
/// assert_eq!(scheduler.increment_forward(usize::MAX).len(), 5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Model(Arc<Network>, Option<Arc<str>>);

impl Model {
    /// Loads the model in a folder.
    ///
    /// # Errors
    /// If a file is missing or damaged, or config.json asks for an architecture or a setting that isn't implemented.
    pub fn load(folder: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_with(|file| {
            let path = folder.as_ref().join(file);
            if path.is_file() { Ok(path) } else { Err(format!("there is no file {}", path.display())) }
        })
    }

    /// The files in a folder that are the model's.
    pub fn files(folder: &Path) -> Vec<PathBuf> {
        let is_own = |name: &str| {
            name.contains(".safetensors") || matches!(name, "config.json" | "generation_config.json")
        };
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries
            .filter(|entry| is_own(&entry.file_name().to_string_lossy()))
            .map(|entry| entry.path())
            .collect()
    }

    /// Loads a model whose files `fetch` finds, or downloads, by name.
    ///
    /// # Errors
    /// As for [`load`](Self::load).
    pub fn load_with<E: Display>(mut fetch: impl FnMut(&str) -> Result<PathBuf, E>) -> Result<Self, Error> {
        let mut locate = |file: &str| {
            fetch(file).map_err(|reason| Error::Missing(format!("can't get the model's {file}: {reason}")))
        };
        let path = locate("config.json")?;
        let config: Map<String, Value> = read_json(&path)?;
        // Old GPT-2 files name no type.
        let implied = if config.contains_key("n_embd") { "gpt2" } else { "missing" };
        let mut network = match config.get("model_type").and_then(Value::as_str).unwrap_or(implied) {
            "gpt2" => gpt2::load(&read_json(&path)?, &Weights::open(&mut locate)?)?,
            "llama" => llama::load(&read_json(&path)?, &Weights::open(&mut locate)?)?,
            other => return Err(Error::config("model_type", other, "gpt2 or llama")),
        };
        let generation: Option<Map<String, Value>> =
            locate("generation_config.json").ok().map(|path| read_json(&path)).transpose()?;
        let own_ends = generation.as_ref().and_then(|it| it.get("eos_token_id")).filter(|it| !it.is_null());
        if let Some(value) = own_ends.or(config.get("eos_token_id")) {
            let ids =
                u32::deserialize(value).map(|id| Some(vec![id])).or_else(|_| Option::deserialize(value));
            let ids = ids.map_err(|_| Error::config("eos_token_id", value, "an id or a list of ids"))?;
            network.info.end_tokens = ids.unwrap_or_default();
        }
        // Padding is skipped rather than computed, so no amount of it is worth streaming the weights again.
        network.info.pass_cost = usize::MAX;
        Ok(Self(Arc::new(network), generation.map(|keys| Value::Object(keys).to_string().into())))
    }

    /// Its generation_config.json, if it has one. Only the end tokens are taken from there.
    pub fn generation_config(&self) -> Option<&str> {
        self.1.as_deref()
    }
}

impl LmAdapter for Model {
    type Tensor = Tensor;

    fn info(&self) -> LmInfo {
        self.0.info.clone()
    }

    fn forward(&mut self, input: &LmInput<'_, Tensor>) -> Result<LmOutput<Tensor>, ModelError> {
        // From inside the pool, each of the many small parallel loops starts without a thread handoff.
        Ok(rayon::scope(|_| self.0.forward(input))?)
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("info", &self.0.info).field("layers", &self.0.layers).finish()
    }
}
