//! Folds a pipeline's last rewrite into BPE's vocabulary, so that the model runs on the text's own bytes.
//!
//! ```text
//! ByteLevel   " cat" → "Ġcat" → the token `Ġcat`      folded: " cat" → the token ` cat`
//! Metaspace   " cat" → "▁cat" → the token `▁cat`      folded: " cat" → the token ` cat`
//! ```

use tok_models::{BpeOptions, Vocab};
use tok_normalize::{Normalizer, Scope};

use super::escaping::Escaping;
use super::report::{Reason, Report};
use super::stage::Stage;
use crate::spec::{Model, PieceKind, Spec, Splitter};
use crate::{Error, byte_level};

/// What the engine's model has in place of a stage.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fold {
    Nothing,
    /// Spelling bytes in GPT-2's alphabet.
    Bytes,
    /// Writing spaces as this character.
    Marker(char),
}

impl Fold {
    /// The fold for a spec's `stages`, and those that are then left.
    pub(super) fn choose(spec: &Spec, stages: &[Stage], report: &mut Report) -> (Self, Vec<Stage>) {
        if !matches!(spec.model, Model::Bpe { .. } | Model::SentencePieceBpe(_)) {
            return (Self::Nothing, stages.to_vec());
        }
        let folded = match spec.splitters.last() {
            Some(Splitter::ByteLevel { .. }) => {
                without_spelling(spec, stages).map(|rest| (Self::Bytes, rest.to_vec()))
            }
            _ => without_marker(&spec.model, stages),
        };
        report.note("BPE on the text's own bytes", folded).unwrap_or_else(|| (Self::Nothing, stages.to_vec()))
    }

    /// The tokens as the folded model has them.
    pub(super) fn vocab(self, vocab: &Vocab) -> Result<Vocab, Error> {
        let tokens = (0..vocab.len() as u32).map(|id| vocab.token(id));
        Ok(match self {
            Self::Nothing => vocab.clone(),
            Self::Bytes => Vocab::with_holes(tokens.map(|token| byte_level::decode(token?)))?,
            Self::Marker(marker) => {
                let marker = marker.to_string();
                let mut bytes = Vec::new();
                let lengths: Vec<_> =
                    tokens.map(|token| Some(push_swapped(token?, marker.as_bytes(), &mut bytes))).collect();
                Vocab::from_joined(bytes, lengths)?
            }
        })
    }
}

/// Appends `token` with its markers and its spaces swapped, and returns its new length. A token with a space could
/// never match, and with a marker it still can't.
fn push_swapped(mut token: &[u8], marker: &[u8], out: &mut Vec<u8>) -> usize {
    let start = out.len();
    while let [byte, rest @ ..] = token {
        let is_marker = *byte == marker[0] && token.starts_with(marker);
        match *byte {
            _ if is_marker => out.push(b' '),
            b' ' => out.extend_from_slice(marker),
            byte => out.push(byte),
        }
        token = if is_marker { &token[marker.len()..] } else { rest };
    }
    out.len() - start
}

/// The stages that leave spaces as they are, and turn the text's own markers into spaces too.
fn without_marker(model: &Model, stages: &[Stage]) -> Result<(Fold, Vec<Stage>), Reason> {
    let Escaping { mut before, marker, splitter } = Escaping::of(stages)?;
    let text = marker.to_string();
    let is_ordinary = |id: u32| {
        model.pieces().is_none_or(|pieces| pieces.kinds.get(id as usize) == Some(&PieceKind::Normal))
    };
    if splitter.is_some() {
        return Err("a splitter comes after the markers");
    } else if matches!(model, Model::Bpe { options, .. } if !takes_plain_chars(options)) {
        return Err("the model adds a prefix or a suffix, looks up whole pieces, or is over bytes");
    } else if marker.is_ascii()
        || !model.vocab().iter().any(|(id, token)| token == text.as_bytes() && is_ordinary(id))
    {
        // Byte fallback would spell a space otherwise than the marker, and its tokens' names are in ASCII.
        return Err("the marker is not a token beyond ASCII");
    } else if model.vocab().iter().any(|(_, token)| token.len() > 1024 && token.contains(&b' ')) {
        return Err("a token with spaces would grow too long");
    }
    before.push(Stage::Rewrite(Normalizer::replace(&text, " ")));
    Ok((Fold::Marker(marker), before))
}

fn has_affixes(options: &BpeOptions) -> bool {
    !options.continuing_prefix.is_empty() || !options.end_of_word_suffix.is_empty() || options.separate_suffix
}

fn takes_plain_chars(options: &BpeOptions) -> bool {
    !(options.bytes || options.whole_piece_first || has_affixes(options))
}

/// The stages without the one that spells bytes in that alphabet. It must be the last, since a splitter after it sees
/// the alphabet's characters: Falcon's takes the `²` that spells the byte 0xB2 for a digit.
fn without_spelling<'a>(spec: &Spec, stages: &'a [Stage]) -> Result<&'a [Stage], Reason> {
    let [rest @ .., Stage::Rewrite(spelling)] = stages else {
        return Err("ByteLevel is not the last stage");
    };
    // These characters have every byte that UTF-8 uses.
    let code_points = (0..0xC0).chain((0xC0..0x800).step_by(0x40)).chain((0x800..0x10000).step_by(0x1000));
    let sample: String = code_points
        .chain([0x10000, 0x40000, 0x80000, 0xC0000, 0x100000])
        .filter_map(char::from_u32)
        .collect();
    if spelling.properties().scope != Scope::Char
        || !spelling.normalize(&sample).is_ok_and(|spelled| spelled == byte_level::encode(sample.as_bytes()))
    {
        return Err("the last stage doesn't spell bytes in GPT-2's alphabet");
    }
    let Model::Bpe { options, vocab, .. } = &spec.model else {
        return Err("the model is not BPE with a list of merges");
    };
    if options.bytes || options.byte_fallback || has_affixes(options) {
        return Err("the model adds a prefix or a suffix, or has a byte alphabet of its own");
    }
    // Folding leaves out the tokens that no bytes spell.
    if options.unknown.is_some_and(|id| vocab.token(id).and_then(byte_level::decode).is_none()) {
        return Err("the unknown token is not spelled in that alphabet");
    }
    Ok(rest)
}
