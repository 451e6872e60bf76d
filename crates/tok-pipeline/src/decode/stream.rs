//! Decoding ids one at a time.

use super::chain::Chain;
use super::stops::Stops;
use crate::{DecodeOptions, Error, Tokenizer};

impl Tokenizer {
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
            stops: Stops::default(),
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
    stops: Stops,
}

impl DecodeStream {
    /// Ends the text before the first of these strings, which may span tokens but not reach into the prompt. Text that
    /// may yet turn out to begin one is held back.
    ///
    /// # Errors
    /// If a string is empty.
    pub fn stop_at(self, strings: impl IntoIterator<Item = impl Into<String>>) -> Result<Self, Error> {
        Ok(Self { stops: Stops::new(strings.into_iter().map(Into::into).collect())?, ..self })
    }

    /// The stop string that the text has reached, if any. From then on no id adds anything.
    pub fn stopped_by(&self) -> Option<&str> {
        self.stops.reached()
    }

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
        self.stops.filter(&mut self.text);
        &self.text
    }

    /// The text that was still held back. An unfinished character becomes U+FFFD.
    pub fn finish(mut self) -> String {
        self.flush();
        self.text
    }

    /// [`finish`](Self::finish), after which [`stopped_by`](Self::stopped_by) can still be asked. Push nothing more.
    pub fn flush(&mut self) -> &str {
        self.text.clear();
        self.chain.finish(&self.tokenizer.inner.decoding.steps, &mut self.text);
        self.drop_prompt();
        self.stops.filter(&mut self.text);
        self.stops.release(&mut self.text);
        &self.text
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
