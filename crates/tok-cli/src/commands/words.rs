//! `tok words`: rule-based word tokenizers.

use std::borrow::Cow;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use tok::pretokenize::words::{Brackets, Expressions, Spacy, TweetOptions, Word, WordTokenizer, detokenize};
use tok_corpus::Layout;

use crate::exit::Usage;
use crate::input::InputArgs;
use crate::output::{Format, OutputArgs, TextLine, json_line};
use crate::settings::read;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The tokenizer [default: nltk, or the one that the other options belong to]
    #[arg(long, value_name = "NAME")]
    rules: Option<Rules>,
    /// Join these space-separated tokens into one; may be repeated
    #[arg(long, value_name = "WORDS")]
    mwe: Vec<String>,
    /// What joins the tokens of an expression
    #[arg(long, value_name = "TEXT", default_value = "_", requires = "mwe", allow_hyphen_values = true)]
    mwe_separator: String,
    /// Print each token's range in the text: in bytes, or with --offsets=chars in code points
    #[arg(long, value_name = "UNIT", num_args = 0..=1, require_equals = true, default_missing_value = "bytes")]
    offsets: Option<Unit>,
    /// regex: the pattern, in Python's syntax
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pattern: Option<String>,
    /// regex: the pattern matches what lies between tokens
    #[arg(long)]
    gaps: bool,
    /// treebank, nltk: write brackets as -LRB-, -RRB- and so on
    #[arg(long)]
    convert_parentheses: bool,
    /// treebank, nltk: turn space-separated tokens back into text
    #[arg(long, conflicts_with_all = ["mwe", "offsets"])]
    detokenize: bool,
    /// tweet: lowercase all but emoticons
    #[arg(long)]
    lowercase: bool,
    /// tweet: cut runs of one character down to three
    #[arg(long)]
    reduce_len: bool,
    /// tweet: drop @handles
    #[arg(long)]
    strip_handles: bool,
    /// tweet: don't keep phone numbers whole
    #[arg(long)]
    no_phone_numbers: bool,
    /// spacy: a JSON file of rules, for another language or to extend English
    #[arg(long, value_name = "FILE")]
    rule_file: Option<PathBuf>,
    /// spacy: always cut what these space-separated tokens spell this way, as in "gim me"; may be repeated
    #[arg(long, value_name = "TOKENS", allow_hyphen_values = true)]
    exception: Vec<String>,
    /// spacy: print the rule that made each token
    #[arg(long, conflicts_with = "mwe")]
    explain: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Rules {
    Whitespace,
    Blankline,
    Wordpunct,
    Regex,
    Treebank,
    Nltk,
    Tweet,
    Spacy,
    Chars,
    Graphemes,
    Sentences,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Unit {
    Bytes,
    Chars,
}

#[derive(Serialize)]
struct Line<'a> {
    tokens: Vec<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offsets: Option<Vec<[usize; 2]>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    steps: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<Vec<&'a str>>,
}

pub fn run(args: Args) -> Result<()> {
    let (rules, format, unit) = (args.rules()?, args.output.output, args.offsets);
    if args.detokenize {
        let brackets = args.brackets();
        return args.input.print_documents(args.output.open()?, move |tokens, _, out| {
            let text = &detokenize(tokens.split_whitespace(), brackets);
            if format == Format::Jsonl {
                json_line(out, &TextLine { text })
            } else {
                Ok(writeln!(out, "{text}")?)
            }
        });
    }
    let tokenizer = args.tokenizer(rules)?;
    let explainer = args.explain.then(|| args.spacy()).transpose()?;
    let keeps_spaces = matches!(rules, Rules::Blankline | Rules::Sentences | Rules::Chars | Rules::Graphemes);
    let as_rows = keeps_spaces || unit.is_some() || args.explain;
    args.input.print_documents(args.output.open()?, move |text, layout, out| {
        let line = match &explainer {
            None => Line::new(text, tokenizer.tokenize(text)?, unit),
            Some(spacy) => {
                let tokens = spacy.explain(text)?;
                let steps = Some(tokens.iter().map(|token| token.step.to_string()).collect());
                let rules = Some(tokens.iter().map(|token| token.rule).collect());
                Line {
                    steps,
                    rules,
                    ..Line::new(text, tokens.into_iter().map(|token| token.word).collect(), unit)
                }
            }
        };
        match format {
            Format::Jsonl => json_line(out, &line),
            Format::Text if as_rows => line.write_rows(layout, out),
            Format::Text => line.write_spaced(out),
        }
    })
}

