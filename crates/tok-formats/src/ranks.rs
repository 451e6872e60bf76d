//! tiktoken's rank files: on each line a token in base64, a space, and its rank.

use std::fmt::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use tok_pipeline::spec::{Spec, Vocab};

use crate::error::{PatternFault, quoted};
use crate::{known, text};

/// How Whisper's file spells its token of no bytes, which would otherwise leave the line with one field.
const EMPTY_TOKEN: &str = "=";

/// Appends the line's token to `bytes`, and returns its rank.
pub(crate) fn parse_line(line: &str, bytes: &mut Vec<u8>) -> Option<u64> {
    let (token, rank) = line.trim_ascii().split_once([' ', '\t'])?;
    if token != EMPTY_TOKEN {
        BASE64_STANDARD.decode_vec(token, bytes).ok()?;
    }
    rank.trim_ascii_start().parse().ok()
}

pub(crate) fn read(text: &str, pattern: Option<&str>) -> Result<Spec, PatternFault> {
    let (mut bytes, mut entries) = (Vec::with_capacity(text.len() / 2), Vec::new());
    for (number, line) in text::lines(text).filter(|(_, line)| !line.trim_ascii().is_empty()) {
        let start = bytes.len();
        let rank = parse_line(line, &mut bytes).ok_or_else(|| {
            format!(
                "line {number}: {} is not a token in base64 and its rank; is the file cut short?",
                quoted(line)
            )
        })?;
        if rank > u64::from(Vocab::MAX_ID) {
            return Err(
                format!("line {number}: the rank {rank} is above the limit of {}", Vocab::MAX_ID).into()
            );
        }
        entries.push((start..bytes.len(), rank as u32));
    }
    let vocab = Vocab::new(entries.into_iter().map(|(range, rank)| (&bytes[range], rank)))
        .map_err(|error| error.to_string())?;
    match (known::by_content(&vocab, pattern.is_some()), pattern.map(known::pattern).transpose()?) {
        (Some(known), pattern) => Ok(known.spec(vocab, pattern)),
        (None, Some(pattern)) => Ok(known::ranks_spec(vocab, pattern, Vec::new())),
        (None, None) => Err(PatternFault::Missing(format!(
            "a rank file holds no split pattern, and these {} ranks are not a well-known set (or are one, cut short); \
             give the pattern: {}",
            vocab.iter().count(),
            known::PATTERNS
        ))),
    }
}

pub(crate) fn write(vocab: &Vocab) -> Vec<u8> {
    let mut text = String::new();
    for (rank, token) in vocab.iter() {
        match token {
            [] => text.push_str(EMPTY_TOKEN),
            _ => BASE64_STANDARD.encode_string(token, &mut text),
        }
        let _ = writeln!(text, " {rank}");
    }
    text.into_bytes()
}
