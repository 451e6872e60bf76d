//! Hub ids, against a mock of the hub on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::{Folder, command};

const VOCAB: &str = "[UNK]\ntoken\n##ize\n[CLS]\n[SEP]\n";
const IDS: &str = "3 1 2 4\n";
const MODEL: [(&str, &str); 2] = [("tokenizer_config.json", "{}"), ("vocab.txt", VOCAB)];

/// A status, the headers beyond the usual ones, and a body.
type Answer = (u16, String, String);

fn status(status: u16, headers: &str) -> Answer {
    (status, headers.into(), String::new())
}

/// What the hub answers for a model with these files.
fn serve(files: &[(&str, &str)], path: &str) -> Answer {
    if path.contains("/api/models/") {
        let siblings: Vec<_> = files.iter().map(|(name, _)| serde_json::json!({"rfilename": name})).collect();
        return (200, String::new(), serde_json::json!({"sha": "c0", "siblings": siblings}).to_string());
    }
    match files.iter().find(|(name, _)| path.ends_with(&format!("/{name}"))) {
        Some((_, body)) => {
            (200, format!("etag: \"e{}\"\r\nx-repo-commit: c0\r\n", body.len()), (*body).into())
        }
        None => status(404, "x-error-code: EntryNotFound\r\nx-repo-commit: c0\r\n"),
    }
}

struct Hub {
    address: String,
    /// The head of each request.
    requests: Arc<Mutex<Vec<String>>>,
    home: Folder,
}

