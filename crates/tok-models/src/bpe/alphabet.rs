//! Spells a piece in the symbols that merging starts from, and deals with those that have no token.

use ahash::AHashMap;

use super::{BpeOptions, Merge};
use crate::sentencepiece::Unmatched;
use crate::trie::Trie;
use crate::{Error, PieceKind, Pieces, Token, Vocab};

/// A symbol above every id, which merges with nothing.
pub(super) const NO_ID: u32 = (1 << 21) - 1;

#[derive(Debug)]
pub(super) enum Alphabet {
    Bytes { ids: Box<ByteIds>, options: BpeOptions },
    Chars { ids: CharIds, options: BpeOptions, fallback: Option<Box<[Option<u32>; 256]>> },
    SentencePiece(Box<PieceAlphabet>),
}

/// The token of each byte.
#[derive(Debug)]
pub(super) struct ByteIds {
    ids: [u32; 256],
    complete: bool,
}

impl ByteIds {
    #[inline(always)]
    pub(super) fn of(&self, byte: u8) -> u32 {
        self.ids[usize::from(byte)]
    }

    /// Whether each of `bytes` has a token.
    #[inline]
    pub(super) fn cover(&self, bytes: &[u8]) -> bool {
        self.complete || bytes.iter().all(|&byte| self.of(byte) != NO_ID)
    }
}

/// The token of each character.
#[derive(Debug)]
pub(super) struct CharIds {
    basic_plane: Vec<u32>,
    others: AHashMap<char, u32>,
}

impl CharIds {
    fn new<'a>(tokens: impl Iterator<Item = (u32, &'a [u8])>) -> Self {
        let mut ids = Self { basic_plane: vec![NO_ID; 0x10000], others: AHashMap::new() };
        for (id, token) in tokens.filter(|(_, token)| token.len() <= 4) {
            if let Some(c) = std::str::from_utf8(token).ok().and_then(|text| text.parse().ok()) {
                ids.set(c, id);
            }
        }
        ids
    }

    fn set(&mut self, c: char, id: u32) {
        match self.basic_plane.get_mut(c as usize) {
            Some(slot) => *slot = id,
            None => drop(self.others.insert(c, id)),
        }
    }

    #[inline]
    fn of(&self, c: char) -> Option<u32> {
        self.basic_plane.get(c as usize).or_else(|| self.others.get(&c)).copied().filter(|&id| id != NO_ID)
    }
}

#[derive(Debug)]
pub(super) struct PieceAlphabet {
    ids: CharIds,
    /// Characters that occur only inside longer pieces. They can merge, so they get symbols after the last id.
    inner_chars: Vec<char>,
    first_inner: u32,
    pub(super) user_defined: Vec<u32>,
    user_defined_trie: Option<Trie>,
    /// By byte, whether a user-defined piece starts with it.
    leads_user_defined: [bool; 256],
    /// An unused piece takes part in merging and is then taken apart again, by its merge if it has one.
    unused: AHashMap<u32, Option<Merge>>,
    unmatched: Unmatched,
}

impl PieceAlphabet {
    /// The longest user-defined piece that `text` starts with, and its length.
    #[inline]
    fn user_defined_at(&self, text: &str) -> Option<(u32, usize)> {
        self.user_defined_trie.as_ref().and_then(|trie| trie.longest(trie.root(), text))
    }

    #[inline]
    fn has_user_defined(&self, piece: &str) -> bool {
        let starts_one = |(at, byte): (usize, u8)| {
            self.leads_user_defined[usize::from(byte)]
                && piece.get(at..).is_some_and(|rest| self.user_defined_at(rest).is_some())
        };
        self.user_defined_trie.is_some() && piece.bytes().enumerate().any(starts_one)
    }
}

impl Alphabet {
    pub(super) fn new(vocab: &Vocab, options: &BpeOptions) -> Self {
        let options = options.clone();
        if !options.bytes {
            let fallback = options.byte_fallback.then(|| vocab.byte_tokens());
            return Self::Chars { ids: CharIds::new(vocab.iter()), options, fallback };
        }
        let mut ids = [NO_ID; 256];
        for (id, token) in vocab.iter() {
            if let &[byte] = token {
                ids[usize::from(byte)] = id;
            }
        }
        Self::Bytes { ids: Box::new(ByteIds { ids, complete: !ids.contains(&NO_ID) }), options }
    }

