//! The trait through which users plug in their own normalizers.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::source_map::Recorder;
use crate::writer::Writer;
use crate::{Error, Properties};

/// A normalizer of your own, for [`Normalizer::custom`](crate::Normalizer::custom).
///
/// It only says what to replace. The output and the map back to the source follow from that.
///
/// ```
/// use tok_normalize::{Edits, Error, Normalize, Normalizer};
///
/// struct HideDigits;
///
/// impl Normalize for HideDigits {
///     fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), Error> {
///         let mut digits = text.match_indices(|c: char| c.is_ascii_digit());
///         digits.try_for_each(|(at, _)| edits.replace(at..at + 1, "#"))
///     }
/// }
///
/// assert_eq!(Normalizer::custom(std::sync::Arc::new(HideDigits)).normalize("PIN 42")?, "PIN ##");
/// # Ok::<(), Error>(())
/// ```
pub trait Normalize: Send + Sync {
    /// Reports each change to `text`, from left to right.
    ///
    /// # Errors
    /// [`Error::Custom`] carries your own.
    fn normalize(&self, text: &str, edits: &mut Edits<'_>) -> Result<(), Error>;

    /// What it promises. A tokenizer takes the same shortcuts around it as around a built-in stage that promises this.
    fn properties(&self) -> Properties {
        Properties::default()
    }
}

/// Takes the changes that a [`Normalize`] makes.
pub struct Edits<'a> {
    text: &'a str,
    done: usize,
    write: &'a mut dyn FnMut(Range<usize>, &str),
}

impl Edits<'_> {
    /// Replaces a range of bytes. An empty range inserts, and an empty replacement deletes.
    ///
    /// # Errors
    /// If the range starts before the last one's end, leaves the text or cuts a character.
    pub fn replace(&mut self, range: Range<usize>, replacement: &str) -> Result<(), Error> {
        if range.start < self.done || self.text.get(range.clone()).is_none() {
            return Err(Error::Edit(range));
        }
        self.done = range.end;
        (self.write)(range, replacement);
        Ok(())
    }
}

impl fmt::Debug for Edits<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Edits").field("done", &self.done).finish_non_exhaustive()
    }
}

#[derive(Clone)]
pub(crate) struct Custom(pub(crate) Arc<dyn Normalize>);

impl Custom {
    pub(crate) fn apply(&self, writer: &mut Writer<'_, impl Recorder>) -> Result<(), Error> {
        let text = writer.source();
        let write = &mut |range, replacement: &str| writer.replace(range, replacement);
        self.0.normalize(text, &mut Edits { text, done: 0, write })
    }
}

impl fmt::Debug for Custom {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Custom")
    }
}
