//! The dialogue formats, read and written as streams.

mod calls;
mod conversations;
mod escape;
mod format;
mod frames;
mod messages;
mod objects;
mod openai;
mod parlai;
mod prompts;
mod reader;
mod record;
mod roles;
mod sharegpt;
mod writer;

pub use self::format::Format;
use self::format::Notes;
pub use self::reader::Reader;
pub use self::roles::usual_role;
pub use self::writer::Writer;

impl Format {
    /// The format of a file that starts with `head`, if it holds dialogues. The last record may be cut short.
    pub fn detect(head: &str) -> Option<Self> {
        let head = head.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}');
        let mut reader = Reader::new("", head.as_bytes());
        match reader.next()? {
            Err(_) if head.starts_with(['[', '{']) && !reader.is_line_by_line() => {
                let key_at = |format: &Self| head.find(&format!("\"{}\":", format.list_key()));
                Self::ALL[1..].iter().copied().find(|format| key_at(format).is_some())
            }
            // A record with only a prompt and an answer may well be meant as a document.
            _ => reader
                .format()
                .filter(|&it| it == Self::Parlai || head.contains(&format!("\"{}\"", it.list_key()))),
        }
    }
}
