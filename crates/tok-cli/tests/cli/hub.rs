//! Hub ids, against a mock of the hub on the loopback address.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::{Folder, command};

const VOCAB: &str = "[UNK]\ntoken\n##ize\n[CLS]\n[SEP]\n";

struct Hub {
    address: String,
    requests: Arc<AtomicUsize>,
    home: Folder,
}

impl Hub {
    /// It has `owner/whole`, `owner/cut`, whose download breaks off, `owner/gated`, and `owner/page`, whose file is
    /// a web page.
    fn start() -> Self {
        let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
        let (address, count) = (format!("http://{}", listener.local_addr().unwrap()), Arc::clone(&requests));
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                count.fetch_add(1, Ordering::Relaxed);
                let lines: Vec<String> = BufReader::new(&stream)
                    .lines()
                    .map_while(Result::ok)
                    .take_while(|line| !line.is_empty())
                    .collect();
                let (status, body) = match lines[0].split([' ', '/']).collect::<Vec<_>>()[..] {
                    [_, _, _, "gated", ..] => (403, ""),
                    [_, _, _, "whole", _, _, "tokenizer_config.json", ..] => (200, "{}"),
                    [_, _, _, "whole" | "cut", _, _, "vocab.txt", ..] => (200, VOCAB),
                    [_, _, _, "page", _, _, "vocab.txt", ..] => (200, "<!DOCTYPE html>"),
                    _ => (404, ""),
                };
                let sent = if lines[0].starts_with("HEAD") {
                    ""
                } else if lines[0].contains("/cut/") {
                    &body[..body.len() / 2]
                } else {
                    body
                };
                let len = body.len();
                let _ = write!(
                    stream,
                    "HTTP/1.1 {status} X\r\ncontent-length: {len}\r\netag: \"e{len}\"\r\nx-repo-commit: c0\r\nconnection: close\r\n\r\n{sent}"
                );
            }
        });
        Self { address, requests, home: Folder::new() }
    }

    /// What `tok encode` prints, to either stream.
    fn encode(&self, model: &str, offline: &str) -> String {
        let mut tok = command(&["encode", "-t", model, "--text", "Tokenize"]);
        tok.env_clear()
            .env("HF_ENDPOINT", &self.address)
            .env("HF_HOME", self.home.path(""))
            .env("HF_HUB_OFFLINE", offline);
        let output = tok.output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }
}

#[test]
fn a_model_is_downloaded_once() {
    let hub = Hub::start();
    assert!(hub.encode("owner/whole", "1").contains("HF_HUB_OFFLINE is set"));
    assert_eq!(hub.requests.load(Ordering::Relaxed), 0);
    assert_eq!(hub.encode("owner/whole", "0"), "3 1 2 4\n");

    let requests = hub.requests.load(Ordering::Relaxed);
    assert_eq!([hub.encode("owner/whole", "0"), hub.encode("owner/whole", "1")], ["3 1 2 4\n"; 2]);
    assert_eq!(hub.requests.load(Ordering::Relaxed), requests);
    assert_eq!(
        std::fs::read_to_string(hub.home.path("hub/models--owner--whole/snapshots/c0/vocab.txt")).unwrap(),
        VOCAB
    );
}

#[test]
fn each_failure_is_named() {
    let hub = Hub::start();
    assert!(hub.encode("owner/missing", "0").contains("no such model"));
    assert!(hub.encode("owner/gated", "0").contains("HF_TOKEN"));
    assert!(hub.encode("owner/cut", "0").contains("cut short"));
    assert!(hub.encode("owner/cut", "1").contains("not in the cache"));
    assert!(hub.encode("owner/page", "0").contains("HTML page"));
}
