//! Each token's bytes in the middle of a text, laid out so that decoding is one fixed-size copy a token.

use super::step::{Source, Step, fallback_byte};
use crate::engine::Engine;
use crate::spec::PieceKind;
use crate::{DecodeOptions, byte_level};

const INLINE: usize = 15;
/// In an entry's last byte: the bytes are in `long`, or there is no such token.
const ELSEWHERE: u8 = 0x40;
const SPECIAL: u8 = 0x80;
const NO_TOKEN: [u8; 16] = [ELSEWHERE; 16];

pub(super) struct Table {
    /// Up to 15 bytes and their count, or the index of an entry of `long`.
    entries: Vec<[u8; 16]>,
    long: Vec<Vec<u8>>,
    /// Whether joining the entries is what the chain would do, once it has given some text and holds none back.
    pub(super) is_exact: bool,
}

impl Table {
    pub(super) fn new(engine: &Engine, vocab_size: usize, steps: &[Step]) -> Self {
        let joins = |step: &Step| {
            matches!(
                step,
                Step::RawBytes
                    | Step::SentencePiece { .. }
                    | Step::ByteLevel
                    | Step::ByteFallback
                    | Step::Fuse
            )
        };
        let (by_token, rest) = steps.split_at(steps.iter().position(joins).unwrap_or(steps.len()));
        // Once all tokens are one, stripping its start is over as soon as any text has come out.
        let is_exact = !by_token.iter().any(|step| matches!(step, Step::Suffix(_) | Step::Ctc { .. }))
            && match rest {
                [Step::ByteFallback, Step::Fuse, after @ ..] => only_strips_start(after),
                [Step::ByteFallback, after @ ..] => after.is_empty(),
                [_, after @ ..] => only_strips_start(after),
                [] => true,
            };

        let mut table = Self { entries: Vec::with_capacity(vocab_size), long: Vec::new(), is_exact };
        let mut bytes = Vec::new();
        for id in 0..vocab_size as u32 {
            let Some(token) = Source::of(engine, id) else {
                table.entries.push(NO_TOKEN);
                continue;
            };
            bytes.clear();
            table.is_exact &= spell(&token, by_token, rest.first(), &mut bytes);
            let mut entry = [0; 16];
            if bytes.len() <= INLINE {
                entry[..bytes.len()].copy_from_slice(&bytes);
                entry[INLINE] = bytes.len() as u8;
            } else {
                entry[..4].copy_from_slice(&(table.long.len() as u32).to_le_bytes());
                entry[INLINE] = ELSEWHERE;
                table.long.push(bytes.clone());
            }
            // A control piece has no text, but it ends a run of bytes, which only the chain can do.
            entry[INLINE] |= if token.special || token.kind == PieceKind::Control { SPECIAL } else { 0 };
            table.entries.push(entry);
        }
        table
    }

    pub(super) fn get(&self, id: u32) -> Option<&[u8]> {
        let entry = self.entries.get(id as usize)?;
        match entry[INLINE] & !SPECIAL {
            ELSEWHERE => self
                .long
                .get(u32::from_le_bytes([entry[0], entry[1], entry[2], entry[3]]) as usize)
                .map(Vec::as_slice),
            len => Some(&entry[..len.into()]),
        }
    }

    /// The text of an ordinary token that is whole characters, if the table can stand in for the chain.
    #[inline]
    pub(super) fn whole_text(&self, id: u32) -> Option<&str> {
        let entry =
            self.entries.get(id as usize).filter(|entry| self.is_exact && entry[INLINE] < ELSEWHERE)?;
        str::from_utf8(&entry[..entry[INLINE].into()]).ok()
    }

    /// Appends the text of `ids`. Where that takes the chain, as for an unknown id or a broken character,
    /// it appends nothing and returns `false`.
    pub(super) fn append(&self, ids: &[u32], options: &DecodeOptions, text: &mut String) -> bool {
        const BATCH: usize = 128;
        let (start, mut buffer, mut len) = (text.len(), [0; BATCH * INLINE + 32], 0);
        text.reserve(ids.len() * 5);
        let done = ids.chunks(BATCH).all(|batch| {
            for &id in batch {
                let entry = self.entries.get(id as usize).unwrap_or(&NO_TOKEN);
                if entry[INLINE] < ELSEWHERE {
                    buffer[len..len + 16].copy_from_slice(entry);
                    len += usize::from(entry[INLINE]);
                } else if !self.append_rare(id, options, &buffer[..std::mem::take(&mut len)], text) {
                    return false;
                }
            }
            // A character may go on in the next batch, so its start stays in the buffer.
            let unfinished = simdutf8::compat::from_utf8(&buffer[..len]).map(|valid| text.push_str(valid));
            let valid = unfinished.err().map_or(len, |error| error.valid_up_to());
            if valid < len && !push_utf8(&buffer[..valid], text) || len - valid > 3 {
                return false;
            }
            buffer.copy_within(valid..len, 0);
            len -= valid;
            true
        });
        if !done || len > 0 {
            text.truncate(start);
        }
        done && len == 0
    }

    #[cold]
    fn append_rare(&self, id: u32, options: &DecodeOptions, before: &[u8], text: &mut String) -> bool {
        let Some(bytes) = self.get(id) else { return false };
        let skipped = options.skip_special && self.entries[id as usize][INLINE] & SPECIAL != 0;
        push_utf8(before, text) && (skipped || push_utf8(bytes, text))
    }
}

fn only_strips_start(steps: &[Step]) -> bool {
    steps.iter().all(|step| matches!(step, Step::Fuse | Step::Strip { stop: 0, .. }))
}

fn push_utf8(bytes: &[u8], text: &mut String) -> bool {
    simdutf8::basic::from_utf8(bytes).map(|valid| text.push_str(valid)).is_ok()
}

/// Appends a token's bytes after the steps `by_token` and then `joiner`. Returns whether they hold in any company.
fn spell(token: &Source<'_>, by_token: &[Step], joiner: Option<&Step>, bytes: &mut Vec<u8>) -> bool {
    if let Some(Step::RawBytes) = joiner {
        bytes.extend_from_slice(token.bytes);
        return true;
    }
    let (mut text, mut holds) = (String::from_utf8_lossy(token.bytes), true);
    for step in by_token {
        match step.rewrite(&text, false) {
            Ok(rewritten) => text = rewritten.into_owned().into(),
            Err(_) => holds = false,
        }
    }
    let byte = fallback_byte(text.as_bytes());
    match (joiner, token.kind) {
        (Some(Step::SentencePiece { .. }), PieceKind::Control) => {}
        (Some(Step::SentencePiece { .. }), PieceKind::Byte) => bytes.extend(byte),
        (Some(Step::SentencePiece { unknown_surface, .. }), PieceKind::Unknown) => {
            bytes.extend(unknown_surface.bytes())
        }
        (Some(Step::SentencePiece { .. }), _) => bytes.extend(text.replace('▁', " ").bytes()),
        (Some(Step::ByteFallback), _) if byte.is_some() => bytes.extend(byte),
        (Some(Step::ByteLevel), _) if !token.literal => {
            bytes.extend(byte_level::decode(text.as_bytes()).unwrap_or_else(|| text.as_bytes().to_vec()));
        }
        _ => bytes.extend_from_slice(text.as_bytes()),
    }
    // A token with no text still ends a run of fallback bytes.
    let ends_runs = matches!(joiner, Some(Step::ByteFallback | Step::SentencePiece { .. }));
    holds && !(ends_runs && bytes.is_empty() && token.kind != PieceKind::Control)
}