impl Hub {
    /// `answer` gets a request's path and its whole head. A body breaks off at a `|`, if it has one.
    fn start(mut answer: impl FnMut(&str, &str) -> Answer + Send + 'static) -> Self {
        let (listener, requests) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::new(Vec::new())));
        let (address, log) = (format!("http://{}", listener.local_addr().unwrap()), Arc::clone(&requests));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
                let (status, headers, body) = answer(head.split(' ').nth(1).unwrap(), &head);
                let len = body.len();
                let sent = if head.starts_with("HEAD") { "" } else { body.split('|').next().unwrap() };
                log.lock().unwrap().push(head);
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\ncontent-length: {len}\r\n{headers}connection: close\r\n\r\n{sent}"
                );
            }
        });
        Self { address, requests, home: Folder::new() }
    }

    fn whole() -> Self {
        Self::start(|path, _| serve(&MODEL, path))
    }

    /// What `tok` prints, to either stream.
    fn run(&self, args: &[&str], variables: &[(&str, &str)]) -> String {
        let mut tok = command(args);
        tok.env_clear()
            .env("HF_ENDPOINT", &self.address)
            .env("HOME", self.home.path(""))
            .env("HF_HOME", "~/hf");
        let output = tok.envs(variables.iter().copied()).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    fn encode(&self, model: &str, variables: &[(&str, &str)]) -> String {
        self.run(&["encode", "-t", model, "--text", "Tokenize"], variables)
    }

    /// The requests since the last call.
    fn asked(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    /// A path in the cache of `owner/name`.
    fn cached(&self, path: &str) -> std::path::PathBuf {
        self.home.path(&format!("hf/hub/models--owner--name/{path}")).into()
    }

    fn plant(&self, path: &str, content: &str) {
        std::fs::create_dir_all(self.cached(path).parent().unwrap()).unwrap();
        std::fs::write(self.cached(path), content).unwrap();
    }
}

#[test]
fn a_model_is_downloaded_once_even_from_a_mirror_without_lists() {
    let mirror = |refusal| {
        Hub::start(
            move |path, _| if path.starts_with("/api") { status(refusal, "") } else { serve(&MODEL, path) },
        )
    };
    for hub in [Hub::whole(), mirror(404), mirror(403), mirror(501)] {
        assert!(hub.encode("owner/name", &[("TRANSFORMERS_OFFLINE", "1")]).contains("HF_HUB_OFFLINE is set"));
        assert!(hub.asked().is_empty());
        assert_eq!(hub.encode("owner/name", &[]), IDS);
        hub.asked();
        assert_eq!(
            [hub.encode("owner/name", &[]), hub.encode("owner/name", &[("HF_HUB_OFFLINE", "1")])],
            [IDS; 2]
        );
        assert!(hub.asked().is_empty());
        assert_eq!(std::fs::read_to_string(hub.cached("snapshots/c0/vocab.txt")).unwrap(), VOCAB);
        assert!(!hub.cached(".no_exist").exists());
    }
}

#[test]
fn each_failure_is_named() {
    let hub = Hub::start(|path, _| match path {
        _ if path.contains("/gated") => status(403, ""),
        _ if path.contains("/missing") => status(404, ""),
        _ if path.contains("/v9") => status(404, "x-error-code: RevisionNotFound\r\n"),
        _ if path.contains("/busy") => status(429, "retry-after: 0\r\n"),
        _ if path.contains("/loop") => status(302, &format!("location: {path}\r\n")),
        _ if path.contains("/page") => serve(&[("vocab.txt", "<!DOCTYPE html>")], path),
        _ => serve(&MODEL, path),
    });
    for (model, mention) in [
        ("owner/missing", "no such model"),
        ("missing", "built-in names"),
        ("owner/gated", "HF_TOKEN"),
        ("owner/name@v9", "no revision `v9`"),
        ("owner/name@../x", "@revision"),
        ("owner/busy", "too many requests"),
        ("owner/loop", "redirected"),
        ("owner/page", "HTML page"),
    ] {
        let message = hub.encode(model, &[]);
        assert!(message.contains(mention), "{model}: {message}");
    }
}

#[test]
fn a_token_without_access_leaves_no_trace() {
    for code in ["", "x-error-code: RepoNotFound\r\n"] {
        let hub =
            Hub::start(
                move |path, head| {
                    if head.contains("Bearer good") { serve(&MODEL, path) } else { status(404, code) }
                },
            );
        hub.plant("refs/main", "c0");
        assert!(hub.encode("owner/name", &[("HF_TOKEN", "bad")]).contains("no such model"));
        assert_eq!(std::fs::read_dir(hub.cached("")).unwrap().count(), 1);
        assert_eq!(hub.encode("owner/name", &[("HF_TOKEN", "good")]), IDS);
    }
}

#[test]
fn false_notes_of_absence_are_taken_back() {
    let hub = Hub::whole();
    hub.plant("refs/main", "c0");
    let notes = ["vocab.txt", "tokenizer.json"].map(|file| format!(".no_exist/c0/{file}"));
    notes.iter().for_each(|note| hub.plant(note, ""));
    assert_eq!(hub.encode("owner/name", &[]), IDS);
    assert_eq!(notes.map(|note| hub.cached(&note).exists()), [false, true]);
}

#[test]
fn another_clients_cache_is_used_when_the_hub_fails_unless_it_looks_partial() {
    let hub = Hub::start(|_, _| status(401, ""));
    hub.plant("refs/main", "c0");
    hub.plant("snapshots/c0/vocab.txt", VOCAB);
    assert!(hub.encode("owner/name", &[]).contains("401"));
    hub.plant("snapshots/c0/tokenizer_config.json", "{}");
    assert_eq!(hub.encode("owner/name", &[]), IDS);
}

#[test]
fn a_busy_hub_is_asked_again() {
    let mut statuses = [429, 503, 500].into_iter();
    let hub = Hub::start(move |path, _| {
        statuses.next().map_or_else(|| serve(&MODEL, path), |it| status(it, "retry-after: 0\r\n"))
    });
    assert_eq!(hub.encode("owner/name", &[]), IDS);
}

#[test]
fn redirects_are_followed_and_the_token_stays_with_the_endpoint() {
    let other = Hub::whole();
    let elsewhere = other.address.clone();
    let hub = Hub::start(move |path, head| {
        let own = head.lines().find_map(|line| line.strip_prefix("Host: ")).unwrap();
        match path.contains("/old/") {
            true => {
                status(307, &format!("location: http://{own}{}\r\n", path.replace("/old/", "/owner/name/")))
            }
            false => status(302, &format!("location: {elsewhere}{path}\r\n")),
        }
    });
    assert_eq!(hub.encode("old", &[("HUGGING_FACE_HUB_TOKEN", "secret")]), IDS);
    assert!(hub.asked().iter().all(|head| head.contains("Bearer secret")));
    assert!(!other.asked().concat().contains("secret"));
}

#[test]
fn a_revision_has_its_own_ref() {
    let hub = Hub::whole();
    assert_eq!(hub.encode("owner/name@refs/pr/1", &[]), IDS);
    assert!(hub.asked()[0].contains("/owner/name/revision/refs%2Fpr%2F1 "));
    assert_eq!(std::fs::read_to_string(hub.cached("refs/refs/pr/1")).unwrap(), "c0");
    assert!(!hub.cached("refs/main").exists());

    let commit = "a".repeat(40);
    assert_eq!(hub.encode(&format!("owner/name@{commit}"), &[]), IDS);
    assert!(hub.cached(&format!("snapshots/{commit}/vocab.txt")).exists());
}

#[test]
fn the_variables_mean_what_they_do_to_the_hubs_own_client() {
    let (hub, proxy) = (Hub::whole(), Hub::whole());
    std::fs::write(hub.home.path("key"), "filed\n").unwrap();
    let variables = [
        ("HF_TOKEN_PATH", "~/key"),
        ("HUGGINGFACE_HUB_CACHE", "${HOME}/older"),
        ("HTTP_PROXY", &*proxy.address),
        ("NO_PROXY", "localhost, 127.0.0.1"),
    ];
    assert_eq!(hub.encode("owner/name", &variables), IDS);
    assert!(hub.asked()[0].contains("Bearer filed") && proxy.asked().is_empty());
    assert!(std::fs::exists(hub.home.path("older/models--owner--name")).unwrap());

    assert_eq!(hub.encode("owner/other", &variables[..3]), IDS);
    assert!(hub.asked().is_empty() && !proxy.asked().is_empty());
}

#[test]
fn named_chat_templates_are_fetched() {
    let hub = Hub::start(|path, _| {
        serve(&[("vocab.txt", VOCAB), ("additional_chat_templates/tools.jinja", "x")], path)
    });
    assert_eq!(hub.encode("owner/name", &[]), IDS);
    assert!(hub.cached("snapshots/c0/additional_chat_templates/tools.jinja").exists());
}

/// What `git hash-object` gives for [`VOCAB`].
const VOCAB_ETAG: &str = "6f731b83a2c6d08b580d2dc491cfa328d3b1e0e9";

/// A hub that promises [`VOCAB`], and sends each of `bodies` in its place before it does.
fn sending(bodies: &'static [&'static str]) -> Hub {
    let mut bodies = bodies.iter();
    Hub::start(move |path, head| {
        if !path.ends_with("vocab.txt") {
            return serve(&MODEL, path);
        }
        let body = if head.starts_with("GET") { bodies.next().unwrap_or(&VOCAB) } else { &VOCAB };
        (200, format!("etag: \"{VOCAB_ETAG}\"\r\nx-repo-commit: c0\r\n"), (*body).into())
    })
}

