//! The two-way map between ids and the bytes of their tokens.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::Error;
use crate::pages::Pages;

/// Marks an entry of `ends` whose id has no token.
const HOLE: u32 = 1 << 31;
const ID_BITS: u32 = 21;
const ID_MASK: u32 = (1 << ID_BITS) - 1;

/// Tokens by id. Ids may have holes. Cloning is cheap.
///
/// ```
/// let vocab = tok_models::Vocab::new([("a", 0), ("b", 2)])?;
/// assert_eq!((vocab.id("b"), vocab.token(1), vocab.len()), (Some(2), None, 3));
/// # Ok::<(), tok_models::Error>(())
/// ```
#[derive(Clone)]
pub struct Vocab(Arc<Inner>);

struct Inner {
    bytes: Vec<u8>,
    /// Token `id` is `bytes[ends[id]..ends[id + 1]]`.
    ends: Vec<u32>,
    longest: usize,
    /// Built on first use, since Unigram and most BPE models encode without it.
    index: OnceLock<Index>,
}

/// Open addressing. A slot is 0, or holds the id plus one under some bits of the token's hash.
struct Index {
    slots: Pages<u32>,
    hasher: ahash::RandomState,
}

impl Vocab {
    /// The largest id allowed, about eight times that of the largest vocabularies in use.
    pub const MAX_ID: u32 = crate::token::MAX_ID;
    /// The most bytes in one token.
    pub(crate) const MAX_TOKEN_LEN: usize = 8192;

    /// From `(token, id)` pairs in any order.
    ///
    /// # Errors
    /// If two tokens have one id, or an id, a token or the whole is too large.
    pub fn new<T: AsRef<[u8]>>(entries: impl IntoIterator<Item = (T, u32)>) -> Result<Self, Error> {
        let mut entries: Vec<(T, u32)> = entries.into_iter().collect();
        entries.sort_by_key(|entry| entry.1);
        if let Some(&(_, id)) = entries.last().filter(|entry| entry.1 > Self::MAX_ID) {
            return Err(Error::IdTooLarge { id: id.into() });
        }
        if let Some([first, second]) = entries.windows(2).find(|pair| pair[0].1 == pair[1].1) {
            let text = |token: &T| String::from_utf8_lossy(token.as_ref()).into_owned();
            let (id, first, second) = (first.1, text(&first.0), text(&second.0));
            return Err(Error::Invalid(format!(
                "the id {id} is given to two tokens, {first:?} and {second:?}"
            )));
        }
        let len = entries.last().map_or(0, |entry| entry.1 + 1);
        let mut entries = entries.into_iter().peekable();
        Self::with_holes((0..len).map(|id| entries.next_if(|entry| entry.1 == id).map(|entry| entry.0)))
    }

    /// From tokens whose ids are their positions.
    ///
    /// # Errors
    /// If there are too many tokens, or one or the whole is too large.
    pub fn from_tokens<T: AsRef<[u8]>>(tokens: impl IntoIterator<Item = T>) -> Result<Self, Error> {
        Self::with_holes(tokens.into_iter().map(Some))
    }

    /// From tokens whose ids are their positions, with `None` for an id that has no token.
    ///
    /// # Errors
    /// As for [`from_tokens`](Self::from_tokens).
    pub fn with_holes<T: AsRef<[u8]>>(tokens: impl IntoIterator<Item = Option<T>>) -> Result<Self, Error> {
        let (mut bytes, mut lengths) = (Vec::new(), Vec::new());
        for (id, token) in tokens.into_iter().enumerate() {
            let text = token.as_ref().map(T::as_ref);
            check_limits(id, text.map_or(0, <[u8]>::len), bytes.len())?;
            bytes.extend_from_slice(text.unwrap_or_default());
            lengths.push(text.map(|text| text.len() as u16));
        }
        Self::from_joined(bytes, lengths.into_iter().map(|len| len.map(usize::from)))
    }

    /// From all the tokens joined, and the length of each, with `None` for an id that has no token.
    ///
    /// # Errors
    /// If the lengths don't add up to those of `bytes`, or a token or the vocabulary is too large.
    pub fn from_joined(
        bytes: Vec<u8>,
        lengths: impl IntoIterator<Item = Option<usize>>,
    ) -> Result<Self, Error> {
        let lengths = lengths.into_iter();
        let (mut ends, mut end, mut longest) = (vec![0], 0, 0);
        ends.reserve(lengths.size_hint().0.min(Self::MAX_ID as usize));
        for (id, len) in lengths.enumerate() {
            check_limits(id, len.unwrap_or(0), end)?;
            (end, longest) = (end + len.unwrap_or(0), longest.max(len.unwrap_or(0)));
            ends.push(end as u32 | if len.is_some() { 0 } else { HOLE });
        }
        if end != bytes.len() {
            return Err(Error::Invalid(format!(
                "the tokens' lengths add up to {end} bytes, and there are {}",
                bytes.len()
            )));
        }
        Ok(Self(Arc::new(Inner { bytes, ends, longest, index: OnceLock::new() })))
    }

    /// One more than the largest id: the number of rows that an embedding table needs.
    pub fn len(&self) -> usize {
        self.0.ends.len() - 1
    }

    /// Whether there are no ids.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The bytes of the token with this id.
    #[inline]
    pub fn token(&self, id: u32) -> Option<&[u8]> {
        let &[start, end] = self.0.ends.get(id as usize..)?.first_chunk()?;
        (end & HOLE == 0).then(|| &self.0.bytes[(start & !HOLE) as usize..end as usize])
    }

