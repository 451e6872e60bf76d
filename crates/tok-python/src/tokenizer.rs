//! `tok.load` and `tok.Tokenizer`.

mod class;

use std::collections::BTreeMap;
use std::path::PathBuf;

use arrow_array::LargeStringArray;
use numpy::PyArray1;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyList, PyTuple, PyType};
use tok::formats::{self, Format, LoadOptions, SaveOptions};
use tok::spec::AddedToken;
use tok::{ChunkOptions, Segment, Structure};

pub use self::class::Tokenizer;
use crate::appender::Appender;
use crate::arrow::Column;
use crate::convert::{Sampling, Text, Threads, choose, class, decode_options, each, encode_options};
use crate::encoding::Fields;
use crate::error::{invalid, of_formats};
use crate::ids::{self, Id, Ids};
use crate::normalizer::Normalizer;
use crate::stream::DecodeStream;
use crate::texts::Texts;
use crate::{rows, work};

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

    /// A tokenizer with more added tokens. As in tokenizers, a token that it has keeps its id, and only one that is
    /// not special is `normalized` by default. A SentencePiece model gets them as pieces.
    #[pyo3(signature = (tokens, special=false, *, normalized=None, single_word=false, lstrip=false, rstrip=false))]
    fn with_added_tokens(
        &self,
        tokens: &Bound<'_, PyAny>,
        special: bool,
        normalized: Option<bool>,
        single_word: bool,
        lstrip: bool,
        rstrip: bool,
    ) -> PyResult<Self> {
        let added = each(tokens, |given| {
            // An object such as tokenizers' AddedToken brings its own options.
            let content = given.getattr_opt("content")?;
            let option = |name, usual| match content {
                Some(_) => given.getattr_opt(name)?.map_or(Ok(usual), |it| it.extract()),
                None => Ok(usual),
            };
            let content: Text = content.as_ref().unwrap_or(given).extract()?;
            let mut token = AddedToken::usual(&content, special || option("special", false)?);
            token.normalized = option("normalized", normalized.unwrap_or(token.normalized))?;
            token.single_word = option("single_word", single_word)?;
            (token.lstrip, token.rstrip) = (option("lstrip", lstrip)?, option("rstrip", rstrip)?);
            Ok(token)
        })?;
        self.changed(tokens.py(), move |it| it.with_added_tokens(added))
    }

    /// A tokenizer with other tokens in some roles, such as `pad_token="<pad>"`. A new one is added.
    #[pyo3(signature = (**roles))]
    fn with_roles(&self, py: Python<'_>, roles: Option<&Bound<'_, PyDict>>) -> PyResult<Self> {
        let roles: Vec<(String, Text)> = roles.map_or(Ok(Vec::new()), |roles| roles.items().extract())?;
        self.changed(py, move |it| it.with_roles(roles.iter().map(|(role, token)| (&**role, &**token))))
    }

    /// A tokenizer that puts a space before the text, or doesn't.
    #[pyo3(signature = (add_prefix_space=true))]
    fn with_prefix_space(&self, py: Python<'_>, add_prefix_space: bool) -> PyResult<Self> {
        self.changed(py, move |it| it.with_prefix_space(add_prefix_space))
    }

    /// The id of the token that starts a text.
    #[getter]
    fn bos_id(&self) -> Option<u32> {
        self.0.spec().role_id("bos_token")
    }

    /// The id of the token that ends a text.
    #[getter]
    fn eos_id(&self) -> Option<u32> {
        self.0.spec().role_id("eos_token")
    }

    /// The id of padded cells.
    #[getter]
    fn pad_id(&self) -> Option<u32> {
        self.0.spec().pad_id()
    }

    /// The most tokens that the model takes, if its files say.
    #[getter]
    fn max_length(&self) -> Option<usize> {
        self.0.spec().metadata.max_length
    }

    /// The token in each role, such as `mask_token`.
    #[getter]
    fn roles(&self) -> BTreeMap<String, String> {
        let mut spec = self.0.spec().clone();
        spec.name_roles();
        spec.metadata.roles
    }

    /// Each special token with its id.
    #[getter]
    fn special_tokens<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.tokens(py, |id| self.0.is_special(id))
    }

    /// Each token with its id, added ones included.
    fn vocab<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.tokens(py, |_| true)
    }

    /// For each id, the ids that `old` has for its token: one if it has that token too, and else those that spell it.
    fn old_ids(&self, py: Python<'_>, old: &Self) -> PyResult<Vec<Vec<u32>>> {
        work::detached(py, || self.0.old_ids(&old.0).map_err(invalid))
    }

    /// The ids that no text is encoded to.
    fn unreachable_ids(&self, py: Python<'_>) -> PyResult<Vec<u32>> {
        work::run(py, None, usize::MAX, self.0.clone(), |it, _| it.unreachable_ids().map_err(invalid))
    }

    /// What it does to a text before splitting it.
    #[getter]
    fn normalizer(this: Py<Self>) -> Normalizer {
        Normalizer::of(this)
    }

    /// The id of a token as the vocabulary spells it, such as `Ġthe` or `##ing`.
    fn token_to_id(&self, token: Text) -> Option<u32> {
        self.0.token_to_id(&token)
    }

    /// The reverse of `token_to_id`.
    fn id_to_token(&self, id: Id) -> Option<String> {
        self.0.id_to_token(id.0)
    }

    /// The bytes that a token stands for in the middle of a text. They need not be whole characters.
    fn token_bytes(&self, id: Id) -> Option<&[u8]> {
        self.0.token_bytes(id.0)
    }

    /// The ids of a text. With `split_special_tokens`, a special token's text is plain text.
    #[pyo3(signature = (text, *, add_special_tokens=true, split_special_tokens=false, sampling=None))]
    fn encode<'py>(
        this: &Bound<'py, Self>,
        py: Python<'py>,
        text: Text,
        add_special_tokens: bool,
        split_special_tokens: bool,
        sampling: Option<Sampling>,
    ) -> PyResult<Bound<'py, PyList>> {
        let options = Sampling::apply(sampling, encode_options(add_special_tokens, split_special_tokens));
        let encode = move |this: &Self, text: &str| {
            let mut ids = Vec::with_capacity(text.len() / 2 + 8);
            this.0.encode_parallel_into(text, &options, &mut ids).map(|()| ids).map_err(invalid)
        };
        // Only work on another thread needs its own reference to the tokenizer.
        let ids = if text.len() < work::SMALL {
            let tokenizer = this.get();
            work::here(py, text.len(), || encode(tokenizer, &text))?
        } else {
            let bytes = text.len();
            let input = (this.clone().unbind(), text);
            work::run(py, None, bytes, input, move |(this, text), _| encode(this.get(), text))?
        };
        ids::to_list(py, &ids)
    }

    /// At most `max_tokens` ids, the template's included. It reads only as much of the text as it needs.
    #[pyo3(signature = (text, max_tokens, *, add_special_tokens=true, split_special_tokens=false))]
    fn encode_first<'py>(
        &self,
        py: Python<'py>,
        text: Text,
        max_tokens: usize,
        add_special_tokens: bool,
        split_special_tokens: bool,
    ) -> PyResult<Bound<'py, PyList>> {
        let (tokenizer, options) = (self.0.clone(), encode_options(add_special_tokens, split_special_tokens));
        let encode =
            move |text: &Text, _: &_| tokenizer.encode_first(text, max_tokens, &options).map_err(invalid);
        ids::to_list(py, &work::run(py, None, text.len(), text, encode)?)
    }

    /// The ids of a text or a pair, with their tokens and their offsets.
    #[pyo3(signature = (
        text, second=None, *, add_special_tokens=true, split_special_tokens=false, sampling=None, offsets="chars",
    ))]
    fn encode_full<'py>(
        &self,
        py: Python<'py>,
        text: Text,
        second: Option<Text>,
        add_special_tokens: bool,
        split_special_tokens: bool,
        sampling: Option<Sampling>,
        offsets: &str,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = Sampling::apply(sampling, encode_options(add_special_tokens, split_special_tokens));
        let (tokenizer, in_chars) =
            (self.0.clone(), choose("offsets", offsets, [("chars", true), ("bytes", false)])?);
        let bytes = text.len() + second.as_deref().map_or(0, str::len);
        let fields = work::run(py, None, bytes, (text, second), move |(text, second), _| {
            let found = match second {
                Some(second) => tokenizer.encode_pair(text, second, &options),
                None => tokenizer.encode_full(text, &options),
            };
            let texts = [text, second.as_deref().unwrap_or_default()];
            Ok(Fields::new(&tokenizer, found.map_err(invalid)?, if in_chars { &texts } else { &[] }))
        })?;
        fields.into_encoding(py)
    }

    /// Encodes the text that the segments make together, and also gives each token's segment. Special tokens and
    /// `markers` match only in a segment that is a `tok.Trusted`.
    #[pyo3(signature = (segments, *, add_special_tokens=true, markers=None))]
    fn encode_segments<'py>(
        &self,
        segments: &Bound<'py, PyAny>,
        add_special_tokens: bool,
        markers: Option<Ids>,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<Option<usize>>)> {
        let (py, tokenizer, trusted) = (segments.py(), self.0.clone(), class(segments.py(), "Trusted")?);
        let options = encode_options(add_special_tokens, false).markers(markers.unwrap_or_default().0);
        let given = each(segments, |it| Ok((it.extract::<Text>()?, it.is_instance(&trusted)?)))?;
        let bytes = given.iter().map(|(text, _)| text.len()).sum();
        let (fields, indices) = work::run(py, None, bytes, given, move |given, _| {
            let segments = given.iter().map(|(text, trusted)| match trusted {
                true => Segment::Trusted(text),
                false => Segment::Untrusted(text),
            });
            let (found, indices) =
                tokenizer.encode_segments(&Vec::from_iter(segments), &options).map_err(invalid)?;
            let text: String = given.iter().map(|(text, _)| &**text).collect();
            Ok((Fields::new(&tokenizer, found, &[&text]), indices))
        })?;
        Ok((fields.into_encoding(py)?, indices))
    }

    /// The ids of many texts, unpadded, in one array, and their `offsets` in characters in another.
    #[pyo3(signature = (
        texts, *, add_special_tokens=true, split_special_tokens=false, sampling=None, offsets=false, threads=None,
    ))]
    fn encode_batch<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        add_special_tokens: bool,
        split_special_tokens: bool,
        sampling: Option<Sampling>,
        offsets: bool,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let options = Sampling::apply(sampling, encode_options(add_special_tokens, split_special_tokens));
        let tokenizer = self.0.clone();
        let encode = move |texts: &Texts, stop: &_| rows::encode(&tokenizer, texts, &options, offsets, stop);
        work::run(py, threads, texts.size, texts, encode)?.into_python(py)
    }

    /// The `count` of each text. If a column has nulls, the array is a masked one.
    #[pyo3(signature = (texts, *, add_special_tokens=true, split_special_tokens=false, threads=None))]
    fn count_batch<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        add_special_tokens: bool,
        split_special_tokens: bool,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (tokenizer, options) = (self.0.clone(), encode_options(add_special_tokens, split_special_tokens));
        let (counts, valid) = work::run(py, threads, texts.size, texts, move |texts, stop| {
            let counts = texts.map(stop, |slab| tokenizer.count_batch(slab, &options))?;
            Ok((Vec::from_iter(counts.into_iter().map(|it| it.unwrap_or(0) as i64)), texts.valid.clone()))
        })?;
        let counts = PyArray1::from_vec(py, counts).into_any();
        let Some(valid) = valid else { return Ok(counts) };
        let nulls = PyArray1::from_iter(py, valid.into_iter().map(|is_valid| !is_valid));
        py.import("numpy.ma")?.call_method1("MaskedArray", (counts, nulls))
    }

    /// The start of a text that has at most `max_tokens` ids on its own. It ends between two tokens and two characters.
    #[pyo3(signature = (text, max_tokens, *, add_special_tokens=true, split_special_tokens=false))]
    fn truncate(
        &self,
        py: Python<'_>,
        text: Text,
        max_tokens: usize,
        add_special_tokens: bool,
        split_special_tokens: bool,
    ) -> PyResult<String> {
        let (tokenizer, options) = (self.0.clone(), encode_options(add_special_tokens, split_special_tokens));
        work::run(py, None, text.len(), text, move |text, _| {
            tokenizer.truncate(text, max_tokens, &options).map(str::to_owned).map_err(invalid)
        })
    }

    /// What `truncate` keeps of each text: a `Column` for a column, and otherwise a list.
    #[pyo3(signature = (texts, max_tokens, *, add_special_tokens=true, split_special_tokens=false, threads=None))]
    fn truncate_batch<'py>(
        &self,
        py: Python<'py>,
        texts: Texts,
        max_tokens: usize,
        add_special_tokens: bool,
        split_special_tokens: bool,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (tokenizer, options) = (self.0.clone(), encode_options(add_special_tokens, split_special_tokens));
        let is_column = texts.is_column();
        let kept = work::run(py, threads, texts.size, texts, move |texts, stop| {
            let kept = texts.map(stop, |slab| tokenizer.truncate_batch(slab, max_tokens, &options))?;
            Ok(LargeStringArray::from(kept))
        })?;
        match is_column {
            true => Column::new(kept).into_bound_py_any(py),
            false => PyList::new(py, &kept).map(Bound::into_any),
        }
    }

    /// The `n` likeliest encodings under a Unigram model, best first, each with its log probability.
    fn nbest(&self, py: Python<'_>, text: Text, n: usize) -> PyResult<Vec<(Vec<u32>, f64)>> {
        let tokenizer = self.0.clone();
        work::run(py, None, text.len().saturating_mul(n), text, move |text, _| {
            tokenizer.nbest(text, n).map_err(invalid)
        })
    }

    /// The pieces of a text after each stage, and last its tokens. The names are for people, and may change.
    fn stages(&self, py: Python<'_>, text: Text) -> PyResult<Vec<(String, Vec<String>)>> {
        let (tokenizer, options) = (self.0.clone(), tok::EncodeOptions::new());
        work::run(py, None, text.len(), text, move |text, _| {
            tokenizer.stages(text, &options).map_err(invalid)
        })
    }

    /// Keeps the ids of a growing text up to date, without the template.
    #[pyo3(signature = (*, split_special_tokens=false))]
    fn appender(this: Py<Self>, split_special_tokens: bool) -> Appender {
        Appender::new(this, split_special_tokens)
    }

    /// The number of ids that `encode` would give.
    #[pyo3(signature = (text, *, add_special_tokens=true, split_special_tokens=false))]
    fn count(
        this: Py<Self>,
        py: Python<'_>,
        text: Text,
        add_special_tokens: bool,
        split_special_tokens: bool,
    ) -> PyResult<usize> {
        let options = encode_options(add_special_tokens, split_special_tokens);
        work::run(py, None, text.len(), (this, text), move |(this, text), _| {
            this.get().0.count(text, &options).map_err(invalid)
        })
    }

    /// Cuts a text into slices that each have at most `max_tokens` when encoded on their own. The structure `auto` goes by
    /// `source`, the name of the text's file.
    #[pyo3(signature = (
        text, max_tokens, *, overlap=0, structure=None, source=None, table_headers=false, add_special_tokens=true,
        split_special_tokens=false,
    ))]
    fn chunks<'py>(
        &self,
        py: Python<'py>,
        text: Text,
        max_tokens: usize,
        overlap: usize,
        structure: Option<&str>,
        source: Option<PathBuf>,
        table_headers: bool,
        add_special_tokens: bool,
        split_special_tokens: bool,
    ) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let encode = encode_options(add_special_tokens, split_special_tokens);
        let (tokenizer, source) = (self.0.clone(), source.map(|path| path.display().to_string()));
        let mut options =
            ChunkOptions::new(max_tokens).overlap(overlap).table_headers(table_headers).encode(encode);
        if let Some(name) = structure {
            let named =
                [("markdown", Structure::Markdown), ("code", Structure::Code), ("prose", Structure::Prose)];
            let all = named.map(|(name, it)| (name, Some(it))).into_iter();
            let chosen =
                choose("structure", name, all.chain([("auto", source.as_deref().map(Structure::of_file))]))?;
            options =
                options.structure(chosen.ok_or_else(|| invalid("the structure \"auto\" needs `source`"))?);
        }
        let chunks: Vec<_> = work::run(py, None, text.len(), text, move |text, _| {
            let mut chars_before = tok::Encoding::chars_before(text);
            let fields = |chunk: tok::Chunk| {
                let (start, end) = (chars_before(chunk.range.start), chars_before(chunk.range.end));
                (chunk.text(text).into_owned(), start, end, chunk.count, chunk.headings)
            };
            Ok(tokenizer.chunks(text, &options).map_err(invalid)?.into_iter().map(fields).collect())
        })?;
        let class = class(py, "Chunk")?;
        let chunk = |(text, start, end, count, headings): (String, usize, usize, usize, Vec<String>)| {
            class.call1((text, start, end, count, PyTuple::new(py, headings)?, &source))
        };
        chunks.into_iter().map(chunk).collect()
    }

    /// The text of some ids. Bytes that don't make a character become U+FFFD.
    #[pyo3(signature = (ids, *, skip_special_tokens=false, skip_unknown_ids=false))]
    fn decode(
        &self,
        py: Python<'_>,
        ids: Ids,
        skip_special_tokens: bool,
        skip_unknown_ids: bool,
    ) -> PyResult<String> {
        let (tokenizer, options) = (self.0.clone(), decode_options(skip_special_tokens, skip_unknown_ids));
        work::run(py, None, ids.0.len(), ids, move |Ids(ids), _| {
            let mut text = String::new();
            tokenizer.decode_into(ids, &options, &mut text).map(|()| text).map_err(invalid)
        })
    }

    /// The same as bytes, of which those that don't make a character stay as they are.
    #[pyo3(signature = (ids, *, skip_special_tokens=false, skip_unknown_ids=false))]
    fn decode_bytes(
        &self,
        py: Python<'_>,
        ids: Ids,
        skip_special_tokens: bool,
        skip_unknown_ids: bool,
    ) -> PyResult<Vec<u8>> {
        let (tokenizer, options) = (self.0.clone(), decode_options(skip_special_tokens, skip_unknown_ids));
        work::run(py, None, ids.0.len(), ids, move |Ids(ids), _| {
            tokenizer.decode_bytes(ids, &options).map_err(invalid)
        })
    }

    /// The text of each row of ids, and `None` for a null among `Rows`.
    #[pyo3(signature = (rows, *, skip_special_tokens=false, skip_unknown_ids=false, threads=None))]
    fn decode_batch(
        &self,
        rows: &Bound<'_, PyAny>,
        skip_special_tokens: bool,
        skip_unknown_ids: bool,
        threads: Threads,
    ) -> PyResult<Vec<Option<String>>> {
        let (tokenizer, options) = (self.0.clone(), decode_options(skip_special_tokens, skip_unknown_ids));
        let (lists, valid) = ids::rows(rows)?;
        let size = lists.iter().map(|ids| ids.0.len() + 1).sum();
        work::run(rows.py(), threads, size, lists, move |lists, _| {
            let texts = tokenizer.decode_batch(lists, &options).map_err(invalid)?.into_iter().enumerate();
            Ok(texts
                .map(|(row, text)| valid.as_ref().is_none_or(|valid| valid[row]).then_some(text))
                .collect())
        })
    }

    /// A decoder that takes ids one at a time. What it gives follows the text of `prompt`, and ends before any `stop`.
    #[pyo3(signature = (prompt=None, *, skip_special_tokens=false, stop=None, skip_unknown_ids=false))]
    fn decode_stream(
        this: Py<Self>,
        prompt: Option<Ids>,
        skip_special_tokens: bool,
        stop: Option<&Bound<'_, PyAny>>,
        skip_unknown_ids: bool,
    ) -> PyResult<DecodeStream> {
        DecodeStream::new(this, prompt, skip_special_tokens, stop, skip_unknown_ids)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.to_bytes(py)?,)))
    }

    fn __repr__(&self) -> String {
        format!("<tok.Tokenizer with {} ids>", self.0.vocab_size())
    }
}

impl Tokenizer {
    fn changed(
        &self,
        py: Python<'_>,
        change: impl FnOnce(&tok::Tokenizer) -> Result<tok::Tokenizer, tok::Error> + Send,
    ) -> PyResult<Self> {
        work::detached(py, || change(&self.0).map(Self).map_err(invalid))
    }

    /// Some tokens by their text. An added token goes by the text that it was given, and not the normalized one.
    fn tokens<'py>(&self, py: Python<'py>, is_wanted: impl Fn(u32) -> bool) -> PyResult<Bound<'py, PyDict>> {
        let mut names: BTreeMap<u32, String> = (0..self.0.vocab_size() as u32)
            .filter(|&id| is_wanted(id))
            .filter_map(|id| Some((id, self.0.id_to_token(id)?)))
            .collect();
        let added = self.0.spec().added_tokens.iter().filter(|token| is_wanted(token.id));
        added.clone().for_each(|token| drop(names.remove(&token.id)));
        let added = added.map(|token| (token.content.clone(), token.id));
        names.into_iter().map(|(id, name)| (name, id)).chain(added).into_py_dict(py)
    }
}
