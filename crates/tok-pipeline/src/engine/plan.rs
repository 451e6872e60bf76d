//! Chooses where the word cache goes, from what the stages provably cannot see across.
//!
//! The earlier the cache, the more stages a hit skips. In order of preference it goes in front of everything,
//! in front of the step that writes spaces as `▁`, or behind one of the pipeline's own splitters.

use std::ops::Range;
use std::sync::Arc;

use ahash::AHashSet;
use tok_normalize::{Edits, Normalize, Normalizer};
use tok_pretokenize::Scanner;
use unicode_segmentation::UnicodeSegmentation;

use super::added::Added;
use super::stage::{self, Stage};
use crate::spec::{self, Form, Model, Pattern, PieceKind, Prepend, Spec, Splitter, Vocab};
use crate::{Error, Mode};

/// What a scanner's words must satisfy to be encoded on their own.
#[derive(Clone)]
pub(super) enum Border {
    /// Nothing: no stage sees across them.
    Always,
    /// A charsmap, behind this many rewrites, sees graphemes: a word must not share one with a space beside it.
    Graphemes { after: usize },
    /// The model sees the whole text, so a word must end in a character that no token has before the marker.
    Marker(Arc<Glue>),
}

/// Where the cache went.
pub(super) enum Plan {
    RawWords,
    SpacedWords(Option<Arc<Glue>>),
    Pieces,
}

/// GPT-2's alphabet can be folded into the vocabulary when spelling in it is the last thing before a plain BPE.
pub(super) fn can_fold(spec: &Spec) -> bool {
    let Model::Bpe { options, .. } = &spec.model else { return false };
    matches!(spec.splitters.last(), Some(Splitter::ByteLevel { .. }))
        && !(options.bytes || options.byte_fallback || options.separate_suffix)
        && options.continuing_prefix.is_empty()
        && options.end_of_word_suffix.is_empty()
        // Folding leaves out the tokens that no bytes spell, and the unknown token may be one.
        && options.unknown.is_none_or(|id| spec.model.vocab().token(id).and_then(crate::byte_level::decode).is_some())
}

/// Rearranges `stages`, which are in the file's order, around a cache.
pub(super) fn choose(
    spec: &Spec,
    normalizers: &[Normalizer],
    added: &Added,
    stages: &mut Vec<Stage>,
    mode: Mode,
) -> Result<Plan, Error> {
    let scan = |scanner: Scanner, border| {
        Stage::ScanCached(if mode == Mode::Portable { scanner.portable() } else { scanner }, border)
    };
    if !added.has_normalized()
        && !stages.iter().any(Stage::needs_origin)
        && let Some((scanner, border)) = raw_words(spec, normalizers)
    {
        stages.insert(0, scan(scanner, border));
        return Ok(Plan::RawWords);
    }
    if let Some((tail, glue)) = put_off_escaping(spec, added, stages)? {
        stages.push(scan(Scanner::spaced_words(), glue.clone().map_or(Border::Always, Border::Marker)));
        stages.extend(tail);
        return Ok(Plan::SpacedWords(glue));
    }

    // What is behind the cache must give the same wherever a piece stands.
    let first = stages.iter().rposition(Stage::needs_origin).map_or(0, |at| at + 1);
    let splitters = stages.iter().enumerate().skip(first).filter_map(|(at, stage)| match stage {
        Stage::Split(splitter) => Some((at, splitter.clone())),
        _ => None,
    });
    if let Some((at, splitter)) = splitters.max_by_key(|(at, splitter)| (splitter.scanner().is_some(), *at)) {
        stages[at] =
            splitter.scanner().map_or(Stage::SplitCached(splitter), |scanner| scan(scanner, Border::Always));
    }
    Ok(Plan::Pieces)
}

/// Whether a normalizer turns ASCII whitespace into whitespace, and reads nothing across it but graphemes.
pub(super) fn keeps_whitespace(spec: &spec::Normalizer, normalizer: &Normalizer) -> bool {
    use spec::Normalizer::*;
    let stays_blank = |blank: &str| {
        normalizer.normalize(blank).is_ok_and(|text| !text.is_empty() && text.trim().is_empty())
    };
    match spec {
        Form(_) | Lowercase | StripMarks | Bert(_) | Nmt => true,
        // ASCII stays ASCII, which `Border::stretch` relies on.
        Replace(Pattern::Literal(from), to) => {
            !from.is_empty() && !from.contains(char::is_whitespace) && !to.is_empty() && to.is_ascii()
        }
        Charsmap(_) => {
            [" ", "\t", "\n", "\r", "\r\n"].into_iter().all(stays_blank)
                && normalizer.normalize(" \u{301}").is_ok_and(|text| text.starts_with(' '))
                && !b" \t\n\r".iter().any(|&byte| normalizer.charsmap_joins(byte))
        }
        _ => false,
    }
}