    pub(super) fn for_pieces(pieces: &Pieces) -> Result<Self, Error> {
        let unmatched = pieces.check()?;
        let merging = || pieces.of_kind(PieceKind::Normal).chain(pieces.of_kind(PieceKind::Unused));
        let (mut ids, mut inner_chars) = (CharIds::new(merging()), Vec::new());
        for c in merging().flat_map(|(_, piece)| std::str::from_utf8(piece).unwrap_or_default().chars()) {
            if ids.of(c).is_none() {
                let symbol = (pieces.vocab.len() + inner_chars.len()) as u32;
                if symbol >= NO_ID {
                    return Err(Error::IdTooLarge { id: symbol.into() });
                }
                ids.set(c, symbol);
                inner_chars.push(c);
            }
        }
        let user_defined: Vec<u32> = pieces.of_kind(PieceKind::UserDefined).map(|(id, _)| id).collect();
        let trie = (!user_defined.is_empty()).then(|| Trie::new(pieces.of_kind(PieceKind::UserDefined)));
        let mut leads_user_defined = [false; 256];
        for (_, piece) in pieces.of_kind(PieceKind::UserDefined) {
            leads_user_defined[usize::from(piece[0])] = true;
        }
        let unused = pieces.of_kind(PieceKind::Unused).map(|(id, _)| (id, None)).collect();
        let user_defined_trie = trie.transpose()?;
        Ok(Self::SentencePiece(Box::new(PieceAlphabet {
            ids,
            inner_chars,
            first_inner: pieces.vocab.len() as u32,
            user_defined,
            user_defined_trie,
            leads_user_defined,
            unused,
            unmatched,
        })))
    }

    /// Learns how each unused piece comes apart.
    pub(super) fn undo_unused(&mut self, pieces: &Pieces, merges: &[Merge]) {
        if let Self::SentencePiece(alphabet) = self {
            let unused =
                merges.iter().filter(|merge| pieces.kinds[merge.result as usize] == PieceKind::Unused);
            alphabet.unused.extend(unused.map(|merge| (merge.result, Some(*merge))));
        }
    }

    #[inline]
    pub(super) fn byte_ids(&self) -> Option<&ByteIds> {
        if let Self::Bytes { ids, .. } = self { Some(ids) } else { None }
    }

    pub(super) fn missing_byte(&self) -> Option<u8> {
        (0..=255).find(|&byte| self.byte_ids().is_some_and(|ids| !ids.cover(&[byte])))
    }

    /// Whether a character starts as symbols that spell just that character, and never ends as an unknown token.
    #[inline]
    pub(super) fn knows(&self, vocab: &Vocab, c: char) -> bool {
        match self {
            Self::Bytes { ids, .. } => ids.cover(c.encode_utf8(&mut [0; 4]).as_bytes()),
            Self::Chars { ids, .. } => ids.of(c).is_some(),
            Self::SentencePiece(alphabet) => alphabet
                .ids
                .of(c)
                .is_some_and(|id| (id as usize) < vocab.len() && !alphabet.unused.contains_key(&id)),
        }
    }

    /// The token of each character that has one, if `piece` starts as just those, and what merging leaves is final.
    #[inline]
    pub(super) fn plain_ids(&self, piece: &str) -> Option<impl Fn(char) -> Option<u32>> {
        let (ids, first_inner) = match self {
            Self::Chars { ids, options, .. } if !has_affixes(options) && !options.separate_suffix => {
                (ids, NO_ID)
            }
            Self::SentencePiece(alphabet)
                if alphabet.unused.is_empty() && !alphabet.has_user_defined(piece) =>
            {
                (&alphabet.ids, alphabet.first_inner)
            }
            _ => return None,
        };
        Some(move |c| ids.of(c).filter(|&id| id < first_inner))
    }

