//! What a tokenizer is, as plain data. File readers produce a [`Spec`], and writers and the engine consume one.

mod carried;
mod prefix;
mod roles;
mod spelling;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use tok_batch::Truncation;
pub use tok_models::{BpeOptions, Merge, PieceKind, Pieces, Vocab};
pub use tok_normalize::{BertOptions, Form};
pub use tok_pretokenize::{Behavior, Dialect};

pub use self::carried::Carried;

/// A whole tokenizer. The fields are in the order in which text meets them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Spec {
    /// Tokens that are matched in the text before it is split.
    pub added_tokens: Vec<AddedToken>,
    /// Rewrites of the text between added tokens, in order.
    pub normalizers: Vec<Normalizer>,
    /// Each of these splits or rewrites every piece that the one before made.
    pub splitters: Vec<Splitter>,
    /// Turns a piece into tokens.
    pub model: Model,
    /// The special tokens around a text or a pair.
    pub template: Template,
    /// Turn tokens back into text, in order. With `None`, tokens are joined by spaces.
    pub decoders: Option<Vec<Decoder>>,
    /// What the file says besides. None of it changes what `encode` gives.
    pub metadata: Metadata,
    /// Whether a pattern that would be refused runs as it did in the first release. A `.tok` file needs that.
    pub keeps_refused_patterns: bool,
}

impl Spec {
    /// A tokenizer that is `model` and nothing else.
    pub fn new(model: Model) -> Self {
        Self {
            added_tokens: Vec::new(),
            normalizers: Vec::new(),
            splitters: Vec::new(),
            model,
            template: Template::default(),
            decoders: None,
            metadata: Metadata::default(),
            keeps_refused_patterns: false,
        }
    }

    /// One more than the largest id, added tokens included.
    pub(crate) fn vocab_size(&self) -> usize {
        self.added_tokens.iter().map(|token| token.id as usize + 1).fold(self.model.vocab().len(), usize::max)
    }
}

/// A token that is matched in the text as a whole, ahead of the model.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AddedToken {
    /// The text that it matches.
    pub content: String,
    /// Its id.
    pub id: u32,
    /// It is a control token: untrusted text never gives it, and decoding can skip it.
    pub special: bool,
    /// It is matched in normalized text, and not in the raw text.
    pub normalized: bool,
    /// It matches only with no word character on either side.
    pub single_word: bool,
    /// It takes the whitespace before it.
    pub lstrip: bool,
    /// It takes the whitespace after it.
    pub rstrip: bool,
}

impl AddedToken {
    /// An ordinary token, matched in the raw text.
    pub fn new(content: &str, id: u32) -> Self {
        Self { content: content.to_owned(), id, ..Self::default() }
    }

    /// A control token, matched in the raw text.
    pub fn special(content: &str, id: u32) -> Self {
        Self { special: true, ..Self::new(content, id) }
    }

    /// A token for [`with_added_tokens`](crate::Tokenizer::with_added_tokens), with the options that tokenizers gives
    /// a bare string: a special one is matched in the raw text, and any other in normalized text.
    pub fn usual(content: &str, special: bool) -> Self {
        Self { special, normalized: !special, ..Self::new(content, 0) }
    }
}

/// Text to look for.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pattern {
    /// This very string.
    Literal(String),
    /// A regular expression in [`Dialect::Oniguruma`].
    Regex(String),
}

/// A user's own stage. No file can hold one.
pub struct Custom<T: ?Sized>(pub Arc<T>);

