//! Reads episodes in any format.

use std::io::{self, BufRead};

use super::frames::Frames;
use super::{Format, parlai, prompts, record};
use crate::{Episode, Error, Fields};

/// The episodes of a stream of UTF-8 text, whose format is told by its content.
///
/// After an [`Error::BadLine`] it goes on with the next record, so a caller can skip and count them. After any
/// other error it ends.
///
/// ```
/// use tok_mutators::{Format, Reader};
///
/// let file = r#"{"conversations": [{"from": "human", "value": "Hi"}, {"from": "gpt", "value": "Hello!"}]}"#;
/// let mut reader = Reader::new("train.jsonl", file.as_bytes());
/// assert_eq!(reader.next().unwrap()?[0].labels, ["Hello!"]);
/// assert_eq!(reader.format(), Some(Format::ShareGpt));
/// # Ok::<(), tok_mutators::Error>(())
/// ```
pub struct Reader<R> {
    name: String,
    frames: Frames<R>,
    state: State,
    format: Option<Format>,
    forced: bool,
    array: bool,
    /// ParlAI text: the episode so far, and whether its last line has been read.
    open: Episode,
    done: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    Lines,
    Values,
    Failed,
}

impl<R: BufRead> Reader<R> {
    /// Reads nothing yet. `name` appears in errors.
    pub fn new(name: &str, input: R) -> Self {
        let (name, frames, open) = (name.to_owned(), Frames::new(input), Vec::new());
        Self {
            name,
            frames,
            state: State::Start,
            format: None,
            forced: false,
            array: false,
            open,
            done: false,
        }
    }

    /// Accepts only this format.
    #[must_use]
    pub fn expecting(self, format: Format) -> Self {
        Self { format: Some(format), forced: true, ..self }
    }

    /// The format, once a record has shown it.
    pub fn format(&self) -> Option<Format> {
        self.format
    }

    /// Whether the records read so far are in a JSON array.
    pub fn is_array(&self) -> bool {
        self.array
    }

    pub(super) fn is_line_by_line(&self) -> bool {
        self.state == State::Lines
    }

    fn read_record(&mut self) -> io::Result<bool> {
        if self.state == State::Start {
            let opener = self.frames.start()?.filter(|_| self.format != Some(Format::Parlai));
            self.state = if opener.is_some() { State::Values } else { State::Lines };
            self.array = opener == Some(b'[');
        }
        match self.state {
            State::Lines => self.frames.read_line(),
            State::Values => self.frames.read_value(),
            State::Start | State::Failed => Ok(false),
        }
    }

    /// Adds the record to the open episode.
    fn parse_record(&mut self) -> Result<(), String> {
        let text = str::from_utf8(&self.frames.bytes).map_err(|error| error.to_string())?;
        // Files that were joined end to end have a mark at each joint.
        let text = text.trim_start_matches('\u{FEFF}');
        if text.trim_start().is_empty() {
            return Ok(());
        }
        if self.format.is_none() && self.state == State::Lines && !text.trim_start().starts_with('{') {
            if !parlai::recognizes(text) {
                return Err(unknown_format(text).to_owned());
            }
            self.format = Some(Format::Parlai);
        }
        if self.format == Some(Format::Parlai) {
            return parlai::read(text, &mut self.open, &mut self.done);
        }
        let mut fields = Fields::parse(text).map_err(|error| {
            self.frames.line += error.line().saturating_sub(1) as u64;
            format!("not valid JSON at column {}: {}", error.column(), record::cause(&error))
        })?;
        let has_list = |format: &Format| fields.get(format.list_key()).is_some_and(|list| !list.is_null());
        if !Format::ALL[1..].iter().any(has_list) {
            prompts::add_messages(&mut fields)?;
        }
        let others = if self.forced { &[][..] } else { &Format::ALL[1..] };
        let mut formats = self.format.iter().chain(others).copied();
        let Some(format) = formats.find(|format| fields.get(format.list_key()).is_some()) else {
            return Err(match self.format {
                Some(format) => format!("there is no {:?} key", format.list_key()),
                None => {
                    r#"there is no "messages", "conversations" or "dialog" key, and no prompt with an answer"#
                        .to_owned()
                }
            });
        };
        self.format.get_or_insert(format);
        (self.open, self.done) = (record::read(format, fields)?, true);
        Ok(())
    }

    fn bad_line(&self, reason: String) -> Error {
        Error::BadLine { file: self.name.clone(), line: self.frames.line, reason }
    }
}

/// What a first line that is in no format is likely to be.
fn unknown_format(line: &str) -> &'static str {
    let line = line.to_ascii_lowercase();
    if line.starts_with("version https://git-lfs") {
        "it is a Git LFS pointer, and not the file itself; run `git lfs pull`"
    } else if line.starts_with("<!doctype html") || line.starts_with("<html") {
        "it is an HTML page, and not the file itself; download the raw file"
    } else {
        "neither a JSON object nor ParlAI text with a text: field"
    }
}

impl<R: BufRead> Iterator for Reader<R> {
    type Item = Result<Episode, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        while !std::mem::take(&mut self.done) || self.open.is_empty() {
            match self.read_record() {
                Ok(true) => {
                    if let Err(reason) = self.parse_record() {
                        return Some(Err(self.bad_line(reason)));
                    }
                }
                Ok(false) if std::mem::take(&mut self.frames.in_array) => {
                    return Some(Err(self.bad_line("the file ends here, inside its array".to_owned())));
                }
                Ok(false) if self.open.is_empty() => return None,
                Ok(false) => break,
                Err(source) => {
                    (self.state, self.open, self.frames.in_array) = (State::Failed, Vec::new(), false);
                    return Some(Err(Error::Io { file: self.name.clone(), source }));
                }
            }
        }
        Some(Ok(std::mem::take(&mut self.open)))
    }
}
