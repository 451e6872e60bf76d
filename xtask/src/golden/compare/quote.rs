//! Messages that show where two answers differ.

use std::fmt::Debug;

use anyhow::{Result, bail};

use super::reference::{Answer, Input};

/// Fails at the first token where two lists differ. `answer` tells where that token is in the input.
pub fn same_tokens<T: PartialEq + Debug>(
    what: &str,
    input: &Input,
    answer: &Answer,
    ours: &[T],
    theirs: &[T],
) -> Result<()> {
    let Some(token) = (0..ours.len().max(theirs.len())).find(|&i| ours.get(i) != theirs.get(i)) else {
        return Ok(());
    };
    let position = answer.offsets.get(token).map_or(input.text.len(), |offsets| offsets.0);
    let [ours, theirs] = [ours, theirs].map(|all| &all[token..all.len().min(token + 5)]);
    bail!(
        "{}: from token {token} (byte {position}) our {what} are {ours:?}, not {theirs:?}",
        quote(input, position)
    )
}

/// The input for a message: whole if it is short, and otherwise the part around `position`.
pub fn quote(input: &Input, position: usize) -> String {
    let mut quoted = excerpt(&input.text, position);
    if let Some(pair) = &input.pair {
        quoted = format!("{quoted} with the pair {}", excerpt(pair, position));
    }
    if input.template { quoted } else { quoted + " without the template" }
}

pub fn excerpt(text: &str, position: usize) -> String {
    if text.len() <= 200 {
        return format!("{text:?}");
    }
    let near = text.char_indices().filter(|(at, _)| at.abs_diff(position.min(text.len())) < 60);
    format!("{:?} (around byte {position} of {})", near.map(|(_, c)| c).collect::<String>(), text.len())
}
