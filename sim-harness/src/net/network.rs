//! The cores on their hosts, and the loop that runs them.

use std::{mem, net::SocketAddr, time::Duration};

use neighbourcast_shared::{
    id::PeerId,
    time::Time,
    transport::{Input, Output, Protocol},
};

use super::{
    Conditions, Node, Paths, Tap, Traffic,
    clock::Clock,
    fabric::Fabric,
    micros,
    state::{Event, Host, Phase},
};

/// About how many packets a paused host's socket buffer holds.
const SOCKET_BUFFER: usize = 256;

/// Whether a socket buffer is full. It takes a packet whole or not at all.
fn is_full(parked: &[Event]) -> bool {
    let within_packet = matches!(parked.last(), Some(Event::Frame { ends_packet: false, .. }));
    parked.len() >= SOCKET_BUFFER && !within_packet
}

/// Hosts that run cores of type `P`. Time moves only in [`Self::run_until`].
pub struct Network<P> {
    fabric: Fabric,
    cores: Vec<Option<P>>,
}

impl<P: Protocol> Network<P> {
    /// A network with no hosts. The seed decides the fate of every packet.
    pub fn new(seed: u64, conditions: Conditions) -> Self {
        Self { fabric: Fabric::new(seed, conditions), cores: Vec::new() }
    }

    /// The seed that it was made with.
    #[inline]
    pub fn seed(&self) -> u64 {
        self.fabric.paths.seed()
    }

    /// How many hosts there are.
    pub fn hosts(&self) -> usize {
        self.cores.len()
    }

    /// Adds a host on which nothing runs yet.
    pub fn add(&mut self, id: PeerId, is_tracker: bool) -> Node {
        self.fabric.paths.add(is_tracker);
        self.fabric.hosts.push(Host {
            clock: Clock::new(0, Time::START, 0),
            armed: u64::MAX,
            sent: 0,
            life: 0,
            paused: false,
            is_tracker,
            port: 4000,
            dialled: Vec::new(),
            accepted: 0,
            id,
            parked: Vec::new(),
        });
        self.cores.push(None);
        Node(self.cores.len() as u32 - 1)
    }

    /// Starts a process whose clock reads `now`, crashing any that still runs there.
    pub fn start(&mut self, node: Node, now: Time, core: P) {
        self.crash(node);
        let host = &mut self.fabric.hosts[node.index()];
        (host.life, host.clock) = (host.life + 1, Clock::new(self.fabric.now, now, 0));
        self.cores[node.index()] = Some(core);
        self.serve(node, false);
    }

    /// Ends a process without a word, and gives back its core.
    pub fn crash(&mut self, node: Node) -> Option<P> {
        let core = self.cores[node.index()].take()?;
        let host = &mut self.fabric.hosts[node.index()];
        (host.life, host.armed, host.dialled) = (host.life + 1, u64::MAX, Vec::new());
        self.resume(node);
        Some(core)
    }

    /// Freezes a process. Its clock goes on, and packets wait in its socket buffer.
    pub fn pause(&mut self, node: Node) {
        let host = &mut self.fabric.hosts[node.index()];
        host.paused = host.is_up();
    }

    /// Lets a paused process go on.
    pub fn resume(&mut self, node: Node) {
        let host = &mut self.fabric.hosts[node.index()];
        if mem::take(&mut host.paused) {
            host.armed = u64::MAX;
            for event in mem::take(&mut host.parked) {
                self.fabric.queue.push(self.fabric.now, event);
            }
            self.serve(node, false);
        }
    }

    /// Whether a process is paused.
    pub fn is_paused(&self, node: Node) -> bool {
        self.fabric.hosts[node.index()].paused
    }

    /// Puts a host's clock forward, and has it gain or lose this many parts in a million from now on.
    pub fn skew_clock(&mut self, node: Node, forward: Duration, parts_per_million: i32) {
        let (now, host) = (self.fabric.now, &mut self.fabric.hosts[node.index()]);
        host.clock = Clock::new(now, host.clock.read(now) + forward, parts_per_million);
        self.with(node, |_, _| ());
    }

    /// Gives a host another port, as a router may. Its links follow it.
    pub fn rebind(&mut self, node: Node) {
        self.fabric.hosts[node.index()].port += 1;
        self.fabric.change_paths(|other| other == node);
    }

