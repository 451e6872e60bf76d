//! Builds the model that a spec describes.

use std::ops::Range;
use std::sync::Arc;

use tok_models::{
    Bpe, Model, Sampler, Scratch, Token, TokenLists, Unigram, Vocab, WordEnds, WordLevel, WordPiece,
};

use crate::spec::{self, Merge};
use crate::{Error, Mode, Tables, byte_level};

/// BPE and Unigram have tables to store, and Unigram has its n best and its running sum, none of which is in the trait.
pub(crate) enum AnyModel {
    Bpe(Box<Bpe>),
    Unigram(Box<Unigram>),
    Other(Arc<dyn Model>),
}

impl AnyModel {
    /// With `fold`, a BPE whose tokens are in GPT-2's alphabet becomes one over the bytes that they spell.
    pub(super) fn new(spec: &spec::Model, fold: bool, mode: Mode, tables: Tables) -> Result<Self, Error> {
        let bpe = |bpe: Bpe| Self::Bpe(Box::new(if mode == Mode::Portable { bpe.portable() } else { bpe }));
        let vocab = spec.vocab().clone();
        if let Some(id) = spec.unknown().filter(|&id| vocab.token(id).is_none()) {
            return Err(Error::Spec(format!("the unknown token's id, {id}, is not in the vocabulary")));
        }
        Ok(match spec {
            spec::Model::Bpe { merges, options, .. } if fold => {
                let bytes = (0..vocab.len() as u32).map(|id| byte_level::decode(vocab.token(id)?));
                let (bytes, mut options) = (Vocab::with_holes(bytes)?, options.clone());
                options.bytes = true;
                // A merge that makes a token outside the alphabet can never happen. A bad id is left for `Bpe` to name.
                let possible = |merge: &&Merge| {
                    bytes.token(merge.result).is_some() || vocab.token(merge.result).is_none()
                };
                let merges: Vec<Merge> = merges.iter().filter(possible).copied().collect();
                bpe(Bpe::from_merges(bytes, &merges, &options)?)
            }
            spec::Model::Bpe { merges, options, .. } => bpe(Bpe::from_merges(vocab, merges, options)?),
            spec::Model::Ranks(_) => bpe(Bpe::from_ranks_with(vocab, tables.merges)?),
            spec::Model::SentencePieceBpe(pieces) => {
                bpe(Bpe::from_pieces_with(pieces.clone(), tables.merges)?)
            }
            spec::Model::Unigram { scores, unknown, byte_fallback, .. } => Self::Unigram(Box::new(
                Unigram::new_with(vocab, scores.clone(), *unknown, *byte_fallback, tables.trie)?,
            )),
            spec::Model::SentencePieceUnigram(pieces) => {
                Self::Unigram(Box::new(Unigram::from_pieces_with(pieces.clone(), tables.trie)?))
            }
            spec::Model::WordPiece { prefix, unknown, max_chars, .. } => {
                Self::Other(Arc::new(WordPiece::new(vocab, prefix, *unknown, *max_chars)?))
            }
            spec::Model::WordLevel { unknown, .. } => Self::Other(Arc::new(WordLevel::new(vocab, *unknown))),
            spec::Model::Renumbered { model, unknown, .. } => {
                let inner = Self::new(model, false, mode, Tables::default())?;
                Self::Other(Arc::new(Renumbered { inner, vocab, unknown: *unknown }))
            }
            spec::Model::Custom(custom) => Self::Other(Arc::new(Checked(custom.0.clone()))),
        })
    }

    /// [`Model::part_starts`], which is called for every missed word and mostly returns at once.
    #[inline]
    pub(super) fn part_starts(&self, piece: &str, base: usize, unsplit: bool, starts: &mut Vec<usize>) {
        match self {
            Self::Bpe(bpe) => bpe.part_starts(piece, base, unsplit, starts),
            _ => self.get().part_starts(piece, base, unsplit, starts),
        }
    }

    #[inline]
    pub(crate) fn get(&self) -> &dyn Model {
        match self {
            Self::Bpe(bpe) => &**bpe,
            Self::Unigram(unigram) => &**unigram,
            Self::Other(model) => &**model,
        }
    }
}

impl std::fmt::Debug for AnyModel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.get().fmt(f)
    }
}

type Outcome = Result<(), tok_models::Error>;

#[derive(Debug)]
struct Renumbered {
    inner: AnyModel,
    vocab: Vocab,
    unknown: u32,
}

