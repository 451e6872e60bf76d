//! Looks at each page's header before the parquet crate does.
//!
//! That crate unpacks a page whole, into as much memory as the header claims, and the process ends if there isn't
//! that much. It has no limit to set and doesn't show the header, but it asks for each one by its place in the file.

use std::fs::File;
use std::io::{BufRead, BufReader};

use bytes::Bytes;
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result};
use parquet::file::reader::{ChunkReader, Length};

/// The page type of a dictionary.
const DICTIONARY: u64 = 2;
/// More than the bytes that any encoding adds to a value, and to a page.
const VALUE_OVERHEAD: u64 = 16;
const PAGE_OVERHEAD: u64 = 64 << 10;
/// A page that needs less memory than this isn't worth asking about.
const LARGE: u64 = 8 << 20;

#[derive(Debug, thiserror::Error)]
#[error("a value is longer than the limit of {0} bytes")]
pub(super) struct ValueTooLong(usize);

impl ValueTooLong {
    /// Finds it again in the error that the parquet crate passes on.
    pub fn behind(failure: &super::column::Failure) -> Option<&Self> {
        failure.source()?.downcast_ref()
    }
}

/// A file of which only pages are read.
pub(super) struct CheckedPages {
    pub file: File,
    /// The length over which a value ends the reading.
    pub longest_value: usize,
}

impl CheckedPages {
    fn check(&self, Header { kind, unpacked, packed, values }: Header) -> Result<()> {
        let limit = self.longest_value;
        let most = (limit as u64).saturating_add(VALUE_OVERHEAD).saturating_mul(values);
        if unpacked > most.saturating_add(PAGE_OVERHEAD) {
            return Err(ParquetError::External(Box::new(ValueTooLong(limit))));
        }
        // Each value of a dictionary starts with its length in four bytes.
        let entries = if kind == DICTIONARY { values } else { 0 };
        if entries > unpacked / 4 {
            return Err(ParquetError::General(format!(
                "damaged Parquet: a page of {unpacked} bytes claims {entries} values"
            )));
        }
        let needed = packed + unpacked + entries * size_of::<ByteArray>() as u64;
        if needed > LARGE && !is_available(needed) {
            return Err(ParquetError::General(format!(
                "there isn't enough memory to unpack a page of {unpacked} bytes"
            )));
        }
        Ok(())
    }
}

impl Length for CheckedPages {
    fn len(&self) -> u64 {
        self.file.len()
    }
}

impl ChunkReader for CheckedPages {
    type T = BufReader<File>;

    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut reader = self.file.get_read(start)?;
        if let Some(header) = Header::parse(reader.fill_buf()?) {
            self.check(header)?;
        }
        Ok(reader)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if start.saturating_add(length as u64) > self.len() {
            return Err(ParquetError::General("a page reaches past the file's end".into()));
        }
        self.file.get_bytes(start, length)
    }
}

fn is_available(bytes: u64) -> bool {
    let mut trial = Vec::<u8>::new();
    let is_granted = usize::try_from(bytes).is_ok_and(|bytes| trial.try_reserve_exact(bytes).is_ok());
    // The compiler may otherwise drop an allocation that nothing uses.
    std::hint::black_box(&trial);
    is_granted
}

/// The numbers at the start of a page's header.
struct Header {
    kind: u64,
    unpacked: u64,
    packed: u64,
    values: u64,
}

impl Header {
    /// A header is a struct in Thrift's compact protocol. It starts with the page's type, its two sizes and perhaps a
    /// checksum. Then comes a struct for that type of page, which starts with the number of values.
    fn parse(mut bytes: &[u8]) -> Option<Self> {
        let kind = next_number(&mut bytes)?;
        let unpacked = next_number(&mut bytes)?;
        let packed = next_number(&mut bytes)?;
        let _checksum = next_number(&mut bytes);
        let _struct_tag = bytes.split_off_first()?;
        // Without that number, the sizes can still be checked.
        let values = next_number(&mut bytes).unwrap_or(unpacked / 4);
        Some(Self { kind, unpacked, packed, values })
    }
}

/// The next field, if it is a 32-bit number: a tag, and then twice the number, with seven bits in each byte.
fn next_number(bytes: &mut &[u8]) -> Option<u64> {
    const NEXT_FIELD_IS_I32: u8 = 0x15;
    let rest = bytes.strip_prefix(&[NEXT_FIELD_IS_I32])?;
    let last = rest.iter().take(5).position(|byte| byte & 0x80 == 0)?;
    *bytes = &rest[last + 1..];
    let doubled = rest[..=last].iter().rfold(0, |number, byte| number << 7 | u64::from(byte & 0x7F));
    Some(doubled / 2)
}
