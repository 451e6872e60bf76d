//! The stages of a pipeline, and the general path: a spec's stages just as its file states them.

use tok_normalize::{Charsmap, Normalizer, SentencePieceOptions, UnicodeVersion};
use tok_pretokenize::{Behavior, Dialect, Splitter, patterns};

use super::added::Added;
use super::stored_pattern;
use crate::spec::{self, Pattern, PieceKind, Prepend, SentencePieceNormalizer, Spec};
use crate::{Error, Mode};

#[derive(Clone)]
pub(super) enum Stage {
    Rewrite(Normalizer),
    /// A rewrite too. When it deletes the first characters of a text, the reference takes the next for the first,
    /// and that decides where Metaspace prepends.
    Charsmap(Normalizer),
    Prefix(Prefix),
    /// Matches the added tokens that are matched in normalized text.
    Added,
    Split(Splitter),
}

/// Puts a character before a piece, unless it already starts with one of `unless`.
#[derive(Clone)]
pub(super) struct Prefix {
    pub(super) with: char,
    pub(super) prepend: Normalizer,
    pub(super) unless: Vec<char>,
    /// Only before a piece that starts where the caller's text does.
    pub(super) only_first: bool,
}

impl Stage {
    pub(super) fn prefix(with: char, unless: impl Into<Vec<char>>, only_first: bool) -> Self {
        let prepend = Normalizer::prepend(&with.to_string());
        Self::Prefix(Prefix { with, prepend, unless: unless.into(), only_first })
    }

    /// Whether its result depends on where its piece stands in the text, so that it can't go behind a cache.
    pub(super) fn depends_on_place(&self) -> bool {
        matches!(self, Self::Prefix(Prefix { only_first: true, .. }))
    }

    pub(super) fn normalizer(&self) -> Option<&Normalizer> {
        if let Self::Rewrite(normalizer) | Self::Charsmap(normalizer) = self {
            Some(normalizer)
        } else {
            None
        }
    }

    pub(super) fn splitter(&self) -> Option<&Splitter> {
        if let Self::Split(splitter) = self { Some(splitter) } else { None }
    }
}

/// `splitter` on the code that `mode` asks for.
pub(super) fn splitter_for(splitter: Splitter, mode: Mode) -> Splitter {
    match mode {
        Mode::Fast => splitter,
        Mode::Portable => splitter.portable(),
        Mode::Reference => splitter.plain(),
    }
}

fn for_mode(normalizer: Normalizer, mode: Mode) -> Normalizer {
    if mode == Mode::Reference { normalizer.plain() } else { normalizer }
}

pub(crate) fn replacer(spec: &Spec, pattern: &Pattern, with: &str) -> Result<Normalizer, Error> {
    Ok(match pattern {
        Pattern::Literal(text) => Normalizer::replace(text, with),
        Pattern::Regex(regex) => match Normalizer::replace_regex(regex, with) {
            Err(_) if spec.keeps_refused_patterns => {
                Normalizer::replace_unchecked_regex(&stored_pattern::translate(regex), with)?
            }
            checked => checked?,
        },
    })
}

fn regex_splitter(spec: &Spec, regex: &str, dialect: Dialect, behavior: Behavior) -> Result<Splitter, Error> {
    Ok(match Splitter::regex(regex, dialect, behavior) {
        Err(_) if spec.keeps_refused_patterns => match dialect {
            Dialect::Oniguruma => {
                Splitter::unchecked_regex(&stored_pattern::translate(regex), dialect, behavior)?
            }
            _ => Splitter::unchecked_regex(regex, dialect, behavior)?,
        },
        checked => checked?,
    })
}

/// One for each of the spec's.
pub(super) fn normalizers(spec: &Spec, mode: Mode) -> Result<Vec<Normalizer>, Error> {
    let build = |normalizer: &spec::Normalizer| -> Result<Normalizer, Error> {
        Ok(match normalizer {
            spec::Normalizer::Form(form) => Normalizer::form_in(*form, UnicodeVersion::V9),
            spec::Normalizer::LatestForm(form) => Normalizer::form(*form),
            spec::Normalizer::Lowercase => Normalizer::lowercase(),
            spec::Normalizer::StripMarks => Normalizer::strip_marks(),
            spec::Normalizer::Bert(options) => Normalizer::bert(*options),
            spec::Normalizer::Nmt => Normalizer::nmt(),
            spec::Normalizer::Strip { left, right } => Normalizer::strip(*left, *right),
            spec::Normalizer::Replace(pattern, with) => replacer(spec, pattern, with)?,
            spec::Normalizer::Prepend(prefix) => Normalizer::prepend(prefix),
            spec::Normalizer::ByteLevel => Normalizer::byte_level(),
            spec::Normalizer::Charsmap(bytes) => Normalizer::charsmap(Charsmap::new(bytes)?),
            spec::Normalizer::SentencePiece(options) => sentencepiece(options, user_defined(spec))?,
            spec::Normalizer::Custom(custom) => Normalizer::custom(custom.0.clone()),
        })
    };
    spec.normalizers.iter().map(|normalizer| Ok(for_mode(build(normalizer)?, mode))).collect()
}

