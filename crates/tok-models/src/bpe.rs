//! Byte-pair encoding: start from single characters or bytes, and keep merging the best-ranked adjacent pair.
//!
//! Three kinds of file describe it: by a list of merges, by ranked tokens (tiktoken) and by scored pieces
//! (SentencePiece). All become one table of pairs, and one of three mergers runs on it, by the piece's length.

mod alphabet;
mod buckets;
mod candidate;
mod derive;
mod divide;
mod early;
mod heap;
mod lockstep;
mod many;
mod merge;
mod options;
mod pairs;
mod plain;
mod rule;
mod scratch;
mod short;
mod whole_chars;
mod windows;

use std::ops::Range;
use std::sync::OnceLock;

use ahash::AHashSet;
use fearless_simd::Level;

use self::alphabet::Alphabet;
use self::buckets::NEVER;
use self::divide::Parts;
use self::merge::merge_symbols;
pub use self::options::{BpeOptions, Merge};
use self::pairs::Pairs;
use self::rule::{List, Rule};
use self::scratch::Given;
pub(crate) use self::scratch::Scratch;
use self::whole_chars::WholeChars;
use crate::junctions::{self, SHORT_PART};
use crate::{Error, Model, PieceKind, Pieces, Sampler, Token, TokenLists, Vocab, WordEnds};

/// A byte-pair encoding model.
#[derive(Debug)]
pub struct Bpe {
    vocab: Vocab,
    rule: Rule,
    /// Those that can happen, best first.
    merges: Vec<Merge>,
    alphabet: Alphabet,
    pairs: Pairs,
    whole_piece_first: bool,
    /// The tokens that only the lookup of a whole piece gives, since merging their text gives others. Llama 3 has 588.
    /// It is `None` where the merges couldn't be worked out from the tokens' texts, and so any token may be one.
    lookup_only: Option<AHashSet<Box<[u8]>>>,
    level: Level,
    parts: Parts,
    whole_chars: Option<WholeChars>,
}

impl Bpe {
    /// From a list of merges, best first, as in tokenizer.json. Of two merges of one pair, the later counts.
    ///
    /// # Errors
    /// If a merge or the unknown token has an id with no token, or there are too many merges.
    pub fn from_merges(vocab: Vocab, merges: &[Merge], options: &BpeOptions) -> Result<Self, Error> {
        let ids = merges.iter().flat_map(|merge| [merge.left, merge.right, merge.result]);
        if let Some(id) = ids.chain(options.unknown).find(|&id| vocab.token(id).is_none()) {
            return Err(Error::Invalid(format!(
                "a merge or the unknown token has the id {id}, which has no token"
            )));
        }
        if merges.len() >= NEVER as usize {
            return Err(Error::Invalid(format!(
                "there are {} merges; the limit is {}",
                merges.len(),
                NEVER - 1
            )));
        }
        let alphabet = Alphabet::new(&vocab, options);
        let list = List { merges: merges.to_vec(), places: OnceLock::new(), pairs: OnceLock::new() };
        let possible = derive::possible(&vocab, &alphabet, merges);
        let is_derived = possible.is_some();
        let rule = Rule::Listed(Box::new(list));
        let (merges, pairs) = possible.unwrap_or_else(|| (merges.to_vec(), Pairs::listed(merges)));
        Ok(Self::new(vocab, rule, merges, is_derived, alphabet, pairs, options.whole_piece_first))
    }

    /// From byte strings whose ids are their ranks, as in tiktoken. Most of the time goes on working out the merges.
    /// `known` is what [`merges`](Self::merges) gave for the same vocabulary, and skips that.
    ///
    /// # Errors
    /// If a single byte has no rank, or `known` doesn't fit the vocabulary.
    pub fn from_ranks(vocab: Vocab, known: Option<Vec<Merge>>) -> Result<Self, Error> {
        let alphabet = Alphabet::new(&vocab, &BpeOptions { bytes: true, ..BpeOptions::default() });
        if let Some(byte) = alphabet.missing_byte() {
            return Err(Error::Invalid(format!(
                "the byte 0x{byte:02X} has no rank, so some text has no tokens"
            )));
        }
        let mut pairs = Pairs::by_result(vocab.len(), std::iter::empty());
        let merges = derive::merges(&vocab, &alphabet, |_| true, known, &mut pairs)?;
        Ok(Self::new(vocab, Rule::Ranked, merges, true, alphabet, pairs, true))
    }