impl<T: ?Sized> Clone for Custom<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: ?Sized> fmt::Debug for Custom<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// A rewrite of the text. [`tok_normalize::Normalizer`] describes each.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Normalizer {
    /// A Unicode form, with Unicode 9's data as in tokenizer.json.
    Form(Form),
    /// A Unicode form with the latest data, as in tokenizers 1.0.
    LatestForm(Form),
    /// Lower case, a character at a time.
    Lowercase,
    /// Drops combining marks, without decomposing.
    StripMarks,
    /// BERT's clean-up.
    Bert(BertOptions),
    /// Drops control characters, and turns odd spaces into plain ones.
    Nmt,
    /// Drops whitespace at the ends.
    Strip {
        /// At the start.
        left: bool,
        /// At the end.
        right: bool,
    },
    /// Replaces each match of a pattern by a string.
    Replace(Pattern, String),
    /// Puts a string before any text that isn't empty.
    Prepend(String),
    /// Spells each byte in [GPT-2's alphabet](crate::byte_level).
    ByteLevel,
    /// A compiled SentencePiece charsmap, applied by grapheme as in tokenizer.json.
    Charsmap(Vec<u8>),
    /// SentencePiece's own normalizer. It leaves the model's user-defined pieces alone.
    SentencePiece(SentencePieceNormalizer),
    /// A user's own.
    Custom(Custom<dyn tok_normalize::Normalize>),
}

/// The settings of [`Normalizer::SentencePiece`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SentencePieceNormalizer {
    /// The compiled replacement rules, or nothing.
    pub charsmap: Vec<u8>,
    /// Adds a space before the text.
    pub add_dummy_prefix: bool,
    /// Drops spaces at both ends, and all but the first of a run.
    pub remove_extra_whitespaces: bool,
    /// Writes a space as `▁`.
    pub escape_whitespaces: bool,
    /// Puts the added space after the text instead.
    pub whitespace_as_suffix: bool,
}

impl Default for SentencePieceNormalizer {
    fn default() -> Self {
        Self {
            charsmap: Vec::new(),
            add_dummy_prefix: true,
            remove_extra_whitespaces: true,
            escape_whitespaces: true,
            whitespace_as_suffix: false,
        }
    }
}

/// Which pieces Metaspace puts its marker in front of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prepend {
    /// Each.
    Always,
    /// Those that start at the very start of the original text.
    First,
    /// None.
    Never,
}

/// A stage between the normalizers and the model: tokenizer.json's pre-tokenizer.
/// [`tok_pretokenize::Splitter`] describes each.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Splitter {
    /// Splits at a pattern.
    Pattern {
        /// The delimiter.
        pattern: Pattern,
        /// What becomes of it.
        behavior: Behavior,
        /// The gaps between matches are the delimiters.
        invert: bool,
    },
    /// Keeps the matches of a regular expression in [`Dialect::Tiktoken`].
    Tiktoken(String),
    /// Keeps what lies between whitespace.
    Whitespace,
    /// Keeps runs of word characters and runs of symbols.
    WordsAndSymbols,
    /// Drops whitespace, and isolates punctuation.
    Bert,
    /// Splits at punctuation.
    Punctuation(Behavior),
    /// Splits off digits.
    Digits {
        /// Each digit is a piece, and not each run.
        individual: bool,
    },
    /// Cuts after this many characters.
    FixedLength(usize),
    /// Cuts where the script changes.
    Scripts,
    /// Spells each byte in [GPT-2's alphabet](crate::byte_level).
    ByteLevel {
        /// First puts a space before a piece that has none.
        add_prefix_space: bool,
        /// Then splits by GPT-2's pattern.
        split: bool,
    },
    /// Writes each space as a marker.
    Metaspace {
        /// The marker, usually `▁`.
        marker: char,
        /// Then puts one before a piece that has none.
        prepend: Prepend,
        /// Then cuts before each.
        split: bool,
    },
    /// A user's own.
    Custom(Custom<dyn tok_pretokenize::Split>),
}

