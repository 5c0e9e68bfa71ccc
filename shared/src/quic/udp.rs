//! UDP datagrams in and out, through quinn's socket layer.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    io::{self, IoSliceMut},
    net::SocketAddr,
    task::{Context, Poll},
    time::{Duration, Instant},
};

use bytes::BytesMut;
use quinn::udp::{self, RecvMeta, UdpSocketState};
use quinn_proto::{EcnCodepoint, Transmit};
use tokio::{io::Interest, net::UdpSocket};

use super::{Tally, canonical};

/// Datagrams read in one system call.
const BATCH: usize = if udp::BATCH_SIZE < 8 { udp::BATCH_SIZE } else { 8 };
/// The kernel may hand over many datagrams from one sender as one of this size.
const SLOT: usize = 64 * 1024;
/// The most datagrams that a shaper holds back.
const MAX_HELD: usize = 16 * 1024;

thread_local! {
    /// Shared by the sockets of a thread, of which a swarm has hundreds.
    static SLOTS: RefCell<Vec<u8>> = RefCell::new(vec![0; BATCH * SLOT]);
}

pub(super) type Shaper = Box<dyn FnMut(SocketAddr, usize) -> Option<Duration> + Send>;

/// A datagram as it arrived.
pub(super) struct Arrival {
    pub meta: RecvMeta,
    pub data: BytesMut,
}

impl Arrival {
    pub fn ecn(&self) -> Option<EcnCodepoint> {
        self.meta.ecn.and_then(|ecn| EcnCodepoint::from_bits(ecn as u8))
    }
}

pub(super) struct Udp {
    socket: UdpSocket,
    state: UdpSocketState,
    shaper: Option<Shaper>,
    held: BTreeMap<(Instant, u64), (Transmit, Vec<u8>)>,
    pub sent: Tally,
    pub received: Tally,
}

impl Udp {
    pub fn new(
        socket: std::net::UdpSocket,
        state: UdpSocketState,
        shaper: Option<Shaper>,
    ) -> io::Result<Self> {
        let (socket, none) = (UdpSocket::from_std(socket)?, Tally::default());
        Ok(Self { socket, state, shaper, held: BTreeMap::new(), sent: none, received: none })
    }

    /// Reads one batch. It is pending once the socket is empty.
    pub fn poll_receive(&mut self, cx: &mut Context<'_>, into: &mut Vec<Arrival>) -> Poll<()> {
        if !matches!(self.socket.poll_recv_ready(cx), Poll::Ready(Ok(()))) {
            return Poll::Pending;
        }
        SLOTS.with_borrow_mut(|slots| {
            let mut chunks = slots.chunks_mut(SLOT);
            let mut slots: [_; BATCH] =
                std::array::from_fn(|_| IoSliceMut::new(chunks.next().unwrap_or_default()));
            let (mut metas, mut count) = ([RecvMeta::default(); BATCH], 0);
            // Other errors tell of an earlier datagram's fate, which QUIC finds out for itself.
            let _ = self.socket.try_io(Interest::READABLE, || {
                count = self.state.recv((&self.socket).into(), &mut slots, &mut metas)?;
                // A short batch emptied the socket. Saying so saves the call that would find it out.
                if count < BATCH { Err(io::ErrorKind::WouldBlock.into()) } else { Ok(()) }
            });
            for (&meta, slot) in metas.iter().zip(&slots).take(count) {
                for data in slot[..meta.len].chunks(meta.stride.max(1)) {
                    self.received.add(data.len());
                    into.push(Arrival { meta, data: data.into() });
                }
            }
        });
        Poll::Ready(())
    }

    /// Sends a datagram. One that finds the socket's buffer full is lost, as at any router.
    pub fn send(&mut self, now: Instant, transmit: Transmit, buffer: &[u8]) -> io::Result<()> {
        let data = &buffer[..transmit.size];
        self.sent.add(data.len());
        let Some(shaper) = &mut self.shaper else { return self.put(&transmit, data) };
        match shaper(canonical(transmit.destination), data.len()) {
            Some(Duration::ZERO) => return self.put(&transmit, data),
            Some(delay) if self.held.len() < MAX_HELD => {
                self.held.insert((now + delay, self.sent.count), (transmit, data.into()));
            }
            _ => {}
        }
        Ok(())
    }

    /// Sends what the shaper held back until now. Gives the time of the next.
    pub fn release(&mut self, now: Instant) -> Option<Instant> {
        while let Some(due) = self.held.first_entry().filter(|first| first.key().0 <= now) {
            let (transmit, data) = due.remove();
            let _ = self.put(&transmit, &data);
        }
        self.held.first_key_value().map(|(&(due, _), _)| due)
    }

    fn put(&self, transmit: &Transmit, contents: &[u8]) -> io::Result<()> {
        let transmit = udp::Transmit {
            destination: transmit.destination,
            // Marks would be counted back in every acknowledgement, which costs more than they tell.
            ecn: None,
            contents,
            segment_size: None,
            src_ip: transmit.src_ip,
        };
        self.state.try_send((&self.socket).into(), &transmit)
    }
}
