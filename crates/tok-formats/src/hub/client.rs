//! Asks the hub about one revision of one model.

use std::io::{self, Read};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use ureq::{AgentBuilder, ErrorKind, Proxy, Response};
use url::Url;

use super::environment;
use super::id::is_plain;
use super::version::Version;
use crate::error::Fault;

/// The seconds to wait before each retry, as in huggingface_hub.
const WAITS: [u64; 5] = [1, 2, 4, 8, 8];
/// The milliseconds to wait before asking again for a body that arrived broken.
const BODY_WAITS: [u64; 5] = [0, 250, 500, 1000, 2000];
/// The hub's rate limits start afresh every five minutes.
const LONGEST_WAIT: u64 = 300;
const MAX_REDIRECTS: usize = 10;
const MAX_LISTING_BYTES: u64 = 64 << 20;

pub(super) struct Client {
    endpoint: Url,
    repo: String,
    revision: String,
    token: Option<String>,
}

/// Why a request failed.
struct Failure {
    reason: Fault,
    /// Whether a mirror may answer so for something that it doesn't offer.
    is_refusal: bool,
}

impl<T: Into<Fault>> From<T> for Failure {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), is_refusal: false }
    }
}

/// A commit, and files that it has.
type Files = (String, Vec<String>);

impl Client {
    pub(super) fn new(repo: &str, revision: &str) -> Result<Self, Fault> {
        let endpoint =
            Url::parse(&environment::endpoint()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        Ok(Self {
            endpoint: endpoint.ok_or("HF_ENDPOINT is not an http or https URL")?,
            repo: repo.into(),
            revision: revision.into(),
            token: environment::token(),
        })
    }

    /// All the model's files, or `None` from a mirror that serves files and no lists.
    pub(super) fn files(&self) -> Result<Option<Files>, Fault> {
        #[derive(Deserialize)]
        struct Info {
            sha: String,
            siblings: Vec<Sibling>,
        }
        #[derive(Deserialize)]
        struct Sibling {
            rfilename: String,
        }
        let ask = || match self.follow("GET", self.url("api/models", "revision", "")) {
            Ok(mut answers) => Ok(answers.pop().map_or(Ok(Vec::new()), read_listing)),
            // Asking for the files will show whether it is the model that is denied.
            Err(failure) if failure.is_refusal => Ok(Ok(Vec::new())),
            Err(failure) => Err(failure.reason),
        };
        let body =
            retry_broken_body(ask)?.map_err(|error| format!("the list of files broke off: {error}"))?;
        let info = serde_json::from_slice(&body);
        let info = info.ok().filter(|info: &Info| is_plain(&info.sha));
        Ok(info.map(|info| (info.sha, info.siblings.into_iter().map(|file| file.rfilename).collect())))
    }

    /// Those of `names` that the model has, by asking for each. `None` if it has none.
    pub(super) fn files_among<'a>(
        &self,
        names: impl Iterator<Item = &'a str>,
    ) -> Result<Option<Files>, Fault> {
        let mut found = None;
        for name in names {
            if let Some(Version { commit, .. }) = self.version(name)? {
                found.get_or_insert((commit, Vec::new())).1.push(name.to_owned());
            }
        }
        Ok(found)
    }

    /// `None` if there is no such file. It asks with HEAD, since caching mirrors leave these headers off a GET.
    pub(super) fn version(&self, file: &str) -> Result<Option<Version>, Fault> {
        let answers = self.follow("HEAD", self.url("", "resolve", file)).map_err(|failure| failure.reason)?;
        let Some(last) = answers.last() else { return Ok(None) };
        let usable = |name: &str, value: Option<&str>| {
            let value = value.map(|value| value.trim_start_matches("W/").trim_matches('"'));
            (value.filter(|value| is_plain(value)).map(String::from))
                .ok_or_else(|| format!("the answer has no usable {name}; is HF_ENDPOINT a hub?"))
        };
        // The length of a redirect is not the file's.
        let length = last.header("content-length").filter(|_| last.status() < 300);
        Ok(Some(Version {
            size: last.header("x-linked-size").or(length).and_then(|size| size.parse().ok()),
            commit: usable(
                "x-repo-commit",
                answers.iter().find_map(|answer| answer.header("x-repo-commit")),
            )?,
            etag: usable("etag", last.header("x-linked-etag").or(last.header("etag")))?,
        }))
    }

    pub(super) fn content(&self, file: &str) -> Result<impl Read + use<>, Fault> {
        let answer =
            self.follow("GET", self.url("", "resolve", file)).map_err(|failure| failure.reason)?.pop();
        Ok(answer.ok_or("it went away during the download")?.into_reader())
    }

