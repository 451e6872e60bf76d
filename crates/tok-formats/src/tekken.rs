//! Mistral's tekken.json: ranks and a pattern, with the first ids kept for special tokens.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use tok_pipeline::spec::{AddedToken, Spec, Vocab};

use crate::error::{Fault, quoted};
use crate::{json, known};

#[derive(Deserialize)]
struct File<'a> {
    config: Config,
    #[serde(borrow)]
    vocab: Vec<Entry<'a>>,
    special_tokens: Option<Vec<Special>>,
}

#[derive(Deserialize)]
struct Config {
    pattern: String,
    default_vocab_size: u32,
    default_num_special_tokens: u32,
}

#[derive(Deserialize)]
struct Entry<'a> {
    rank: u32,
    #[serde(borrow)]
    token_bytes: Cow<'a, str>,
}

#[derive(Deserialize)]
struct Special {
    rank: u32,
    token_str: String,
}

/// The special tokens of a file that lists none.
const FIRST_SPECIALS: &str = "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] \
    [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] \
    [/SYSTEM_PROMPT] [TOOL_CONTENT]";

pub(crate) fn read(text: &str) -> Result<Spec, Fault> {
    let File { config, vocab, special_tokens } = json::parse(text)?;
    let (size, shift) = (config.default_vocab_size, config.default_num_special_tokens);
    if size > Vocab::MAX_ID || shift > size.min(100_000) || vocab.len() < (size - shift) as usize {
        let ranks = vocab.len();
        return Err(format!(
            "config asks for {size} ids of which {shift} are special, and the file has {ranks} ranks"
        ));
    }

    // The file lists more ranks than the model uses.
    let used = vocab.iter().filter(|entry| entry.rank < size - shift).map(|entry| {
        let not_base64 = |_| format!("rank {}: {} is not base64", entry.rank, quoted(&entry.token_bytes));
        Ok((BASE64_STANDARD.decode(&*entry.token_bytes).map_err(not_base64)?, entry.rank + shift))
    });
    let vocab = Vocab::new(used.collect::<Result<Vec<_>, Fault>>()?).map_err(|error| error.to_string())?;

    let mut specials: Vec<_> =
        (0..shift).map(|id| AddedToken::special(&format!("<SPECIAL_{id}>"), id)).collect();
    let usual = || {
        (0..shift)
            .zip(FIRST_SPECIALS.split(' '))
            .map(|(rank, text)| Special { rank, token_str: text.into() })
            .collect()
    };
    for Special { rank, token_str } in special_tokens.unwrap_or_else(usual) {
        let outside = || {
            format!(
                "the special token {} has the rank {rank}, past the {shift} kept for them",
                quoted(&token_str)
            )
        };
        specials.get_mut(rank as usize).ok_or_else(outside)?.content = token_str.clone();
    }
    Ok(known::ranks_spec(vocab, &config.pattern, specials))
}
