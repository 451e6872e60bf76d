//! The stages of a pipeline, and the general path: a spec's stages just as its file states them.

use tok_normalize::{Charsmap, Normalizer, SentencePieceOptions, UnicodeVersion};
use tok_pretokenize::{Behavior, Dialect, Scanner, Splitter, patterns};

use super::added::Added;
use super::plan::Border;
use crate::spec::{self, Pattern, PieceKind, Prepend, SentencePieceNormalizer, Spec};
use crate::{Error, Mode};

pub(super) enum Stage {
    Rewrite(Normalizer),
    /// A rewrite too. When it deletes the first characters of a text, the reference takes the next for the first,
    /// and that decides where Metaspace prepends.
    Charsmap(Normalizer),
    /// Prepends, unless the piece already starts with one of `unless`.
    Lead {
        prepend: Normalizer,
        unless: [char; 2],
        only_at_origin: bool,
    },
    /// Matches the added tokens that are matched in normalized text.
    Added,
    Split(Splitter),
    /// Splits, and looks each piece up in the cache. The later stages run only on a miss.
    SplitCached(Splitter),
    /// The same with a scanner, a block at a time.
    ScanCached(Scanner, Border),
}

impl Stage {
    pub(super) fn lead(with: char, unless: [char; 2], only_at_origin: bool) -> Self {
        Self::Lead { prepend: Normalizer::prepend(&with.to_string()), unless, only_at_origin }
    }

    pub(super) fn needs_origin(&self) -> bool {
        matches!(self, Self::Lead { only_at_origin: true, .. })
    }

    pub(super) fn shortcut(&self, is_first: bool) -> Option<String> {
        match self {
            Self::Split(splitter) => splitter.scanner().map(|scanner| format!("{} scanner", scanner.name())),
            Self::SplitCached(_) => Some("word cache".into()),
            Self::ScanCached(scanner, _) => {
                Some(format!("{} scanner, {}word cache", scanner.name(), if is_first { "raw-" } else { "" }))
            }
            _ => None,
        }
    }
}

fn for_mode(normalizer: Normalizer, mode: Mode) -> Normalizer {
    if mode == Mode::Reference { normalizer.plain() } else { normalizer }
}

pub(crate) fn replacer(pattern: &Pattern, with: &str) -> Result<Normalizer, Error> {
    Ok(match pattern {
        Pattern::Literal(text) => Normalizer::replace(text, with),
        Pattern::Regex(regex) => Normalizer::replace_regex(regex, with)?,
    })
}

/// One for each of the spec's.
pub(super) fn normalizers(spec: &Spec, mode: Mode) -> Result<Vec<Normalizer>, Error> {
    let build = |normalizer: &spec::Normalizer| -> Result<Normalizer, Error> {
        Ok(match normalizer {
            spec::Normalizer::Form(form) => Normalizer::form_in(*form, UnicodeVersion::V9),
            spec::Normalizer::Lowercase => Normalizer::lowercase(),
            spec::Normalizer::StripMarks => Normalizer::strip_marks(),
            spec::Normalizer::Bert(options) => Normalizer::bert(*options),
            spec::Normalizer::Nmt => Normalizer::nmt(),
            spec::Normalizer::Strip { left, right } => Normalizer::strip(*left, *right),
            spec::Normalizer::Replace(pattern, with) => replacer(pattern, with)?,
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
pub(super) fn user_defined(spec: &Spec) -> Vec<String> {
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

/// With `folded`, the last rewrite, which spells bytes in GPT-2's alphabet, is left out.
pub(super) fn in_file_order(
    spec: &Spec,
    normalizers: &[Normalizer],
    added: &Added,
    mode: Mode,
    folded: bool,
) -> Result<Vec<Stage>, Error> {
    let rewrite = |(spec, normalizer): (_, &Normalizer)| match spec {
        &spec::Normalizer::Charsmap(_) => Stage::Charsmap(normalizer.clone()),
        _ => Stage::Rewrite(normalizer.clone()),
    };
    let mut stages: Vec<Stage> = spec.normalizers.iter().zip(normalizers).map(rewrite).collect();
    stages.extend(added.has_normalized().then_some(Stage::Added));
    for splitter in &spec.splitters {
        stages.extend(lower(splitter)?.into_iter().map(|stage| match stage {
            Stage::Split(splitter) if mode == Mode::Reference => Stage::Split(splitter.plain()),
            Stage::Rewrite(normalizer) => Stage::Rewrite(for_mode(normalizer, mode)),
            stage => stage,
        }));
    }
    if folded {
        stages.pop();
    }
    Ok(stages)
}

/// The splits and rewrites that a splitter consists of.
pub(super) fn lower(splitter: &spec::Splitter) -> Result<Vec<Stage>, Error> {
    Ok(vec![Stage::Split(match splitter {
        spec::Splitter::Pattern { pattern, behavior, invert } => {
            let splitter = match pattern {
                Pattern::Literal(text) => Splitter::literal(text, *behavior),
                Pattern::Regex(regex) => Splitter::regex(regex, Dialect::Oniguruma, *behavior)?,
            };
            if *invert { splitter.inverted() } else { splitter }
        }
        spec::Splitter::Tiktoken(regex) => {
            Splitter::regex(regex, Dialect::Tiktoken, Behavior::Removed)?.inverted()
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
            let lead = add_prefix_space.then(|| Stage::lead(' ', [' '; 2], false));
            let split = split.then_some(Stage::Split(Splitter::regex(
                patterns::GPT2,
                Dialect::Oniguruma,
                Behavior::Isolated,
            )?));
            return Ok([lead, split, Some(Stage::Rewrite(Normalizer::byte_level()))]
                .into_iter()
                .flatten()
                .collect());
        }
        &spec::Splitter::Metaspace { marker, prepend, split } => {
            let escape = Stage::Rewrite(Normalizer::replace(" ", &marker.to_string()));
            let lead = (prepend != Prepend::Never)
                .then(|| Stage::lead(marker, [marker; 2], prepend == Prepend::First));
            let split =
                split.then(|| Stage::Split(Splitter::literal(&marker.to_string(), Behavior::MergedWithNext)));
            return Ok([Some(escape), lead, split].into_iter().flatten().collect());
        }
    })])
}
