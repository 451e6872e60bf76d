//! A model's id, and which names are safe in a path and in a URL.

use crate::error::Fault;

#[derive(Clone, Copy)]
pub(super) struct Id<'a> {
    /// `owner/name`, or `name`.
    pub(super) repo: &'a str,
    /// A branch, a tag, a commit, or the likes of `refs/pr/1`.
    pub(super) revision: &'a str,
}

impl<'a> Id<'a> {
    pub(super) fn parse(id: &'a str) -> Result<Self, Fault> {
        let (repo, revision) = id.split_once('@').unwrap_or((id, "main"));
        // The cache writes the slash as two hyphens, so a name with those could be taken for another.
        if !is_plain_path(repo)
            || repo.split('/').count() > 2
            || repo.contains("--")
            || !is_plain_path(revision)
        {
            return Err("a hub id is `owner/name` or `name`, and may end in `@revision`".into());
        }
        Ok(Self { repo, revision })
    }

    /// The revision, if it is a commit's full hash.
    pub(super) fn commit(&self) -> Option<&'a str> {
        let is_digit = |c: char| matches!(c, '0'..='9' | 'a'..='f');
        Some(self.revision).filter(|hash| hash.len() == 40 && hash.chars().all(is_digit))
    }
}

/// Whether `name` can be one part of a path, and lead nowhere else.
pub(super) fn is_plain(name: &str) -> bool {
    !name.trim_matches('.').is_empty() && name.chars().all(|c| c.is_alphanumeric() || "-_.+= ".contains(c))
}

pub(super) fn is_plain_path(path: &str) -> bool {
    path.split('/').all(is_plain)
}
