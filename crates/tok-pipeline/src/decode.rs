//! From ids back to text.
//!
//! The decoders run as a chain that takes one token at a time, so streaming and plain decoding are one piece of
//! code. Most chains give each token the same bytes wherever it stands, once the text has begun. For those,
//! `decode` switches to a table.

mod chain;
mod compiled;
mod step;
mod stops;
mod stream;
mod table;

use self::chain::Chain;
pub(crate) use self::compiled::Decoding;
pub use self::stream::DecodeStream;
use crate::threads::{map_shares, shares_of};
use crate::{DecodeOptions, Error, Mode, Tokenizer};

impl Tokenizer {
    /// The text of `ids`, special tokens included. Bytes that don't make a character become U+FFFD.
    ///
    /// # Errors
    /// If an id has no token, or a decoder's pattern reaches the regex engine's limits.
    pub fn decode(&self, ids: &[u32]) -> Result<String, Error> {
        let mut text = String::new();
        self.decode_into(ids, &DecodeOptions::new(), &mut text)?;
        Ok(text)
    }

    /// Appends the text of `ids` to `text`. After an error `text` is as it was.
    ///
    /// # Errors
    /// As for [`decode`](Self::decode).
    pub fn decode_into(&self, ids: &[u32], options: &DecodeOptions, text: &mut String) -> Result<(), Error> {
        let (decoding, start) = (&self.inner.decoding, text.len());
        let wants_table = self.inner.engine.mode != Mode::Reference && decoding.wants_table(ids.len());
        let mut table = wants_table
            .then(|| decoding.table(&self.inner.engine, self.vocab_size()))
            .filter(|table| table.is_exact);
        if decoding.starts_as_it_goes_on()
            && table.take().is_some_and(|table| table.append(ids, options, text))
        {
            return Ok(());
        }
        let mut chain = Chain::new(&decoding.steps);
        for (position, &id) in ids.iter().enumerate() {
            if text.len() > start
                && chain.is_at_rest()
                && table.take().is_some_and(|table| table.append(&ids[position..], options, text))
            {
                return Ok(());
            }
            if !chain.push(&self.inner.engine, &decoding.steps, id, options, text) {
                text.truncate(start);
                return Err(Error::UnknownId { id, position, vocab_size: self.vocab_size() });
            }
        }
        chain.finish(&decoding.steps, text);
        chain.error.take().map_or(Ok(()), Err).inspect_err(|_| text.truncate(start))
    }

    /// The bytes that a token stands for in the middle of a text: ` the` for `Ġthe`, and the byte itself for
    /// `<0xE2>`. They need not be whole characters.
    pub fn token_bytes(&self, id: u32) -> Option<&[u8]> {
        self.inner.decoding.table(&self.inner.engine, self.vocab_size()).get(id)
    }

    /// The bytes of `ids`: those of [`decode_into`](Self::decode_into), except that bytes which don't make a character
    /// stay as they are.
    ///
    /// # Errors
    /// As for [`decode`](Self::decode).
    pub fn decode_bytes(&self, ids: &[u32], options: &DecodeOptions) -> Result<Vec<u8>, Error> {
        let mut text = String::new();
        self.decode_into(ids, options, &mut text)?;
        let table = self.inner.decoding.table(&self.inner.engine, self.vocab_size());
        if !table.is_exact || !text.contains(char::REPLACEMENT_CHARACTER) {
            return Ok(text.into_bytes());
        }
        // Only the start of a text is decoded otherwise than by the table.
        let is_text = |id: &&u32| table.get(**id).is_some_and(|bytes| str::from_utf8(bytes).is_ok());
        let (start, rest) = ids.split_at(ids.iter().take_while(is_text).count());
        text.clear();
        self.decode_into(start, options, &mut text)?;
        let kept = rest.iter().filter(|&&id| !(options.skip_special && self.is_special(id)));
        Ok(text.bytes().chain(kept.filter_map(|&id| table.get(id)).flatten().copied()).collect())
    }

    /// The text of each list of ids, worked out on rayon's current thread pool.
    ///
    /// # Errors
    /// [`Error::InBatch`], for the first list on which [`decode`](Self::decode) would fail.
    pub fn decode_batch<I: AsRef<[u32]> + Sync>(
        &self,
        lists: &[I],
        options: &DecodeOptions,
    ) -> Result<Vec<String>, Error> {
        let decode = |index: usize| {
            let mut text = String::new();
            let decoded = self.decode_into(lists[index].as_ref(), options, &mut text);
            decoded.map(|()| text).map_err(|error| Error::InBatch { index, error: Box::new(error) })
        };
        let shares = shares_of(lists.iter().map(|ids| ids.as_ref().len()));
        let texts = map_shares(&shares, |share| share.clone().map(decode).collect::<Result<Vec<_>, _>>())?;
        Ok(texts.into_iter().flatten().collect())
    }
}
