//! A spec's stages in words for people. The wording may change.

use std::fmt::{Display, Formatter, Result};

use crate::spec::{Behavior, Decoder, Form, Normalizer, Pattern, Prepend, SentencePieceNormalizer, Splitter};

/// The names of the settings that are on.
fn chosen(settings: &[(bool, &str)]) -> String {
    let names: Vec<&str> = settings.iter().filter_map(|&(on, name)| on.then_some(name)).collect();
    if names.is_empty() { "do nothing".into() } else { names.join(", ") }
}

fn delimiters(behavior: Behavior) -> &'static str {
    match behavior {
        Behavior::Removed => "drop each",
        Behavior::Isolated => "make each a piece",
        Behavior::MergedWithPrevious => "join each to the piece before",
        Behavior::MergedWithNext => "join each to the piece after",
        _ => "make each run a piece",
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Literal(text) => write!(f, "\"{text}\""),
            Self::Regex(regex) => write!(f, "the matches of {regex}"),
        }
    }
}

impl Display for SentencePieceNormalizer {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(&chosen(&[
            (!self.charsmap.is_empty(), &format!("apply a charsmap of {} bytes", self.charsmap.len())),
            (self.remove_extra_whitespaces, "drop extra spaces"),
            (self.add_dummy_prefix && !self.whitespace_as_suffix, "add a space in front"),
            (self.add_dummy_prefix && self.whitespace_as_suffix, "add a space at the end"),
            (self.escape_whitespaces, "write spaces as ▁"),
        ]))
    }
}

impl Display for Normalizer {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::LatestForm(form) => write!(f, "{} of the latest Unicode", Self::Form(*form)),
            Self::Form(Form::Nfc) => f.write_str("NFC"),
            Self::Form(Form::Nfd) => f.write_str("NFD"),
            Self::Form(Form::Nfkc) => f.write_str("NFKC"),
            Self::Form(Form::Nfkd) => f.write_str("NFKD"),
            Self::Lowercase => f.write_str("lower case"),
            Self::StripMarks => f.write_str("drop combining marks"),
            Self::Bert(options) => {
                let steps = [
                    (options.clean_text, "drop control characters"),
                    (options.pad_cjk, "put spaces around ideographs"),
                    (options.strip_accents, "drop accents"),
                    (options.lowercase, "lower case"),
                ];
                write!(f, "BERT: {}", chosen(&steps))
            }
            Self::Nmt => f.write_str("drop control characters, and make odd spaces plain"),
            &Self::Strip { left, right } => f.write_str(&chosen(&[
                (left, "drop leading whitespace"),
                (right, "drop trailing whitespace"),
            ])),
            Self::Replace(pattern, with) => write!(f, "replace {pattern} by \"{with}\""),
            Self::Prepend(prefix) => write!(f, "put \"{prefix}\" in front"),
            Self::ByteLevel => f.write_str("spell bytes in GPT-2's alphabet"),
            Self::Charsmap(rules) => write!(f, "apply a charsmap of {} bytes by grapheme", rules.len()),
            Self::SentencePiece(settings) => write!(f, "SentencePiece: {settings}"),
            Self::Custom(_) => f.write_str("a user's own"),
        }
    }
}

impl Display for Splitter {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Pattern { pattern, behavior, invert } => {
                write!(
                    f,
                    "{}{pattern}: {}",
                    if *invert { "the gaps between " } else { "" },
                    delimiters(*behavior)
                )
            }
            Self::Tiktoken(regex) => write!(f, "keep the matches of {regex}"),
            Self::Whitespace => f.write_str("keep what lies between whitespace"),
            Self::WordsAndSymbols => f.write_str("keep runs of word characters and runs of symbols"),
            Self::Bert => f.write_str("BERT: drop whitespace, and make each punctuation mark a piece"),
            Self::Punctuation(behavior) => write!(f, "punctuation marks: {}", delimiters(*behavior)),
            Self::Digits { individual: true } => f.write_str("make each digit a piece"),
            Self::Digits { individual: false } => f.write_str("make each run of digits a piece"),
            Self::FixedLength(chars) => write!(f, "cut after every {chars} characters"),
            Self::Scripts => f.write_str("cut where the script changes"),
            &Self::ByteLevel { add_prefix_space, split } => {
                let steps = [
                    (add_prefix_space, "add a space in front"),
                    (split, "split by GPT-2's pattern"),
                    (true, "spell bytes in GPT-2's alphabet"),
                ];
                write!(f, "ByteLevel: {}", chosen(&steps))
            }
            &Self::Metaspace { marker, prepend, split } => {
                let steps = [
                    (true, &*format!("write spaces as {marker}")),
                    (prepend == Prepend::Always, "add one in front of each piece"),
                    (prepend == Prepend::First, "add one in front of the text"),
                    (split, "cut before each"),
                ];
                write!(f, "Metaspace: {}", chosen(&steps))
            }
            Self::Custom(_) => f.write_str("a user's own"),
        }
    }
}

impl Display for Decoder {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let tidy = |cleanup: &bool| if *cleanup { ", and drop the space before punctuation" } else { "" };
        match self {
            Self::ByteLevel => f.write_str("read GPT-2's alphabet as bytes"),
            Self::ByteFallback => f.write_str("read <0x00> to <0xFF> as bytes"),
            Self::Fuse => f.write_str("join the tokens"),
            Self::WordPiece { prefix, cleanup } => {
                write!(f, "join at \"{prefix}\" and put spaces elsewhere{}", tidy(cleanup))
            }
            Self::Metaspace { marker, prepend: Prepend::Never } => write!(f, "read {marker} as a space"),
            Self::Metaspace { marker, .. } => {
                write!(f, "read {marker} as a space, except in the first token")
            }
            Self::Suffix(suffix) => write!(f, "read \"{suffix}\" as a space"),
            Self::Ctc { pad, word_delimiter, cleanup } => {
                write!(
                    f,
                    "drop repeats and \"{pad}\", with \"{word_delimiter}\" between words{}",
                    tidy(cleanup)
                )
            }
            Self::Replace(pattern, with) => write!(f, "replace {pattern} by \"{with}\""),
            Self::Strip { content, start, stop } => {
                write!(f, "drop \"{content}\", up to {start} from a token's start and {stop} from its end")
            }
            Self::SentencePiece { unknown_surface } => {
                write!(f, "SentencePiece, with \"{unknown_surface}\" for unknown text")
            }
            Self::Denormalize(settings) => write!(f, "denormalize: {settings}"),
        }
    }
}