/// Raw text can be cut at ASCII whitespace when no normalizer reads across it and the first splitter drops it.
fn raw_words(spec: &Spec, normalizers: &[Normalizer]) -> Option<(Scanner, Border)> {
    use spec::Normalizer::*;
    let splitter = spec.splitters.first()?;
    if !matches!(splitter, Splitter::Whitespace | Splitter::WordsAndSymbols | Splitter::Bert)
        || !spec
            .normalizers
            .iter()
            .zip(normalizers)
            .all(|(spec, normalizer)| keeps_whitespace(spec, normalizer))
    {
        return None;
    }
    let charsmaps: Vec<usize> =
        (0..normalizers.len()).filter(|&at| matches!(spec.normalizers[at], Charsmap(_))).collect();
    let border = match charsmaps[..] {
        [] => Border::Always,
        [after] => Border::Graphemes { after },
        _ => return None,
    };
    // BERT's splitter isolates punctuation too. Composing forms are out, since `=` and U+0338 make `≠`.
    let by_char = |normalizer| {
        matches!(
            normalizer,
            &(Lowercase | StripMarks | Bert(_) | Nmt | Form(self::Form::Nfd | self::Form::Nfkd))
        )
    };
    let punctuation = matches!(splitter, Splitter::Bert) && spec.normalizers.iter().all(by_char);
    let ideographs =
        punctuation && matches!(spec.normalizers.first(), Some(Bert(options)) if options.pad_cjk);
    Some((Scanner::words(punctuation, ideographs), border))
}

/// The stages to run on each word, and what ties a word to the next.
type Tail = (Vec<Stage>, Option<Arc<Glue>>);

/// Where the last thing to happen is that spaces become a marker, takes that off `stages` and returns it,
/// so that the text can be cut before its spaces first.
fn put_off_escaping(spec: &Spec, added: &Added, stages: &mut Vec<Stage>) -> Result<Option<Tail>, Error> {
    match (spec.splitters.last(), spec.normalizers.last()) {
        (Some(metaspace @ &Splitter::Metaspace { marker, prepend, split }), _) => {
            let glue = if split { None } else { Glue::new(&spec.model, marker) };
            if !split && glue.is_none() {
                return Ok(None);
            }
            let mut tail = stage::lower(metaspace)?;
            stages.truncate(stages.len() - tail.len());
            if prepend != Prepend::Never {
                tail.remove(1);
                stages.push(Stage::lead(' ', [' ', marker], prepend == Prepend::First));
            }
            Ok(Some((tail, glue)))
        }
        _ if added.has_normalized() => Ok(None),
        (None, Some(spec::Normalizer::Replace(Pattern::Literal(space), marker))) if space == " " => {
            let glue = marker.parse().ok().and_then(|marker| Glue::new(&spec.model, marker));
            Ok(glue.map(|glue| (stages.pop().into_iter().collect(), Some(glue))))
        }
        (None, Some(spec::Normalizer::SentencePiece(options)))
            if options.escape_whitespaces && !options.whitespace_as_suffix =>
        {
            let Some(glue) = Glue::new(&spec.model, '▁') else { return Ok(None) };
            stages.pop();
            if options.charsmap.is_empty() && !options.remove_extra_whitespaces {
                stages.extend(
                    options
                        .add_dummy_prefix
                        .then(|| Stage::Rewrite(Normalizer::custom(Arc::new(DummyPrefix)))),
                );
            } else {
                let unescaped =
                    spec::SentencePieceNormalizer { escape_whitespaces: false, ..options.clone() };
                stages.push(Stage::Rewrite(stage::sentencepiece(&unescaped, stage::user_defined(spec))?));
                let trim = Stage::Rewrite(Normalizer::custom(Arc::new(TrimMarkers)));
                stages.extend(options.remove_extra_whitespaces.then_some(trim));
            }
            Ok(Some((vec![Stage::Rewrite(Normalizer::replace(" ", "▁"))], Some(glue))))
        }
        _ => Ok(None),
    }
}

/// All that SentencePiece's normalizer does, escaping aside, when it has no rules and keeps extra spaces.
struct DummyPrefix;

impl Normalize for DummyPrefix {
    fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), tok_normalize::Error> {
        if text.is_empty() { Ok(()) } else { edits.replace(0..0, " ") }
    }
}

/// SentencePiece trims the text's end after escaping, and so also takes a `▁` that the text had to begin with.
struct TrimMarkers;

impl Normalize for TrimMarkers {
    fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), tok_normalize::Error> {
        edits.replace(text.trim_end_matches([' ', '▁']).len()..text.len(), "")
    }
}

