//! Writes episodes in any format.

use std::collections::BTreeMap;

use super::{Format, Notes, parlai, record};
use crate::Example;

/// Turns episodes into the bytes of a file.
///
/// Nothing is dropped. What the format has no place for goes into extra fields, which [`Reader`](crate::Reader)
/// understands and other programs ignore, and [`notes`](Self::notes) says so.
#[derive(Clone, Debug)]
pub struct Writer {
    format: Format,
    array: bool,
    started: bool,
    notes: BTreeMap<&'static str, u64>,
}

impl Writer {
    /// A writer of one record a line.
    pub fn new(format: Format) -> Self {
        Self { format, array: false, started: false, notes: BTreeMap::new() }
    }

    /// Whether to put JSON records in an array, as ShareGPT files usually do.
    #[must_use]
    pub fn array(self, array: bool) -> Self {
        Self { array: array && self.format != Format::Parlai, ..self }
    }

    /// Appends an episode to `out`, as UTF-8.
    pub fn write(&mut self, episode: &[Example], out: &mut Vec<u8>) {
        let mut notes = Notes::new();
        if self.format == Format::Parlai {
            parlai::write(episode, out, &mut notes);
        } else {
            if self.array {
                out.extend_from_slice(if self.started { b",\n" } else { b"[\n" });
            }
            out.extend_from_slice(record::write(self.format, episode, &mut notes).to_string().as_bytes());
            out.extend((!self.array).then_some(b'\n'));
        }
        self.started = true;
        for &note in &notes {
            *self.notes.entry(note).or_default() += 1;
        }
    }

    /// Appends what ends the file.
    pub fn finish(&self, out: &mut Vec<u8>) {
        if self.array {
            out.extend_from_slice(if self.started { b"\n]\n" } else { b"[]\n" });
        }
    }

    /// Each thing that the format had no place for, in words for people, and in how many episodes.
    pub fn notes(&self) -> impl Iterator<Item = (&str, u64)> {
        self.notes.iter().map(|(&note, &episodes)| (note, episodes))
    }
}
