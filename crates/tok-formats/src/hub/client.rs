//! Gets one file from the hub.

use std::path::PathBuf;
use std::time::Duration;

use ureq::{AgentBuilder, Response};

use super::cache::{Repo, is_plain};
use super::{home, variable};
use crate::error::Fault;

/// Downloads a file into the cache. `None` means that the model doesn't have it.
pub(super) fn download(repo: &str, file: &str, cache: &Repo) -> Result<Option<PathBuf>, Fault> {
    let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
    let (endpoint, known_commit) = (endpoint.trim_end_matches('/'), cache.commit());
    let mut url = format!("{endpoint}/{repo}/resolve/{}/{file}", known_commit.as_deref().unwrap_or("main"));

    // The hub itself says which file this is. A redirect to another host leads only to its content.
    let mut head = request("HEAD", &url, 0)?;
    for _ in 0..5 {
        let Some(path) =
            head.as_ref().and_then(|head| head.header("location")).filter(|to| to.starts_with('/'))
        else {
            break;
        };
        if head.as_ref().is_some_and(|head| head.has("x-linked-etag")) {
            break;
        }
        url = format!("{}{path}", endpoint.splitn(4, '/').take(3).collect::<Vec<_>>().join("/"));
        head = request("HEAD", &url, 0)?;
    }
    let Some(head) = head else {
        // Only a shortcut for next time, so a cache that can't be written is no failure here.
        let _ = known_commit.map(|commit| cache.note_absence(&commit, file));
        return Ok(None);
    };
    let header = |names: &[&str]| {
        let value = names
            .iter()
            .find_map(|name| head.header(name))
            .map(|value| value.trim_start_matches("W/").trim_matches('"'));
        value
            .filter(|value| is_plain(value))
            .ok_or_else(|| format!("the answer has no usable {}; is {endpoint} a hub?", names[0]))
    };
    let (commit, etag) = (header(&["x-repo-commit"])?, header(&["x-linked-etag", "etag"])?);

    // The reader fails if the body ends before its stated length.
    let content = request("GET", &url, 5)?.ok_or("it went away during the download")?.into_reader();
    cache
        .put(commit, etag, file, content)
        .map(Some)
        .map_err(|error| format!("the download was cut short, or could not be saved: {error}"))
}

/// The answer, or `None` for "not found".
fn request(method: &str, url: &str, redirects: u32) -> Result<Option<Response>, Fault> {
    let agent = AgentBuilder::new()
        .redirects(redirects)
        .redirect_auth_headers(ureq::RedirectAuthHeaders::SameHost)
        .try_proxy_from_env(url.starts_with("https:"))
        .timeout_connect(Duration::from_secs(30))
        .timeout_read(Duration::from_secs(300))
        .build();
    let token = variable("HF_TOKEN").or_else(|| std::fs::read_to_string(home()?.join("token")).ok());
    let request = token.iter().fold(agent.request(method, url), |request, token| {
        request.set("Authorization", &format!("Bearer {}", token.trim()))
    });
    match request.call() {
        Ok(response) => Ok(Some(response)),
        Err(ureq::Error::Status(404, _)) => Ok(None),
        Err(ureq::Error::Status(status @ (401 | 403), _)) => Err(format!(
            "the hub answered {status}: the model doesn't exist, or is private or gated; for those, accept its terms and set HF_TOKEN"
        )),
        // This error would quote the header, token and all.
        Err(error) if error.kind() == ureq::ErrorKind::BadHeader => {
            Err("a header is not valid; check HF_TOKEN".into())
        }
        Err(error) => Err(error.to_string()),
    }
}
