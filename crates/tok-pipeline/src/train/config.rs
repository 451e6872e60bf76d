//! What to train, and each kind's defaults.

use tok_models::train::{Criterion, Options};

use crate::spec::Normalizer;
use crate::{Error, Tokenizer};

/// The least that [`Config::max_memory`] can be.
const MIN_MEMORY: usize = 64 << 10;

/// A model, with the stages that usually go around it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// BPE over the characters of words between whitespace.
    Bpe(WordBoundary),
    /// BPE over bytes, after Llama 3's split pattern. It restores any text.
    ByteBpe,
    /// WordPiece, with cased BERT's clean-up, splitter and template.
    WordPiece(Criterion),
    /// Unigram on raw text, with `▁` for a space, as in SentencePiece.
    Unigram,
    /// BPE on raw text, with `▁` for a space, as in SentencePiece.
    SentencePieceBpe,
    /// A token for each run of word characters or of symbols.
    WordLevel,
    /// More tokens for a BPE, Unigram or WordPiece tokenizer. It keeps its stages and all its ids, which count towards the size.
    Extend(Tokenizer),
}

/// How BPE over characters remembers where the spaces were.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WordBoundary {
    /// A suffix glued to each word's last character, such as `</w>`. With an empty one, nothing marks them.
    Suffix(String),
    /// A last symbol of its own, as in the original paper. tokenizer.json can't hold this.
    Symbol(String),
    /// A character before each word, such as `▁`.
    Marker(char),
}

/// Everything that decides a trained tokenizer, besides the text.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Config {
    /// What to train.
    pub kind: Kind,
    /// The size and the other limits. `reserved` holds the special tokens, and starts out as the kind's usual ones.
    /// Where an unknown token is needed and neither `<unk>` nor `[UNK]` is among them, it is put first.
    pub options: Options,
    /// Tokens that stay whole in any text, and aren't special. They take the ids after the special ones, as
    /// user-defined pieces in SentencePiece's stages and otherwise as added tokens.
    pub user_tokens: Vec<String>,
    /// Rewrites of the text, after the kind's own.
    pub normalizers: Vec<Normalizer>,
    /// A regular expression whose matches are the words, in place of the kind's splitter.
    pub pattern: Option<String>,
    /// For the two kinds on raw text: spell characters that have no token in bytes. It is on by default, and then
    /// the coverage defaults to 0.9995.
    pub byte_fallback: bool,
    /// For the two kinds on raw text: use SentencePiece's own stages, for a `.model` file, and not tokenizer.json's.
    /// The vocabulary is the same.
    pub sentencepiece: bool,
    /// The most bytes for counting the words and learning from them, above a floor of about 64 MB that grows with
    /// the threads and the vocabulary. The rarest words are dropped until both fit. glibc's allocator may hold more
    /// unless `MALLOC_MMAP_THRESHOLD_=131072` is in the environment.
    pub max_memory: Option<usize>,
    /// The share of the text after the first 64 KiB, up to 1 MiB in all, to keep out of training and measure the
    /// result on. Its characters still join the alphabet. The default is 0.01.
    pub held_out: f64,
}

impl Config {
    /// The defaults for a kind.
    pub fn new(kind: Kind) -> Self {
        let specials: &[&str] = match kind {
            Kind::Bpe(_) | Kind::WordLevel => &["<unk>"],
            Kind::ByteBpe => &["<|endoftext|>"],
            Kind::WordPiece(_) => &["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"],
            Kind::Unigram | Kind::SentencePieceBpe => &["<unk>", "<s>", "</s>"],
            Kind::Extend(_) => &[],
        };
        let mut options = Options::default();
        options.reserved = specials.iter().map(|&token| token.into()).collect();
        Self {
            kind,
            options,
            user_tokens: Vec::new(),
            normalizers: Vec::new(),
            pattern: None,
            byte_fallback: true,
            sentencepiece: false,
            max_memory: None,
            held_out: 0.01,
        }
    }

    pub(super) fn is_on_raw_text(&self) -> bool {
        matches!(self.kind, Kind::Unigram | Kind::SentencePieceBpe)
    }

