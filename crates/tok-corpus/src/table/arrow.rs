//! A column of an Arrow file, read a record batch at a time.
//!
//! Both of Arrow's formats are a series of messages. A stream, which `save_to_disk` writes, starts with its schema. A
//! file, also called Feather, ends with its schema and the place of each message. The messages are fetched here, and
//! not by arrow-ipc's readers, so that a length that is damaged or too large for the memory is an error.

use std::collections::{HashMap, VecDeque};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::Buffer;
use arrow_ipc::convert::try_fb_to_schema;
use arrow_ipc::reader::{read_dictionary, read_footer_length, read_record_batch};
use arrow_ipc::{root_as_footer, root_as_message};
use arrow_schema::{DataType, Fields, Schema};

use super::column::{Cell, Column, Failure, no_column, not_strings};
use crate::decode::ARROW_FILE;

pub(super) struct ArrowColumn {
    messages: Messages,
    schema: Arc<Schema>,
    /// The column's index, and then the index in each struct that leads to the text.
    path: Vec<usize>,
    dictionaries: HashMap<i64, ArrayRef>,
    batch: Option<Batch>,
    next_row: usize,
}

impl ArrowColumn {
    pub fn open(file: File, name: &str) -> Result<Self, Failure> {
        let mut messages = Messages { file_bytes: file.metadata()?.len(), file, next: 0, listed: None };
        let schema = messages.schema()?;
        let columns = leaves(schema.fields());
        let Some(column) = columns.iter().find(|column| column.name == name) else {
            return Err(no_column(name, &Vec::from_iter(columns.into_iter().map(|column| column.name))));
        };
        if !holds_strings(&column.data_type) {
            return Err(not_strings(name));
        }
        let path = column.path.clone();
        Ok(Self {
            messages,
            schema: schema.into(),
            path,
            dictionaries: HashMap::new(),
            batch: None,
            next_row: 0,
        })
    }

    fn next_batch(&mut self) -> Result<Option<Batch>, Failure> {
        while let Some((header, body)) = self.messages.next()? {
            let message = root_as_message(&header).map_err(damaged)?;
            let version = message.version();
            if let Some(dictionary) = message.header_as_dictionary_batch() {
                read_dictionary(&body, dictionary, &self.schema, &mut self.dictionaries, &version)
                    .map_err(damaged)?;
                continue;
            }
            let batch = message.header_as_record_batch().ok_or_else(|| damaged("a message has no rows"))?;
            let wanted = Some(&self.path[..1]);
            let batch =
                read_record_batch(&body, batch, self.schema.clone(), &self.dictionaries, wanted, &version);
            return Ok(Some(Batch::new(batch?.column(0).clone(), &self.path[1..])));
        }
        Ok(None)
    }
}

impl Column for ArrowColumn {
    fn next(&mut self) -> Result<Option<Cell<'_>>, Failure> {
        while self.batch.as_ref().is_none_or(|batch| self.next_row == batch.rows) {
            // One batch is freed before the next is read.
            self.batch = None;
            self.batch = self.next_batch()?;
            self.next_row = 0;
            if self.batch.is_none() {
                return Ok(None);
            }
        }
        self.next_row += 1;
        Ok(self.batch.as_ref().map(|batch| batch.cell(self.next_row - 1)))
    }

    fn position(&self) -> u64 {
        self.messages.next
    }
}

/// The column in one record batch.
struct Batch {
    rows: usize,
    /// The structs around the strings, and the dictionary's keys. A row is null if it is so in any of them.
    wrappers: Vec<ArrayRef>,
    /// Each row's place in `strings`, if those are a dictionary.
    keys: Option<Vec<usize>>,
    strings: ArrayRef,
}

impl Batch {
    fn new(mut array: ArrayRef, path: &[usize]) -> Self {
        let rows = array.len();
        let mut wrappers = Vec::new();
        for &index in path {
            wrappers.push(array.clone());
            array = array.as_struct().column(index).clone();
        }
        let Some(dictionary) = array.as_any_dictionary_opt() else {
            return Self { rows, wrappers, keys: None, strings: array };
        };
        wrappers.push(array.clone());
        let strings = dictionary.values().clone();
        // An empty dictionary has only null rows, whose keys aren't looked at.
        let keys = (!strings.is_empty()).then(|| dictionary.normalized_keys());
        Self { rows, wrappers, keys, strings }
    }

