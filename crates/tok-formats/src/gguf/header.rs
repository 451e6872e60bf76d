//! The keys and values at the start of a GGUF file. The weights come after them, and are never read.

use std::collections::BTreeMap;
use std::io::{self, Read, Take};

use crate::error::{Fault, quoted};
use crate::text::MAX_FILE_BYTES;

const MAX_KEYS: u64 = 1 << 16;
/// Room for every merge of the largest vocabulary.
const MAX_STRINGS: u64 = 1 << 23;

// The numbers of the types.
const U8: u32 = 0;
const I8: u32 = 1;
const U32: u32 = 4;
const I32: u32 = 5;
const F32: u32 = 6;
const BOOL: u32 = 7;
const STRING: u32 = 8;
const ARRAY: u32 = 9;
const U64: u32 = 10;

/// One value or an array of them, joined as they are in the file.
struct Value {
    kind: u32,
    is_array: bool,
    bytes: Vec<u8>,
    /// Where each string ends.
    ends: Vec<u32>,
}

impl Value {
    /// Each ends at its first NUL, as in llama.cpp.
    fn strings(&self) -> impl Iterator<Item = &[u8]> {
        let starts = [0].into_iter().chain(self.ends.iter().copied());
        let strings = starts.zip(&self.ends).map(|(start, &end)| &self.bytes[start as usize..end as usize]);
        strings.filter_map(|string| string.split(|&byte| byte == 0).next())
    }

    fn words(&self) -> impl Iterator<Item = [u8; 4]> {
        self.bytes.as_chunks().0.iter().copied()
    }
}

struct Reader<R>(Take<R>);

impl<R: Read> Reader<R> {
    fn within_limit(&self, len: u64) -> Result<(), Fault> {
        if len > self.0.limit() {
            return Err(format!(
                "the GGUF file is damaged, or its metadata is over {} MiB, which is the limit",
                MAX_FILE_BYTES >> 20
            ));
        }
        Ok(())
    }

    /// Memory is taken as the bytes arrive, and not for the length that the file claims.
    fn append(&mut self, len: u64, bytes: &mut Vec<u8>) -> Result<(), Fault> {
        const STEP: u64 = 1 << 16;
        self.within_limit(len)?;
        for done in (0..len).step_by(STEP as usize) {
            let start = bytes.len();
            bytes.resize(start + (len - done).min(STEP) as usize, 0);
            self.0.read_exact(&mut bytes[start..]).map_err(unread)?;
        }
        Ok(())
    }

    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        self.within_limit(N as u64)?;
        let mut bytes = [0; N];
        self.0.read_exact(&mut bytes).map(|()| bytes).map_err(unread)
    }

    fn u32(&mut self) -> Result<u32, Fault> {
        self.fixed().map(u32::from_le_bytes)
    }

    fn u64(&mut self) -> Result<u64, Fault> {
        self.fixed().map(u64::from_le_bytes)
    }

    fn append_string(&mut self, bytes: &mut Vec<u8>) -> Result<(), Fault> {
        self.u64().and_then(|len| self.append(len, bytes))
    }

    fn value(&mut self) -> Result<Value, Fault> {
        let (kind, is_array, count) = match self.u32()? {
            ARRAY => (self.u32()?, true, self.u64()?),
            kind => (kind, false, 1),
        };
        let mut value = Value { kind, is_array, bytes: Vec::new(), ends: Vec::new() };
        let width = match kind {
            STRING if count > MAX_STRINGS => {
                return Err(format!("it has {count} strings, and the limit is {MAX_STRINGS}"));
            }
            STRING => {
                for _ in 0..count {
                    self.append_string(&mut value.bytes)?;
                    value.ends.push(value.bytes.len() as u32);
                }
                return Ok(value);
            }
            U8 | I8 | BOOL => 1,
            2 | 3 => 2,
            U32 | I32 | F32 => 4,
            U64..=12 => 8,
            ARRAY => return Err("it is an array of arrays, which llama.cpp doesn't read either".into()),
            _ => return Err(format!("the GGUF file is damaged: {kind} is not a type of value")),
        };
        self.append(count.saturating_mul(width), &mut value.bytes).map(|()| value)
    }
}

