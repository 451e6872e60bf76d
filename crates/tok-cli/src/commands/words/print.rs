//! Prints each document's tokens, a section at a time, so that a long one takes no more memory than a short one.

use std::io::{BufRead, BufReader, Seek, Write};
use std::iter::{from_fn, once};
use std::sync::Arc;

use anyhow::{Context, Result};
use serde::Serialize;
use tempfile::SpooledTempFile;
use tok::pretokenize::words::{Spacy, Word, WordTokenizer};
use tok_corpus::{Block, Layout, Reader};

use crate::input::{self, InputArgs};
use crate::output::{Format, Output};
use crate::{parallel, terminal};

const SECTION: usize = 128 << 10;
/// The lists of a JSON line.
const KEYS: [&str; 4] = ["tokens", "offsets", "steps", "rules"];

/// What a section adds to each of those lists, with a separator before each item. Text has only the first.
type Lists = [Vec<u8>; 4];

pub struct Printer {
    pub tokenizer: WordTokenizer,
    pub explainer: Option<Spacy>,
    pub format: Format,
    pub unit: Option<Unit>,
    /// Whether text has a line for each token, and not for each document.
    pub as_rows: bool,
}

enum Item {
    Block(Block),
    /// Some of a file that is one document: its name, the text, where that starts, and whether it is the last.
    Section(Arc<str>, String, usize, bool),
}

enum Rendered {
    /// Whole documents, and the fault that came after them.
    Documents(Vec<u8>, Result<()>),
    Section(Lists, bool),
}

impl Printer {
    pub fn print(self, input: &InputArgs, mut output: Output) -> Result<()> {
        let (printer, bar) = (Arc::new(self), input.progress_bar(!output.is_terminal()));
        let (cutting, working, limit) = (printer.clone(), printer.clone(), input.options().max_text_bytes);
        let items = input.readers(bar.clone()).zip(input.names()?).flat_map(move |(reader, name)| {
            let items: Box<dyn Iterator<Item = Result<Item>> + Send> = match reader {
                Ok(reader) if reader.layout() == Layout::Text => {
                    Box::new(cutting.clone().sections(name.into(), reader, limit))
                }
                Ok(reader) => Box::new(reader.map(|block| Ok(Item::Block(block?)))),
                Err(error) => Box::new(once(Err(error))),
            };
            items
        });
        let mut line = Line::new(&printer);
        let work = move |item: Result<Item>| working.render(item?);
        let outcome = parallel::map_in_order(items, work, |rendered| match rendered? {
            Rendered::Documents(bytes, outcome) => output.print(&bytes).and(outcome),
            Rendered::Section(lists, is_last) => {
                let mut print = |bytes: &[u8]| output.print(bytes);
                line.add(&lists, &mut print)?;
                if is_last { line.end(Layout::Text, &mut print) } else { Ok(()) }
            }
        });
        bar.finish_and_clear();
        outcome.and_then(|()| output.finish())
    }

    /// Cuts a file as it is read. Text with no cut in it is held, up to `limit`.
    fn sections(
        self: Arc<Self>,
        name: Arc<str>,
        reader: Reader,
        limit: usize,
    ) -> impl Iterator<Item = Result<Item>> {
        let mut stretches = Some(reader.into_stretches());
        let (mut pending, mut start, mut retry_at) = (String::new(), 0, 0);
        from_fn(move || {
            let cut = loop {
                if pending.len() >= retry_at {
                    if let Some(cut) = self.tokenizer.next_cut(&pending, SECTION) {
                        break Some(cut);
                    }
                    // Searching again only at twice the length keeps the time linear.
                    retry_at = 2 * pending.len();
                }
                match stretches.as_mut()?.next() {
                    Some(Ok(text)) if pending.len() + text.len() <= limit => pending += &text,
                    Some(fault) => {
                        let message = format!(
                            "{name}: a stretch with no place to cut it is longer than the limit of {limit} bytes"
                        );
                        let too_long =
                            tok_corpus::Error::Unreadable { fault: tok_corpus::Fault::TextTooLong, message };
                        (stretches, pending) = (None, String::new());
                        return Some(Err(fault.err().unwrap_or(too_long).into()));
                    }
                    None => break None,
                }
            };
            stretches.take_if(|_| cut.is_none());
            let rest = pending.split_off(cut.unwrap_or(pending.len()));
            let (text, at) = (std::mem::replace(&mut pending, rest), start);
            (start, retry_at) = (start + self.length(&text), 0);
            Some(Ok(Item::Section(name.clone(), text, at, cut.is_none())))
        })
    }

    fn render(&self, item: Item) -> Result<Rendered> {
        let block = match item {
            Item::Block(block) => block,
            Item::Section(name, text, start, is_last) => {
                return Ok(Rendered::Section(self.lists(&text, start).context(name)?, is_last));
            }
        };
        let (mut bytes, mut whole, mut line) = (Vec::new(), 0, Line::new(self));
        let outcome = input::each_document(&block, |mut text| {
            let mut print = |more: &[u8]| Ok(bytes.write_all(more)?);
            let mut start = 0;
            while !text.is_empty() {
                let section;
                (section, text) = text.split_at(self.tokenizer.next_cut(text, SECTION).unwrap_or(text.len()));
                line.add(&self.lists(section, start)?, &mut print)?;
                start += self.length(section);
            }
            line.end(block.layout(), &mut print).map(|()| whole = bytes.len())
        });
        bytes.truncate(whole);
        Ok(Rendered::Documents(bytes, outcome))
    }

