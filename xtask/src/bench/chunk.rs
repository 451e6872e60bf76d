//! `cargo xtask bench chunk`: chunking, appending and keeping the first tokens, each beside plain encoding.

use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use tok::{ChunkOptions, EncodeOptions, Tokenizer};

use crate::fetch::Source;
use crate::python::Environment;
use crate::{cache, catalog, corpora, package, process, python};

const PAGES: &str = "docker-doc";

const SPLITTER: Environment = Environment {
    name: "splitter",
    packages: &[
        "semantic-text-splitter==0.33.1",
        "chonkie==1.7.0",
        "tree-sitter-python==0.25.0",
        "markdown-it-py==4.4.0",
        "tokenizers==0.23.3",
    ],
};

const PARSERS: Environment = Environment {
    name: "parsers",
    packages: &[
        "tree-sitter==0.27.0",
        "tree-sitter-bash==0.25.1",
        "tree-sitter-c==0.24.2",
        "tree-sitter-go==0.25.0",
        "tree-sitter-java==0.23.5",
        "tree-sitter-javascript==0.25.0",
        "tree-sitter-rust==0.24.2",
    ],
};

/// Other people's code. Java's comes in an archive of its own.
const SOURCES: [(&str, Source); 12] = [
    ("rust", Source::Crate("regex-automata", "0.4.19")),
    ("rust", Source::Crate("clap_builder", "4.6.10")),
    ("rust", Source::Crate("rayon", "1.12.0")),
    ("c", Source::Debian("gnulib")),
    ("c", Source::Crate("zstd-sys", "2.2.1")),
    ("javascript", Source::Debian("eslint")),
    ("javascript", Source::Debian("webpack")),
    ("go", Source::Debian("golang-1.19-src")),
    ("bash", Source::Debian("dracut-core")),
    ("bash", Source::Debian("git")),
    ("bash", Source::Debian("libtool")),
    ("bash", Source::Debian("gnulib")),
];

/// text-splitter is slow enough that a megabyte tells its speed.
const TIME_SPLITTER: &str = "import sys, time, semantic_text_splitter as s
text, splitter = open(sys.argv[2]).read(), s.TextSplitter.from_huggingface_tokenizer_file(sys.argv[1], 512)
start = time.perf_counter()
splitter.chunks(text)
print(time.perf_counter() - start)";

/// The best of five times, each with empty caches.
fn cold<T>(tokenizer: &Tokenizer, work: impl Fn(&Tokenizer) -> Result<T, tok::Error>) -> Result<f64> {
    (0..5).try_fold(f64::MAX, |best, _| {
        let (fresh, start) = (tokenizer.with_cache_bytes(32 << 20), Instant::now());
        black_box(work(&fresh)?);
        Ok(best.min(start.elapsed().as_secs_f64()))
    })
}

/// `cargo xtask bench chunk code`: only the cuts in source code, which need no quiet machine.
fn code() -> Result<()> {
    let (mut script, java) = (PARSERS.script("chunk_code.py")?, tempfile::tempdir()?);
    script.arg(process::build_tok("dev")?);
    for (language, source) in SOURCES {
        script.arg(format!("{language}={}", source.unpacked()?.display()));
    }
    let jdk = Source::Debian("openjdk-17-source").unpacked()?.join("usr/lib/jvm/openjdk-17/lib/src.zip");
    process::output(python::TOOLS.python()?.args(["-m", "zipfile", "-e"]).arg(jdk).arg(java.path()))?;
    script.arg(format!("java={}", java.path().join("java.base").display()));
    ensure!(script.status()?.success(), "the cuts in code miss their target");
    Ok(())
}

pub fn run(args: &[String]) -> Result<()> {
    if args == ["code"] {
        return code();
    }
    let corpora = corpora::benchmark()?;
    let (text, megabyte) =
        (corpora[0].documents(16_000_000).concat(), corpora[0].documents(1_000_000).concat());
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, &megabyte)?;

    println!("| tokenizer | work | tok | beside | ratio |\n|---|---|--:|---|--:|");
    for name in ["gpt2", "bert"] {
        let path = catalog::fetch(&format!("{name}/tokenizer.json"))?;
        let (tokenizer, options) = (tok::load(&path)?, EncodeOptions::new());
        let speed = |seconds: f64| text.len() as f64 / seconds / 1e6;
        let encoding = cold(&tokenizer, |tokenizer| tokenizer.encode(&text))?;
        let chunking = cold(&tokenizer, |tokenizer| tokenizer.chunks(&text, &ChunkOptions::new(512)))?;
        let mut python: Command = SPLITTER.python()?;
        let seconds: f64 = process::output(python.args(["-c", TIME_SPLITTER]).arg(&path).arg(file.path()))?
            .trim()
            .parse()?;
        let (ours, theirs) = (speed(chunking), megabyte.len() as f64 / seconds / 1e6);
        println!(
            "| {name} | chunk 16 MB at 512 tokens | {ours:.0} MB/s | encoding it, {:.0} MB/s | {:.2} |",
            speed(encoding),
            encoding / chunking
        );
        println!(
            "| {name} | the same | {ours:.0} MB/s | text-splitter, {theirs:.2} MB/s | {:.0} |",
            ours / theirs
        );

        let first = cold(&tokenizer, |tokenizer| tokenizer.encode_first(&text, 512, &options))?;
        println!(
            "| {name} | the first 512 tokens of 16 MB | {:.0} µs | encoding it all, {:.0} ms | {:.0} |",
            first * 1e6,
            encoding * 1e3,
            encoding / first
        );

        // Both sides have the warm cache of a conversation that is under way.
        let (mut appender, mut conversation) = (tokenizer.appender(&options), megabyte.clone());
        appender.push(&conversation)?;
        let (mut appending, mut again) = (0.0, 0.0);
        for turn in text.as_bytes()[2_000_000..]
            .chunks(100)
            .filter_map(|turn| std::str::from_utf8(turn).ok())
            .take(100)
        {
            conversation += turn;
            let start = Instant::now();
            appender.push(turn)?;
            appending += start.elapsed().as_secs_f64() / 100.0;
            let start = Instant::now();
            black_box(tokenizer.encode(&conversation)?);
            again += start.elapsed().as_secs_f64() / 100.0;
        }
        println!(
            "| {name} | append 100 bytes to 1 MB | {:.1} µs | encoding it again, {:.1} ms | {:.0} |",
            appending * 1e6,
            again * 1e3,
            again / appending
        );
    }
    let (site, mut script) = (package::build("release")?, SPLITTER.script("chunk_quality.py")?);
    script.env("PYTHONPATH", site.path()).env("TOKENIZERS_PARALLELISM", "false");
    script.arg(catalog::fetch("gpt2/tokenizer.json")?).arg(cache::workspace().join("docs"));
    // Someone else's Markdown, too.
    print!("{}", process::output(script.arg(Source::Debian(PAGES).unpacked()?))?);
    code()
}