    /// The id of a token. Of several ids with the same token, the last.
    #[inline]
    pub fn id(&self, token: impl AsRef<[u8]>) -> Option<u32> {
        let index = self.index();
        let at = self.find(index, token.as_ref(), index.hasher.hash_one(token.as_ref()));
        (index.slots[at] & ID_MASK).checked_sub(1)
    }

    /// Whether the token `whole` is `left` followed by `right`. It has no branch on the length of a short token, so that
    /// a loop's waits for memory overlap.
    #[inline]
    pub(crate) fn is_join(&self, left: u32, right: u32, whole: u32) -> bool {
        let (Some(left_text), Some(right_text), Some(whole_text)) =
            (self.token(left), self.token(right), self.token(whole))
        else {
            return false;
        };
        let sixteen = |id: u32, skip: usize| {
            let bytes = self.0.bytes.get((self.0.ends[id as usize] & !HOLE) as usize + skip..)?;
            Some(u128::from_le_bytes(*bytes.first_chunk()?))
        };
        let (split, rest) = (left_text.len(), right_text.len());
        match (sixteen(left, 0), sixteen(right, 0), sixteen(whole, 0), sixteen(whole, split)) {
            (Some(left), Some(right), Some(start), Some(end)) if split.max(rest) < 16 => {
                let differs = |a: u128, b: u128, len: usize| (a ^ b) & ((1 << (8 * len)) - 1);
                (differs(left, start, split) | differs(right, end, rest) == 0)
                    & (split + rest == whole_text.len())
            }
            _ => whole_text.strip_prefix(left_text) == Some(right_text),
        }
    }

    /// Every `(id, token)`, by rising id.
    pub fn iter(&self) -> impl Iterator<Item = (u32, &[u8])> {
        (0..self.len() as u32).filter_map(|id| Some((id, self.token(id)?)))
    }

    /// The length of the longest token.
    pub(crate) fn longest(&self) -> usize {
        self.0.longest
    }

    /// The ids of `<0x00>` to `<0xFF>`, which byte fallback uses.
    pub(crate) fn byte_tokens(&self) -> Box<[Option<u32>; 256]> {
        let mut ids = Box::new([None; 256]);
        for (id, token) in self.iter() {
            let digit = |d: &u8| b"0123456789ABCDEF".iter().position(|known| known == d);
            if let [b'<', b'0', b'x', high, low, b'>'] = token
                && let (Some(high), Some(low)) = (digit(high), digit(low))
            {
                ids[high * 16 + low] = Some(id);
            }
        }
        ids
    }

    /// Builds the map from tokens to ids now, so that the first text doesn't wait for it.
    pub(crate) fn prepare(&self) {
        self.index();
    }

    #[inline]
    fn index(&self) -> &Index {
        self.0.index.get_or_init(|| {
            let slots = Pages::zeroed((self.len() * 2 + 1).next_power_of_two());
            let mut index = Index { slots, hasher: ahash::RandomState::new() };
            // Hashing branches on each token's length. Kept apart from it, the slots' reads overlap.
            let (mut tokens, mut batch) = (self.iter().peekable(), Vec::new());
            while tokens.peek().is_some() {
                batch.clear();
                batch.extend(tokens.by_ref().take(64).map(|(id, token)| (index.hasher.hash_one(token), id)));
                let mask = index.slots.len() - 1;
                std::hint::black_box(
                    batch.iter().fold(0, |all, &(hash, _)| all | index.slots[hash as usize & mask]),
                );
                for &(hash, id) in &batch {
                    let at = self.find(&index, self.token(id).unwrap_or_default(), hash);
                    index.slots[at] = tag_of(hash) | (id + 1);
                }
            }
            index
        })
    }

    /// The slot that holds `token`, or the empty one where it belongs.
    #[inline]
    fn find(&self, index: &Index, token: &[u8], hash: u64) -> usize {
        let (mut at, tag, slots) = (hash as usize, tag_of(hash), &*index.slots);
        loop {
            at &= slots.len() - 1;
            let slot = slots[at];
            if slot == 0 || slot & !ID_MASK == tag && self.token((slot & ID_MASK) - 1) == Some(token) {
                return at;
            }
            at += 1;
        }
    }
}

/// For a token of `len` bytes that follows `before` bytes of others.
#[inline]
fn check_limits(id: usize, len: usize, before: usize) -> Result<(), Error> {
    let limit = Vocab::MAX_TOKEN_LEN;
    match id {
        _ if id > Vocab::MAX_ID as usize => Err(Error::IdTooLarge { id: id as u64 }),
        _ if len > limit || before >= 1 << 30 => Err(Error::Invalid(format!(
            "token {id} has {len} bytes; the limit is {limit} for one token and 1 GiB for all"
        ))),
        _ => Ok(()),
    }
}

/// The bits of a hash that go in a slot.
#[inline]
fn tag_of(hash: u64) -> u32 {
    (hash >> 32) as u32 & !ID_MASK
}

impl PartialEq for Vocab {
    fn eq(&self, other: &Self) -> bool {
        self.0.ends == other.0.ends && self.0.bytes == other.0.bytes
    }
}

impl fmt::Debug for Vocab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Vocab({} ids)", self.len())
    }
}