    /// Whether a character with no token, if there is one, is spelled in bytes that merge with nothing.
    pub(super) fn falls_back_inertly(&self, merges: &[Merge]) -> bool {
        match self {
            Self::Chars { fallback: Some(bytes), .. } => {
                let ids: ahash::AHashSet<u32> = bytes.iter().flatten().copied().collect();
                ids.len() == 256
                    && !merges.iter().any(|merge| ids.contains(&merge.left) || ids.contains(&merge.right))
            }
            Self::SentencePiece(alphabet) => matches!(alphabet.unmatched, Unmatched::Bytes(_)),
            Self::Bytes { ids, .. } => ids.complete,
            _ => false,
        }
    }

    /// Whether all the symbols that `merges` can start from are a piece's own characters or bytes.
    pub(super) fn is_literal(&self, vocab: &Vocab, merges: &[Merge]) -> bool {
        let (options, fallback) = match self {
            Self::Bytes { options, .. } => (options, None),
            Self::Chars { options, fallback, .. } => (options, fallback.as_deref()),
            Self::SentencePiece(_) => return false,
        };
        let mut stands_in = vec![false; vocab.len()];
        for &id in fallback.into_iter().flatten().flatten().chain(&options.unknown) {
            stands_in[id as usize] = true;
        }
        let has_stand_in = |merge: &Merge| stands_in[merge.left as usize] | stands_in[merge.right as usize];
        !(has_affixes(options) || options.separate_suffix || merges.iter().any(has_stand_in))
    }

    /// Whether a character's symbol depends on its place in the piece.
    pub(super) fn has_affixes(&self) -> bool {
        matches!(self, Self::Chars { options, .. } if has_affixes(options))
    }

    /// The character behind a symbol that is not in the vocabulary.
    pub(super) fn inner_char(&self, vocab: &Vocab, symbol: u32) -> Option<char> {
        let Self::SentencePiece(alphabet) = self else { return None };
        alphabet.inner_chars.get((symbol as usize).checked_sub(vocab.len())?).copied()
    }

    #[inline]
    pub(super) fn symbol_len(&self, vocab: &Vocab, symbol: u32) -> Option<usize> {
        vocab.token(symbol).map(<[u8]>::len).or_else(|| self.inner_char(vocab, symbol).map(char::len_utf8))
    }

    /// Replaces `symbols` with those of a token's own text.
    pub(super) fn spell_token(&self, token: &[u8], symbols: &mut Vec<u32>) {
        symbols.clear();
        let ids = match self {
            Self::Bytes { ids, .. } => return symbols.extend(token.iter().map(|&byte| ids.of(byte))),
            Self::Chars { ids, .. } => ids,
            Self::SentencePiece(alphabet) => &alphabet.ids,
        };
        symbols.extend(
            std::str::from_utf8(token).unwrap_or_default().chars().map(|c| ids.of(c).unwrap_or(NO_ID)),
        );
    }

    /// Replaces `units` with the symbols of `piece`.
    pub(super) fn spell(&self, vocab: &Vocab, piece: &str, buffer: &mut Vec<u8>, units: &mut Vec<Token>) {
        units.clear();
        match self {
            Self::Bytes { ids, options } => {
                let mut speller = Speller { options, units, unknown: None };
                for (at, byte) in piece.bytes().enumerate() {
                    speller.push(Some(ids.of(byte)).filter(|&id| id != NO_ID), at, at + 1);
                }
                speller.flush();
            }
            Self::Chars { ids, options, fallback } => {
                Speller { options, units, unknown: None }.chars(
                    vocab,
                    ids,
                    fallback.as_deref(),
                    piece,
                    buffer,
                );
            }
            Self::SentencePiece(alphabet) => {
                let mut start = 0;
                while let Some(c) = piece[start..].chars().next() {
                    let whole = alphabet.user_defined_at(&piece[start..]);
                    let (id, len) =
                        whole.unwrap_or_else(|| (alphabet.ids.of(c).unwrap_or(NO_ID), c.len_utf8()));
                    units.push(Token { id, start, end: start + len });
                    start += len;
                }
            }
        }
    }

