//! Refuses a spec that could make far more text than it is given. A file of a few hundred bytes can chain stages
//! that each double the text, so this is worked out before any of them runs.

use std::collections::HashMap;

use crate::Error;
use crate::spec::{
    Decoder, Form, Normalizer, Part, Pattern, Prepend, SentencePieceNormalizer, Spec, Splitter,
};

/// The most characters that one may become. Real tokenizers stay under ten.
const MAX_GROWTH: f64 = 1024.0;
const MAX_ADDED_TOKEN_BYTES: usize = 1024;
/// The most characters that a Unicode form makes of one, as for `ﷺ`. SentencePiece's own charsmaps do the same.
const LONGEST_DECOMPOSITION: f64 = 18.0;

pub(crate) fn check(spec: &Spec) -> Result<(), Error> {
    if let Some(token) = spec.added_tokens.iter().find(|token| token.content.len() > MAX_ADDED_TOKEN_BYTES) {
        return Err(Error::Spec(format!(
            "the added token {} has {} bytes, and the limit is {MAX_ADDED_TOKEN_BYTES}",
            token.id,
            token.content.len()
        )));
    }

    let (mut encoding, mut decoding) = (Growth::new(), Growth::new());
    let copies = |parts: &[Part]| parts.iter().filter(|part| !matches!(part, Part::Special { .. })).count();
    encoding.scale(copies(&spec.template.single).max(copies(&spec.template.pair) / 2).max(1) as f64);
    spec.splitters.iter().rev().for_each(|splitter| encoding.splitter(splitter));
    spec.normalizers.iter().rev().for_each(|normalizer| encoding.normalizer(normalizer));
    spec.decoders.iter().flatten().rev().for_each(|decoder| decoding.decoder(decoder));
    for (stages, growth) in [("normalizers, splitters and template", encoding), ("decoders", decoding)] {
        if growth.most() > MAX_GROWTH {
            return Err(Error::Spec(format!(
                "the {stages} could make a text more than {MAX_GROWTH} times as long, which is the limit"
            )));
        }
    }
    Ok(())
}

/// How many characters each one may become in the stages seen so far. They are taken from the last to the first.
///
/// It goes by character, so that ten stages that each put spaces around one digit count as 3, and not as 3¹⁰.
struct Growth {
    by_char: HashMap<char, f64>,
    others: f64,
    /// The kinds of stage that have had their one free use.
    used: Vec<&'static str>,
}

impl Growth {
    fn new() -> Self {
        Self { by_char: HashMap::new(), others: 1.0, used: Vec::new() }
    }

    fn most(&self) -> f64 {
        self.by_char.values().copied().fold(self.others, f64::max)
    }

    fn of(&self, text: &str) -> f64 {
        text.chars().map(|c| self.by_char.get(&c).unwrap_or(&self.others)).sum()
    }

    fn change(&mut self, change: impl Fn(f64) -> f64) {
        self.by_char.values_mut().chain([&mut self.others]).for_each(|growth| *growth = change(*growth));
    }

    /// Any character may become `factor` of any others.
    fn scale(&mut self, factor: f64) {
        self.others = self.most() * factor;
        self.by_char.clear();
    }

    /// The same for a stage whose rules are Unicode's. Only rare characters grow in those, and not again in the next
    /// kind, so the first of each kind isn't counted.
    fn standard(&mut self, kind: &'static str, factor: f64) {
        self.scale(if self.used.contains(&kind) { factor } else { 1.0 });
        self.used.push(kind);
    }

    /// `text` may be put beside any character.
    fn insert(&mut self, text: &str) {
        let inserted = self.of(text);
        self.change(|growth| growth + inserted);
    }

    fn replace(&mut self, from: &str, to: &str) {
        if from.is_empty() {
            return self.insert(to);
        }
        let share = self.of(to) / from.chars().count() as f64;
        for c in from.chars() {
            let growth = self.by_char.entry(c).or_insert(self.others);
            *growth = growth.max(share);
        }
    }