/// What turns a piece into tokens. [`tok_models`] describes each.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Model {
    /// BPE with a list of merges.
    Bpe {
        /// The tokens.
        vocab: Vocab,
        /// The merges, best first.
        merges: Vec<Merge>,
        /// How a piece is spelled before merging.
        options: BpeOptions,
        /// The chance that a merge is skipped, where the call asks for no sampling of its own. Each such call draws anew.
        dropout: f64,
    },
    /// BPE over bytes, whose ids are the ranks, as in tiktoken.
    Ranks(Vocab),
    /// WordPiece.
    WordPiece {
        /// The tokens.
        vocab: Vocab,
        /// What a token that continues a word starts with.
        prefix: String,
        /// The token for a word that cannot be spelled.
        unknown: Option<u32>,
        /// A word with more characters is unknown.
        max_chars: usize,
    },
    /// One token for each piece.
    WordLevel {
        /// The tokens.
        vocab: Vocab,
        /// The token for any other piece.
        unknown: Option<u32>,
    },
    /// Unigram, as in tokenizer.json.
    Unigram {
        /// The tokens.
        vocab: Vocab,
        /// The log probability of each.
        scores: Vec<f64>,
        /// The token for text that has none.
        unknown: Option<u32>,
        /// Spells such text with `<0x00>` to `<0xFF>` instead.
        byte_fallback: bool,
    },
    /// SentencePiece's Unigram.
    SentencePieceUnigram(Pieces),
    /// SentencePiece's BPE.
    SentencePieceBpe(Pieces),
    /// One model cuts the text, and each cut is looked up in another vocabulary, as in Marian.
    Renumbered {
        /// The model that cuts.
        model: Box<Model>,
        /// The vocabulary that gives the ids.
        vocab: Vocab,
        /// The id of a cut that is not in it.
        unknown: u32,
    },
    /// A user's own.
    Custom(Custom<dyn tok_models::Model>),
}

impl Model {
    /// The model's tokens. Added tokens may lie outside it.
    pub fn vocab(&self) -> &Vocab {
        match self {
            Self::Bpe { vocab, .. }
            | Self::Ranks(vocab)
            | Self::WordPiece { vocab, .. }
            | Self::WordLevel { vocab, .. }
            | Self::Unigram { vocab, .. }
            | Self::Renumbered { vocab, .. } => vocab,
            Self::SentencePieceUnigram(pieces) | Self::SentencePieceBpe(pieces) => &pieces.vocab,
            Self::Custom(model) => model.0.vocab(),
        }
    }

    /// The token for text that has none.
    pub fn unknown(&self) -> Option<u32> {
        match self {
            Self::Bpe { options, .. } => options.unknown,
            Self::WordPiece { unknown, .. }
            | Self::WordLevel { unknown, .. }
            | Self::Unigram { unknown, .. } => *unknown,
            Self::Renumbered { unknown, .. } => Some(*unknown),
            _ => self.pieces()?.of_kind(PieceKind::Unknown).next().map(|(id, _)| id),
        }
    }

    /// The table of a SentencePiece model.
    pub fn pieces(&self) -> Option<&Pieces> {
        match self {
            Self::SentencePieceUnigram(pieces) | Self::SentencePieceBpe(pieces) => Some(pieces),
            _ => None,
        }
    }
}

pub use tok_batch::{Part, Side};

/// Where special tokens go around a text or a pair of texts.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Template {
    /// For one text.
    pub single: Vec<Part>,
    /// For two.
    pub pair: Vec<Part>,
    /// Passes that take the spaces at a token's edges out of its offsets. Real files have at most one.
    pub trim_offsets: Vec<Trim>,
}

/// How a token's offsets are trimmed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Trim {
    /// Of every space at either edge.
    All,
    /// The same, but one space that leads the first token stays, since it may have been added.
    KeepPrefixSpace,
}

impl Template {
    /// Any layout.
    pub fn new(single: Vec<Part>, pair: Vec<Part>) -> Self {
        Self { single, pair, trim_offsets: Vec::new() }
    }

