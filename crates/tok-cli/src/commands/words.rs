//! `tok words`: rule-based word tokenizers.

mod print;

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use tok::pretokenize::words::{Choices, Spacy, detokenize};

use self::print::{Printer, Unit};
use crate::exit::{Usage, warn};
use crate::files::{self, Use};
use crate::flags;
use crate::input::InputArgs;
use crate::output::{Format, OutputArgs, TextLine, json_line};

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
    /// punkt, word_tokenize: NLTK's punkt_tab folder, or one language's in it [default: NLTK's usual folders]
    #[arg(long, value_name = "DIR")]
    punkt_model: Option<PathBuf>,
    /// punkt, word_tokenize: the language, by NLTK's name for it [default: english]
    #[arg(long, value_name = "NAME")]
    language: Option<String>,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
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
    Punkt,
    #[value(name = "word_tokenize", alias = "word-tokenize")]
    WordTokenize,
}

pub fn run(args: Args) -> Result<()> {
    let (choices, format, unit) = (args.choices()?, args.output.output, args.offsets);
    let rules = choices.rules().map_err(flags::usage::<Args>)?;
    let misfit = |flag, owners| Usage(format!("{flag}: it is for --rules {owners}, not {rules}"));
    ensure!(!args.explain || rules == "spacy", misfit("--explain", "spacy"));
    if args.detokenize {
        ensure!(matches!(rules, "nltk" | "treebank"), misfit("--detokenize", "nltk or treebank"));
        return args.input.print_documents(args.output.open()?, move |tokens, _, out| {
            let text = &detokenize(tokens.split_whitespace(), args.convert_parentheses);
            if format == Format::Jsonl {
                json_line(out, &TextLine { text })
            } else {
                Ok(writeln!(out, "{text}")?)
            }
        });
    }
    let tokenizer = choices.tokenizer().map_err(flags::usage::<Args>)?;
    if matches!(rules, "punkt" | "word_tokenize") && choices.punkt_folder().is_none() {
        warn("note: NLTK's punkt_tab data isn't installed, so some sentences will differ from NLTK's");
    }
    let explainer = args.explain.then(|| choices.spacy()).transpose()?;
    let keeps_spaces = matches!(rules, "blankline" | "sentences" | "punkt" | "chars" | "graphemes");
    let as_rows = keeps_spaces || unit.is_some() || args.explain;
    Printer { tokenizer, explainer, format, unit, as_rows }.print(&args.input, args.output.open()?)
}

impl Args {
    fn choices(&self) -> Result<Choices> {
        let tokens = |lists: &[String]| {
            lists.iter().map(|it| it.split_whitespace().map(String::from).collect()).collect()
        };
        if let Some(short) = self.mwe.iter().find(|words| words.split_whitespace().count() < 2) {
            return Err(
                Usage(format!("--mwe {short:?} needs two or more tokens, separated by spaces")).into()
            );
        }
        let mut choices = Choices::default();
        choices.rules = self.rules.or(self.explain.then_some(Rules::Spacy)).map(flags::name);
        choices.pattern = self.pattern.clone();
        choices.gaps = self.gaps;
        choices.convert_parentheses = self.convert_parentheses;
        choices.lowercase = self.lowercase;
        choices.reduce_len = self.reduce_len;
        choices.strip_handles = self.strip_handles;
        choices.phone_numbers = Some(!self.no_phone_numbers);
        if let Some(path) = &self.rule_file {
            let rules = Spacy::from_json(&files::read_text(path)?);
            choices.rule_file = Some(rules.with_context(|| path.display().to_string())?);
        }
        choices.exceptions = tokens(&self.exception);
        choices.mwe = tokens(&self.mwe);
        files::reads(&self.punkt_model, Use::Plain)?;
        choices.punkt_model = self.punkt_model.clone();
        choices.language = self.language.clone();
        choices.mwe_separator = Some(self.mwe_separator.clone());
        Ok(choices)
    }
}