    fn cell(&self, row: usize) -> Cell<'_> {
        let strings = &self.strings;
        let at = self.keys.as_ref().map_or(row, |keys| keys[row]);
        if self.wrappers.iter().any(|wrapper| wrapper.is_null(row)) || strings.is_null(at) {
            return Cell::Null;
        }
        Cell::Text(match strings.data_type() {
            DataType::Utf8 => strings.as_string::<i32>().value(at).as_bytes(),
            DataType::LargeUtf8 => strings.as_string::<i64>().value(at).as_bytes(),
            DataType::Utf8View => strings.as_string_view().value(at).as_bytes(),
            DataType::Binary => strings.as_binary::<i32>().value(at),
            DataType::LargeBinary => strings.as_binary::<i64>().value(at),
            _ => strings.as_binary_view().value(at),
        })
    }
}

fn holds_strings(data_type: &DataType) -> bool {
    use DataType::{Binary, BinaryView, Dictionary, LargeBinary, LargeUtf8, Utf8, Utf8View};
    let values = if let Dictionary(_, values) = data_type { values } else { data_type };
    matches!(values, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView)
}

/// A column, or a field in a column of structs, which is named as in `meta.text`.
struct Leaf {
    name: String,
    path: Vec<usize>,
    data_type: DataType,
}

fn leaves(fields: &Fields) -> Vec<Leaf> {
    let mut found = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let name = field.name().clone();
        match field.data_type() {
            DataType::Struct(inner) => found.extend(leaves(inner).into_iter().map(|leaf| Leaf {
                name: format!("{name}.{}", leaf.name),
                path: [vec![index], leaf.path].concat(),
                data_type: leaf.data_type,
            })),
            data_type => found.push(Leaf { name, path: vec![index], data_type: data_type.clone() }),
        }
    }
    found
}

struct Messages {
    file: File,
    file_bytes: u64,
    /// The place after the last that was read.
    next: u64,
    /// The places of the messages that are left, if a footer lists them.
    listed: Option<VecDeque<u64>>,
}

impl Messages {
    fn schema(&mut self) -> Result<Schema, Failure> {
        let is_file = self.take(ARROW_FILE.len() as u64)? == ARROW_FILE;
        self.next = 0;
        if is_file {
            return self.footer();
        }
        let (header, _) = self.next()?.ok_or_else(|| damaged("it has no schema"))?;
        let schema = root_as_message(&header).map_err(damaged)?.header_as_schema();
        try_fb_to_schema(schema.ok_or_else(|| damaged("it has no schema"))?).map_err(damaged)
    }

    /// The footer is followed by its length and the format's mark.
    fn footer(&mut self) -> Result<Schema, Failure> {
        let end = self.file_bytes.saturating_sub(10);
        self.next = end;
        let length = read_footer_length(self.take(10)?[..].try_into()?).map_err(damaged)? as u64;
        self.next = end.saturating_sub(length);
        let bytes = self.take(length)?;
        self.next = 0;
        let footer = root_as_footer(&bytes).map_err(damaged)?;
        let blocks = footer.dictionaries().into_iter().chain(footer.recordBatches()).flatten();
        self.listed = Some(blocks.map(|block| block.offset() as u64).collect());
        try_fb_to_schema(footer.schema().ok_or_else(|| damaged("it has no schema"))?).map_err(damaged)
    }

    /// The next message's header and body.
    fn next(&mut self) -> Result<Option<(Vec<u8>, Buffer)>, Failure> {
        if let Some(listed) = &mut self.listed {
            self.next = listed.pop_front().unwrap_or(self.file_bytes);
        }
        if self.next == self.file_bytes {
            return Ok(None);
        }
        let mut length = self.take_length()?;
        // Since Arrow 0.15 a mark comes before the length.
        if length == u32::MAX {
            length = self.take_length()?;
        }
        if length == 0 {
            if self.next < self.file_bytes {
                return Err(damaged("more follows the mark of its end"));
            }
            return Ok(None);
        }
        let header = self.take(length.into())?;
        let body_bytes = root_as_message(&header).map_err(damaged)?.bodyLength();
        Ok(Some((header, Buffer::from_vec(self.take(body_bytes as u64)?))))
    }

    fn take_length(&mut self) -> Result<u32, Failure> {
        Ok(u32::from_le_bytes(self.take(4)?[..].try_into()?))
    }

    fn take(&mut self, length: u64) -> Result<Vec<u8>, Failure> {
        if length > self.file_bytes.saturating_sub(self.next) {
            return Err(damaged("it is cut short"));
        }
        let mut bytes = Vec::new();
        let room = bytes.try_reserve_exact(length.try_into()?);
        room.map_err(|_| format!("there isn't enough memory for a batch of {length} bytes"))?;
        self.file.seek(SeekFrom::Start(self.next))?;
        (&self.file).take(length).read_to_end(&mut bytes)?;
        self.next += length;
        Ok(bytes)
    }
}

fn damaged(reason: impl std::fmt::Display) -> Failure {
    format!("damaged Arrow: {}", reason.to_string().trim_end()).into()
}
