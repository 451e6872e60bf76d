//! Each kind's stages, and the model that goes between them.

use tok_models::train::{self, Monitor, Options, WordCounts};
use tok_pretokenize::patterns;

use super::config::byte_pieces;
use super::words::{MARKER, Words};
use super::{Config, Kind, WordBoundary};
use crate::spec::*;
use crate::{Error, Tokenizer, byte_level};

/// How a kind's text is cut into words. Byte-level words stay raw.
pub(super) fn words(config: &Config) -> Result<Words, Error> {
    // The engine finds where raw text can be cut only for a BPE that knows the marker.
    let vocab = Vocab::from_tokens(config.options.reserved.iter().map(String::as_str).chain(["▁"]))?;
    let mut options = BpeOptions::default();
    options.unknown = config.unknown();
    let mut spec = stages(config, Model::Bpe { vocab, merges: Vec::new(), options, dropout: 0.0 });
    if config.is_on_raw_text() {
        // Here each stretch between special tokens may start with a marker, which lets a long text be cut anywhere.
        spec.splitters.clear();
        spec.normalizers.insert(spec.normalizers.len() - 1, Normalizer::Prepend("▁".into()));
    }
    spec.splitters.pop_if(|splitter| matches!(splitter, Splitter::ByteLevel { .. }));
    Ok(Words { tokenizer: Tokenizer::new(spec)?, raw: config.is_on_raw_text() })
}

/// Fails if the user's pattern would leave most of `sample`, whitespace aside, without ids.
pub(super) fn check_pattern(config: &Config, words: &Words, sample: &str) -> Result<(), Error> {
    let Some(pattern) = &config.pattern else { return Ok(()) };
    let visible = |words: &Words| {
        let mut count = 0;
        let is_visible = |c: &char| !c.is_whitespace() && Some(*c) != config.marker();
        words.tokenizer.for_each_piece(sample, |word| count += word.chars().filter(is_visible).count())?;
        Ok::<usize, Error>(count)
    };
    let kept = visible(words)?;
    let all = visible(&self::words(&Config { pattern: None, ..config.clone() })?)?;
    if 2 * kept < all {
        return Err(Error::Options(format!(
            "the pattern `{pattern}` matches only {kept} of the corpus's first {all} characters other than whitespace, \
             and the rest would get no ids"
        )));
    }
    Ok(())
}

pub(super) fn learn(config: &Config, words: WordCounts, monitor: Monitor<'_>) -> Result<Spec, Error> {
    let (mut options, mut spelling, unknown) =
        (config.options.clone(), BpeOptions::default(), config.unknown());
    let mut bpe = |words: &WordCounts, options: &Options, spelling| {
        let (vocab, merges) = train::bpe(words, &spelling, options, monitor)?;
        Ok::<_, Error>(Model::Bpe { vocab, merges, options: spelling, dropout: 0.0 })
    };
    let model = match &config.kind {
        Kind::Bpe(boundary) => {
            match boundary {
                WordBoundary::Marker(marker) => options.initial_alphabet.push(*marker),
                WordBoundary::Suffix(end) | WordBoundary::Symbol(end) => {
                    spelling.end_of_word_suffix = end.into()
                }
            }
            (spelling.unknown, spelling.separate_suffix) =
                (unknown, matches!(boundary, WordBoundary::Symbol(_)));
            check_suffix(&spelling, &words)?;
            bpe(&words, &options, spelling)?
        }
        Kind::ByteBpe => {
            let alphabet = std::array::from_fn(|byte| byte_level::to_char(byte as u8));
            let (vocab, merges) = train::bpe_in_alphabet(&words, &alphabet, &options, monitor)?;
            Model::Bpe { vocab, merges, options: spelling, dropout: 0.0 }
        }
        Kind::SentencePieceBpe => {
            (spelling.unknown, spelling.fuse_unknown, spelling.byte_fallback) =
                (unknown, true, config.byte_fallback);
            bpe(&words, &raw_text_options(config), spelling)?
        }
        Kind::Unigram => {
            let options = raw_text_options(config);
            let (vocab, scores) = train::unigram(&words, &options, monitor)?;
            // In tokenizer.json any token can match text, so the reserved ones must lose to their own spelling.
            let worst = scores.iter().copied().fold(0.0, f32::min);
            let reserved = options.reserved.iter().map(|token| (worst - 1.0) * token.len().max(2) as f32);
            let scores =
                reserved.chain(scores[options.reserved.len()..].iter().copied()).map(f64::from).collect();
            Model::Unigram { vocab, scores, unknown, byte_fallback: config.byte_fallback }
        }
        &Kind::WordPiece(criterion) => {
            let vocab = train::wordpiece(&words, "##", criterion, &options, monitor)?;
            Model::WordPiece { vocab, prefix: "##".into(), unknown, max_chars: 100 }
        }
        Kind::WordLevel | Kind::Extend(_) => {
            Model::WordLevel { vocab: train::wordlevel(&words, &options)?, unknown }
        }
    };

    let mut spec = if config.sentencepiece { sentencepiece(config, &model)? } else { stages(config, model) };
    // A user who asks for `</s>` beside byte-level BPE's own end token means it to end texts.
    spec.metadata.roles.extend(config.special(&["</s>"]).map(|_| ("eos_token".into(), "</s>".into())));
    spec.name_roles();
    Ok(spec)
}

/// Fails if a decoder would find the suffix too early in a character's own token, as it finds `@@` in `@@@`.
fn check_suffix(spelling: &BpeOptions, words: &WordCounts) -> Result<(), Error> {
    let suffix = &spelling.end_of_word_suffix;
    let Some(first) = suffix.chars().next() else { return Ok(()) };
    let token = if spelling.separate_suffix { first.to_string() } else { format!("{first}{suffix}") };
    if token.starts_with(suffix) && words.iter().any(|(word, _)| word.contains(first)) {
        return Err(Error::Options(format!(
            "the corpus has {first:?}, which decoding could not tell from the suffix {suffix:?}; choose another suffix"
        )));
    }
    Ok(())
}

