//! `tok.WordTokenizer` and `tok.detokenize`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tok::pretokenize::words::{self, Choices, Spacy};

use crate::convert::Text;
use crate::error::{invalid, of_corpus};
use crate::texts::Texts;
use crate::work;

/// Splits text into words by rules.
#[pyclass(frozen, module = "tok")]
pub struct WordTokenizer {
    tokenizer: words::WordTokenizer,
    keywords: Keywords,
}

#[derive(IntoPyObjectRef)]
struct Keywords {
    rules: String,
    pattern: Option<String>,
    gaps: bool,
    convert_parentheses: bool,
    lowercase: bool,
    reduce_len: bool,
    strip_handles: bool,
    phone_numbers: bool,
    rule_file: Option<PathBuf>,
    exceptions: Option<Vec<Vec<String>>>,
    mwe: Option<Vec<Vec<String>>>,
    mwe_separator: String,
    punkt_model: Option<PathBuf>,
    language: Option<String>,
}

impl Keywords {
    fn choices(&self) -> PyResult<Choices> {
        let mut choices = Choices::default();
        choices.rules = Some(self.rules.clone());
        choices.pattern = self.pattern.clone();
        choices.gaps = self.gaps;
        choices.convert_parentheses = self.convert_parentheses;
        choices.lowercase = self.lowercase;
        choices.reduce_len = self.reduce_len;
        choices.strip_handles = self.strip_handles;
        choices.phone_numbers = Some(self.phone_numbers);
        if let Some(path) = &self.rule_file {
            let rules = Spacy::from_json(&tok::corpus::read_small_file(path).map_err(of_corpus)?);
            choices.rule_file = Some(rules.map_err(|error| invalid(format!("{}: {error}", path.display())))?);
        }
        choices.exceptions = self.exceptions.clone().unwrap_or_default();
        choices.mwe = self.mwe.clone().unwrap_or_default();
        choices.punkt_model = self.punkt_model.clone();
        choices.language = self.language.clone();
        choices.mwe_separator = Some(self.mwe_separator.clone());
        Ok(choices)
    }
}

#[pymethods]
impl WordTokenizer {
    #[new]
    #[pyo3(signature = (
        rules="nltk", *, pattern=None, gaps=false, convert_parentheses=false, lowercase=false, reduce_len=false,
        strip_handles=false, phone_numbers=true, rule_file=None, exceptions=None, mwe=None, mwe_separator="_",
        punkt_model=None, language=None,
    ))]
    fn new(
        py: Python<'_>,
        rules: &str,
        pattern: Option<String>,
        gaps: bool,
        convert_parentheses: bool,
        lowercase: bool,
        reduce_len: bool,
        strip_handles: bool,
        phone_numbers: bool,
        rule_file: Option<PathBuf>,
        exceptions: Option<Vec<Vec<String>>>,
        mwe: Option<Vec<Vec<String>>>,
        mwe_separator: &str,
        punkt_model: Option<PathBuf>,
        language: Option<String>,
    ) -> PyResult<Self> {
        let keywords = Keywords {
            rules: rules.into(),
            pattern,
            gaps,
            convert_parentheses,
            lowercase,
            reduce_len,
            strip_handles,
            phone_numbers,
            rule_file,
            exceptions,
            mwe,
            mwe_separator: mwe_separator.into(),
            punkt_model,
            language,
        };
        let prefix = py.import("sys")?.getattr("prefix")?.extract()?;
        let build = || {
            let mut choices = keywords.choices()?;
            choices.python_prefix = Some(prefix);
            choices.tokenizer().map_err(invalid)
        };
        Ok(Self { tokenizer: work::detached(py, build)?, keywords })
    }

    /// The tokens of a text.
    fn tokenize(&self, py: Python<'_>, text: Text) -> PyResult<Vec<String>> {
        let tokenizer = self.tokenizer.clone();
        work::run(py, None, text.len(), text, move |text, _| {
            Ok(tokenizer
                .tokenize(text)
                .map_err(invalid)?
                .into_iter()
                .map(|word| word.text.into_owned())
                .collect())
        })
    }

    /// Where each of those tokens is in the text, in characters.
    fn offsets(&self, py: Python<'_>, text: Text) -> PyResult<Vec<(usize, usize)>> {
        let tokenizer = self.tokenizer.clone();
        work::run(py, None, text.len(), text, move |text, _| {
            let (words, mut before) =
                (tokenizer.tokenize(text).map_err(invalid)?, tok::Encoding::chars_before(text));
            Ok(words.iter().map(|it| (before(it.range.start), before(it.range.end))).collect())
        })
    }

    /// With the rules `spacy`, each token with the step and the rule that made it.
    fn explain(&self, py: Python<'_>, text: Text) -> PyResult<Vec<(String, String, String)>> {
        if self.keywords.rules != "spacy" {
            return Err(invalid("explain is only for `rules` spacy"));
        }
        let spacy = self.keywords.choices()?.spacy().map_err(invalid)?;
        work::run(py, None, text.len(), text, move |text, _| {
            let tokens = spacy.explain(text).map_err(invalid)?.into_iter();
            Ok(tokens.map(|it| (it.word.text.into_owned(), it.step, it.rule.to_owned())).collect())
        })
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        (PyTuple::empty(py), &self.keywords).into_pyobject(py)
    }
}

/// Joins the tokens of the rules `treebank` or `nltk` into text.
#[pyfunction]
#[pyo3(signature = (tokens, *, convert_parentheses=false))]
pub fn detokenize(py: Python<'_>, tokens: Texts, convert_parentheses: bool) -> PyResult<String> {
    work::run(py, None, tokens.size, tokens, move |tokens, _| {
        Ok(words::detokenize(tokens.without_nulls()?, convert_parentheses))
    })
}
