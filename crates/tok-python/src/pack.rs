//! `tok.Packer`.

mod job;

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tok::corpus::pack::{self, Input, Monitor, PackOptions};
use tok::corpus::{Error, Fault, Layout, Listing};

use self::job::Job;
use crate::convert::{Threads, choose, class, from_json};
use crate::error::{invalid, of_corpus, warn};
use crate::feed;
use crate::tokenizer::Tokenizer;
use crate::work::{self, Task};

/// Turns files of documents into shards of ids for training.
#[pyclass(frozen, module = "tok")]
pub struct Packer {
    packer: Arc<pack::Packer>,
    arguments: ((Py<Tokenizer>,), Keywords),
}

#[derive(IntoPyObjectRef)]
struct Keywords {
    format: String,
    shard_tokens: u64,
    eos_id: Option<u32>,
    bos_id: Option<u32>,
    add_bos: bool,
    shuffle: bool,
    seed: Option<u64>,
    split_special_tokens: bool,
    skip_bad_lines: bool,
    input: Option<String>,
    field: Option<String>,
    encoding: String,
    lossy: bool,
    max_line_bytes: Option<usize>,
    max_text_bytes: Option<usize>,
    include: Vec<String>,
    exclude: Vec<String>,
}

#[derive(FromPyObject)]
enum Patterns {
    One(String),
    Several(Vec<String>),
}

impl Patterns {
    fn into_list(self) -> Vec<String> {
        match self {
            Self::One(pattern) => vec![pattern],
            Self::Several(patterns) => patterns,
        }
    }
}

impl Keywords {
    fn options(&self) -> PyResult<PackOptions> {
        let mut options = PackOptions::default();
        options.format = self.format.parse().map_err(of_corpus)?;
        options.shard_tokens = self.shard_tokens;
        options.eos_id = self.eos_id;
        options.split_special_tokens = self.split_special_tokens;
        options.skip_bad_lines = self.skip_bad_lines;
        if self.seed.is_some() && !self.shuffle {
            return Err(invalid("`seed` is for a shuffle, and `shuffle` is off"));
        }
        options.bos_id = self.bos_id;
        options.shuffle = self.shuffle.then(|| self.seed.unwrap_or(0));
        options.add_bos = self.add_bos;
        let input = &mut options.input;
        input.include.clone_from(&self.include);
        input.exclude.clone_from(&self.exclude);
        let layouts = [
            ("text", Layout::Text),
            ("lines", Layout::Lines),
            ("jsonl", Layout::Jsonl),
            ("csv", Layout::Csv),
            ("tsv", Layout::Tsv),
            ("plain-tsv", Layout::PlainTsv),
        ];
        let layout = self.input.as_ref().map(|name| choose("input", name, layouts)).transpose()?;
        input.choose(layout, self.field.as_deref());
        input.encoding = self.encoding.parse().map_err(invalid)?;
        input.lossy = self.lossy;
        input.max_line_bytes = self.max_line_bytes.unwrap_or(input.max_line_bytes);
        input.max_text_bytes = self.max_text_bytes.unwrap_or(input.max_text_bytes);
        Ok(options)
    }
}

#[pymethods]
impl Packer {
    #[new]
    #[pyo3(signature = (
        tokenizer, *, format="npy", shard_tokens=100_000_000, eos_id=None, split_special_tokens=true,
        skip_bad_lines=false, input=None, field=None, encoding="utf-8", lossy=false, max_line_bytes=None,
        max_text_bytes=None, bos_id=None, shuffle=false, seed=None, add_bos=true, include=None, exclude=None,
    ))]
    fn new(
        py: Python<'_>,
        tokenizer: Py<Tokenizer>,
        format: &str,
        shard_tokens: u64,
        eos_id: Option<u32>,
        split_special_tokens: bool,
        skip_bad_lines: bool,
        input: Option<String>,
        field: Option<String>,
        encoding: &str,
        lossy: bool,
        max_line_bytes: Option<usize>,
        max_text_bytes: Option<usize>,
        bos_id: Option<u32>,
        shuffle: bool,
        seed: Option<u64>,
        add_bos: bool,
        include: Option<Patterns>,
        exclude: Option<Patterns>,
    ) -> PyResult<Self> {
        let keywords = Keywords {
            format: format.into(),
            shard_tokens,
            eos_id,
            bos_id,
            add_bos,
            shuffle,
            seed,
            split_special_tokens,
            skip_bad_lines,
            input,
            field,
            encoding: encoding.into(),
            lossy,
            max_line_bytes,
            max_text_bytes,
            include: include.map(Patterns::into_list).unwrap_or_default(),
            exclude: exclude.map(Patterns::into_list).unwrap_or_default(),
        };
        let Tokenizer(own) = tokenizer.get();
        let packer = work::detached(py, || tok::packer(own, keywords.options()?).map_err(of_corpus))?;
        Ok(Self { packer: Arc::new(packer), arguments: ((tokenizer,), keywords) })
    }

    /// Packs files and folders into the folder `out`, or finishes an earlier run's work there. Returns the manifest.
    #[pyo3(signature = (inputs, out, *, progress=None, threads=None))]
    fn pack<'py>(
        &self,
        inputs: &Bound<'py, PyAny>,
        out: PathBuf,
        progress: Option<Bound<'py, PyAny>>,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = inputs.py();
        let files = list(Some(self), inputs, out.clone(), threads)?;
        let manifest =
            self.start(threads, progress, |packer, monitor| packer.pack(files, out, monitor))?.finish(py)?;
        from_json(py, &manifest.to_string())
    }

    /// Packs an iterable of texts or of batches of them, or one Arrow column or table. It is read once.
    #[pyo3(signature = (texts, out, *, progress=None, threads=None))]
    fn pack_texts<'py>(
        &self,
        texts: &Bound<'py, PyAny>,
        out: PathBuf,
        progress: Option<Bound<'py, PyAny>>,
        threads: Threads,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, field) = (texts.py(), self.arguments.1.field.as_deref().unwrap_or("text"));
        let (sender, documents) = feed::channel();
        let input = Input::documents("texts", documents);
        let mut job = self.start(threads, progress, |packer, monitor| packer.pack([input], out, monitor))?;
        let outcome = sender.send_all(texts, field, || job.report());
        let manifest = outcome.map_err(|error| job.abandon(py, error)).and_then(|()| job.finish(py))?;
        from_json(py, &manifest.to_string())
    }

    /// The files that `pack` would read for these files and folders, in order.
    #[classattr]
    fn files() -> Files {
        Files(None)
    }

    /// Readies `out` for a job of so many inputs, to be packed by `pack_part` on any machines.
    fn begin_parts(&self, py: Python<'_>, parts: usize, out: PathBuf) -> PyResult<()> {
        work::detached(py, || self.packer.begin_parts(parts, out).map_err(of_corpus))
    }

    /// Packs the input with the index `part`. It is safe to repeat at any time.
    #[pyo3(signature = (part, input, out, *, threads=None))]
    fn pack_part(
        &self,
        py: Python<'_>,
        part: usize,
        input: &Bound<'_, PyAny>,
        out: PathBuf,
        threads: Threads,
    ) -> PyResult<()> {
        let input = to_input(input)?;
        self.start(threads, None, move |packer, monitor| packer.pack_part(part, input, out, monitor))?
            .finish(py)
    }

    /// Writes the manifest that covers all parts, and returns it.
    fn finish_parts<'py>(&self, py: Python<'py>, out: PathBuf) -> PyResult<Bound<'py, PyAny>> {
        from_json(py, &work::detached(py, || self.packer.finish_parts(out).map_err(of_corpus))?.to_string())
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (&self.arguments.0, &self.arguments.1).into_pyobject(py)
    }
}