    /// From SentencePiece's scored pieces, with `known` as for [`from_ranks`](Self::from_ranks).
    ///
    /// # Errors
    /// If the pieces, scores, kinds and `known` don't fit together, or there is neither an unknown piece nor byte fallback.
    pub fn from_pieces(pieces: Pieces, known: Option<Vec<Merge>>) -> Result<Self, Error> {
        let mut alphabet = Alphabet::for_pieces(&pieces)?;
        let mut sorted = pieces.scores.clone();
        sorted.sort_unstable_by(|a, b| b.total_cmp(a));
        let priority = |score: &f32| sorted.partition_point(|other| other.total_cmp(score).is_gt()) as u32;
        let mut pairs = Pairs::by_result(pieces.vocab.len(), pieces.scores.iter().map(priority));
        let can_be_made =
            |id: u32| matches!(pieces.kinds[id as usize], PieceKind::Normal | PieceKind::Unused);
        let merges = derive::merges(&pieces.vocab, &alphabet, can_be_made, known, &mut pairs)?;
        alphabet.undo_unused(&pieces, &merges);
        Ok(Self::new(pieces.vocab.clone(), Rule::Scored(pieces), merges, true, alphabet, pairs, false))
    }

    /// `is_derived` says that the merges were worked out from the tokens' texts.
    fn new(
        vocab: Vocab,
        rule: Rule,
        merges: Vec<Merge>,
        is_derived: bool,
        alphabet: Alphabet,
        mut pairs: Pairs,
        whole_piece_first: bool,
    ) -> Self {
        let mut whole_chars = None;
        if let Some(ids) = alphabet.byte_ids() {
            pairs.index_bytes(ids, &merges);
            whole_chars = is_derived.then(|| WholeChars::new(&vocab, &merges, &pairs));
        }
        let lookup_only = is_derived.then(|| {
            let mut needs_lookup = vec![whole_piece_first; vocab.len()];
            for merge in &merges {
                needs_lookup[merge.result as usize] = false;
            }
            let tokens = vocab.iter().filter(|&(id, token)| needs_lookup[id as usize] && token.len() != 1);
            AHashSet::from_iter(tokens.map(|(_, token)| token.into()))
        });
        let parts = Parts::new(&vocab, &merges, is_derived, &alphabet, whole_piece_first);
        let level = Level::new();
        let model = Self {
            vocab,
            rule,
            merges,
            alphabet,
            pairs,
            whole_piece_first,
            lookup_only,
            level,
            parts,
            whole_chars,
        };
        if model.looks_up_wholes() {
            model.vocab.prepare();
        }
        model
    }

    /// Whether looking a piece up as a whole can give anything that merging doesn't.
    fn looks_up_wholes(&self) -> bool {
        self.whole_piece_first && self.lookup_only.as_ref().is_none_or(|tokens| !tokens.is_empty())
    }

    /// Whether each token has the one merge that encoding its own text ends with.
    fn has_derived_merges(&self) -> bool {
        self.lookup_only.is_some()
    }

    /// The merges, best first. For ranks and pieces, each token has the one merge that can ever make it.
    pub fn merges(&self) -> &[Merge] {
        if let Rule::Listed(list) = &self.rule { &list.merges } else { &self.merges }
    }

    /// The same model, held to the instructions that every processor of this architecture has.
    #[must_use]
    pub fn portable(self) -> Self {
        Self { level: Level::baseline(), ..self }
    }

    /// The token that `piece` is as a whole, if this model looks for that first and merging might not give it.
    #[inline]
    fn whole_piece(&self, piece: &[u8]) -> Option<u32> {
        let matters = self.whole_piece_first && self.lookup_only.as_ref().is_none_or(|it| it.contains(piece));
        if matters { self.vocab.id(piece) } else { None }
    }

    /// Appends the tokens that merging gives, without looking for the piece as a whole.
    fn merge(&self, piece: &str, scratch: &mut crate::Scratch, tokens: &mut Vec<Token>) {
        let Scratch { units, symbols, merged, heap, .. } = &mut scratch.bpe;
        if let Some(ids) = self.alphabet.byte_ids().filter(|ids| ids.cover(piece.as_bytes())) {
            // Symbols are bytes here, so the mergers' positions need no translation.
            symbols.clear();
            symbols.extend(piece.bytes().map(|byte| ids.of(byte)));
            return merge_symbols(self.level, &self.pairs, symbols, heap, tokens);
        }
        self.alphabet.spell(&self.vocab, piece, &mut scratch.text, units);
        symbols.clear();
        symbols.extend(units.iter().map(|unit| unit.id));
        merged.clear();
        merge_symbols(self.level, &self.pairs, symbols, heap, merged);
        self.alphabet.finish(&self.vocab, piece, units, merged, tokens);
    }
}

impl Model for Bpe {
    fn vocab(&self) -> &Vocab {
        &self.vocab
    }

    fn tokenize(
        &self,
        piece: &str,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        match self.whole_piece(piece.as_bytes()) {
            Some(id) => tokens.push(Token { id, start: 0, end: piece.len() }),
            None => self.merge(piece, scratch, tokens),
        }
        Ok(())
    }

    fn tokenize_plain(
        &self,
        piece: &str,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        if self.whole_piece_first
            && let Some(id) = self.vocab.id(piece)
        {
            tokens.push(Token { id, start: 0, end: piece.len() });
            return Ok(());
        }
        let units = &mut scratch.bpe.units;
        self.alphabet.spell(&self.vocab, piece, &mut scratch.text, units);
        self.alphabet.finish(
            &self.vocab,
            piece,
            units,
            &plain::merge(&self.vocab, &self.rule, piece, units),
            tokens,
        );
        Ok(())
    }

