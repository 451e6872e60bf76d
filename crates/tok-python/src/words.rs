//! `tok.WordTokenizer` and `tok.detokenize`.

use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyTuple;
use tok::pretokenize::words::{self, Brackets, Expressions, Spacy, TweetOptions};

use crate::convert::{Characters, Text, Texts, choose, read_text};
use crate::error::invalid;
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
}

fn brackets(convert_parentheses: bool) -> Brackets {
    if convert_parentheses { Brackets::Named } else { Brackets::Kept }
}

impl Keywords {
    fn build(&self) -> PyResult<words::WordTokenizer> {
        use words::WordTokenizer as Words;
        type Build = fn(&Keywords) -> PyResult<Words>;
        let builders: [(&str, Build); 11] = [
            ("whitespace", |_| Ok(Words::whitespace())),
            ("blankline", |_| Ok(Words::blankline())),
            ("wordpunct", |_| Ok(Words::wordpunct())),
            ("regex", Self::regex),
            ("treebank", |it| Ok(Words::treebank_with(brackets(it.convert_parentheses)))),
            ("nltk", |it| Ok(Words::nltk_with(brackets(it.convert_parentheses)))),
            ("tweet", |it| Ok(Words::tweet(it.tweet()))),
            ("spacy", |it| it.spacy().map(Words::spacy)),
            ("chars", |_| Ok(Words::chars())),
            ("graphemes", |_| Ok(Words::graphemes())),
            ("sentences", |_| Ok(Words::sentences())),
        ];
        let build = choose("rules", &self.rules, builders)?;
        self.refuse_unused()?;
        let join = |mwe: &Vec<_>| Expressions::new(mwe).separator(&self.mwe_separator);
        Ok(self.mwe.iter().map(join).fold(build(self)?, Words::merging))
    }

    fn refuse_unused(&self) -> PyResult<()> {
        let for_tweets = self.lowercase || self.reduce_len || self.strip_handles || !self.phone_numbers;
        let groups = [
            ("pattern and gaps", self.pattern.is_some() || self.gaps, &["regex"][..]),
            ("convert_parentheses", self.convert_parentheses, &["nltk", "treebank"]),
            ("lowercase, reduce_len, strip_handles and phone_numbers", for_tweets, &["tweet"]),
            ("rule_file and exceptions", self.rule_file.is_some() || self.exceptions.is_some(), &["spacy"]),
        ];
        match groups.into_iter().find(|(_, given, owners)| *given && !owners.contains(&self.rules.as_str())) {
            Some((names, _, owners)) => {
                Err(invalid(format!("only the rules {} take {names}", owners.join(" and "))))
            }
            None => Ok(()),
        }
    }

    fn regex(&self) -> PyResult<words::WordTokenizer> {
        let pattern = self.pattern.as_ref().ok_or_else(|| invalid("the rules regex need a pattern"))?;
        let build = if self.gaps { words::WordTokenizer::regex_gaps } else { words::WordTokenizer::regex };
        build(pattern).map_err(invalid)
    }

    fn tweet(&self) -> TweetOptions {
        let mut options = TweetOptions::default();
        (options.preserve_case, options.reduce_len) = (!self.lowercase, self.reduce_len);
        (options.strip_handles, options.match_phone_numbers) = (self.strip_handles, self.phone_numbers);
        options
    }

    fn spacy(&self) -> PyResult<Spacy> {
        let mut spacy = match &self.rule_file {
            Some(path) => Spacy::from_json(&read_text(path)?)
                .map_err(|error| invalid(format!("{}: {error}", path.display())))?,
            None => Spacy::english(),
        };
        self.exceptions
            .iter()
            .flatten()
            .try_for_each(|tokens| spacy.add_exception(tokens))
            .map_err(invalid)?;
        Ok(spacy)
    }
}

#[pymethods]
impl WordTokenizer {
    #[new]
    #[pyo3(signature = (
        rules="nltk", *, pattern=None, gaps=false, convert_parentheses=false, lowercase=false, reduce_len=false,
        strip_handles=false, phone_numbers=true, rule_file=None, exceptions=None, mwe=None, mwe_separator="_",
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
        };
        Ok(Self { tokenizer: work::detached(py, || keywords.build())?, keywords })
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
            let (words, mut characters) = (tokenizer.tokenize(text).map_err(invalid)?, Characters::new(text));
            Ok(words
                .iter()
                .map(|it| (characters.before(it.range.start), characters.before(it.range.end)))
                .collect())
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
    let brackets = brackets(convert_parentheses);
    work::run(py, None, tokens.size, tokens, move |tokens, _| Ok(words::detokenize(&tokens.texts, brackets)))
}