    fn replace_pattern(&mut self, pattern: &Pattern, to: &str) {
        match pattern {
            Pattern::Literal(from) => self.replace(from, to),
            Pattern::Regex(regex) if may_match_nothing(regex) => self.insert(to),
            Pattern::Regex(_) => {
                let replacement = self.of(to);
                self.change(|growth| growth.max(replacement));
            }
        }
    }

    /// The replacements follow the trie, and each ends in a zero byte.
    fn charsmap(&mut self, bytes: &[u8]) {
        let Some((trie, rest)) = bytes.split_first_chunk() else { return };
        let replacements = rest.get(u32::from_le_bytes(*trie) as usize..).unwrap_or_default();
        let chars = |text: &[u8]| text.iter().filter(|&&byte| byte & 0xC0 != 0x80).count();
        let longest = replacements.split(|&byte| byte == 0).map(chars).fold(1, usize::max) as f64;
        self.standard("charsmap", longest.min(LONGEST_DECOMPOSITION));
        self.scale((longest / LONGEST_DECOMPOSITION).max(1.0));
    }

    fn sentencepiece(&mut self, options: &SentencePieceNormalizer) {
        self.scale(if options.add_dummy_prefix { 2.0 } else { 1.0 });
        self.charsmap(&options.charsmap);
    }

    fn normalizer(&mut self, normalizer: &Normalizer) {
        match normalizer {
            Normalizer::Form(Form::Nfc | Form::Nfd) | Normalizer::LatestForm(Form::Nfc | Form::Nfd) => {
                self.standard("canonical", 4.0)
            }
            Normalizer::Form(_) | Normalizer::LatestForm(_) => {
                self.standard("compatibility", LONGEST_DECOMPOSITION)
            }
            Normalizer::Lowercase => self.standard("lowercase", 2.0),
            Normalizer::Bert(_) => self.standard("bert", 4.0),
            Normalizer::ByteLevel => self.standard("bytes", 4.0),
            Normalizer::Nmt => self.scale(1.0),
            Normalizer::Replace(pattern, to) => self.replace_pattern(pattern, to),
            Normalizer::Prepend(text) => self.insert(text),
            Normalizer::Charsmap(bytes) => self.charsmap(bytes),
            Normalizer::SentencePiece(options) => self.sentencepiece(options),
            Normalizer::StripMarks | Normalizer::Strip { .. } | Normalizer::Custom(_) => {}
        }
    }

    fn splitter(&mut self, splitter: &Splitter) {
        match *splitter {
            Splitter::ByteLevel { add_prefix_space, .. } => {
                self.standard("bytes", 4.0);
                self.insert(if add_prefix_space { " " } else { "" });
            }
            Splitter::Metaspace { marker, prepend, .. } => {
                let marker = marker.to_string();
                self.insert(if prepend == Prepend::Never { "" } else { &marker });
                self.replace(" ", &marker);
            }
            _ => {}
        }
    }

    fn decoder(&mut self, decoder: &Decoder) {
        match decoder {
            Decoder::Replace(pattern, to) => self.replace_pattern(pattern, to),
            Decoder::Suffix(from) | Decoder::Ctc { word_delimiter: from, .. } => self.replace(from, " "),
            Decoder::WordPiece { .. } => self.insert(" "),
            Decoder::Denormalize(options) => self.sentencepiece(options),
            Decoder::SentencePiece { unknown_surface } => {
                self.scale(unknown_surface.chars().count().max(1) as f64)
            }
            Decoder::ByteLevel | Decoder::ByteFallback | Decoder::Metaspace { .. } => self.scale(1.0),
            Decoder::Fuse | Decoder::Strip { .. } => {}
        }
    }
}

/// True when in doubt, as with look-around, and with `{2}?`, which Oniguruma reads as optional.
fn may_match_nothing(regex: &str) -> bool {
    let shortest = regex_syntax::parse(regex).ok().and_then(|parsed| parsed.properties().minimum_len());
    regex.contains("}?") || shortest.is_none_or(|len| len == 0)
}