    fn sample(
        &self,
        piece: &str,
        sampler: &mut Sampler,
        scratch: &mut crate::Scratch,
        tokens: &mut Vec<Token>,
    ) -> Result<(), Error> {
        if sampler.alpha == 0.0 {
            return self.tokenize(piece, scratch, tokens);
        }
        let Scratch { units, symbols, merged, heap, .. } = &mut scratch.bpe;
        self.alphabet.spell(&self.vocab, piece, &mut scratch.text, units);
        symbols.clear();
        symbols.extend(units.iter().map(|unit| unit.id));
        merged.clear();
        let pairs = match &self.rule {
            Rule::Listed(list) if self.has_derived_merges() => {
                list.pairs.get_or_init(|| Pairs::listed(&list.merges))
            }
            _ => &self.pairs,
        };
        heap::merge(pairs, symbols, || sampler.uniform() < sampler.alpha, heap, merged);
        self.alphabet.finish(&self.vocab, piece, units, merged, tokens);
        Ok(())
    }

    fn tokenize_all(
        &self,
        text: &str,
        pieces: &[Range<usize>],
        scratch: &mut crate::Scratch,
        lists: &mut TokenLists,
    ) {
        self.tokenize_many(text, pieces, Given::Pieces, scratch, lists);
    }

    #[inline]
    fn part_starts(&self, piece: &str, base: usize, unsplit: bool, starts: &mut Vec<usize>) {
        // A splitter's piece is worth dividing if it is too long to merge in lockstep, or ends in ideographs or the like.
        let ends_wide = || matches!(piece.as_bytes(), [.., 0xE0..0xF0, _, _]);
        let is_worth_dividing =
            unsplit || piece.len() > lockstep::MAX_SYMBOLS || piece.len() > 11 && ends_wide();
        if !is_worth_dividing {
            return;
        }
        let first = starts.len();
        starts.push(base);
        self.parts.later_starts(self.level, &self.vocab, &self.alphabet, piece, base, starts);
        // A piece with several parts is never a token as a whole, but one with a single part may be.
        let is_part_itself = unsplit & (piece.len() <= SHORT_PART) & !self.whole_piece_first;
        let has_several = starts.len() > first + 1;
        starts.truncate(if has_several | is_part_itself { starts.len() } else { first });
    }

    fn tokenize_parts(
        &self,
        text: &str,
        parts: &[Range<usize>],
        scratch: &mut crate::Scratch,
        lists: &mut TokenLists,
    ) {
        self.tokenize_many(text, parts, Given::Parts, scratch, lists);
    }

    fn divides_by_neighbours(&self) -> bool {
        let has_separate_suffix =
            matches!(&self.alphabet, Alphabet::Chars { options, .. } if options.separate_suffix);
        !self.alphabet.has_affixes() && !has_separate_suffix
    }

    fn whole_tokens(&self) -> Box<dyn Iterator<Item = (u32, &[u8])> + '_> {
        let Some(lookup_only) = &self.lookup_only else { return Box::new(std::iter::empty()) };
        let tokens =
            self.merges.iter().filter_map(|merge| Some((merge.result, self.vocab.token(merge.result)?)));
        // SentencePiece takes a user-defined piece out before it merges, and an unused one apart after.
        let is_merged_plainly = |text: &[u8]| {
            !matches!(self.rule, Rule::Scored(_))
                || str::from_utf8(text).is_ok_and(|text| self.alphabet.plain_ids(text).is_some())
        };
        Box::new(tokens.filter(move |&(_, text)| !lookup_only.contains(text) && is_merged_plainly(text)))
    }

    fn word_ends(&self, marker: char) -> Option<WordEnds> {
        let options = match (&self.rule, &self.alphabet) {
            (Rule::Scored(pieces), _) => {
                return junctions::sentencepiece_word_ends(&self.vocab, &pieces.kinds, marker);
            }
            (_, Alphabet::Chars { options, .. }) => options,
            _ => return None,
        };
        if self.whole_piece_first || options.separate_suffix || self.alphabet.has_affixes() {
            return None;
        }
        let (_, joined) = junctions::before_marker(&self.vocab, marker)?;
        // A character with no token is dropped, or becomes `<unk>` or bytes such as `<0x0A>`. Then what counts is
        // whether the token before the marker could merge with it, and one that ends in `>` can't if none has `>▁`.
        let unknown = options.unknown.and_then(|id| self.vocab.token(id));
        let stand_ins_are_inert =
            unknown.is_some_and(|token| token.ends_with(b">")) && !joined.contains(&'>');
        let vocab = self.vocab.clone();
        Some(junctions::quick_on_ascii(move |last| {
            !joined.contains(&last)
                && (stand_ins_are_inert || vocab.id(last.encode_utf8(&mut [0; 4])).is_some())
        }))
    }
}