impl Renumbered {
    fn around(
        &self,
        piece: &str,
        tokens: &mut Vec<Token>,
        run: impl FnOnce(&dyn Model, &mut Vec<Token>) -> Outcome,
    ) -> Outcome {
        let (inner, first) = (self.inner.get(), tokens.len());
        run(inner, tokens)?;
        for token in &mut tokens[first..] {
            // Byte fallback's tokens go by their names, and all others by the text that they cover.
            let name = inner.vocab().token(token.id).filter(|name| name.starts_with(b"<0x"));
            token.id = self
                .vocab
                .id(name.unwrap_or(&piece.as_bytes()[token.start..token.end]))
                .unwrap_or(self.unknown);
        }
        Ok(())
    }
}

impl Model for Renumbered {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Outcome {
        self.around(piece, tokens, |inner, tokens| inner.tokenize(piece, scratch, tokens))
    }

    fn tokenize_plain(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Outcome {
        self.around(piece, tokens, |inner, tokens| inner.tokenize_plain(piece, scratch, tokens))
    }

    fn sample(
        &self,
        piece: &str,
        sampler: &mut Sampler,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Outcome {
        self.around(piece, tokens, |inner, tokens| inner.sample(piece, sampler, scratch, tokens))
    }
}

/// A user's model, whose tokens are checked before the engine relies on them.
#[derive(Debug)]
struct Checked(Arc<dyn Model>);

impl Checked {
    fn fits(&self, token: &Token, piece: &Range<usize>) -> bool {
        self.vocab().token(token.id).is_some() && [piece.start, token.start, token.end, piece.end].is_sorted()
    }

    /// A list that doesn't fit its range is left empty, which sends its piece to `tokenize`.
    fn keep_sound(&self, ranges: &[Range<usize>], found: &TokenLists, lists: &mut TokenLists) {
        for (at, range) in ranges.iter().enumerate() {
            lists.push(0, |tokens| {
                tokens.extend(found.get(at));
                found.get(at).iter().all(|token| self.fits(token, range))
            });
        }
    }

    fn check(&self, piece: &str, tokens: &[Token]) -> Outcome {
        match tokens.iter().find(|token| !self.fits(token, &(0..piece.len()))) {
            Some(token) => Err(tok_models::Error::Invalid(format!(
                "a custom model gave {token:?}, which is outside its vocabulary or {piece:?}"
            ))),
            None => Ok(()),
        }
    }
}

impl Model for Checked {
    fn vocab(&self) -> &Vocab {
        self.0.vocab()
    }

    fn tokenize(&self, piece: &str, scratch: &mut Scratch, tokens: &mut Vec<Token>) -> Outcome {
        self.0.tokenize(piece, scratch, tokens).and_then(|()| self.check(piece, tokens))
    }

    fn sample(
        &self,
        piece: &str,
        sampler: &mut Sampler,
        scratch: &mut Scratch,
        tokens: &mut Vec<Token>,
    ) -> Outcome {
        self.0.sample(piece, sampler, scratch, tokens).and_then(|()| self.check(piece, tokens))
    }

    fn tokenize_all(
        &self,
        text: &str,
        pieces: &[Range<usize>],
        scratch: &mut Scratch,
        lists: &mut TokenLists,
    ) {
        let mut found = TokenLists::default();
        self.0.tokenize_all(text, pieces, scratch, &mut found);
        self.keep_sound(pieces, &found, lists);
    }

    fn part_starts(&self, piece: &str, base: usize, unsplit: bool, starts: &mut Vec<usize>) {
        let mut found = Vec::new();
        self.0.part_starts(piece, 0, unsplit, &mut found);
        let is_inside = |&at: &usize| at < piece.len() && piece.is_char_boundary(at);
        if found.first() == Some(&0) && found.is_sorted_by(|a, b| a < b) && found.iter().all(is_inside) {
            starts.extend(found.iter().map(|at| base + at));
        }
    }

    fn tokenize_parts(
        &self,
        text: &str,
        parts: &[Range<usize>],
        scratch: &mut Scratch,
        lists: &mut TokenLists,
    ) {
        let mut found = TokenLists::default();
        self.0.tokenize_parts(text, parts, scratch, &mut found);
        self.keep_sound(parts, &found, lists);
    }

    fn word_ends(&self, marker: char) -> Option<WordEnds> {
        self.0.word_ends(marker)
    }
}
