//! `tok normalize`: Unicode forms, case, accents and whitespace.

use anyhow::{Result, ensure};
use tok_corpus::{Layout, Reader};
use tok_normalize::{Form, Normalizer};

use crate::exit::Usage;
use crate::files::{self, Use};
use crate::input::InputArgs;
use crate::output::{Format, OutputArgs, TextLine, json_line};

#[derive(clap::Args)]
pub struct Args {
    /// The Unicode form of the result [default: nfc, if no other step is asked for]
    #[arg(long, ignore_case = true)]
    form: Option<FormName>,
    /// Lowercase each character
    #[arg(long)]
    lowercase: bool,
    /// Turn é into e
    #[arg(long)]
    strip_accents: bool,
    /// Turn each run of whitespace into one space, and drop it at both ends
    #[arg(long)]
    collapse_whitespace: bool,
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum FormName {
    Nfc,
    Nfd,
    Nfkc,
    Nfkd,
}

pub fn run(mut args: Args) -> Result<()> {
    args.input.usage = Use::Edit;
    let normalizer = normalizer(&args);
    let (output, format) = (args.output.open()?, args.output.output);
    check_edit(&args)?;
    let for_display = args.input.text.is_some() || output.is_terminal();
    args.input.print_documents(output, move |text, layout, out| {
        let text = normalizer.normalize(text)?;
        if format == Format::Jsonl {
            return json_line(out, &TextLine { text: &text });
        }
        out.extend_from_slice(text.as_bytes());
        if layout != Layout::Text || (for_display && !text.ends_with('\n')) {
            out.push(b'\n');
        }
        Ok(())
    })
}

/// The result has only the documents' texts, so it may replace only a file that has nothing else, in the same form.
fn check_edit(Args { input, output, .. }: &Args) -> Result<()> {
    #[derive(serde::Deserialize)]
    #[serde(deny_unknown_fields)]
    struct OnlyText {
        #[serde(rename = "text")]
        _text: serde::de::IgnoredAny,
    }
    let inputs = input.paths()?;
    let Some(path) = files::replaced_input() else { return Ok(()) };
    let reader = Reader::open(&path, &input.options())?;
    let refusal =
        |why| Usage(format!("{} is an input, and {why}; choose another file for -o", path.display()));
    ensure!(inputs.len() <= 1, refusal("the result would hold the other inputs too"));
    match (reader.layout(), output.output) {
        (Layout::Text | Layout::Lines, Format::Text) => Ok(()),
        (Layout::Jsonl, Format::Jsonl) => reader.into_iter().try_for_each(|block| {
            block?.records().try_for_each(|record| {
                let is_only_text = serde_json::from_str::<OnlyText>(&record?.text).is_ok();
                ensure!(is_only_text, refusal("its records have more than the \"text\" that would be kept"));
                Ok(())
            })
        }),
        _ => Err(refusal("the result would be in another format").into()),
    }
}

fn normalizer(args: &Args) -> Normalizer {
    let form = args.form.map(|name| match name {
        FormName::Nfc => Form::Nfc,
        FormName::Nfd => Form::Nfd,
        FormName::Nfkc => Form::Nfkc,
        FormName::Nfkd => Form::Nfkd,
    });
    let steps = [
        args.lowercase.then(Normalizer::lowercase),
        args.strip_accents.then(Normalizer::strip_accents),
        args.collapse_whitespace.then(Normalizer::collapse_whitespace),
    ];
    Normalizer::within_form(form, steps.into_iter().flatten())
}
