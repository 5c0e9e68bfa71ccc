//! A core that does as the test says, and keeps what it is told.

use std::{collections::VecDeque, net::SocketAddr, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    quic::{Driver, Identity, Limits, Socket},
    time::Time,
    transport::{Binding, Cause, Input, LinkId, Output, Protocol},
};

#[derive(Default)]
pub struct Script {
    inputs: VecDeque<Input>,
    outputs: VecDeque<Output>,
    dials: u64,
    pub alarm: Option<Time>,
}

impl Protocol for Script {
    fn handle(&mut self, _: Time, input: Input) {
        self.inputs.push_back(input);
    }

    fn handle_timeout(&mut self, now: Time) {
        self.alarm.take_if(|due| *due <= now);
    }

    fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    fn poll_timeout(&self) -> Option<Time> {
        self.alarm
    }
}

pub fn socket_at(addr: &str, identity: &Identity) -> Socket {
    Socket::bind(addr.parse().unwrap(), identity, Limits::PEER).unwrap()
}

pub fn socket() -> Socket {
    socket_at("127.0.0.1:0", &Identity::generate())
}

/// One end of a link, as `Connected` told of it.
pub struct End {
    pub link: LinkId,
    pub id: PeerId,
    pub addr: SocketAddr,
    pub binding: Binding,
}

pub struct Probe(pub Driver<Script>);

impl Probe {
    pub fn on(socket: Socket) -> Self {
        Self(socket.drive(|_| Script::default()))
    }

    pub fn order(&self, outputs: impl IntoIterator<Item = Output>) {
        self.0.with(|script, _| script.outputs.extend(outputs));
    }

    pub fn dial(&self, addr: SocketAddr, expect: Option<PeerId>) {
        self.0.with(|script, _| {
            script.dials += 1;
            let link = LinkId::dialled(script.dials);
            script.outputs.push_back(Output::Dial { link, addr, expect });
        });
    }

    /// Dials, and gives this end and the other.
    pub async fn link_to(&self, other: &Self) -> (End, End) {
        self.dial(other.0.local_addr(), None);
        (self.connected().await, other.connected().await)
    }

    pub async fn next_with_paths(&self) -> Input {
        let next = self.0.until(|script, _| script.inputs.pop_front());
        tokio::time::timeout(Duration::from_secs(30), next).await.expect("no input came").unwrap()
    }

    pub async fn next(&self) -> Input {
        loop {
            match self.next_with_paths().await {
                Input::Path { .. } => {}
                input => return input,
            }
        }
    }

    pub async fn connected(&self) -> End {
        match self.next().await {
            Input::Connected { link, id, addr, binding, .. } => End { link, id, addr, binding },
            other => panic!("{other:?}"),
        }
    }

    pub async fn closed(&self) -> Cause {
        match self.next().await {
            Input::Closed(_, cause) => cause,
            other => panic!("{other:?}"),
        }
    }

    pub fn has_heard_nothing(&self) -> bool {
        self.0.with(|script, _| script.inputs.is_empty())
    }
}