fn raw_text_options(config: &Config) -> Options {
    let mut options = config.options.clone();
    options.initial_alphabet.push(MARKER);
    options.max_token_length.get_or_insert(16);
    if config.byte_fallback {
        options.reserved.extend(byte_pieces());
        options.coverage.get_or_insert(0.9995);
        if matches!(config.kind, Kind::Unigram) {
            // Or else the text `<0x41>` would have no better spelling than the piece for the byte `A`.
            options.initial_alphabet.extend("<x>0123456789ABCDEF".chars());
        }
    }
    options
}

/// A kind's stages in tokenizer.json's terms, around `model`.
fn stages(config: &Config, model: Model) -> Spec {
    let mut spec = Spec::new(model);
    let added = |(text, id): (&String, u32)| match config.user_tokens.contains(text) {
        true => AddedToken::new(text, id),
        false => AddedToken::special(text, id),
    };
    spec.added_tokens = config.options.reserved.iter().zip(0..).map(added).collect();
    spec.normalizers.clone_from(&config.normalizers);
    let pattern = |pattern: &str, behavior, invert| Splitter::Pattern {
        pattern: Pattern::Regex(pattern.into()),
        behavior,
        invert,
    };
    let words_or =
        |usual| config.pattern.as_ref().map_or(usual, |words| pattern(words, Behavior::Removed, true));
    match &config.kind {
        &Kind::Bpe(WordBoundary::Marker(marker)) => {
            let prepend = Prepend::Always;
            spec.splitters =
                vec![words_or(Splitter::Whitespace), Splitter::Metaspace { marker, prepend, split: true }];
            spec.decoders = Some(vec![Decoder::Metaspace { marker, prepend }]);
        }
        Kind::Bpe(WordBoundary::Suffix(end) | WordBoundary::Symbol(end)) => {
            spec.splitters = vec![words_or(Splitter::Whitespace)];
            spec.decoders = (!end.is_empty()).then(|| vec![Decoder::Suffix(end.clone())]);
        }
        Kind::ByteBpe => {
            // What lies between the matches is kept too, so no pattern loses text.
            let words =
                pattern(config.pattern.as_deref().unwrap_or(patterns::LLAMA3), Behavior::Isolated, false);
            spec.splitters = vec![words, Splitter::ByteLevel { add_prefix_space: false, split: false }];
            spec.decoders = Some(vec![Decoder::ByteLevel]);
        }
        Kind::WordPiece(_) => {
            let cased = BertOptions { strip_accents: false, lowercase: false, ..BertOptions::default() };
            spec.normalizers.insert(0, Normalizer::Bert(cased));
            spec.splitters = vec![words_or(Splitter::Bert)];
            if let (Some(cls), Some(sep)) = (config.special(&["[CLS]"]), config.special(&["[SEP]"])) {
                spec.template = Template::bert(cls, sep);
            }
            spec.decoders = Some(vec![Decoder::WordPiece { prefix: "##".into(), cleanup: true }]);
        }
        Kind::Unigram | Kind::SentencePieceBpe => {
            let replace = |from: &str| Pattern::Literal(from.into());
            spec.mark_start_exactly();
            spec.decoders = Some(vec![
                Decoder::Replace(replace("▁"), " ".into()),
                Decoder::ByteFallback,
                Decoder::Fuse,
                Decoder::Strip { content: ' ', start: 1, stop: 0 },
            ]);
        }
        Kind::WordLevel | Kind::Extend(_) => spec.splitters = vec![words_or(Splitter::WordsAndSymbols)],
    }
    spec
}

/// The same model in SentencePiece's terms.
fn sentencepiece(config: &Config, model: &Model) -> Result<Spec, Error> {
    let specials = config.options.reserved.len();
    let users = specials - config.user_tokens.len()..specials;
    // A user-defined piece is matched after the spaces have been rewritten.
    let piece = |(id, token): (u32, &[u8])| match users.contains(&(id as usize)) {
        true => String::from_utf8_lossy(token).replace(' ', "▁").into_bytes(),
        false => token.to_vec(),
    };
    let vocab = Vocab::from_tokens(model.vocab().iter().map(piece))?;
    let reserved = specials + if config.byte_fallback { 256 } else { 0 };
    let kind = |id: usize| match id {
        _ if Some(id as u32) == config.unknown() => PieceKind::Unknown,
        _ if users.contains(&id) => PieceKind::UserDefined,
        _ if id < specials => PieceKind::Control,
        _ if id < reserved => PieceKind::Byte,
        _ => PieceKind::Normal,
    };
    let score = |id: usize| match model {
        _ if id < reserved => 0.0,
        Model::Unigram { scores, .. } => scores[id] as f32,
        // BPE's ids are in the order of its merges.
        _ => -(id as f32),
    };
    let ids = 0..vocab.len();
    let pieces = Pieces { vocab, scores: ids.clone().map(score).collect(), kinds: ids.map(kind).collect() };
    let mut spec = Spec::new(match model {
        Model::Unigram { .. } => Model::SentencePieceUnigram(pieces),
        _ => Model::SentencePieceBpe(pieces),
    });
    let keep_spaces = SentencePieceNormalizer { remove_extra_whitespaces: false, ..Default::default() };
    spec.normalizers = vec![Normalizer::SentencePiece(keep_spaces)];
    spec.decoders = Some(vec![Decoder::SentencePiece { unknown_surface: " \u{2047} ".into() }]);
    Ok(spec)
}
