//! BPE with a list of merges, over bytes or over characters.

use ahash::AHashSet;
use tok_pipeline::byte_level;
use tok_pipeline::spec::*;

use super::header::Header;
use super::pre_tokenizers::{self, Alphabet, PreTokenizer, split};
use super::roles::Roles;
use super::tokens::Tokens;
use crate::convert::marker_decoders;
use crate::error::{Fault, PatternFault, quoted};
use crate::json::MergeResolver;
use crate::known;

pub(super) fn read(
    header: &Header,
    tokens: &Tokens,
    name: &str,
    pattern: Option<&str>,
) -> Result<(Spec, Roles), PatternFault> {
    let mut pre =
        pre_tokenizers::named(name).or(pattern.map(|_| PreTokenizer::default())).ok_or_else(|| {
            PatternFault::Missing(format!(
                "the GGUF file names a pre-tokenizer that isn't known: {}; give the pattern: {}",
                quoted(name),
                known::PATTERNS
            ))
        })?;
    if let Some(pattern) = pattern {
        pre.splitters = vec![Splitter::Tiktoken(known::pattern(pattern)?.into())];
    }
    let mut roles =
        Roles { add_bos: pre.add_bos, add_sep: pre.add_sep, ..Roles::default() }.overruled(header, tokens)?;
    roles.add_bos |= pre.always_bos;

    let merges = read_merges(header, &tokens.vocab)?;
    let mut options = BpeOptions::default();
    options.whole_piece_first = pre.whole_piece_first;
    let prepend = match (header.text("tokenizer.ggml.metaspace.prepend_scheme")?, pre.alphabet) {
        (None | Some("never"), _) => Prepend::Never,
        (Some("first"), Alphabet::Marked) => Prepend::First,
        (Some(other), _) => {
            return Err(format!("the prepend scheme {} is not supported here", quoted(other)).into());
        }
    };
    let (vocab, decoders) = match pre.alphabet {
        Alphabet::Bytes => {
            pre.splitters.extend(around_missing_bytes(&tokens.vocab)?);
            pre.splitters.push(Splitter::ByteLevel { add_prefix_space: false, split: false });
            (without_look_alikes(tokens, &merges)?, vec![Decoder::ByteLevel])
        }
        Alphabet::Marked => {
            options.byte_fallback = true;
            pre.splitters.insert(0, Splitter::Metaspace { marker: '▁', prepend, split: false });
            (tokens.vocab.clone(), marker_decoders(prepend == Prepend::First))
        }
        Alphabet::Plain => {
            options.unknown = roles.unk;
            (tokens.vocab.clone(), vec![Decoder::Fuse])
        }
    };
    let mut spec = Spec::new(Model::Bpe { vocab, merges, options, dropout: 0.0 });
    (spec.normalizers, spec.splitters, spec.decoders) = (pre.normalizers, pre.splitters, Some(decoders));
    spec.template = roles.template()?;
    Ok((spec, roles))
}

/// Of two merges of one pair, the first counts.
fn read_merges(header: &Header, vocab: &Vocab) -> Result<Vec<Merge>, Fault> {
    let lines = header.strings("tokenizer.ggml.merges")?.ok_or("the GGUF file has a BPE with no merges")?;
    let (mut resolver, mut seen, mut merges) = (MergeResolver::new(vocab, ""), AHashSet::new(), Vec::new());
    for line in lines.map(String::from_utf8_lossy) {
        // The first token may itself be a space. A line with no second token never applies.
        if let Some((at, _)) = line.match_indices(' ').find(|&(at, _)| at > 0) {
            let merge = resolver.resolve(&line[..at], &line[at + 1..])?;
            merges.extend(seen.insert((merge.left, merge.right)).then_some(merge));
        }
    }
    Ok(merges)
}

/// A byte with no token is dropped, but only after it has kept its neighbours apart.
fn around_missing_bytes(vocab: &Vocab) -> Result<Option<Splitter>, Fault> {
    let is_missing = |byte: &u8| vocab.id(byte_level::encode(&[*byte])).is_none();
    if is_missing(&b' ') {
        return Err("its pre-tokenizer is one for bytes, and its vocabulary is not byte-level".into());
    }
    let missing: String = (0..0x80).filter(is_missing).map(|byte| format!(r"\x{{{byte:X}}}")).collect();
    Ok((!missing.is_empty()).then(|| split(&format!("[{missing}]"), Behavior::Removed)))
}

/// An added token such as `ö` is text, and would be decoded as a byte if the model had it too.
fn without_look_alikes(tokens: &Tokens, merges: &[Merge]) -> Result<Vocab, Fault> {
    let mut is_merged = vec![false; tokens.vocab.len()];
    for id in merges.iter().flat_map(|merge| [merge.left, merge.right, merge.result]) {
        is_merged[id as usize] = true;
    }
    let is_look_alike = |id: u32, text: &[u8]| {
        let can_occur = |bytes: Vec<u8>| matches!(bytes[..], [..0xC0 | 0xC2..0xF5]);
        !is_merged[id as usize]
            && !text.is_ascii()
            && tokens.is_added(id)
            && byte_level::decode(text).is_some_and(|bytes| !can_occur(bytes))
    };
    Vocab::with_holes(tokens.vocab.iter().map(|(id, text)| (!is_look_alike(id, text)).then_some(text)))
        .map_err(|error| error.to_string())
}
