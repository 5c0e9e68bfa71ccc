//! The rules, and all use of the network.

use std::{collections::VecDeque, time::Duration};

use neighbourcast_node::{
    Delivery, Event, LeftReason, Node, PeerId, Point,
    perception::{Filter, Player},
};

use crate::{
    ball::{Ball, Throw},
    others::{Others, follow},
    protocol::{Message, State, encode},
};

/// The field reaches this far from the middle, either way.
pub const FIELD: Point = Point::new(40.0, 20.0);
/// How far a player sees.
pub const SIGHT: f64 = 20.0;
pub const EARSHOT: f64 = 10.0;
pub const BUBBLE: f64 = 7.0;
pub const MAX_CHAT: usize = 120;
const WALKING_SPEED: f64 = 14.0;
const BULLET_TIME: Duration = Duration::from_millis(1200);
const BULLET_TIME_LASTS: Duration = Duration::from_secs(4);
const BULLET_TIME_RECHARGES: Duration = Duration::from_secs(10);
const MAX_BALLS: usize = 64;
const MAX_LINES: usize = 32;
const MAX_INBOX: usize = 1024;

pub struct Game<'a> {
    node: &'a Node,
    pub name: String,
    pub at: Point,
    pub state: State,
    pub others: Others,
    pub balls: Vec<Ball>,
    /// Chat and news, oldest first, with the speaker if there is one.
    pub log: VecDeque<(Option<PeerId>, String)>,
    /// The line being typed.
    pub draft: Option<String>,
    pub rally: u32,
    pub best_rally: u32,
    goal: Point,
    facing: Point,
    chosen: Option<PeerId>,
    bullet_time_began: Option<Duration>,
    filter: Filter,
    now: Duration,
    lag: Duration,
    /// Events, and when `lag` lets each through.
    inbox: VecDeque<(Duration, Event)>,
}

impl<'a> Game<'a> {
    pub fn new(node: &'a Node, name: &str, at: Point, lag: Duration) -> Self {
        Self {
            node,
            name: name.into(),
            at,
            state: State::default(),
            others: Others::new(),
            balls: Vec::new(),
            log: [(None, "Press Space to take a ball, and again to throw it.".into())].into(),
            draft: None,
            rally: 0,
            best_rally: 0,
            goal: at,
            facing: Point::new(1.0, 0.0),
            chosen: None,
            bullet_time_began: None,
            filter: Filter::new(),
            now: Duration::ZERO,
            lag,
            inbox: VecDeque::new(),
        }
    }

    pub fn id(&self) -> PeerId {
        self.node.id()
    }

    /// Terminals do not report a key's release, so each press is one step.
    pub fn walk(&mut self, direction: Point) {
        let goal = self.goal + direction;
        if goal.distance(self.at) <= 2.0 && goal.x.abs() <= FIELD.x && goal.y.abs() <= FIELD.y {
            self.goal = goal;
        }
        self.facing = direction;
    }