/// The pieces that SentencePiece's normalizer leaves alone.
fn user_defined(spec: &Spec) -> Vec<String> {
    let model = if let spec::Model::Renumbered { model, .. } = &spec.model { model } else { &spec.model };
    let pieces = model.pieces().into_iter().flat_map(|pieces| pieces.of_kind(PieceKind::UserDefined));
    pieces.map(|(_, piece)| String::from_utf8_lossy(piece).into_owned()).collect()
}

pub(crate) fn sentencepiece(
    options: &SentencePieceNormalizer,
    user_defined: Vec<String>,
) -> Result<Normalizer, Error> {
    Ok(Normalizer::sentencepiece(SentencePieceOptions {
        charsmap: (!options.charsmap.is_empty()).then(|| Charsmap::new(&options.charsmap)).transpose()?,
        add_dummy_prefix: options.add_dummy_prefix,
        remove_extra_whitespaces: options.remove_extra_whitespaces,
        escape_whitespaces: options.escape_whitespaces,
        whitespace_as_suffix: options.whitespace_as_suffix,
        user_defined,
    }))
}

pub(super) fn in_file_order(
    spec: &Spec,
    normalizers: &[Normalizer],
    added: &Added,
    mode: Mode,
) -> Result<Vec<Stage>, Error> {
    let rewrite = |(spec, normalizer): (_, &Normalizer)| match spec {
        &spec::Normalizer::Charsmap(_) => Stage::Charsmap(normalizer.clone()),
        _ => Stage::Rewrite(normalizer.clone()),
    };
    let mut stages: Vec<Stage> = spec.normalizers.iter().zip(normalizers).map(rewrite).collect();
    if mode != Mode::Reference && spec.marks_start_exactly() && !added.has_normalized() {
        // It comes to the same as a space before the text, ahead of the one rewrite that the word cache can wait for.
        stages.insert(stages.len() - 1, Stage::prefix(' ', [], true));
        return Ok(stages);
    }
    stages.extend(added.has_normalized().then_some(Stage::Added));
    for splitter in &spec.splitters {
        stages.extend(lower(spec, splitter)?.into_iter().map(|stage| match stage {
            Stage::Split(splitter) => Stage::Split(splitter_for(splitter, mode)),
            Stage::Rewrite(normalizer) => Stage::Rewrite(for_mode(normalizer, mode)),
            stage => stage,
        }));
    }
    Ok(stages)
}

/// The splits and rewrites that a splitter consists of.
pub(super) fn lower(spec: &Spec, splitter: &spec::Splitter) -> Result<Vec<Stage>, Error> {
    Ok(vec![Stage::Split(match splitter {
        spec::Splitter::Pattern { pattern, behavior, invert } => {
            let splitter = match pattern {
                Pattern::Literal(text) => Splitter::literal(text, *behavior),
                Pattern::Regex(regex) => regex_splitter(spec, regex, Dialect::Oniguruma, *behavior)?,
            };
            if *invert { splitter.inverted() } else { splitter }
        }
        spec::Splitter::Tiktoken(regex) => {
            regex_splitter(spec, regex, Dialect::Tiktoken, Behavior::Removed)?.inverted()
        }
        spec::Splitter::Whitespace => Splitter::whitespace(),
        spec::Splitter::WordsAndSymbols => Splitter::words_and_symbols(),
        spec::Splitter::Bert => Splitter::bert(),
        spec::Splitter::Punctuation(behavior) => Splitter::punctuation(*behavior),
        spec::Splitter::Digits { individual: true } => Splitter::digits(Behavior::Isolated),
        spec::Splitter::Digits { individual: false } => Splitter::digits(Behavior::Contiguous),
        spec::Splitter::FixedLength(chars) => Splitter::fixed_length(*chars)?,
        spec::Splitter::Scripts => Splitter::scripts(),
        spec::Splitter::Custom(custom) => Splitter::custom(custom.0.clone()),
        spec::Splitter::ByteLevel { add_prefix_space, split } => {
            let prefix = add_prefix_space.then(|| Stage::prefix(' ', [' '; 2], false));
            let split =
                split.then(|| Splitter::regex(patterns::GPT2, Dialect::Oniguruma, Behavior::Isolated));
            let split = split.transpose()?.map(Stage::Split);
            return Ok([prefix, split, Some(Stage::Rewrite(Normalizer::byte_level()))]
                .into_iter()
                .flatten()
                .collect());
        }
        &spec::Splitter::Metaspace { marker, prepend, split } => {
            let escape = Stage::Rewrite(Normalizer::replace(" ", &marker.to_string()));
            let prefix = (prepend != Prepend::Never)
                .then(|| Stage::prefix(marker, [marker; 2], prepend == Prepend::First));
            let split =
                split.then(|| Stage::Split(Splitter::literal(&marker.to_string(), Behavior::MergedWithNext)));
            return Ok([Some(escape), prefix, split].into_iter().flatten().collect());
        }
    })])
}