    /// `ENDPOINT/before/REPO/verb/REVISION/file`. A slash in the revision is escaped.
    fn url(&self, before: &str, verb: &str, file: &str) -> Url {
        let mut url = self.endpoint.clone();
        let parts = before
            .split('/')
            .chain(self.repo.split('/'))
            .chain([verb, &self.revision])
            .chain(file.split('/'));
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(parts.filter(|part| !part.is_empty()));
        }
        url
    }

    /// The answer at each step of the redirects, or none at all for "not found".
    fn follow(&self, method: &str, mut url: Url) -> Result<Vec<Response>, Failure> {
        let mut answers = Vec::new();
        for _ in 0..MAX_REDIRECTS {
            let Some(answer) = self.request(method, &url)? else { return Ok(Vec::new()) };
            // A large file's redirect says which file it is, and leads only to its content.
            let is_final = answer.status() < 300 || method == "HEAD" && answer.has("x-linked-etag");
            let next = answer.header("location").and_then(|to| url.join(to).ok());
            answers.push(answer);
            if is_final {
                return Ok(answers);
            }
            url = next.ok_or("the hub answered with a redirect to nowhere")?;
        }
        Err(format!("the hub redirected more than {MAX_REDIRECTS} times").into())
    }

    /// One answer, or `None` for "not found". What may soon pass is tried again.
    fn request(&self, method: &str, url: &Url) -> Result<Option<Response>, Failure> {
        let mut agent = AgentBuilder::new()
            .redirects(0)
            .timeout_connect(Duration::from_secs(30))
            .timeout_read(Duration::from_secs(300));
        let proxy = environment::proxy(url);
        if let Some(proxy) = &proxy {
            // The address may hold a password, so it isn't quoted.
            agent = agent.proxy(
                Proxy::new(&proxy.address).map_err(|_| "the proxy variable is not a proxy's address")?,
            );
        }
        let mut request = agent.build().request_url(method, url).set("Accept-Encoding", "identity");
        // ureq logs in only when it asks for a tunnel, which is for https.
        if let Some(login) = proxy.and_then(|proxy| proxy.login).filter(|_| url.scheme() == "http") {
            request = request.set("Proxy-Authorization", &format!("Basic {}", BASE64_STANDARD.encode(login)));
        }
        // The token is for the endpoint alone: its scheme, its host and its port.
        if let Some(token) = self.token.as_ref().filter(|_| url.origin() == self.endpoint.origin()) {
            request = request.set("Authorization", &format!("Bearer {token}"));
        }
        let mut waits = WAITS.into_iter();
        loop {
            let error = match request.clone().call() {
                Ok(answer) => return Ok(Some(answer)),
                Err(error) => error,
            };
            match waits.next().and_then(|usual| seconds_to_wait(&error, usual)) {
                Some(seconds) => std::thread::sleep(Duration::from_secs(seconds)),
                None => {
                    let is_refusal = matches!(error, ureq::Error::Status(400 | 401 | 403 | 405 | 501, _));
                    return self
                        .explain(error)
                        .map_or(Ok(None), |reason| Err(Failure { reason, is_refusal }));
                }
            }
        }
    }

    /// Why a request failed, or `None` if it only found no such file.
    fn explain(&self, error: ureq::Error) -> Option<Fault> {
        let (status, answer) = match error {
            ureq::Error::Status(status, answer) => (status, answer),
            // This error would quote the header, token and all.
            _ if error.kind() == ErrorKind::BadHeader => {
                return Some("a header is not valid; check HF_TOKEN".into());
            }
            _ => {
                return Some(format!(
                    "the hub can't be reached ({error}); HF_HUB_OFFLINE=1 uses what is cached"
                ));
            }
        };
        Some(match (status, answer.header("x-error-code")) {
            (_, Some("RevisionNotFound")) => format!("the model has no revision `{}`", self.revision),
            (401 | 403, _) | (_, Some("RepoNotFound" | "GatedRepo")) => format!(
                "the hub answered {status}: there is no such model, or it is private or gated; \
                 for those, accept its terms and set HF_TOKEN to a token that has access"
            ),
            (404, _) => return None,
            (429, _) => "the hub answered 429: too many requests; try again later".into(),
            _ => format!("the hub answered {status}"),
        })
    }
}

/// Asks again while the body of the answer arrives broken, which is the inner error. Other failures have had their
/// retries, or are the disk's.
pub(super) fn retry_broken_body<T>(
    mut ask: impl FnMut() -> Result<io::Result<T>, Fault>,
) -> Result<io::Result<T>, Fault> {
    use io::ErrorKind::{PermissionDenied, QuotaExceeded, ReadOnlyFilesystem, StorageFull};
    let is_local = |kind| matches!(kind, PermissionDenied | QuotaExceeded | ReadOnlyFilesystem | StorageFull);
    for wait in BODY_WAITS {
        match ask()? {
            Err(error) if !is_local(error.kind()) => std::thread::sleep(Duration::from_millis(wait)),
            outcome => return Ok(outcome),
        }
    }
    ask()
}

fn read_listing(answer: Response) -> io::Result<Vec<u8>> {
    let mut body = Vec::new();
    answer.into_reader().take(MAX_LISTING_BYTES).read_to_end(&mut body)?;
    Ok(body)
}

/// How long to wait before trying again, or `None` if that wouldn't help.
fn seconds_to_wait(error: &ureq::Error, usual: u64) -> Option<u64> {
    match error {
        ureq::Error::Status(status @ (408 | 429 | 500 | 502..=504), answer) => {
            // As in `"resolvers";r=0;t=55`.
            let limit = answer.header("ratelimit").filter(|_| *status == 429);
            let reset =
                limit.and_then(|limit| limit.split(';').find_map(|field| field.trim().strip_prefix("t=")));
            let asked = answer.header("retry-after").or(reset).and_then(|seconds| seconds.parse().ok());
            Some(asked.unwrap_or(usual)).filter(|&seconds| seconds <= LONGEST_WAIT)
        }
        // A connection that broke, and not one that could never be made.
        _ => (error.kind() == ErrorKind::Io).then_some(usual),
    }
}