    /// Changes the quality of every path.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        let before = self.fabric.paths.latency();
        self.fabric.paths.set_conditions(conditions);
        if before != self.fabric.paths.latency() {
            self.fabric.change_paths(|_| true);
        }
    }

    /// Partitions and cuts.
    pub fn paths(&mut self) -> &mut Paths {
        &mut self.fabric.paths
    }

    /// Shows every message to `tap` before it is sent. What it drops is gone, even if reliable.
    pub fn set_tap(&mut self, tap: Option<Tap>) {
        self.fabric.tap = tap;
    }

    /// Acts as if a host's core had put this out.
    pub fn emit(&mut self, node: Node, output: Output) {
        self.fabric.take_output(node, output);
        self.fabric.send_outbox();
    }

    /// Calls a running core with its own time, then sends what it put out.
    #[inline]
    pub fn with<R>(&mut self, node: Node, call: impl FnOnce(&mut P, Time) -> R) -> Option<R> {
        let host = &self.fabric.hosts[node.index()];
        let (now, paused) = (host.clock.read(self.fabric.now), host.paused);
        let result = call(self.cores[node.index()].as_mut()?, now);
        if !paused {
            self.serve(node, false);
        }
        Some(result)
    }

    /// A running core.
    pub fn core(&self, node: Node) -> Option<&P> {
        self.cores[node.index()].as_ref()
    }

    /// Where a host listens.
    pub fn addr(&self, node: Node) -> SocketAddr {
        self.fabric.addr(node)
    }

    /// The time since the network was made.
    pub fn now(&self) -> Duration {
        Duration::from_micros(self.fabric.now)
    }

    /// What all hosts have sent.
    pub fn traffic(&self) -> &Traffic {
        &self.fabric.traffic
    }

    /// The wire bytes that one host has sent.
    pub fn sent(&self, node: Node) -> u64 {
        self.fabric.hosts[node.index()].sent
    }

    /// How many links and dials each host has, by its index.
    pub fn links(&self) -> Vec<usize> {
        let mut links = vec![0; self.cores.len()];
        for end in self.fabric.connections.iter().flat_map(|connection| &connection.ends) {
            let in_use = matches!(end.phase, Phase::Open | Phase::Dialling);
            let current = end.life == self.fabric.hosts[end.node.index()].life;
            links[end.node.index()] += usize::from(in_use && current);
        }
        links
    }

    /// The first thing that a core did which the transport's contract forbids.
    pub fn breach(&self) -> Option<&str> {
        self.fabric.breach.as_deref()
    }

    /// Does all that is due up to and at `time`.
    pub fn run_until(&mut self, time: Duration) {
        let limit = micros(time).max(self.fabric.now);
        while let Some((at, event)) = self.fabric.queue.pop(limit) {
            self.fabric.now = at;
            self.dispatch(event);
        }
        self.fabric.now = limit;
    }

    #[inline]
    fn dispatch(&mut self, event: Event) {
        let fabric = &mut self.fabric;
        let node = match event {
            Event::Frame { end, serial, .. } | Event::Signal { end, serial, .. } => {
                if fabric.connections[end.slot()].serial != serial {
                    return;
                }
                fabric[end].node
            }
            Event::Timer { node } | Event::Done { node, .. } => node,
            Event::Sweep => return fabric.sweep(),
        };
        let host = &mut fabric.hosts[node.index()];
        if host.paused {
            return match event {
                Event::Frame { end, frame, .. } if is_full(&host.parked) => {
                    fabric.turn_away(end, Phase::Unknown, frame, false);
                }
                Event::Timer { .. } => {}
                event => host.parked.push(event),
            };
        }
        match event {
            Event::Frame { end, frame, ends_packet, .. } => {
                fabric.take_frame(end, frame, ends_packet);
                if !ends_packet {
                    return;
                }
            }
            Event::Signal { end, signal, .. } => fabric.take_signal(end, signal),
            Event::Timer { .. } if host.armed == fabric.now => {
                host.armed = u64::MAX;
                return self.serve(node, true);
            }
            Event::Done { life, result, .. } if life == host.life => {
                fabric.inbox.push(Input::Done(result));
            }
            _ => return,
        }
        if !fabric.inbox.is_empty() || !fabric.outbox.is_empty() {
            self.serve(node, false);
        }
    }

    /// Gives a core its input, sends its output and sets its timer.
    #[inline]
    fn serve(&mut self, node: Node, timer_fired: bool) {
        let fabric = &mut self.fabric;
        let Some(core) = &mut self.cores[node.index()] else { return };
        let clock = fabric.hosts[node.index()].clock;
        let now = clock.read(fabric.now);
        for input in fabric.inbox.drain(..) {
            core.handle(now, input);
        }
        if timer_fired && core.poll_timeout().is_some_and(|deadline| deadline <= now) {
            core.handle_timeout(now);
        }
        while let Some(output) = core.poll_output() {
            fabric.take_output(node, output);
        }
        fabric.send_outbox();
        let Some(deadline) = core.poll_timeout() else { return };
        let mut at = clock.reaches(deadline, fabric.now);
        if timer_fired && deadline <= now {
            fabric.note_breach(node, "its deadline is still due after the timeout");
            at += 1000;
        }
        // A timer that is armed too early just fires and is armed again.
        let host = &mut fabric.hosts[node.index()];
        if at < host.armed {
            host.armed = at;
            fabric.queue.push(at, Event::Timer { node });
        }
    }
}
