//! Decides whether GPT-2's alphabet can be folded into the vocabulary, so that BPE runs on the text's own bytes.

use tok_normalize::Scope;

use super::report::Reason;
use super::stage::Stage;
use crate::byte_level;
use crate::spec::{Model, Spec, Splitter};

/// The stages without the one that spells bytes in that alphabet. It must be the last, since a splitter after it sees
/// the alphabet's characters: Falcon's takes the `²` that spells the byte 0xB2 for a digit.
pub(super) fn without_spelling<'a>(spec: &Spec, stages: &'a [Stage]) -> Result<&'a [Stage], Reason> {
    let (Some(Splitter::ByteLevel { .. }), [rest @ .., Stage::Rewrite(spelling)]) =
        (spec.splitters.last(), stages)
    else {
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
    let has_affixes = !options.continuing_prefix.is_empty() || !options.end_of_word_suffix.is_empty();
    if options.bytes || options.byte_fallback || options.separate_suffix || has_affixes {
        return Err("the model adds a prefix or a suffix, or has a byte alphabet of its own");
    }
    // Folding leaves out the tokens that no bytes spell.
    if options.unknown.is_some_and(|id| vocab.token(id).and_then(byte_level::decode).is_none()) {
        return Err("the unknown token is not spelled in that alphabet");
    }
    Ok(rest)
}
