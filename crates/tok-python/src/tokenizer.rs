//! `tok.load` and `tok.Tokenizer`.

use std::path::PathBuf;

use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use tok::formats::{self, Format, LoadOptions, SaveOptions};
use tok::{ChunkOptions, DecodeOptions};

use crate::convert::{Ids, Text, Texts, Threads, class, encode_options};
use crate::error::{invalid, of_formats};
use crate::stream::DecodeStream;
use crate::{rows, work};

/// Turns text into ids and back. It never changes, so threads can share it.
#[pyclass(frozen, module = "tok")]
pub struct Tokenizer(pub tok::Tokenizer);

fn load_options(pattern: Option<&str>) -> LoadOptions {
    pattern.into_iter().fold(LoadOptions::new(), LoadOptions::pattern)
}

/// Loads a tokenizer from a built-in name, a file in any format, a model's folder or a hub id.
#[pyfunction]
#[pyo3(signature = (source, *, pattern=None))]
pub fn load(py: Python<'_>, source: PathBuf, pattern: Option<&str>) -> PyResult<Tokenizer> {
    let options = load_options(pattern);
    // A download may take any time.
    let open = move |_: &_| formats::load_with(source, &options).map_err(of_formats);
    Ok(Tokenizer(work::Task::spawn(&work::new_pool(None)?, open).wait(py, || Ok(()))??.tokenizer))
}

#[pymethods]
impl Tokenizer {
    /// Loads a tokenizer from the content of a file.
    #[classmethod]
    #[pyo3(signature = (data, *, pattern=None))]
    fn from_bytes(class: &Bound<'_, PyType>, data: &[u8], pattern: Option<&str>) -> PyResult<Self> {
        let (data, options) = (data.to_vec(), load_options(pattern));
        let read = move |data: &Vec<u8>, _: &_| formats::from_bytes(data, &options).map_err(of_formats);
        Ok(Self(work::run(class.py(), None, usize::MAX, data, read)?.tokenizer))
    }

