//! Reading a tracker's HTTP port.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use crate::support::{PATIENCE, Tracker};

pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

/// Sends one request with no body, such as `GET /metrics`.
pub fn request(addr: &str, line: &str) -> std::io::Result<Reply> {
    send(addr, line, "")
}

pub fn send(addr: &str, line: &str, body: &str) -> std::io::Result<Reply> {
    let mut stream = TcpStream::connect(addr)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(
        format!("{line} HTTP/1.1\r\nHost: {addr}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes(),
    )?;
    let mut text = String::new();
    stream.read_to_string(&mut text)?;
    let (head, body) = text.split_once("\r\n\r\n").ok_or(std::io::ErrorKind::UnexpectedEof)?;
    Ok(Reply { status: head[9..12].parse().unwrap(), head: head.into(), body: body.into() })
}

impl Tracker {
    pub fn http(&self) -> &str {
        self.listening["http"].as_str().expect("the tracker was started with --http")
    }

    pub fn get(&self, path: &str) -> Reply {
        request(self.http(), &format!("GET {path}")).unwrap()
    }

    /// What the map page would draw now.
    pub fn frame(&self) -> serde_json::Value {
        serde_json::from_str(&self.get("/map/frame").body).unwrap()
    }

    /// The sum of a metric over all of its labels.
    pub fn metric(&self, name: &str) -> u64 {
        samples(&self.get("/metrics").body, name).iter().sum()
    }
}

/// A metric's value for each of its labels, from the text of `/metrics`.
pub fn samples(text: &str, name: &str) -> Vec<u64> {
    let name = format!("neighbourcast_{name}");
    let lines = text.lines().filter(|line| line.split(['{', ' ']).next() == Some(&name));
    let values =
        Vec::from_iter(lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap()));
    assert!(!values.is_empty(), "no {name} in {text}");
    values
}

/// For `within`: whether a figure has the value wanted.
pub fn equal<T: PartialEq + std::fmt::Debug>(
    what: &str,
    found: T,
    wanted: T,
) -> Result<(), String> {
    if found == wanted { Ok(()) } else { Err(format!("{what}: {found:?}, not {wanted:?}")) }
}