#[test]
fn a_broken_body_is_asked_for_again() {
    // One that breaks off, one that ends early and says so, and one of the right size.
    let hub = sending(&["[UNK]\n|token\n", "[UNK]\ntoken\n", "[UNK]\n##ize\ntoken\n[CLS]\n[SEP]\n"]);
    assert_eq!(hub.encode("owner/name", &[]), IDS);
}

#[test]
fn a_body_that_stays_broken_never_enters_the_cache() {
    let hub = sending(&["[UNK]\ntoken\n"; 6]);
    let message = hub.encode("owner/name", &[]);
    assert!(message.contains("cut short at 12 of 30 bytes"), "{message}");
    assert!(!hub.cached("snapshots/c0/vocab.txt").exists());
    assert!(!hub.cached(&format!("blobs/{VOCAB_ETAG}")).exists());
    assert_eq!(hub.encode("owner/name", &[]), IDS);
}

#[test]
#[cfg(unix)]
fn a_damaged_file_in_the_cache_is_replaced() {
    let hub = sending(&[]);
    let blob = format!("blobs/{VOCAB_ETAG}");
    hub.plant("refs/main", "c0");
    hub.plant(&blob, "[UNK]\ntoken\n");
    hub.plant("snapshots/c0/tokenizer_config.json", "{}");
    std::os::unix::fs::symlink(format!("../../{blob}"), hub.cached("snapshots/c0/vocab.txt")).unwrap();
    assert!(hub.encode("owner/name", &[("HF_HUB_OFFLINE", "1")]).contains("error"));
    assert_eq!(hub.encode("owner/name", &[]), IDS);
    assert_eq!(std::fs::read_to_string(hub.cached(&blob)).unwrap(), VOCAB);
}

#[test]
fn links_can_be_turned_off() {
    let hub = Hub::whole();
    assert_eq!(hub.encode("owner/name", &[("HF_HUB_DISABLE_SYMLINKS", "1")]), IDS);
    assert!(hub.cached("snapshots/c0/vocab.txt").symlink_metadata().unwrap().is_file());
}

#[test]
fn a_proxys_login_is_unescaped() {
    let (hub, proxy) = (Hub::whole(), Hub::whole());
    let address = proxy.address.replace("://", "://user:p%40ss@");
    assert_eq!(hub.encode("owner/name", &[("HTTP_PROXY", &address)]), IDS);
    // `user:p@ss` in base64.
    assert!(proxy.asked()[0].contains("Basic dXNlcjpwQHNz"));
    // A tunnel is asked for, with the same login. The mock can't carry it.
    let refusing = Hub::start(|_, _| status(407, ""));
    let address = refusing.address.replace("://", "://user:p%40ss@");
    let endpoint = hub.address.replace("http", "https");
    hub.encode("owner/other", &[("HTTPS_PROXY", &address), ("HF_ENDPOINT", &endpoint)]);
    assert!(refusing.asked()[0].contains("dXNlcjpwQHNz"));
}
