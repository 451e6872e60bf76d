//! Where things are kept between runs.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

/// The top of the repository.
pub fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

/// `$TOK_CACHE`, or else target/tok-cache.
pub fn root() -> Result<PathBuf> {
    let root =
        std::env::var_os("TOK_CACHE").map_or_else(|| workspace().join("target/tok-cache"), PathBuf::from);
    Ok(std::path::absolute(root)?)
}

/// The cache's folder `name`, filled by `fill` if no earlier run has finished doing so.
///
/// Put whatever decides the contents into the name.
pub fn folder(name: &str, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let folder = root()?.join(name);
    let complete = folder.join(".complete");
    fs::create_dir_all(&folder).with_context(|| folder.display().to_string())?;
    // Another run may share the cache.
    let lock = File::create(root()?.join(format!("{name}.lock")))?;
    lock.lock()?;
    if !complete.exists() {
        eprintln!("preparing {name}");
        fs::remove_dir_all(&folder)?;
        fs::create_dir(&folder)?;
        fill(&folder)?;
        File::create(complete)?;
    }
    Ok(folder)
}

/// The SHA-256 of `bytes`, in hexadecimal.
pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