    /// In the unit of the offsets.
    fn length(&self, text: &str) -> usize {
        if self.unit == Some(Unit::Chars) { text.chars().count() } else { text.len() }
    }

    fn lists(&self, text: &str, start: usize) -> Result<Lists> {
        let (mut lists, mut chars_before) = (Lists::default(), tok::Encoding::chars_before(text));
        let mut place = |at| start + if self.unit == Some(Unit::Chars) { chars_before(at) } else { at };
        let mut add = |word: &Word<'_>, reason: Option<(String, &str)>| {
            let range = self.unit.map(|_| [place(word.range.start), place(word.range.end)]);
            self.token(&word.text, range, reason, &mut lists)
        };
        match &self.explainer {
            None => self.tokenizer.tokenize(text)?.iter().try_for_each(|word| add(word, None))?,
            Some(spacy) => {
                spacy
                    .explain(text)?
                    .iter()
                    .try_for_each(|it| add(&it.word, Some((it.step.clone(), it.rule))))?;
            }
        }
        Ok(lists)
    }

    fn token(
        &self,
        text: &str,
        range: Option<[usize; 2]>,
        reason: Option<(String, &str)>,
        lists: &mut Lists,
    ) -> Result<()> {
        let [out, offsets, steps, rules] = lists;
        if self.format == Format::Jsonl {
            item(out, text)?;
            range.iter().try_for_each(|range| item(offsets, range))?;
            return reason.map_or(Ok(()), |(step, rule)| item(steps, step).and_then(|()| item(rules, rule)));
        }
        if !self.as_rows {
            // A token that is all whitespace couldn't be told from a separator.
            if !text.trim().is_empty() {
                out.push(b' ');
                out.extend_from_slice(terminal::escape(text).as_bytes());
            }
            return Ok(());
        }
        out.extend_from_slice(terminal::escape(text).as_bytes());
        range.iter().try_for_each(|[start, end]| write!(out, "\t{start}\t{end}"))?;
        reason.iter().try_for_each(|(step, rule)| write!(out, "\t{step}\t{}", terminal::escape(rule)))?;
        Ok(writeln!(out)?)
    }
}

fn item(list: &mut Vec<u8>, value: impl Serialize) -> Result<()> {
    list.push(b',');
    Ok(serde_json::to_writer(list, &value)?)
}

/// The document that is being printed. Its tokens go out at once, and its other lists wait, on the disk if they grow.
struct Line<'a> {
    printer: &'a Printer,
    has_started: bool,
    has_tokens: bool,
    waiting: [SpooledTempFile; 3],
}

impl<'a> Line<'a> {
    fn new(printer: &'a Printer) -> Self {
        let waiting = [(); 3].map(|()| SpooledTempFile::new(4 << 20));
        Self { printer, has_started: false, has_tokens: false, waiting }
    }

    fn add(
        &mut self,
        [tokens, others @ ..]: &Lists,
        print: &mut impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let as_json = self.printer.format == Format::Jsonl;
        if !std::mem::replace(&mut self.has_started, true) && as_json {
            print(format!("{{\"{}\":[", KEYS[0]).as_bytes())?;
        }
        if !tokens.is_empty() {
            let is_first = !std::mem::replace(&mut self.has_tokens, true);
            print(&tokens[usize::from(is_first && (as_json || !self.printer.as_rows))..])?;
        }
        self.waiting
            .iter_mut()
            .zip(others)
            .try_for_each(|(file, list)| file.write_all(list))
            .context("a temporary file")
    }

    /// Prints the rest, and gets ready for the next document.
    fn end(&mut self, layout: Layout, print: &mut impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.add(&Lists::default(), print)?;
        let (Printer { format, as_rows, unit, explainer, .. }, ended) =
            (self.printer, std::mem::replace(self, Self::new(self.printer)));
        if *format == Format::Text {
            // Rows get an empty line after each document of a file that holds many.
            return print(if *as_rows && layout == Layout::Text { b"" } else { b"\n" });
        }
        let wanted = [unit.is_some(), explainer.is_some(), explainer.is_some()];
        for ((key, mut file), _) in
            KEYS[1..].iter().zip(ended.waiting).zip(wanted).filter(|&(_, wanted)| wanted)
        {
            print(format!("],\"{key}\":[").as_bytes())?;
            file.seek(std::io::SeekFrom::Start(1))?;
            let (mut file, mut bytes) = (BufReader::new(file), Vec::new());
            // Ending at a comma keeps each character whole.
            while file.read_until(b',', &mut bytes)? > 0 {
                if bytes.len() >= SECTION {
                    print(&std::mem::take(&mut bytes))?;
                }
            }
            print(&bytes)?;
        }
        print(b"]}\n")
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Unit {
    Bytes,
    Chars,
}
