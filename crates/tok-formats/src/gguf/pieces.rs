//! The two kinds that come from SentencePiece models.

use tok_pipeline::spec::*;

use super::header::Header;
use super::roles::Roles;
use super::tokens::Tokens;
use crate::convert::marker_decoders;
use crate::error::Fault;

const ADDS_SPACE: &str = "tokenizer.ggml.add_space_prefix";

pub(super) fn read_bpe(header: &Header, tokens: &Tokens) -> Result<(Spec, Roles), Fault> {
    let roles = Roles { unk: Some(0), bos: Some(1), eos: Some(2), add_bos: true, ..Roles::default() };
    let roles = roles.overruled(header, tokens)?;
    // llama.cpp merges into these like any other, and what it matches whole is an added token.
    let kinds = tokens.kinds.iter().map(|&kind| match kind {
        PieceKind::Unused | PieceKind::UserDefined => PieceKind::Normal,
        kind => kind,
    });
    let pieces =
        Pieces { vocab: tokens.vocab.clone(), scores: tokens.scores.clone(), kinds: kinds.collect() };
    let mut spec = Spec::new(Model::SentencePieceBpe(pieces));
    let mut rules = SentencePieceNormalizer::default();
    (rules.add_dummy_prefix, rules.remove_extra_whitespaces) =
        (header.flag(ADDS_SPACE)?.unwrap_or(true), false);
    spec.decoders = Some(marker_decoders(rules.add_dummy_prefix));
    spec.normalizers.push(Normalizer::SentencePiece(rules));
    spec.template = roles.template()?;
    Ok((spec, roles))
}

/// Whether no token, known or unknown, can reach across the start of a word. Words can then be cached.
fn keeps_words_apart(vocab: &Vocab) -> bool {
    let has_inner_marker = |text: &[u8]| text.windows(3).skip(1).any(|bytes| bytes == "▁".as_bytes());
    vocab.id("▁").is_some() && !vocab.iter().any(|(_, text)| has_inner_marker(text))
}

/// llama.cpp adds scores in `f64`, as tokenizer.json's Unigram does, behind SentencePiece's normalizer.
pub(super) fn read_unigram(header: &Header, tokens: &Tokens) -> Result<(Spec, Roles), Fault> {
    let roles = Roles { pad: Some(0), eos: Some(1), unk: Some(2), add_eos: true, ..Roles::default() };
    let roles = roles.overruled(header, tokens)?;
    let scored = || tokens.kinds.iter().zip(&tokens.scores);
    let normal = scored().filter(|(kind, _)| **kind == PieceKind::Normal);
    let lowest = normal.map(|(_, &score)| score).fold(0.0, f32::min);
    let scores = scored().map(|(kind, &score)| match kind {
        PieceKind::Normal | PieceKind::Unused => score,
        PieceKind::UserDefined => 0.0,
        _ => lowest,
    });
    // Text that only normalizes to a control token must not give it.
    let is_control = |id: u32| tokens.kinds[id as usize] == PieceKind::Control && tokens.is_added(id);
    let matched =
        tokens.vocab.iter().map(|(id, text)| (Some(id) == roles.unk || !is_control(id)).then_some(text));
    let mut spec = Spec::new(Model::Unigram {
        vocab: Vocab::with_holes(matched).map_err(|error| error.to_string())?,
        scores: scores.map(f64::from).collect(),
        unknown: roles.unk,
        byte_fallback: false,
    });

    let mut rules = SentencePieceNormalizer::default();
    rules.charsmap = header.bytes("tokenizer.ggml.precompiled_charsmap")?.unwrap_or_default().to_vec();
    rules.remove_extra_whitespaces = header.flag("tokenizer.ggml.remove_extra_whitespaces")?.unwrap_or(false);
    // Where it merges spaces, llama.cpp puts one before every word, the first too.
    rules.add_dummy_prefix = header.flag(ADDS_SPACE)?.unwrap_or(false) || rules.remove_extra_whitespaces;
    spec.decoders = Some(marker_decoders(rules.add_dummy_prefix));
    if header.flag("tokenizer.ggml.normalizer.nfc")? == Some(true) {
        spec.normalizers.push(Normalizer::Form(Form::Nfc));
    }
    if keeps_words_apart(spec.model.vocab()) {
        spec.splitters.push(Splitter::Metaspace { marker: '▁', prepend: Prepend::Never, split: true });
    }
    spec.normalizers.push(Normalizer::SentencePiece(rules));
    spec.template = roles.template()?;
    Ok((spec, roles))
}
