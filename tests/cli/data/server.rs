//! A web server on the loopback interface that answers each request as it is told.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

pub enum Answer {
    /// These bytes, and then the connection is closed.
    Whole(Vec<u8>),
    /// These bytes, and then silence until the client leaves.
    Stalled(Vec<u8>),
}

/// A response whose header promises `length` bytes.
pub fn promising(length: usize, body: &[u8]) -> Vec<u8> {
    [format!("HTTP/1.1 200 OK\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n").as_bytes(), body].concat()
}

pub fn file(body: &[u8]) -> Answer {
    Answer::Whole(promising(body.len(), body))
}

pub fn status(line: &str) -> Answer {
    Answer::Whole(format!("HTTP/1.1 {line}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n").into())
}

/// Gives the answers in turn, and returns the address. The port stays taken until the tests end.
pub fn serve(answers: Vec<Answer>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/file", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut answers = answers.into_iter();
        for mut client in listener.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
            let answer = answers.next().unwrap_or_else(|| status("410 Gone"));
            let (Answer::Whole(bytes) | Answer::Stalled(bytes)) = &answer;
            let _ = client.write_all(bytes);
            if matches!(answer, Answer::Stalled(_)) {
                let _ = client.read(&mut [0]);
            }
        }
    });
    url
}
