//! The three corpora: English prose, source code, and text in many scripts.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use crate::fetch::{self, Source};
use crate::{cache, process, python};

pub struct Corpus {
    pub name: String,
    pub text: String,
}

/// Whatever versions Debian 12 has today. Security updates change some of them a little.
const BENCHMARK_PACKAGES: &str = "dict-gcide linux-doc-6.1 python3.11-doc debian-handbook manpages-zh \
    manpages-ja manpages-ru manpages-uk manpages-de libpython3.11-stdlib golang-1.19-src libstdc++-12-dev";

/// Recorded results need text that never changes, so these are exact versions of packages that hold no
/// programs and get no security updates. Python source comes from [`MAXTEXT`].
const GOLDEN_PACKAGES: &str = "dict-gcide=0.48.5+nmu2 debian-handbook=11.20220922 manpages-zh=1.6.4.0-1 \
    manpages-ja=0.5.0.0.20221215+dfsg-1 manpages-ru=4.18.1-1 manpages-uk=4.18.1-1 manpages-de=4.18.1-1 \
    libeigen3-dev=3.4.0-4";

pub const MAXTEXT: Source = Source::Wheel("maxtext==0.2.5");

/// `english`, `code` and `multi`, of 32, 20 and 16 MB. Any prefix of one is a fair sample of it.
pub fn benchmark() -> Result<Vec<Corpus>> {
    read(&cache::folder("corpora/benchmark", |out| build(BENCHMARK_PACKAGES, None, out, None))?)
}

/// 1 GB of all three kinds, in which no paragraph or source file comes twice.
pub fn mixed() -> Result<Corpus> {
    let packages = format!("{BENCHMARK_PACKAGES} linux-source-6.1");
    let folder = cache::folder("corpora/gigabyte", |out| build(&packages, None, out, Some("mixed")))?;
    Corpus::read(&folder.join("mixed.txt"))
}

/// The same three kinds of text, 2 MB each, from pinned packages.
pub fn golden() -> Result<Vec<Corpus>> {
    let name = format!("corpora/golden-{}", &cache::sha256(GOLDEN_PACKAGES)[..8]);
    read(&cache::folder(&name, |out| build(GOLDEN_PACKAGES, Some(MAXTEXT), out, Some("2")))?)
}

fn build(packages: &str, wheel: Option<Source>, out: &Path, argument: Option<&str>) -> Result<()> {
    let root = tempfile::tempdir_in(out)?;
    for package in packages.split_whitespace() {
        fetch::unpack_debian(package, root.path())?;
    }
    if let Some(wheel) = wheel {
        process::output(Command::new("cp").arg("-R").arg(wheel.unpacked()?.join(".")).arg(root.path()))?;
    }
    process::output(python::TOOLS.script("corpora.py")?.arg(root.path()).arg(out).args(argument)).map(drop)
}

fn read(folder: &Path) -> Result<Vec<Corpus>> {
    ["english", "code", "multi"]
        .iter()
        .map(|name| Corpus::read(&folder.join(format!("{name}.txt"))))
        .collect()
}

impl Corpus {
    /// Any UTF-8 file, named after its stem.
    pub fn read(path: &Path) -> Result<Self> {
        let text = fs::read_to_string(path).with_context(|| path.display().to_string())?;
        Ok(Self { name: path.file_stem().unwrap_or_default().to_string_lossy().into(), text })
    }

    /// The text cut at line ends into documents of about 4 KB, up to about `total` bytes in all.
    pub fn documents(&self, total: usize) -> Vec<&str> {
        self.stretches(4096, total)
    }

    /// The same, with about `size` bytes in each.
    pub fn stretches(&self, size: usize, total: usize) -> Vec<&str> {
        let (mut documents, mut start) = (Vec::new(), 0);
        while start < self.text.len().min(total) {
            let line_end = self.text.as_bytes()[start..].iter().skip(size).position(|&byte| byte == b'\n');
            let end = line_end.map_or(self.text.len(), |distance| start + size + distance + 1);
            documents.push(&self.text[start..end]);
            start = end;
        }
        documents
    }
}
