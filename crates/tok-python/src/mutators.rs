//! `tok.mutators`: pipelines, Python functions as their stages, and files of dialogues.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};
use tok::corpus::{Options, OutputFile};
use tok::mutators::{
    self as inner, Entry, Episode, Error, Example, Format, Mix, Mutator, Registry, Rng, Seed,
};

use crate::convert::{class, each, iterate, open_text};
use crate::error::{invalid, of_corpus, of_mutators, os_error, warn};
use crate::example::{episode_from, episode_to, example_from, example_to};
use crate::{fork, work};

/// Mutators that apply from left to right.
#[pyclass(frozen, module = "tok.mutators")]
pub struct Pipeline {
    pipeline: Arc<inner::Pipeline>,
    mutators: Py<PyTuple>,
}

#[pymethods]
impl Pipeline {
    /// Functions join the list under a name, so that each stage has the seed that it would have in the command.
    #[new]
    #[pyo3(signature = (*mutators))]
    fn new(mutators: Bound<'_, PyTuple>) -> PyResult<Self> {
        let (mut list, mut functions) = (Vec::new(), Vec::new());
        for mutator in &mutators {
            if mutator.is_instance_of::<PyString>() {
                list.push(mutator.extract::<String>()?);
            } else {
                list.push(format!("python({})", functions.len()));
                functions.push(stage(mutator)?);
            }
        }
        let python = Entry::new("python", "A Python function", move |arguments| {
            functions
                .get(arguments.get::<usize>("index")?)
                .cloned()
                .ok_or_else(|| arguments.invalid("no such function"))
        });
        let registry = Registry::new()
            .with(python.parameter("index", None, "Its place among the pipeline's functions"))
            .load_models_with(tok::generate::paraphrase::load)
            .open_files_with(|path| {
                Ok(Box::new(open_text(path, &Options::default()).map_err(io::Error::other)?))
            });
        list.retain(|names| !names.trim().is_empty());
        // A mutator may load a file of any size.
        let load = move |_: &_| registry.parse(&list.join(",")).map_err(of_mutators);
        let pipeline = work::Task::spawn(&work::new_pool(None)?, load).wait(mutators.py(), || Ok(()))??;
        Ok(Self { pipeline: Arc::new(pipeline), mutators: mutators.unbind() })
    }

    /// The mutated episodes, made as they are asked for. The same seed and epoch give the same ones, and with no seed
    /// each call draws anew. An episode's draw goes by its place, which for the first is `index`. With no `index`, that
    /// of a list's only episode goes by its text.
    #[pyo3(signature = (episodes, *, seed=None, epoch=0, index=None))]
    fn apply(
        &self,
        episodes: &Bound<'_, PyAny>,
        seed: Option<u64>,
        epoch: u64,
        index: Option<u64>,
    ) -> PyResult<Episodes> {
        let mut seed = seed.map_or_else(Seed::fresh, Seed::new).epoch(epoch).starting_at(index.unwrap_or(0));
        let mut teacher = teacher(episodes)?;
        let is_listed = episodes.is_instance_of::<PyList>() || episodes.is_instance_of::<PyTuple>();
        if index.is_none() && is_listed && episodes.len()? == 1 {
            let only = episode_from(&episodes.get_item(0)?)?;
            seed = seed.for_episode(&only);
            teacher = Box::new(std::iter::once(Ok(only)));
        }
        Ok(Episodes(Mutex::new(Run::new(self.pipeline.clone(), |pipeline| pipeline.apply(teacher, seed)))))
    }

    fn __getnewargs__(&self) -> &Py<PyTuple> {
        &self.mutators
    }
}