/// `Packer.files`. On a packer it follows that packer's options, and on the class it follows the defaults.
#[pyclass(frozen, module = "tok")]
struct Files(Option<Py<Packer>>);

#[pymethods]
impl Files {
    fn __get__(&self, packer: Option<Py<Packer>>, _class: Option<Py<PyAny>>) -> Self {
        Self(packer)
    }

    fn __call__<'py>(&self, inputs: &Bound<'py, PyAny>, out: PathBuf) -> PyResult<Vec<Bound<'py, PyAny>>> {
        let files = list(self.0.as_ref().map(Py::get), inputs, out, None)?;
        files.iter().map(|file| to_path(inputs.py(), file)).collect()
    }
}

/// The files for some files and folders. A warning says what was passed over.
fn list(
    packer: Option<&Packer>,
    inputs: &Bound<'_, PyAny>,
    out: PathBuf,
    threads: Threads,
) -> PyResult<Vec<Input>> {
    let py = inputs.py();
    let given: Vec<Bound<'_, PyAny>> = class(py, "paths")?.call1((inputs,))?.extract()?;
    let given = given.iter().map(to_input).collect::<PyResult<Vec<_>>>()?;
    let packer = packer.map(|packer| packer.packer.clone());
    let pool = work::new_pool(threads)?;
    let mut task = Task::spawn(&pool, move |_| {
        let listing = match packer {
            Some(packer) => packer.files(given, &out),
            None => Listing::new(given, &Default::default(), Some(&out)),
        };
        listing.map_err(of_corpus)
    });
    let listing = task.wait(py, || Ok(()))??;
    if let Some(note) = listing.note() {
        warn(py, &note)?;
    }
    Ok(listing.inputs)
}

fn to_input(path: &Bound<'_, PyAny>) -> PyResult<Input> {
    let is_among_documents = path.is_instance(&class(path.py(), "DocumentPath")?)?;
    let path: PathBuf = path.extract()?;
    Ok(if is_among_documents { Input::among_documents(path) } else { path.into() })
}

fn to_path<'py>(py: Python<'py>, input: &Input) -> PyResult<Bound<'py, PyAny>> {
    let path = input.path().into_pyobject(py)?;
    if input.is_among_documents() { class(py, "DocumentPath")?.call1((path,)) } else { Ok(path) }
}

/// Adds the keywords that get past an error.
fn with_advice(error: Error) -> PyErr {
    let advice = match error.fault() {
        Fault::NoColumn => r#"field="NAME" reads a column, and input="text" reads the file as one document"#,
        Fault::AmbiguousQuotes => {
            r#"input="plain-tsv" keeps such quotes, and input="csv" takes them for quoting"#
        }
        Fault::LooksLikeJsonLines | Fault::LooksLikeJsonArray => {
            r#"input="jsonl" reads a record on each line, and input="text" one document"#
        }
        _ => return of_corpus(error),
    };
    invalid(format!("{error} ({advice})"))
}

impl Packer {
    fn start<'py, T: Send + 'static>(
        &self,
        threads: Threads,
        progress: Option<Bound<'py, PyAny>>,
        job: impl FnOnce(&pack::Packer, Monitor<'_>) -> Result<T, Error> + Send + 'static,
    ) -> PyResult<Job<'py, T>> {
        let packer = self.packer.clone();
        Job::start(threads, progress, move |monitor| job(&packer, monitor).map_err(with_advice))
    }
}
