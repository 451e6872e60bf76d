//! Stages that rewrite each character on its own, and the table that makes any such rule fast.

use std::sync::OnceLock;

use smallvec::SmallVec;

use crate::memo::{Memo, char_at, in_ranges};
use crate::source_map::Recorder;
use crate::tables::{BERT_ACCENTS, BERT_CONTROLS, LOWERCASE, MARKS, NONSPACING_MARKS};
use crate::writer::Writer;

/// What one character becomes.
pub(crate) type Chars = SmallVec<[char; 4]>;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Rule {
    Lowercase,
    DropMarks,
    DropNonspacingMarks,
    Nmt,
    ByteLevel,
    BertClean,
    BertPadCjk,
    BertDropAccents,
}

impl Rule {
    const COUNT: usize = Self::BertDropAccents as usize + 1;

    pub(crate) fn rewrite(self, c: char) -> Chars {
        let unless = |dropped: bool, c: char| if dropped { Chars::new() } else { Chars::from_elem(c, 1) };
        match self {
            Self::Lowercase => match LOWERCASE.binary_search_by_key(&c, |&(upper, _)| upper) {
                Ok(row) => LOWERCASE[row].1.chars().collect(),
                Err(_) => Chars::from_elem(c, 1),
            },
            Self::DropMarks => unless(in_ranges(MARKS, c), c),
            Self::DropNonspacingMarks => unless(in_ranges(NONSPACING_MARKS, c), c),
            Self::Nmt => unless(is_nmt_control(c), if is_nmt_space(c) { ' ' } else { c }),
            Self::ByteLevel => c.encode_utf8(&mut [0; 4]).bytes().map(printable_byte).collect(),
            Self::BertClean => unless(in_ranges(BERT_CONTROLS, c), if c.is_whitespace() { ' ' } else { c }),
            Self::BertPadCjk if is_bert_cjk(c) => Chars::from_slice(&[' ', c, ' ']),
            Self::BertPadCjk => Chars::from_elem(c, 1),
            Self::BertDropAccents => unless(in_ranges(BERT_ACCENTS, c), c),
        }
    }

    pub(crate) fn pads_ideographs(self) -> bool {
        matches!(self, Self::BertPadCjk) && ('\u{4E00}'..='\u{9FFF}').all(is_bert_cjk)
    }

    /// The plain twin of [`Table::apply`].
    pub(crate) fn apply_plain(self, writer: &mut Writer<'_, impl Recorder>) {
        for (position, c) in writer.source().char_indices() {
            replace_char(position, c, &self.rewrite(c), writer);
        }
    }

    pub(crate) fn table(self) -> &'static Table {
        static TABLES: [OnceLock<Table>; Rule::COUNT] = [const { OnceLock::new() }; Rule::COUNT];
        TABLES[self as usize].get_or_init(|| Table::new(move |c| Some(self.rewrite(c))))
    }
}

fn replace_char(position: usize, c: char, chars: &[char], writer: &mut Writer<'_, impl Recorder>) {
    if chars != [c] {
        writer.replace_with(position..position + c.len_utf8(), |out| out.extend(chars));
    }
}

fn is_nmt_control(c: char) -> bool {
    matches!(u32::from(c), 0x01..=0x08 | 0x0B | 0x0E..=0x1F | 0x7F | 0x8F | 0x9F)
}

fn is_nmt_space(c: char) -> bool {
    matches!(
        u32::from(c),
        0x09 | 0x0A | 0x0C | 0x0D | 0x1680 | 0x200B..=0x200F | 0x2028 | 0x2029 | 0x2581 | 0xFEFF | 0xFFFD
    )
}

/// The Han blocks. Extension E begins at U+2B820, but the reference starts it at U+2B920.
fn is_bert_cjk(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4DBF
            | 0x4E00..=0x9FFF
            | 0xF900..=0xFAFF
            | 0x20000..=0x2A6DF
            | 0x2A700..=0x2B81F
            | 0x2B920..=0x2CEAF
            | 0x2F800..=0x2FA1F
    )
}

/// GPT-2's alphabet: a printable byte is its Latin-1 character, and the other 68 count up from U+0100.
fn printable_byte(byte: u8) -> char {
    let nth_unprintable = match byte {
        0x00..=0x20 => byte,
        0x7F..=0xA0 => byte - 0x7F + 0x21,
        0xAD => 0x43,
        _ => return char::from(byte),
    };
    char::from_u32(0x100 + u32::from(nth_unprintable)).expect("below the surrogates")
}

/// A rule's answers, remembered. The rule gives `None` for a character that it can't treat on its own.
pub(crate) struct Table {
    /// For each byte: the ASCII character that it becomes, or [`NOT_SIMPLE`].
    ascii: [u16; 256],
    /// [`KEEP`], [`ASK`], or up to three characters of 16 bits each, with their count above them.
    memo: Memo,
    rule: Box<dyn Fn(char) -> Option<Chars> + Send + Sync>,
}

const NOT_SIMPLE: u16 = 256;
const COUNT_SHIFT: u32 = 48;
const KEEP: u64 = 4 << COUNT_SHIFT;
const ASK: u64 = 5 << COUNT_SHIFT;

impl Table {
    pub(crate) fn new(rule: impl Fn(char) -> Option<Chars> + Send + Sync + 'static) -> Self {
        let mut ascii = [NOT_SIMPLE; 256];
        for byte in 0..128 {
            if let Some(&[c]) = rule(char::from(byte)).as_deref()
                && c.is_ascii()
            {
                ascii[usize::from(byte)] = c as u16;
            }
        }
        Self { ascii, memo: Memo::new(), rule: Box::new(rule) }
    }

    /// Rewrites the text, or gives up with `None` where the rule does.
    #[inline]
    pub(crate) fn apply(&self, writer: &mut Writer<'_, impl Recorder>) -> Option<()> {
        let text = writer.source();
        let mut position = 0;
        while let Some(&byte) = text.as_bytes().get(position) {
            let simple = self.ascii[usize::from(byte)];
            if simple == u16::from(byte) {
                position += 1;
                continue;
            }
            if simple != NOT_SIMPLE {
                writer.replace_ascii(position, simple as u8);
                position += 1;
                continue;
            }
            let c = char_at(text, position)?;
            let end = position + c.len_utf8();
            match self.memo.get(c, |c| self.pack(c)) {
                KEEP => {}
                ASK => replace_char(position, c, &(self.rule)(c)?, writer),
                packed => writer.replace_with(position..end, |out| {
                    for i in 0..packed >> COUNT_SHIFT {
                        out.push(char::from_u32(u32::from((packed >> (16 * i)) as u16)).unwrap_or_default());
                    }
                }),
            }
            position = end;
        }
        Some(())
    }

    fn pack(&self, c: char) -> u64 {
        match (self.rule)(c).as_deref() {
            Some(chars) if chars == [c] => KEEP,
            Some(chars) if chars.len() <= 3 && chars.iter().all(|&c| c <= '\u{FFFF}') => {
                let packed = chars.iter().rev().fold(0, |packed, &c| packed << 16 | u64::from(c));
                packed | (chars.len() as u64) << COUNT_SHIFT
            }
            _ => ASK,
        }
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Table")
    }
}
