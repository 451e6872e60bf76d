//! Decoding ids one at a time.

use super::chain::Chain;
use super::stops::Stops;
use crate::{DecodeOptions, Error, Mode, Tokenizer};

impl Tokenizer {
    /// A decoder that takes ids one at a time. What it gives follows the text of `prompt`, which it never repeats.
    ///
    /// A character that the prompt leaves unfinished comes out whole when the next ids complete it.
    pub fn decode_stream(&self, prompt: &[u32], options: &DecodeOptions) -> DecodeStream {
        // Once some words have come out, a decoder has forgotten what went before them.
        let mut count = 16;
        loop {
            let mut stream = DecodeStream {
                tokenizer: self.clone(),
                options: options.clone(),
                chain: Chain::new(&self.inner.decoding.steps),
                text: String::new(),
                prompt_rest: String::new(),
                stops: Stops::default(),
                has_begun: false,
                pushed: 0,
            };
            let mut has_words = false;
            for &id in &prompt[prompt.len().saturating_sub(count)..] {
                has_words |= stream
                    .push(id)
                    .contains(|c: char| !c.is_whitespace() && c != char::REPLACEMENT_CHARACTER);
            }
            if has_words || count >= prompt.len() {
                // Some chains hold text back until they see what follows. That of the prompt is dropped when it comes.
                stream.prompt_rest =
                    stream.clone().finish().trim_end_matches(char::REPLACEMENT_CHARACTER).to_owned();
                stream.pushed = 0;
                return stream;
            }
            count *= 4;
        }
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
    has_begun: bool,
    pushed: usize,
}

impl DecodeStream {
    /// Ends the text before the first of these strings, which may span tokens but not reach into the prompt. Text that
    /// may yet turn out to begin one is held back. A special token counts even if it is skipped.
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
    /// An id that has no token, which `decode` refuses, adds U+FFFD unless [it is skipped](DecodeOptions::skip_unknown_ids).
    pub fn push(&mut self, id: u32) -> &str {
        if self.try_push(id).is_err() {
            self.text.push(char::REPLACEMENT_CHARACTER);
            self.settle(false);
        }
        &self.text
    }

    /// [`push`](Self::push), which refuses what `decode` refuses. The stream can go on after that.
    ///
    /// # Errors
    /// If the id has no token, and isn't to be skipped.
    pub fn try_push(&mut self, id: u32) -> Result<&str, Error> {
        self.text.clear();
        let inner = &self.tokenizer.inner;
        let wants_table = inner.engine.mode != Mode::Reference
            && self.has_begun
            && self.chain.is_at_rest()
            && inner.decoding.wants_table(1);
        let table = wants_table.then(|| inner.decoding.table(&inner.engine, self.tokenizer.vocab_size()));
        if let Some(text) = table.and_then(|table| table.whole_text(id)) {
            self.text.push_str(text);
        } else if !self.chain.push(&inner.engine, &inner.decoding.steps, id, &self.options, &mut self.text) {
            return Err(Error::UnknownId {
                id,
                position: self.pushed,
                vocab_size: self.tokenizer.vocab_size(),
            });
        }
        if self.options.skip_special && self.stops.is_watching() && self.tokenizer.is_special(id) {
            self.stops.hide(self.tokenizer.id_to_token(id).unwrap_or_default());
        }
        self.pushed += 1;
        self.has_begun |= !self.text.is_empty();
        self.settle(false);
        Ok(&self.text)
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
        self.settle(true);
        &self.text
    }

    /// Leaves of the new text only what is to be given now.
    #[inline]
    fn settle(&mut self, is_last: bool) {
        if !self.prompt_rest.is_empty() {
            self.drop_prompt();
        }
        self.stops.filter(&mut self.text, is_last);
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
