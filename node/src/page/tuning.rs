//! A page's timeouts and limits.

use std::time::Duration;

use neighbourcast_shared::bucket::Bucket;

/// WebRTC connections at once. A browser allows 500, and counts closed ones until it has collected them.
pub const MAX_MEETINGS: usize = 200;
/// New WebRTC connections, in all. The rate keeps those that await collection few.
pub const MEETINGS: Bucket = Bucket::new(2.0, 200.0);
/// New ones with one other page, since the last that opened. Two with no path between them try once a minute.
pub const MEETINGS_WITH_ONE: Bucket = Bucket::new(1.0 / 60.0, 3.0);
/// The other pages whose failures are remembered.
pub const MAX_REMEMBERED: usize = 1024;
/// How long a WebRTC connection may take to open, with a TURN server to ask.
pub const MEETING_TIMEOUT: Duration = Duration::from_secs(10);
/// The ICE candidates that are sent for one connection, and that are taken.
pub const MAX_CANDIDATES: usize = 32;

/// The bytes of IP, UDP, DTLS and SCTP around a packet. TCP, TLS and WebSocket take about as many.
pub const HEADERS: u64 = 93;
/// The bytes that one end uploads to open a WebRTC connection, with its signals.
pub const HANDSHAKE: u64 = 4500;
/// The most bytes in a packet of several frames. It is not split on any path.
pub const PACKET_ROOM: usize = 1150;