/// The characters that some token has before a marker, such as `>` in Gemma's `>▁</`.
pub(super) struct Glue {
    chars: AHashSet<char>,
    /// Set where a character must have a token of its own as well, since what stands in for it might merge.
    must_be_in: Option<Vocab>,
}

impl Glue {
    /// `None` where the model's result for a word depends on more than the tokens that could cross its borders.
    fn new(model: &Model, marker: char) -> Option<Arc<Self>> {
        let (vocab, marker) = (model.vocab(), marker.to_string());
        let finder = memchr::memmem::Finder::new(&marker);
        let (mut chars, mut marker_id) = (AHashSet::new(), None);
        for (id, token) in vocab.iter() {
            marker_id = marker_id.or((token == marker.as_bytes()).then_some(id));
            for at in finder.find_iter(token.get(1..).unwrap_or_default()) {
                chars.extend(String::from_utf8_lossy(&token[..=at]).chars().next_back());
            }
        }
        let marker_id = marker_id?;
        let must_be_in = match model {
            Model::SentencePieceBpe(pieces) | Model::SentencePieceUnigram(pieces) => {
                (pieces.kinds[marker_id as usize] == PieceKind::Normal).then_some(None)?
            }
            Model::Bpe { options, .. }
                if !(options.bytes || options.whole_piece_first || options.separate_suffix)
                    && options.continuing_prefix.is_empty()
                    && options.end_of_word_suffix.is_empty() =>
            {
                let unknown = options.unknown.and_then(|id| vocab.token(id));
                let stand_ins_are_inert =
                    unknown.is_some_and(|token| token.ends_with(b">")) && !chars.contains(&'>');
                (!stand_ins_are_inert).then(|| vocab.clone())
            }
            _ => return None,
        };
        Some(Arc::new(Self { chars, must_be_in }))
    }

    pub(super) fn ends_a_word(&self, last: char) -> bool {
        !self.chars.contains(&last)
            && self.must_be_in.as_ref().is_none_or(|vocab| vocab.id(last.encode_utf8(&mut [0; 4])).is_some())
    }
}

/// Whether `c` is a letter or digit of a common script that is a grapheme on its own and combines with nothing before it.
#[inline]
pub(super) fn is_plain_letter(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || matches!(c, 'À'..='Ö' | 'Ø'..='ö' | 'ø'..='ɏ' | 'Α'..='Ρ' | 'ά'..='ώ' | 'Ѐ'..='ҁ' | 'א'..='ת' | 'ء'..='غ' | 'ف'..='ي')
        || matches!(c, 'क'..='ह' | 'ก'..='ฮ' | 'ぁ'..='ゖ' | 'ァ'..='ヺ' | '\u{4E00}'..='\u{9FFF}' | '가'..='힣')
}

/// Whether neither end of `word` would share a grapheme with a space.
#[inline]
fn stands_apart(word: &str) -> bool {
    let splits = |a: char, b: char| String::from_iter([a, b]).graphemes(true).count() == 2;
    let is_simple = |c: char| c < '\u{300}' || is_plain_letter(c);
    word.chars().next().is_none_or(|first| is_simple(first) || splits(' ', first))
        && word.chars().next_back().is_none_or(|last| is_simple(last) || splits(last, ' '))
}

impl Border {
    /// Whether `word` can be encoded on its own. `tail` is the stages behind the cache.
    #[inline]
    pub(super) fn holds(&self, word: &str, tail: &[Stage]) -> Result<bool, Error> {
        Ok(match self {
            Self::Always => true,
            Self::Marker(glue) => {
                word.chars().next_back().is_some_and(|last| last != ' ' && glue.ends_a_word(last))
            }
            Self::Graphemes { after } if *after == 0 || word.is_ascii() => stands_apart(word),
            Self::Graphemes { after } => {
                let mut word = word.to_owned();
                for stage in &tail[..*after] {
                    if let Stage::Rewrite(normalizer) = stage {
                        word = normalizer.normalize(&word)?.into_owned();
                    }
                }
                stands_apart(&word)
            }
        })
    }

    /// For a word at which the border doesn't hold, a stretch of `text` around it that can be encoded on its own.
    pub(super) fn stretch(&self, text: &str, word: Range<usize>) -> Range<usize> {
        let is_blank = |byte: u8| matches!(byte, b' ' | b'\t' | b'\n' | b'\r');
        let bytes = text.as_bytes();
        let ends_here = |&at: &usize| match self {
            Self::Marker(_) => bytes[at] == b' ' && self.holds(&text[..at], &[]).unwrap_or(false),
            _ => is_blank(bytes[at]) && bytes[at - 1].is_ascii_alphanumeric(),
        };
        let end = (word.end..text.len()).find(ends_here).unwrap_or(text.len());
        let context = matches!(self, Self::Graphemes { .. }) && word.start > 0;
        word.start - usize::from(context)..end
    }
}
