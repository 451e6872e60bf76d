//! Cuts a text into slices that each fit a number of tokens.

mod code;
mod cutter;
mod markdown;
mod options;
mod outline;
mod places;
mod sentences;
mod structure;

pub use self::options::{Chunk, ChunkOptions};
pub use self::structure::Structure;
use crate::{Error, Tokenizer};

impl Tokenizer {
    /// Cuts `text` into chunks that fit. With no overlap they join to exactly the text.
    ///
    /// Unless a [`Structure`] decides, a chunk ends at the last paragraph end in the second half of what would fit. If
    /// there is none it ends at a line, else a sentence, a word, a grapheme or a character.
    ///
    /// # Errors
    /// As for [`encode_into`](Self::encode_into), and if the options leave no room for text or one character has more
    /// tokens than fit.
    pub fn chunks(&self, text: &str, options: &ChunkOptions) -> Result<Vec<Chunk>, Error> {
        let (special, texts) = self.template_size(&options.encode);
        let room = options.max_tokens.saturating_sub(special) / texts.max(1);
        if room <= options.overlap {
            let ChunkOptions { max_tokens, overlap, .. } = options;
            return Err(Error::Options(format!(
                "a chunk of {max_tokens} tokens has no room for new text beside the template's {special} and an overlap of {overlap}"
            )));
        }
        let options = ChunkOptions { encode: self.with_one_draw(&options.encode), ..*options };
        cutter::Cutter::new(self, text, &options, room).chunks()
    }
}