fn attached<T>(call: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T, Error> {
    fork::step_aside(|| Python::attach(call)).map_err(Error::other)
}

/// The episodes of an iterable, read as they are asked for.
fn teacher(episodes: &Bound<'_, PyAny>) -> PyResult<Stream<'static>> {
    let source = iterate(episodes)?.unbind();
    let next = move |py: Python<'_>| {
        py.check_signals()?;
        source.bind(py).clone().next().map(|episode| episode_from(&episode?)).transpose()
    };
    Ok(Box::new(std::iter::from_fn(move || attached(&next).transpose())))
}

/// Takes each next episode from one of several data sets, chosen by weight. No episode is repeated.
#[pyfunction]
#[pyo3(signature = (datasets, weights=None, *, seed=0, epoch=0, stop_at_first_end=false))]
pub fn mix(
    datasets: &Bound<'_, PyAny>,
    weights: Option<Vec<f64>>,
    seed: u64,
    epoch: u64,
    stop_at_first_end: bool,
) -> PyResult<Episodes> {
    let teachers = each(datasets, teacher)?;
    let weights = weights.unwrap_or_else(|| vec![1.0; teachers.len()]);
    if weights.len() != teachers.len() {
        return Err(invalid(format!("there are {} data sets and {} weights", teachers.len(), weights.len())));
    }
    // The branch is the one that the command's mix draws from.
    let mix = Mix::new(Seed::new(seed).epoch(epoch).branch(u64::MAX)).stop_at_first_end(stop_at_first_end);
    let mix =
        teachers.into_iter().zip(weights).try_fold(mix, |mix, (teacher, weight)| mix.with(teacher, weight));
    Ok(Episodes::of(mix.map_err(of_mutators)?))
}

/// A function of an example, or an `EpisodeMutator`.
fn stage(given: Bound<'_, PyAny>) -> PyResult<Mutator> {
    let takes_episodes = given.is_instance(&class(given.py(), "EpisodeMutator")?)?;
    if !given.is_callable() {
        let message = format!("a mutator is a str or a function, and not {}", given.get_type().name()?);
        return Err(PyTypeError::new_err(message));
    }
    let function = given.unbind();
    Ok(match takes_episodes {
        true => Mutator::episode(move |episode: Episode, rng: &mut Rng| {
            attached(|py| {
                episode_from(&function.bind(py).call1((episode_to(py, episode)?, random(py, rng)?))?)
            })
        }),
        false => Mutator::example(move |example: Example, rng: &mut Rng| {
            attached(|py| {
                example_from(&function.bind(py).call1((example_to(py, example)?, random(py, rng)?))?)
            })
        }),
    })
}

fn random<'py>(py: Python<'py>, rng: &mut Rng) -> PyResult<Bound<'py, PyAny>> {
    py.import("random")?.call_method1("Random", (rng.next_u64(),))
}

type Stream<'a> = inner::Episodes<'a>;

self_cell::self_cell!(
    struct Run {
        owner: Arc<inner::Pipeline>,
        #[not_covariant]
        dependent: Stream,
    }
);

/// An iterator of episodes.
#[pyclass(frozen, module = "tok._tok")]
pub struct Episodes(Mutex<Run>);

impl Episodes {
    fn of(episodes: impl Iterator<Item = Result<Episode, Error>> + Send + 'static) -> Self {
        Self(Mutex::new(Run::new(Arc::default(), |unchanged| unchanged.apply(episodes, Seed::new(0)))))
    }
}

#[pymethods]
impl Episodes {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&self, py: Python<'py>) -> PyResult<Option<Vec<Bound<'py, PyAny>>>> {
        py.check_signals()?;
        let next = work::detached(py, || {
            let mut run = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            run.with_dependent_mut(|_, stream| stream.next()).transpose().map_err(of_mutators)
        });
        // As in a generator, a stray StopIteration must not pass for the end.
        let next =
            next.map_err(|error| match error.is_instance_of::<pyo3::exceptions::PyStopIteration>(py) {
                true => pyo3::exceptions::PyRuntimeError::new_err("a mutator raised StopIteration"),
                false => error,
            });
        next?.map(|episode| episode_to(py, episode)).transpose()
    }
}

/// The episodes of a file in any of the dialogue formats, read as they are asked for.
#[pyfunction]
#[pyo3(signature = (path, *, format=None, skip_bad_lines=false, encoding="utf-8", lossy=false, max_line_bytes=None))]
pub fn read(
    py: Python<'_>,
    path: PathBuf,
    format: Option<&str>,
    skip_bad_lines: bool,
    encoding: &str,
    lossy: bool,
    max_line_bytes: Option<usize>,
) -> PyResult<Episodes> {
    let format = format.map(str::parse::<Format>).transpose().map_err(of_mutators)?;
    let mut options = Options::default();
    options.encoding = encoding.parse().map_err(invalid)?;
    options.lossy = lossy;
    options.max_line_bytes = max_line_bytes.unwrap_or(options.max_line_bytes);
    let text = work::detached(py, || open_text(&path, &options).map_err(of_corpus))?;
    let reader = format
        .into_iter()
        .fold(inner::Reader::new(&path.display().to_string(), text), inner::Reader::expecting);
    Ok(Episodes::of(reader.filter_map(move |item| match item {
        Err(error @ Error::BadLine { .. }) if skip_bad_lines => {
            attached(|py| warn(py, &format!("skipped: {error}"))).err().map(Err)
        }
        item => Some(item),
    })))
}

/// Writes episodes to a file, whole or not at all. What the format has no place for gives a warning.
#[pyfunction]
#[pyo3(signature = (episodes, path, *, format="openai"))]
pub fn write(py: Python<'_>, episodes: &Bound<'_, PyAny>, path: PathBuf, format: &str) -> PyResult<()> {
    let mut writer = inner::Writer::new(format.parse().map_err(of_mutators)?);
    let (mut file, mut record) = (OutputFile::create(&path).map_err(of_corpus)?, Vec::new());
    for episode in iterate(episodes)? {
        py.check_signals()?;
        record.clear();
        writer.write(&episode_from(&episode?)?, &mut record);
        file.write_all(&record).map_err(|error| os_error(&path, error))?;
    }
    work::detached(py, || file.commit().map_err(of_corpus))?;
    writer.notes().try_for_each(|(note, episodes)| warn(py, &format!("{note} (episodes: {episodes})")))
}
