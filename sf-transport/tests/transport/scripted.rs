//! A loopback server that sends the bytes it was given, one reply to each connection.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sf_auth::AccessToken;
use sf_transport::{Client, ClientOptions, Policy};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::task::AbortOnDropHandle;

pub const TOKEN: &str = "00D000000000001!marker-token";
pub const EMPTY_PAGE: &str = r#"{"totalSize":0,"done":true,"records":[]}"#;
pub const JOB_ID: &str = "750000000000001AAA";

/// The default policy without its waits.
pub fn quick() -> Policy {
    Policy { backoff: Duration::ZERO, poll_interval: Duration::from_millis(1), ..Policy::default() }
}

#[derive(Clone, Default)]
pub struct Answer {
    status: u16,
    headers: String,
    body: Vec<u8>,
    /// Bytes that are promised and never sent.
    withheld: usize,
    stalls: bool,
}

pub fn answer(status: u16, body: impl Into<Vec<u8>>) -> Answer {
    Answer { status, body: body.into(), ..Answer::default() }
}

pub fn refusal(status: u16, code: &str, message: &str) -> Answer {
    answer(status, serde_json::json!([{"errorCode": code, "message": message}]).to_string())
}

/// The connection closes once the request has been read.
pub fn hang_up() -> Answer {
    Answer::default()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

impl Answer {
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn gzipped(self) -> Self {
        Self { body: gzip(&self.body), ..self }.header("Content-Encoding", "gzip")
    }

    pub fn broken_after(mut self, bytes: usize) -> Self {
        self.withheld = self.body.split_off(bytes).len();
        self
    }

    pub fn stalled_after(self, bytes: usize) -> Self {
        Self { stalls: true, ..self.broken_after(bytes) }
    }
}

pub struct Scripted {
    pub url: String,
    requests: Arc<Mutex<Vec<String>>>,
    _server: AbortOnDropHandle<()>,
}

impl Scripted {
    /// The last answer repeats.
    pub async fn start(answers: impl IntoIterator<Item = Answer>) -> Self {
        let mut answers: VecDeque<Answer> = answers.into_iter().collect();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = requests.clone();
        let server = tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                let answer =
                    if answers.len() > 1 { answers.pop_front() } else { answers.front().cloned() };
                tokio::spawn(serve(socket, answer.unwrap(), log.clone()));
            }
        });
        Self { url, requests, _server: AbortOnDropHandle::new(server) }
    }

    pub fn client_with(&self, options: ClientOptions) -> Client {
        let token = AccessToken::new(TOKEN, &self.url).unwrap();
        Client::new(Arc::new(token), options).unwrap().with_policy(quick())
    }

    pub fn client(&self) -> Client {
        self.client_with(ClientOptions { allow_writes: true, ..ClientOptions::default() })
    }

    /// Each request as it came, head and body.
    pub fn requests(&self) -> Vec<String> {
        self.requests.lock().unwrap().clone()
    }

    /// The path and query of each request.
    pub fn targets(&self) -> Vec<String> {
        self.requests()
            .iter()
            .map(|request| request.split(' ').nth(1).unwrap().to_owned())
            .collect()
    }
}

async fn serve(
    socket: TcpStream,
    answer: Answer,
    log: Arc<Mutex<Vec<String>>>,
) -> std::io::Result<()> {
    let (mut socket, mut request) = (BufReader::new(socket), String::new());
    while socket.read_line(&mut request).await? > 2 {}
    let length =
        request.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    (&mut socket).take(length.unwrap_or(0)).read_to_string(&mut request).await?;
    log.lock().unwrap().push(request);
    if answer.status == 0 {
        return Ok(());
    }
    let (status, headers, length) =
        (answer.status, answer.headers, answer.body.len() + answer.withheld);
    let head = format!(
        "HTTP/1.1 {status} X\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
    );
    socket.write_all(&[head.as_bytes(), &answer.body].concat()).await?;
    if answer.stalls {
        socket.read_u8().await?;
    }
    Ok(())
}
