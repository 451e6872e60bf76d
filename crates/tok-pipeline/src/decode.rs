//! From ids back to text.
//!
//! The decoders run as a chain that takes one token at a time, so streaming and plain decoding are one piece of
//! code. Most chains give each token the same bytes wherever it stands, once the text has begun. For those,
//! `decode` switches to a table.

mod chain;
mod compiled;
mod step;
mod table;

use self::chain::Chain;
pub(crate) use self::compiled::Decoding;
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
        // A table takes milliseconds to build, which a few ids don't repay.
        let wants_table =
            self.inner.engine.mode != Mode::Reference && (ids.len() > 32 || decoding.table.get().is_some());
        let mut table = wants_table
            .then(|| decoding.table(&self.inner.engine, self.vocab_size()))
            .filter(|table| table.is_exact);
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

    /// A decoder that takes ids one at a time. What it gives follows the text of `prompt`, which it never repeats.
    ///
    /// A character that the prompt leaves unfinished comes out whole when the next ids complete it.
    pub fn decode_stream(&self, prompt: &[u32], options: &DecodeOptions) -> DecodeStream {
        let chain = Chain::new(&self.inner.decoding.steps);
        let mut stream = DecodeStream {
            tokenizer: self.clone(),
            options: options.clone(),
            chain,
            text: String::new(),
            prompt_rest: String::new(),
        };
        for &id in prompt {
            stream.push(id);
        }
        // Some chains hold text back until they see what follows. That of the prompt is dropped when it comes.
        stream.prompt_rest = stream.clone().finish().trim_end_matches(char::REPLACEMENT_CHARACTER).to_owned();
        stream
    }
}

/// Decodes ids as they are generated, and gives only whole characters. It cannot fail.
///
/// The pieces from [`push`](Self::push) and [`finish`](Self::finish) join to what [`Tokenizer::decode`] gives.
#[derive(Clone, Debug)]
pub struct DecodeStream {
    tokenizer: Tokenizer,
    options: DecodeOptions,
    chain: Chain,
    text: String,
    prompt_rest: String,
}

impl DecodeStream {
    /// The text that `id` adds, which is empty while a character is unfinished.
    /// An id that has no token, which `decode` refuses, adds U+FFFD.
    pub fn push(&mut self, id: u32) -> &str {
        self.text.clear();
        if !self.chain.push(
            &self.tokenizer.inner.engine,
            &self.tokenizer.inner.decoding.steps,
            id,
            &self.options,
            &mut self.text,
        ) {
            self.text.push(char::REPLACEMENT_CHARACTER);
        }
        self.drop_prompt();
        &self.text
    }

    /// The text that was still held back. An unfinished character becomes U+FFFD.
    pub fn finish(mut self) -> String {
        self.text.clear();
        self.chain.finish(&self.tokenizer.inner.decoding.steps, &mut self.text);
        self.drop_prompt();
        self.text
    }

    fn drop_prompt(&mut self) {
        let shared = self
            .text
            .chars()
            .zip(self.prompt_rest.chars())
            .take_while(|(a, b)| a == b)
            .map(|(c, _)| c.len_utf8())
            .sum();
        self.text.drain(..shared);
        self.prompt_rest.drain(..if self.text.is_empty() { shared } else { self.prompt_rest.len() });
    }
}