impl Args {
    /// The rules asked for. An option that they would ignore is an error.
    fn rules(&self) -> Result<Rules> {
        let treebank = &[Rules::Nltk, Rules::Treebank][..];
        let options = [
            ("--pattern", self.pattern.is_some(), &[Rules::Regex][..]),
            ("--gaps", self.gaps, &[Rules::Regex]),
            ("--convert-parentheses", self.convert_parentheses, treebank),
            ("--detokenize", self.detokenize, treebank),
            ("--lowercase", self.lowercase, &[Rules::Tweet]),
            ("--reduce-len", self.reduce_len, &[Rules::Tweet]),
            ("--strip-handles", self.strip_handles, &[Rules::Tweet]),
            ("--no-phone-numbers", self.no_phone_numbers, &[Rules::Tweet]),
            ("--rule-file", self.rule_file.is_some(), &[Rules::Spacy]),
            ("--exception", !self.exception.is_empty(), &[Rules::Spacy]),
            ("--explain", self.explain, &[Rules::Spacy]),
        ];
        let given = || options.iter().filter(|(_, given, _)| *given);
        let rules = self.rules.or(given().next().map(|(_, _, owners)| owners[0])).unwrap_or(Rules::Nltk);
        for (name, _, owners) in given() {
            let message = format!("{name} belongs to --rules {:?}, not {rules:?}", owners[0]);
            ensure!(owners.contains(&rules), Usage(message.to_lowercase()));
        }
        Ok(rules)
    }

    fn brackets(&self) -> Brackets {
        if self.convert_parentheses { Brackets::Named } else { Brackets::Kept }
    }

    fn tokenizer(&self, rules: Rules) -> Result<WordTokenizer> {
        let tokenizer = match rules {
            Rules::Whitespace => WordTokenizer::whitespace(),
            Rules::Blankline => WordTokenizer::blankline(),
            Rules::Wordpunct => WordTokenizer::wordpunct(),
            Rules::Regex => {
                let pattern = self.pattern.as_ref().ok_or(Usage("--rules regex needs --pattern".into()))?;
                let build = if self.gaps { WordTokenizer::regex_gaps } else { WordTokenizer::regex };
                build(pattern).map_err(|error| Usage(error.to_string()))?
            }
            Rules::Treebank => WordTokenizer::treebank_with(self.brackets()),
            Rules::Nltk => WordTokenizer::nltk_with(self.brackets()),
            Rules::Tweet => {
                let mut options = TweetOptions::default();
                options.preserve_case = !self.lowercase;
                options.reduce_len = self.reduce_len;
                options.strip_handles = self.strip_handles;
                options.match_phone_numbers = !self.no_phone_numbers;
                WordTokenizer::tweet(options)
            }
            Rules::Spacy => WordTokenizer::spacy(self.spacy()?),
            Rules::Chars => WordTokenizer::chars(),
            Rules::Graphemes => WordTokenizer::graphemes(),
            Rules::Sentences => WordTokenizer::sentences(),
        };
        if self.mwe.is_empty() {
            return Ok(tokenizer);
        }
        if let Some(short) = self.mwe.iter().find(|words| words.split_whitespace().count() < 2) {
            return Err(
                Usage(format!("--mwe {short:?} needs two or more tokens, separated by spaces")).into()
            );
        }
        let expressions = Expressions::new(self.mwe.iter().map(|words| words.split_whitespace()));
        Ok(tokenizer.merging(expressions.separator(&self.mwe_separator)))
    }

    fn spacy(&self) -> Result<Spacy> {
        let mut spacy = match &self.rule_file {
            Some(path) => Spacy::from_json(&read(path)?).with_context(|| path.display().to_string())?,
            None => Spacy::english(),
        };
        for tokens in &self.exception {
            let tokens: Vec<&str> = tokens.split_whitespace().collect();
            spacy.add_exception(&tokens).map_err(|error| Usage(error.to_string()))?;
        }
        Ok(spacy)
    }
}

impl<'a> Line<'a> {
    fn new(text: &str, words: Vec<Word<'a>>, unit: Option<Unit>) -> Self {
        // Ranges are in order, so one walk through the text counts the characters before each.
        let (mut bytes, mut chars) = (0, 0);
        let mut convert = |at: usize| {
            if unit == Some(Unit::Bytes) {
                return at;
            }
            (bytes, chars) = (at, chars + text[bytes..at].chars().count());
            chars
        };
        let offsets = unit
            .map(|_| words.iter().map(|word| [convert(word.range.start), convert(word.range.end)]).collect());
        Self { tokens: words.into_iter().map(|word| word.text).collect(), offsets, steps: None, rules: None }
    }

    /// One line for the document. Tokens that are all whitespace couldn't be told from separators, and are left out.
    fn write_spaced(&self, out: &mut Vec<u8>) -> Result<()> {
        for (index, token) in self.tokens.iter().filter(|token| !token.trim().is_empty()).enumerate() {
            out.extend((index > 0).then_some(b' '));
            out.extend_from_slice(terminal::escape(token).as_bytes());
        }
        Ok(writeln!(out)?)
    }

    /// One line for each token, and an empty one after each document of a file that holds many.
    fn write_rows(&self, layout: Layout, out: &mut Vec<u8>) -> Result<()> {
        for (index, token) in self.tokens.iter().enumerate() {
            out.extend_from_slice(terminal::escape(token).as_bytes());
            if let Some([start, end]) = self.offsets.as_ref().map(|offsets| offsets[index]) {
                write!(out, "\t{start}\t{end}")?;
            }
            if let (Some(steps), Some(rules)) = (&self.steps, &self.rules) {
                write!(out, "\t{}\t{}", steps[index], terminal::escape(rules[index]))?;
            }
            out.push(b'\n');
        }
        out.extend((layout != Layout::Text).then_some(b'\n'));
        Ok(())
    }
}
