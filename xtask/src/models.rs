//! The real models that generation is checked and timed on.

use std::path::PathBuf;

use anyhow::Result;

use crate::fetch::{Pinned, Source};

const FILES: [&str; 3] = ["config.json", "model.safetensors", "tokenizer.json"];

/// A model on the hub, and the checksum of each of its [`FILES`].
pub struct HubModel {
    pub name: &'static str,
    checksums: [&'static str; 3],
}

pub const GPT2: HubModel = HubModel {
    name: "openai-community/gpt2",
    checksums: [
        "0daed7749b4f02b8f76240d5444551d7b08712dab4d0adb8239c56ba823bb7b4",
        "248dfc3911869ec493c76e65bf2fcf7f615828b0254c12b473182f0f81d3a707",
        "8414cab924d8b9b33013f0d221c5862f365ee9be39c5c2bfae8a5a9e970478a6",
    ],
};

pub const SMOLLM2: HubModel = HubModel {
    name: "HuggingFaceTB/SmolLM2-135M-Instruct",
    checksums: [
        "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
        "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
        "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
    ],
};

impl HubModel {
    /// The folder that holds the model, fetched and checked.
    pub fn folder(&self) -> Result<PathBuf> {
        let source = Source::Hub(self.name);
        for (path, sha256) in FILES.into_iter().zip(self.checksums) {
            Pinned { source, path, sha256 }.fetch()?;
        }
        source.unpacked()
    }
}