    /// `[CLS] A [SEP]`, and then `B [SEP]` with type id 1.
    pub fn bert(cls: u32, sep: u32) -> Self {
        let single = vec![
            Part::Special { id: cls, type_id: 0 },
            Part::First { type_id: 0 },
            Part::Special { id: sep, type_id: 0 },
        ];
        let second = [Part::Second { type_id: 1 }, Part::Special { id: sep, type_id: 1 }];
        Self::new(single.clone(), [&single[..], &second].concat())
    }

    /// `<s> A </s>`, and then `</s> B </s>`.
    pub fn roberta(bos: u32, eos: u32) -> Self {
        let [bos, eos] = [bos, eos].map(|id| Part::Special { id, type_id: 0 });
        let (first, second) = (Part::First { type_id: 0 }, Part::Second { type_id: 0 });
        Self::new(vec![bos, first, eos], vec![bos, first, eos, eos, second, eos])
    }
}

/// No special tokens.
impl Default for Template {
    fn default() -> Self {
        Self::new(
            vec![Part::First { type_id: 0 }],
            vec![Part::First { type_id: 0 }, Part::Second { type_id: 1 }],
        )
    }
}

/// A step from tokens back to text. Each works on the tokens that the one before made.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decoder {
    /// Reads [GPT-2's alphabet](crate::byte_level), and joins the tokens into one.
    ByteLevel,
    /// Turns each run of `<0x00>` to `<0xFF>` into its text.
    ByteFallback,
    /// Joins the tokens into one.
    Fuse,
    /// Drops the prefix of a token that continues a word, and puts a space before any other.
    WordPiece {
        /// Usually `##`.
        prefix: String,
        /// Drops the space before punctuation and English contractions.
        cleanup: bool,
    },
    /// Turns a marker into a space, or drops it in the first token unless `prepend` is `Never`.
    Metaspace {
        /// Usually `▁`.
        marker: char,
        /// As in the splitter.
        prepend: Prepend,
    },
    /// Turns an end-of-word suffix into a space, or drops it in the last token.
    Suffix(String),
    /// Drops repeats and padding from a speech model's output.
    Ctc {
        /// The blank token.
        pad: String,
        /// The token between words.
        word_delimiter: String,
        /// Turns that into a space, and tidies as WordPiece does.
        cleanup: bool,
    },
    /// Replaces each match of a pattern by a string.
    Replace(Pattern, String),
    /// Drops a character from each token's edges.
    Strip {
        /// The character.
        content: char,
        /// At most this many from the start.
        start: usize,
        /// At most this many from the end.
        stop: usize,
    },
    /// SentencePiece's own, which goes by each piece's kind. It comes first, with a SentencePiece model.
    SentencePiece {
        /// The text for the unknown piece.
        unknown_surface: String,
    },
    /// SentencePiece's denormalization rules, which apply to each token as its normalizer does to a text.
    Denormalize(SentencePieceNormalizer),
}

/// What a file says besides how to encode.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Metadata {
    /// The default maximum length for batching.
    pub max_length: Option<usize>,
    /// The default pad id for batching.
    pub pad_id: Option<u32>,
    /// The text of special tokens by their role, such as `eos_token`.
    pub roles: BTreeMap<String, String>,
    /// Jinja chat templates by name. The usual one is `default`.
    pub chat_templates: BTreeMap<String, String>,
    /// Added tokens that the model lists as markup of its chats, though they may not be special.
    pub chat_control_tokens: Vec<String>,
    /// The special tokens that the model lists without a role, such as T5's `<extra_id_0>`.
    pub extra_special_tokens: Vec<String>,
    /// The default side for padding.
    pub pad_side: Side,
    /// The end at which a long text is cut by default.
    pub truncate_side: Side,
    /// The rest of the model's folder, if the tokenizer came from one.
    pub carried: Option<Carried>,
}

impl Metadata {
    /// The model's truncation, to `max_length` or else to its own maximum. With neither, nothing is cut.
    pub fn truncation(&self, max_length: Option<usize>) -> Option<Truncation> {
        Some(Truncation::new(max_length.or(self.max_length)?).side(self.truncate_side))
    }
}