    /// Whom a throw would go to: the chosen player if they are in sight, or else the nearest.
    pub fn receiver(&self) -> Option<PeerId> {
        let distance = |id: &PeerId| self.others[id].at().distance(self.at);
        let nearest =
            self.others.keys().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)));
        self.chosen.filter(|id| self.others.contains_key(id)).or(nearest)
    }

    pub fn choose_next(&mut self) {
        let (current, ids) = (self.receiver(), self.others.keys().copied());
        self.chosen = ids.clone().find(|&id| Some(id) > current).or(ids.min());
    }

    pub fn take_or_throw(&mut self) {
        if self.state.has_ball {
            let receiver = self.receiver();
            let aim = receiver.map_or(self.at + self.facing * 8.0, |id| self.others[&id].at());
            let throw =
                Throw::aimed(self.now.as_micros() as u32, receiver, self.at, aim, self.rally);
            self.cast(&Message::Throw(throw), None);
            self.balls.push(Ball::new(throw, Duration::ZERO));
            self.set_state(State { has_ball: false, ..self.state });
        } else if let Some(holder) = self.others.values().find(|other| other.state.has_ball) {
            self.note(format!("{} has the ball.", holder.name));
        } else if self.balls.is_empty() {
            self.rally = 0;
            self.set_state(State { has_ball: true, ..self.state });
        }
    }

    /// How long until bullet time can be used again.
    pub fn recharge(&self) -> Duration {
        let ready = self.bullet_time_began.map(|began| began + BULLET_TIME_RECHARGES);
        ready.unwrap_or_default().saturating_sub(self.now)
    }

    pub fn start_bullet_time(&mut self) {
        if self.recharge().is_zero() {
            self.bullet_time_began = Some(self.now);
            self.set_state(State { in_bullet_time: true, ..self.state });
        }
    }

    pub fn say(&mut self, text: String) {
        self.write(Some(self.id()), format!("{}: {text}", self.name));
        if !self.others.values().any(|other| other.at().distance(self.at) <= EARSHOT) {
            self.note("Nobody is within earshot.".into());
        }
        self.cast(&Message::Chat(text), Some(EARSHOT));
    }

    pub fn advance(&mut self, elapsed: Duration) {
        self.now += elapsed;
        let (rest, stride) = (self.goal - self.at, WALKING_SPEED * elapsed.as_secs_f64());
        self.at = if rest.length() <= stride {
            self.goal
        } else {
            self.at + rest * (stride / rest.length())
        };
        self.node.move_to(self.at).expect("the field is finite");
        if self.bullet_time_began.is_some_and(|began| self.now - began > BULLET_TIME_LASTS) {
            self.set_state(State { in_bullet_time: false, ..self.state });
        }

        // Events first, so that the view read after them knows everybody whom they name.
        while self.inbox.len() < MAX_INBOX
            && let Some(event) = self.node.poll_event()
        {
            self.inbox.push_back((self.now + self.lag, event));
        }
        follow(&mut self.others, self.node.view(), self.now, self.lag);

        self.fly(elapsed);
        while let Some((_, event)) = self.inbox.pop_front_if(|(due, _)| *due <= self.now) {
            self.handle(event);
        }
    }

    fn fly(&mut self, elapsed: Duration) {
        let player = |at: Point, state: State| {
            let extra = if state.in_bullet_time { BULLET_TIME } else { Duration::ZERO };
            Player::at(at).with_bullet_time(extra, BUBBLE)
        };
        let others = self.others.iter();
        let others = others.map(|(&id, it)| (id, player(it.at(), it.state).with_delay(it.delay)));
        self.filter.update(elapsed, player(self.at, self.state), others);
        for mut ball in std::mem::take(&mut self.balls) {
            ball.advance(elapsed, &self.filter);
            if ball.throw.receiver == Some(self.id()) && ball.passed(self.at) {
                let rally = ball.throw.rally.saturating_add(1);
                self.cast(&Message::Catch { ball: ball.throw.ball, rally }, None);
                self.set_state(State { has_ball: true, ..self.state });
                self.caught("You", rally);
            } else if ball.has_rolled_away() {
                self.rally = 0;
                self.note("The ball rolled away. Press Space for a new one.".into());
            } else {
                self.balls.push(ball);
            }
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Entered(peer) => self.note(format!("{} came into sight.", peer.name)),
            Event::Left { name, reason, .. } => {
                let how =
                    if reason == LeftReason::OutOfSight { "went out of sight" } else { "left" };
                self.note(format!("{name} {how}."));
            }
            Event::State { peer, data, .. } => {
                if let Some(other) = self.others.get_mut(&peer) {
                    other.state = serde_json::from_slice(&data).unwrap_or_default();
                }
            }
            Event::Message { from, data, .. } => {
                if let Ok(message) = serde_json::from_slice(&data) {
                    self.receive(from, message);
                }
            }
            Event::TrackerLost => self.note("The tracker is away. Play goes on.".into()),
            Event::TrackerBack => self.note("The tracker is back.".into()),
            _ => {}
        }
    }

    fn receive(&mut self, from: PeerId, message: Message) {
        let sender = self.others.get(&from).map(|other| (other.name.clone(), other.delay));
        let (name, delay) = sender.unwrap_or(("Someone".into(), self.lag));
        match message {
            Message::Chat(text) => {
                let text: String = text.chars().take(MAX_CHAT).collect();
                self.write(Some(from), format!("{name}: {text}"));
            }
            Message::Throw(throw) => {
                let is_near = |place: Point| place.distance(self.at) <= 4.0 * SIGHT;
                if is_near(throw.from) && is_near(throw.mark) && self.balls.len() < MAX_BALLS {
                    self.balls.push(Ball::new(throw, delay));
                }
            }
            Message::Catch { ball, rally } => {
                self.balls.retain(|it| (it.throw.ball, it.throw.receiver) != (ball, Some(from)));
                self.caught(&name, rally);
            }
        }
    }

    fn caught(&mut self, catcher: &str, rally: u32) {
        (self.rally, self.best_rally) = (rally, self.best_rally.max(rally));
        self.note(format!("{catcher} caught the ball. Rally: {rally}."));
    }

    fn set_state(&mut self, state: State) {
        if std::mem::replace(&mut self.state, state) != state {
            self.node.set_state(encode(&state)).expect("two flags fit a state");
        }
    }

    fn cast(&mut self, message: &Message, radius: Option<f64>) {
        if let Err(error) = self.node.cast(encode(message), Delivery::Reliable, radius) {
            self.note(format!("Not sent: {error}."));
        }
    }

    fn note(&mut self, news: String) {
        self.write(None, news);
    }

    fn write(&mut self, speaker: Option<PeerId>, line: String) {
        if self.log.len() == MAX_LINES {
            self.log.pop_front();
        }
        self.log.push_back((speaker, line));
    }
}
