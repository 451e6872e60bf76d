//! The names of the formats.

use std::fmt;
use std::path::Path;

/// Where a tokenizer came from, or how it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Hugging Face's tokenizer.json.
    Json,
    /// SentencePiece's `.model` or `.spm`.
    SentencePiece,
    /// tiktoken's lines of a token in base64 and its rank.
    Ranks,
    /// This project's `.tok`.
    Native,
    /// Mistral's tekken.json. Read only.
    Tekken,
    /// BERT's vocab.txt. Read only.
    VocabTxt,
    /// GPT-2's vocab.json with merges.txt. Read only.
    VocabMerges,
    /// Marian's `.spm` with vocab.json. Read only.
    Marian,
    /// One of the vocabularies inside the program.
    Builtin,
    /// A model's folder, as something to write. One that is read has the format of its tokenizer's file.
    Folder,
    /// llama.cpp's GGUF. Read only.
    Gguf,
}

impl Format {
    /// The format that a file's extension asks for: `.json`, `.model`, `.tiktoken` or `.tok`. A path
    /// that ends in a slash asks for a folder, and so does one with no such extension where there is a folder.
    pub fn for_output(path: impl AsRef<Path>) -> Option<Self> {
        let path = path.as_ref();
        if path.to_string_lossy().ends_with(std::path::is_separator) {
            return Some(Self::Folder);
        }
        Self::by_extension(path).or_else(|| path.is_dir().then_some(Self::Folder))
    }

    fn by_extension(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "json" => Self::Json,
            "model" | "spm" => Self::SentencePiece,
            "tiktoken" => Self::Ranks,
            "tok" => Self::Native,
            _ => return None,
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Json => "tokenizer.json",
            Self::SentencePiece => "a SentencePiece model",
            Self::Ranks => "a rank file",
            Self::Native => "a .tok file",
            Self::Tekken => "tekken.json",
            Self::VocabTxt => "vocab.txt",
            Self::VocabMerges => "vocab.json and merges.txt",
            Self::Marian => "Marian's .spm and vocab.json",
            Self::Builtin => "a built-in vocabulary",
            Self::Gguf => "a GGUF file",
            Self::Folder => "a model's folder",
        })
    }
}
