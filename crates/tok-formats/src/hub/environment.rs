//! The environment variables that huggingface_hub and its HTTP library read, with their older names.

use std::path::PathBuf;

use url::Url;

/// The first of these variables that has a value.
fn variable(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

fn is_on(names: &[&str]) -> bool {
    variable(names)
        .is_some_and(|value| matches!(value.to_ascii_lowercase().as_str(), "1" | "on" | "yes" | "true"))
}

/// A path, with `~`, `$NAME` and `${NAME}` expanded. No shell has done so if it was set in a Dockerfile.
fn path(names: &[&str]) -> Option<PathBuf> {
    let value = variable(names)?;
    let mut parts = value.split('$');
    let mut expanded = parts.next()?.to_owned();
    for part in parts {
        let name_end = part.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(part.len());
        let braced = part.strip_prefix('{').and_then(|part| part.split_once('}'));
        let (name, rest) = braced.unwrap_or(part.split_at(name_end));
        expanded += &std::env::var(name).map_or_else(|_| format!("${part}"), |value| value + rest);
    }
    let path = PathBuf::from(expanded);
    Some(path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest))).unwrap_or(path))
}

fn home() -> Option<PathBuf> {
    let caches = || path(&["XDG_CACHE_HOME"]).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    path(&["HF_HOME"]).or_else(|| Some(caches()?.join("huggingface")))
}

pub(super) fn cache() -> Option<PathBuf> {
    path(&["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"]).or_else(|| Some(home()?.join("hub")))
}

pub(super) fn endpoint() -> String {
    variable(&["HF_ENDPOINT"]).unwrap_or_else(|| "https://huggingface.co".into())
}

pub(super) fn is_offline() -> bool {
    is_on(&["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"])
}

pub(super) fn disables_links() -> bool {
    is_on(&["HF_HUB_DISABLE_SYMLINKS"])
}

pub(super) fn token() -> Option<String> {
    if is_on(&["HF_HUB_DISABLE_IMPLICIT_TOKEN"]) {
        return None;
    }
    let clean = |token: &str| Some(token.trim().replace(['\r', '\n'], "")).filter(|token| !token.is_empty());
    variable(&["HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"]).and_then(|token| clean(&token)).or_else(|| {
        let file = path(&["HF_TOKEN_PATH"]).or_else(|| Some(home()?.join("token")))?;
        clean(&crate::place::Place::around(&file).read_text(&file).ok()?)
    })
}

pub(super) struct Proxy {
    /// With the login in it as it is, since ureq undoes no escapes.
    pub(super) address: String,
    /// `user:password`.
    pub(super) login: Option<String>,
}

impl Proxy {
    fn parse(address: &str) -> Self {
        let (scheme, rest) = address.split_once("://").unwrap_or(("http", address));
        let Some((escaped, server)) = rest.rsplit_once('@') else {
            return Self { address: address.to_owned(), login: None };
        };
        let mut login = percent_encoding::percent_decode_str(escaped).decode_utf8_lossy().into_owned();
        if !escaped.contains(':') {
            login.push(':');
        }
        Self { address: format!("{scheme}://{login}@{server}"), login: Some(login) }
    }
}

/// The proxy through which `url` is reached.
pub(super) fn proxy(url: &Url) -> Option<Proxy> {
    let own =
        if url.scheme() == "https" { ["https_proxy", "HTTPS_PROXY"] } else { ["http_proxy", "HTTP_PROXY"] };
    let exempt = variable(&["no_proxy", "NO_PROXY"]).unwrap_or_default();
    variable(&own)
        .or_else(|| variable(&["all_proxy", "ALL_PROXY"]))
        .filter(|_| !exempt.split(',').any(|entry| covers(entry.trim(), url)))
        .map(|address| Proxy::parse(&address))
}

/// Whether an entry of `NO_PROXY`, which is `*` or a domain with an optional port, covers `url`.
fn covers(entry: &str, url: &Url) -> bool {
    let (host, port) = (url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default());
    let domain = entry.trim_start_matches("*.").trim_start_matches('.').to_ascii_lowercase();
    let spellings = [host.trim_matches(['[', ']']).to_owned(), host.to_owned(), format!("{host}:{port}")];
    entry == "*" || spellings.iter().any(|host| *host == domain || host.ends_with(&format!(".{domain}")))
}