    /// The character that BPE over characters puts before each word, if it does.
    pub(super) fn marker(&self) -> Option<char> {
        if let Kind::Bpe(WordBoundary::Marker(marker)) = self.kind { Some(marker) } else { None }
    }

    /// The id of the first of these special tokens that there is.
    pub(super) fn special(&self, names: &[&str]) -> Option<u32> {
        names
            .iter()
            .find_map(|name| self.options.reserved.iter().position(|it| it == name))
            .map(|id| id as u32)
    }

    pub(super) fn unknown(&self) -> Option<u32> {
        self.special(&["<unk>", "[UNK]"])
    }

    /// Checked, and with an unknown token if the kind needs one.
    pub(super) fn resolved(mut self) -> Result<Self, Error> {
        if self.unknown().is_none() && !matches!(self.kind, Kind::ByteBpe | Kind::Extend(_)) {
            let name = if matches!(self.kind, Kind::WordPiece(_)) { "[UNK]" } else { "<unk>" };
            self.options.reserved.insert(0, name.into());
        }
        self.options.reserved.extend_from_slice(&self.user_tokens);
        self.options.check()?;
        if matches!(self.kind, Kind::Unigram) && self.options.vocab_size.is_none() {
            return Err(crate::ChoiceError::Invalid("vocab_size", "is needed for Unigram".into()).into());
        }
        self.fault().map_or(Ok(()), |fault| Err(Error::Options(fault)))?;
        Ok(self)
    }

    fn fault(&self) -> Option<String> {
        let Options { reserved, coverage, initial_alphabet, .. } = &self.options;
        let sets_alphabet = coverage.is_some() || !initial_alphabet.is_empty();
        let sets_stages = self.pattern.is_some() || !self.normalizers.is_empty();
        if !(0.0..=0.5).contains(&self.held_out) {
            return Some(format!("the held-out share is {}, and must be from 0 to 0.5", self.held_out));
        }
        if let Some(bytes) = self.max_memory.filter(|&bytes| bytes < MIN_MEMORY) {
            return Some(format!(
                "{bytes} bytes are too few for the counts, which need at least {MIN_MEMORY}"
            ));
        }
        if let Some(token) = reserved.iter().find(|token| self.is_in_alphabet(token)) {
            return Some(format!(
                "the special token {token:?} is also how the alphabet spells ordinary text"
            ));
        }
        let fault = match self.kind {
            Kind::Extend(_) if sets_stages || !reserved.is_empty() => {
                "an extended tokenizer keeps its own normalizers, splitter and added tokens"
            }
            Kind::ByteBpe | Kind::WordLevel if sets_alphabet => {
                "byte-level BPE and WordLevel have no alphabet to choose"
            }
            _ if self.is_on_raw_text() && self.pattern.is_some() => {
                "SentencePiece-style models work on raw text, and take no split pattern"
            }
            _ if self.is_on_raw_text() && initial_alphabet.contains(&'\0') => {
                "SentencePiece-style models can't have a piece for NUL"
            }
            _ if self.sentencepiece && !self.is_on_raw_text() => {
                "a SentencePiece model file holds only Unigram, and SentencePiece-style BPE"
            }
            _ if self.sentencepiece && sets_stages => {
                "a SentencePiece model file can't hold these normalizers; tokenizer.json can"
            }
            _ => return None,
        };
        Some(fault.into())
    }

    /// Whether text other than `token` itself would be spelled with it.
    fn is_in_alphabet(&self, token: &str) -> bool {
        match &self.kind {
            Kind::ByteBpe => {
                crate::byte_level::decode(token.as_bytes()).is_some_and(|bytes| bytes.len() == 1)
            }
            Kind::Bpe(WordBoundary::Marker(marker)) => token.chars().eq([*marker]),
            Kind::Bpe(WordBoundary::Symbol(symbol)) => token == symbol,
            _ if self.is_on_raw_text() => {
                token == "▁" || self.byte_fallback && byte_pieces().any(|piece| piece == token)
            }
            _ => false,
        }
    }
}

pub(super) fn byte_pieces() -> impl Iterator<Item = String> {
    (0..=255).map(|byte: u8| format!("<0x{byte:02X}>"))
}