    /// Appends `merged`, whose positions count `units`, as tokens of the vocabulary at their bytes.
    pub(super) fn finish(
        &self,
        vocab: &Vocab,
        piece: &str,
        units: &[Token],
        merged: &[Token],
        tokens: &mut Vec<Token>,
    ) {
        let placed =
            merged.iter().map(|t| Token { id: t.id, start: units[t.start].start, end: units[t.end - 1].end });
        let Self::SentencePiece(alphabet) = self else { return tokens.extend(placed) };
        let (first, mut halves) = (tokens.len(), Vec::new());
        for token in placed {
            let mut next = Some(token);
            while let Some(Token { id, start, end }) = next.take().or_else(|| halves.pop()) {
                match alphabet.unused.get(&id) {
                    None if (id as usize) < vocab.len() => tokens.push(Token { id, start, end }),
                    Some(Some(merge)) => {
                        let middle = end.min(start + self.symbol_len(vocab, merge.left).unwrap_or(0));
                        halves.push(Token { id: merge.right, start: middle, end });
                        next = Some(Token { id: merge.left, start, end: middle });
                    }
                    _ => alphabet.unmatched.push(piece.as_bytes(), start, end, first, tokens),
                }
            }
        }
    }
}

fn has_affixes(options: &BpeOptions) -> bool {
    !options.continuing_prefix.is_empty() || !options.end_of_word_suffix.is_empty()
}

/// Spells a piece by tokenizer.json's rules.
struct Speller<'a> {
    options: &'a BpeOptions,
    units: &'a mut Vec<Token>,
    /// An unknown token that may still grow.
    unknown: Option<Token>,
}

impl Speller<'_> {
    fn chars(
        mut self,
        vocab: &Vocab,
        ids: &CharIds,
        fallback: Option<&[Option<u32>; 256]>,
        piece: &str,
        text: &mut Vec<u8>,
    ) {
        let options = self.options;
        let glued_suffix = if options.separate_suffix { "" } else { &options.end_of_word_suffix };
        for (start, c) in piece.char_indices() {
            let end = start + c.len_utf8();
            let prefix = if start > 0 { options.continuing_prefix.as_str() } else { "" };
            let suffix = if end == piece.len() { glued_suffix } else { "" };
            let is_bare = prefix.is_empty() && suffix.is_empty();
            let mut id = if is_bare { ids.of(c) } else { None };
            if id.is_none() {
                text.clear();
                [prefix, &piece[start..end], suffix]
                    .iter()
                    .for_each(|part| text.extend_from_slice(part.as_bytes()));
                id = if is_bare { None } else { vocab.id(&text) };
            }
            match fallback.map(|bytes| text.iter().map(|&byte| bytes[usize::from(byte)])) {
                // As in the reference, these go ahead of an unknown token that is still growing.
                Some(bytes) if id.is_none() && bytes.clone().all(|id| id.is_some()) => {
                    self.units.extend(bytes.flatten().map(|id| Token { id, start, end }));
                }
                _ => self.push(id, start, end),
            }
        }
        if options.separate_suffix && !piece.is_empty() {
            self.push(vocab.id(&options.end_of_word_suffix), piece.len(), piece.len());
        }
        self.flush();
    }

    #[inline]
    fn push(&mut self, id: Option<u32>, start: usize, end: usize) {
        match (id, &mut self.unknown) {
            (None, Some(unknown)) if self.options.fuse_unknown => unknown.end = end,
            (None, _) => {
                self.flush();
                self.unknown = self.options.unknown.map(|id| Token { id, start, end });
            }
            (Some(id), _) => {
                self.flush();
                self.units.push(Token { id, start, end });
            }
        }
    }

    #[inline]
    fn flush(&mut self) {
        if let Some(mut unknown) = self.unknown.take() {
            if let Some(last) = self.units.last() {
                (unknown.start, unknown.end) = (unknown.start.max(last.start), unknown.end.max(last.end));
            }
            self.units.push(unknown);
        }
    }
}