fn unread(error: io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => "the GGUF file is cut short".into(),
        _ => error.to_string(),
    }
}

/// A file's values by their keys. Each getter gives `None` for an absent key, and an error for the wrong type.
pub(super) struct Header(BTreeMap<String, Value>);

impl Header {
    pub(super) fn read(file: impl Read) -> Result<Self, Fault> {
        let mut reader = Reader(file.take(MAX_FILE_BYTES));
        let (_magic, version) = (reader.u32()?, reader.u32()?);
        match version {
            2 | 3 => {}
            _ if matches!(version.swap_bytes(), 1..=3) => {
                return Err("the GGUF file is big-endian, and only little-endian ones are read".into());
            }
            _ => return Err(format!("the GGUF file has version {version}, and only 2 and 3 are read")),
        }
        let (_tensors, keys) = (reader.u64()?, reader.u64()?);
        if keys > MAX_KEYS {
            return Err(format!("the GGUF file has {keys} keys, and the limit is {MAX_KEYS}"));
        }
        let mut values = BTreeMap::new();
        for _ in 0..keys {
            let mut key = Vec::new();
            reader.append_string(&mut key)?;
            let key = String::from_utf8(key).map_err(|_| "the GGUF file is damaged: a key is not UTF-8")?;
            if values.contains_key(&key) {
                return Err(format!("the GGUF file has the key {} twice", quoted(&key)));
            }
            let value = reader.value().map_err(|fault| format!("{}: {fault}", quoted(&key)))?;
            values.insert(key, value);
        }
        Ok(Self(values))
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    fn get(&self, key: &str, is_array: bool, kinds: &[u32], what: &str) -> Result<Option<&Value>, Fault> {
        match self.0.get(key) {
            Some(value) if value.is_array != is_array || !kinds.contains(&value.kind) => {
                Err(format!("{} is not {what}", quoted(key)))
            }
            value => Ok(value),
        }
    }

    pub(super) fn flag(&self, key: &str) -> Result<Option<bool>, Fault> {
        Ok(self.get(key, false, &[BOOL], "true or false")?.map(|value| value.bytes != [0]))
    }

    pub(super) fn number(&self, key: &str) -> Result<Option<u64>, Fault> {
        let number = |value: &Value| value.bytes.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        Ok(self.get(key, false, &[U32, I32, U64], "a whole number")?.map(number))
    }

    pub(super) fn text(&self, key: &str) -> Result<Option<&str>, Fault> {
        let text = self.get(key, false, &[STRING], "a string")?.and_then(|value| value.strings().next());
        text.map(str::from_utf8).transpose().map_err(|_| format!("{} is not UTF-8", quoted(key)))
    }

    pub(super) fn strings(&self, key: &str) -> Result<Option<impl Iterator<Item = &[u8]>>, Fault> {
        Ok(self.get(key, true, &[STRING], "an array of strings")?.map(Value::strings))
    }

    pub(super) fn bytes(&self, key: &str) -> Result<Option<&[u8]>, Fault> {
        Ok(self.get(key, true, &[U8, I8], "an array of bytes")?.map(|value| &value.bytes[..]))
    }

    pub(super) fn integers(&self, key: &str) -> Result<Option<impl Iterator<Item = i32>>, Fault> {
        let value = self.get(key, true, &[I32], "an array of 32-bit integers")?;
        Ok(value.map(|value| value.words().map(i32::from_le_bytes)))
    }

    pub(super) fn floats(&self, key: &str) -> Result<Option<impl Iterator<Item = f32>>, Fault> {
        let value = self.get(key, true, &[F32, I32], "an array of 32-bit numbers")?;
        Ok(value.map(|value| {
            value.words().map(|word| match value.kind {
                F32 => f32::from_le_bytes(word),
                _ => i32::from_le_bytes(word) as f32,
            })
        }))
    }
}