    /// The tokenizer as the content of a `.tok` file.
    fn to_bytes<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        let bytes = work::detached(py, || formats::to_bytes(&self.0, Format::Native).map_err(of_formats))?;
        Ok(PyBytes::new(py, &bytes))
    }

    /// Writes a `.json`, `.model`, `.tiktoken` or `.tok` file. One that would give other ids needs `force`.
    #[pyo3(signature = (path, *, force=false))]
    fn save(&self, py: Python<'_>, path: PathBuf, force: bool) -> PyResult<()> {
        let options = SaveOptions::new().force(force);
        let save = move |it: &_, _: &_| formats::save_with(it, path, &options).map_err(of_formats);
        let notes = work::run(py, None, usize::MAX, self.0.clone(), save)?;
        notes.iter().try_for_each(|note| crate::error::warn(py, note))
    }

    /// Writes a model's folder that transformers' `AutoTokenizer` loads. One that would give other ids needs `force`.
    #[pyo3(signature = (save_directory, *, force=false))]
    fn save_pretrained(&self, py: Python<'_>, save_directory: PathBuf, force: bool) -> PyResult<()> {
        // With a slash at its end, any name is a folder's.
        self.save(py, save_directory.join(""), force)
    }

    /// One more than the largest id.
    #[getter]
    fn vocab_size(&self) -> usize {
        self.0.vocab_size()
    }

    /// Hexadecimal digits that stand for everything that decides ids, offsets and decoded text.
    #[getter]
    fn fingerprint(&self, py: Python<'_>) -> PyResult<String> {
        work::detached(py, || formats::fingerprint(&self.0).map_err(of_formats))
    }

    /// The id of a token as the vocabulary spells it, such as `Ġthe` or `##ing`.
    fn token_to_id(&self, token: Text) -> Option<u32> {
        self.0.token_to_id(&token)
    }

    /// The reverse of `token_to_id`.
    fn id_to_token(&self, id: u32) -> Option<String> {
        self.0.id_to_token(id)
    }

    /// The ids of a text. With `split_special_tokens`, a special token's text is plain text.
    #[pyo3(signature = (text, *, add_special_tokens=true, split_special_tokens=false))]
    fn encode(
        &self,
        py: Python<'_>,
        text: Text,
        add_special_tokens: bool,
        split_special_tokens: bool,
    ) -> PyResult<Vec<u32>> {
        let (tokenizer, options) = (self.0.clone(), encode_options(add_special_tokens, split_special_tokens));
        work::run(py, None, text.len(), text, move |text, _| {
            let mut ids = Vec::with_capacity(text.len() / 3 + 8);
            tokenizer.encode_parallel_into(text, &options, &mut ids).map(|()| ids).map_err(invalid)
        })
    }

    /// The ids of a text or a pair, with their tokens and their offsets in characters.
    #[pyo3(signature = (text, second=None, *, add_special_tokens=true, split_special_tokens=false))]
    fn encode_full<'py>(
        &self,
        py: Python<'py>,
        text: Text,
        second: Option<Text>,
        add_special_tokens: bool,
        split_special_tokens: bool,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (tokenizer, options) = (self.0.clone(), encode_options(add_special_tokens, split_special_tokens));
        let bytes = text.len() + second.as_deref().map_or(0, str::len);
        let fields = work::run(py, None, bytes, (text, second), move |(text, second), _| {
            let found = match second {
                Some(second) => tokenizer.encode_pair(text, second, &options),
                None => tokenizer.encode_full(text, &options),
            };
            let found = found.map_err(invalid)?;
            let offsets = found.char_offsets(&[text, second.as_deref().unwrap_or_default()]);
            Ok((
                found.ids().to_vec(),
                found
                    .ids()
                    .iter()
                    .map(|&id| tokenizer.id_to_token(id).unwrap_or_default())
                    .collect::<Vec<_>>(),
                offsets.into_iter().map(|range| (range.start, range.end)).collect::<Vec<_>>(),
                found.word_indices(),
                found.text_indices(),
                found.type_ids(),
            ))
        })?;
        class(py, "Encoding")?.call1(fields)
    }

    /// The ids of many texts, unpadded, in one array.
    #[pyo3(signature = (texts, *, add_special_tokens=true, split_special_tokens=false, threads=None))]
    fn encode_batch<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        add_special_tokens: bool,
        split_special_tokens: bool,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (tokenizer, options) = (self.0.clone(), encode_options(add_special_tokens, split_special_tokens));
        let encode = move |texts: &Texts, stop: &_| rows::encode(&tokenizer, texts, &options, stop);
        let rows::Rows { ids, boundaries } = work::run(py, threads, texts.size, texts, encode)?;
        class(py, "Rows")?.call1((PyArray1::from_vec(py, ids), PyArray1::from_vec(py, boundaries)))
    }

    /// The number of ids that `encode` would give.
    #[pyo3(signature = (text, *, add_special_tokens=true, split_special_tokens=false))]
    fn count(
        &self,
        py: Python<'_>,
        text: Text,
        add_special_tokens: bool,
        split_special_tokens: bool,
    ) -> PyResult<usize> {
        let (tokenizer, options) = (self.0.clone(), encode_options(add_special_tokens, split_special_tokens));
        work::run(py, None, text.len(), text, move |text, _| tokenizer.count(text, &options).map_err(invalid))
    }

    /// Cuts a text into slices that each have at most `max_tokens` when encoded on their own.
    #[pyo3(signature = (text, max_tokens, *, overlap=0, add_special_tokens=true, split_special_tokens=false))]
    fn chunks<'py>(
        &self,
        py: Python<'py>,
        text: Text,
        max_tokens: usize,
        overlap: usize,
        add_special_tokens: bool,
        split_special_tokens: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let encode = encode_options(add_special_tokens, split_special_tokens);
        let (tokenizer, options) =
            (self.0.clone(), ChunkOptions::new(max_tokens).overlap(overlap).encode(encode));
        let chunks: Vec<_> = work::run(py, None, text.len(), text, move |text, _| {
            let mut chars_before = tok::Encoding::chars_before(text);
            let fields = |tok::Chunk { range, count, .. }| {
                let (start, end) = (chars_before(range.start), chars_before(range.end));
                (text[range].to_owned(), start, end, count)
            };
            Ok(tokenizer.chunks(text, &options).map_err(invalid)?.into_iter().map(fields).collect())
        })?;
        let class = class(py, "Chunk")?;
        chunks.into_iter().map(|fields| class.call1(fields)).collect()
    }

    /// The text of some ids. Bytes that don't make a character become U+FFFD.
    #[pyo3(signature = (ids, *, skip_special_tokens=false))]
    fn decode(&self, py: Python<'_>, ids: Ids, skip_special_tokens: bool) -> PyResult<String> {
        let (tokenizer, options) =
            (self.0.clone(), DecodeOptions::new().skip_special_tokens(skip_special_tokens));
        work::run(py, None, ids.0.len(), ids, move |Ids(ids), _| {
            let mut text = String::new();
            tokenizer.decode_into(ids, &options, &mut text).map(|()| text).map_err(invalid)
        })
    }

    /// A decoder that takes ids one at a time. What it gives follows the text of `prompt`.
    #[pyo3(signature = (prompt=None, *, skip_special_tokens=false))]
    fn decode_stream(this: Py<Self>, prompt: Option<Ids>, skip_special_tokens: bool) -> DecodeStream {
        DecodeStream::new(this, prompt, skip_special_tokens)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.to_bytes(py)?,)))
    }

    fn __repr__(&self) -> String {
        format!("<tok.Tokenizer with {} ids>", self.0.vocab_size())
    }
}
