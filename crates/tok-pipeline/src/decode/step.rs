//! The decoders, and what those that see one token at a time do to it.

use std::borrow::Cow;

use tok_normalize::{Normalizer, Scope};

use crate::Error;
use crate::engine::{Engine, replacer, sentencepiece};
use crate::spec::{self, Decoder, Pattern, PieceKind, Prepend, Spec};

pub(super) enum Step {
    /// Always first: the tokens are raw bytes, and are joined into one.
    RawBytes,
    /// Always first. `lead` is how many `▁` are dropped from the start of the text.
    SentencePiece {
        unknown_surface: String,
        lead: usize,
    },
    ByteLevel,
    ByteFallback,
    Fuse,
    /// Puts a space between tokens.
    Join,
    WordPiece {
        prefix: String,
        cleanup: bool,
    },
    Metaspace {
        marker: char,
        drop_in_first: bool,
    },
    Suffix(String),
    Ctc {
        pad: String,
        word_delimiter: String,
        cleanup: bool,
    },
    ReplaceChar(char, String),
    Replace(Normalizer),
    /// A rewrite that sees across no space, so that text up to one can be passed on.
    ByWord(Normalizer),
    Strip {
        content: char,
        start: usize,
        stop: usize,
    },
}

pub(super) fn compile(spec: &Spec) -> Result<Vec<Step>, Error> {
    let mut steps = Vec::new();
    match &spec.decoders {
        _ if spec.model.is_over_bytes() => steps.push(Step::RawBytes),
        None => steps.push(Step::Join),
        Some(_) => {}
    }
    for decoder in spec.decoders.iter().flatten().cloned() {
        steps.push(match decoder {
            Decoder::ByteLevel => Step::ByteLevel,
            Decoder::ByteFallback => Step::ByteFallback,
            Decoder::Fuse => Step::Fuse,
            Decoder::WordPiece { prefix, cleanup } => Step::WordPiece { prefix, cleanup },
            Decoder::Metaspace { marker, prepend } => {
                Step::Metaspace { marker, drop_in_first: prepend != Prepend::Never }
            }
            Decoder::Suffix(suffix) => Step::Suffix(suffix),
            Decoder::Ctc { pad, word_delimiter, cleanup } => Step::Ctc { pad, word_delimiter, cleanup },
            Decoder::Strip { content, start, stop } => Step::Strip { content, start, stop },
            Decoder::Replace(Pattern::Literal(from), to) if from.chars().count() == 1 => {
                Step::ReplaceChar(from.parse().unwrap_or_default(), to)
            }
            Decoder::Replace(pattern, to) => Step::Replace(replacer(spec, &pattern, &to)?),
            Decoder::Denormalize(options) => {
                let plain = !(options.add_dummy_prefix || options.remove_extra_whitespaces);
                let rules = sentencepiece(&options, Vec::new())?;
                if plain && rules.properties().scope != Scope::Text {
                    Step::ByWord(rules)
                } else {
                    Step::Replace(rules)
                }
            }
            Decoder::SentencePiece { .. } if !steps.is_empty() || spec.model.pieces().is_none() => {
                return Err(Error::Spec(
                    "SentencePiece's decoder must come first, and needs a SentencePiece model".into(),
                ));
            }
            Decoder::SentencePiece { unknown_surface } => {
                let lead = spec.normalizers.iter().find_map(|normalizer| match normalizer {
                    spec::Normalizer::SentencePiece(options) if options.remove_extra_whitespaces => {
                        Some(usize::MAX)
                    }
                    spec::Normalizer::SentencePiece(options) => Some(options.add_dummy_prefix.into()),
                    _ => None,
                });
                Step::SentencePiece { unknown_surface, lead: lead.unwrap_or(0) }
            }
        });
    }
    Ok(steps)
}

/// A token as the chain gets it.
pub(super) struct Source<'a> {
    pub(super) bytes: &'a [u8],
    /// An added token whose text is not in GPT-2's alphabet, however it looks.
    pub(super) literal: bool,
    /// An added token counts as an ordinary piece.
    pub(super) kind: PieceKind,
    pub(super) special: bool,
}

impl<'a> Source<'a> {
    #[inline]
    pub(super) fn of(engine: &'a Engine, id: u32) -> Option<Self> {
        let model = &engine.spec.model;
        if let Some(added) = engine.added.get(id) {
            return Some(Self {
                bytes: added.content.as_bytes(),
                literal: engine.added.literal.contains(&id),
                kind: PieceKind::Normal,
                special: added.special,
            });
        }
        let kind = model
            .pieces()
            .and_then(|pieces| pieces.kinds.get(id as usize))
            .copied()
            .unwrap_or(PieceKind::Normal);
        Some(Self { bytes: model.vocab().token(id)?, literal: false, kind, special: false })
    }
}

/// The byte that a token such as `<0xE2>` stands for.
pub(super) fn fallback_byte(token: &[u8]) -> Option<u8> {
    let digits = token.strip_prefix(b"<0x")?.strip_suffix(b">").filter(|digits| digits.len() == 2)?;
    u8::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}

/// Takes out the spaces that splitting put before punctuation and contractions.
fn clean_up(text: String) -> String {
    let joined = [" .", " ?", " !", " ,", " ' ", " n't", " 'm", " do not", " 's", " 've", " 're"];
    joined.into_iter().fold(text, |text, spaced| match spaced {
        _ if !text.contains(spaced) => text,
        " do not" => text.replace(spaced, " don't"),
        _ => text.replace(spaced, spaced.trim()),
    })
}

impl Step {
    /// What this step makes of a token, for the steps that need no more than to know whether it is the first.
    /// A suffix is taken to be followed by another token.
    pub(super) fn rewrite<'t>(&self, token: &'t str, is_first: bool) -> Result<Cow<'t, str>, Error> {
        Ok(match self {
            Self::Join if !is_first => [" ", token].concat().into(),
            Self::WordPiece { prefix, cleanup } => {
                let text = if is_first {
                    token.to_owned()
                } else {
                    token.strip_prefix(prefix).map_or_else(|| [" ", token].concat(), str::to_owned)
                };
                // Everything that is cleaned up has one of these in it.
                let may_change =
                    *cleanup && (text.contains(['.', '?', '!', ',', '\'']) || text.contains(" do not"));
                if may_change { clean_up(text) } else { text }.into()
            }
            Self::Metaspace { marker, drop_in_first } => {
                token.replace(*marker, if is_first && *drop_in_first { "" } else { " " }).into()
            }
            Self::Suffix(suffix) => token.replace(suffix, " ").into(),
            Self::Ctc { pad, word_delimiter, cleanup: true } => {
                clean_up(token.replace(pad, "")).replace(word_delimiter, " ").into()
            }
            Self::Ctc { pad, .. } => token.replace(pad, "").into(),
            Self::ReplaceChar(from, to) => token.replace(*from, to).into(),
            Self::Replace(replacer) | Self::ByWord(replacer) => replacer.normalize(token)?,
            &Self::Strip { content, start, stop } => {
                let token = (0..start.min(token.len()))
                    .fold(token, |token, _| token.strip_prefix(content).unwrap_or(token));
                (0..stop.min(token.len()))
                    .fold(token, |token, _| token.strip_suffix(content).unwrap_or(token))
                    .into()
            }
            _ => token.into(),
        })
    }
}
