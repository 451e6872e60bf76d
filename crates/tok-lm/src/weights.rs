//! Reading JSON and safetensors files, one tensor at a time, so that loading needs little spare memory.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use safetensors::tensor::{Dtype, Metadata, TensorInfo};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let mut bytes = Vec::new();
    let read = |mut file| refuse_stand_ins(&mut file).and_then(|()| file.read_to_end(&mut bytes));
    File::open(path).and_then(read).map_err(|error| Error::file(path, error))?;
    let text = tok_files::decode(&bytes).map_err(|error| Error::file(path, error))?;
    serde_json::from_str(tok_files::nullify_non_finite(&text).as_deref().unwrap_or(&text))
        .map_err(|error| Error::file(path, error))
}

/// Where each tensor is, by its name without a `transformer.` or `model.` prefix.
pub struct Weights(HashMap<String, Entry>);

struct Entry {
    path: PathBuf,
    /// Where the file's data starts.
    base: u64,
    info: TensorInfo,
}

#[derive(Deserialize)]
struct Index {
    weight_map: HashMap<String, String>,
}

impl Weights {
    /// Reads the headers of `model.safetensors`, or else of the shards that its index lists.
    pub fn open(locate: &mut impl FnMut(&str) -> Result<PathBuf, Error>) -> Result<Self, Error> {
        let paths = match locate("model.safetensors") {
            Ok(path) => vec![path],
            Err(missing) => {
                let path = locate("model.safetensors.index.json").map_err(|_| missing)?;
                let shards: BTreeSet<String> = read_json::<Index>(&path)?.weight_map.into_values().collect();
                if let Some(shard) =
                    shards.iter().find(|shard| Path::new(shard).file_name() != Some(shard.as_ref()))
                {
                    return Err(Error::file(&path, format!("the shard {shard:?} isn't a plain file name")));
                }
                shards.iter().map(|shard| locate(shard)).collect::<Result<_, _>>()?
            }
        };
        let mut entries = HashMap::new();
        for path in paths {
            let (base, header) = read_header(&path).map_err(|error| Error::file(&path, error))?;
            for (name, info) in header.tensors() {
                let name = name.strip_prefix("transformer.").or(name.strip_prefix("model.")).unwrap_or(&name);
                entries.insert(name.into(), Entry { path: path.clone(), base, info: info.clone() });
            }
        }
        Ok(Self(entries))
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The values of a tensor that must have this shape.
    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, Error> {
        let problem = |problem: String| Error::Invalid(format!("the tensor {name} {problem}"));
        let Entry { path, base, info } = self.0.get(name).ok_or_else(|| problem("is missing".into()))?;
        if info.shape != shape {
            return Err(problem(format!("has shape {:?}, but config.json implies {shape:?}", info.shape)));
        }
        let (start, count) = (base + info.data_offsets.0 as u64, shape.iter().product());
        let values = match info.dtype {
            Dtype::F32 => read_values(path, start, count, f32::from_le_bytes),
            Dtype::F16 => read_values(path, start, count, |bytes| f16::from_le_bytes(bytes).to_f32()),
            Dtype::BF16 => read_values(path, start, count, |bytes| bf16::from_le_bytes(bytes).to_f32()),
            other => return Err(problem(format!("is {other:?}, but only F32, F16 and BF16 are supported"))),
        };
        values.map_err(|error| Error::file(path, error))
    }
}

/// Refuses what a failed download leaves behind.
fn refuse_stand_ins(file: &mut File) -> io::Result<()> {
    let mut start = Vec::new();
    file.take(64).read_to_end(&mut start)?;
    // A model's files are binary, or JSON objects. Any other text is something that stands in for one.
    let text = tok_files::decode(&start).unwrap_or_default();
    let start = text.trim_start();
    let is_text = !start.contains(|c: char| c.is_control() && !c.is_whitespace());
    match start.lines().next().filter(|line| is_text && !line.starts_with('{')) {
        Some(line) => Err(io::Error::other(format!(
            "it is text that starts with {line:?}; fetch the file itself, and not its Git LFS pointer or HTML page"
        ))),
        None => file.rewind(),
    }
}

fn read_header(path: &Path) -> io::Result<(u64, Metadata)> {
    let mut file = File::open(path)?;
    refuse_stand_ins(&mut file)?;
    let (size, mut prefix) = (file.metadata()?.len(), [0; 8]);
    let length = file.read_exact(&mut prefix).map_or(u64::MAX, |()| u64::from_le_bytes(prefix));
    if length > size.saturating_sub(8) {
        return Err(io::Error::other("not a safetensors file, or cut short"));
    }
    let header: Metadata = serde_json::from_reader(io::BufReader::new(file.take(length)))
        .map_err(|error| io::Error::other(format!("bad safetensors header: {error}")))?;
    let expected = (8 + length).saturating_add(header.data_len() as u64);
    if size < expected {
        return Err(io::Error::other(format!("cut short: it has {size} bytes of {expected}")));
    }
    Ok((8 + length, header))
}

fn read_values<const N: usize>(
    path: &Path,
    start: u64,
    count: usize,
    convert: impl Fn([u8; N]) -> f32,
) -> io::Result<Vec<f32>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(start))?;
    let (mut values, mut block) = (Vec::with_capacity(count), vec![[0; N]; count.min(1 << 16)]);
    while values.len() < count {
        block.truncate(count - values.len());
        file.read_exact(block.as_flattened_mut())?;
        values.extend(block.iter().map(|&bytes| convert(bytes)));
    }
    Ok(values)
}
