//! The answers to requests that were met, until their games have read them.
//!
//! An answer is stored with the request's effects. So a repeat is recognised even by the next
//! leader, and a player who crashed is told on its return.

use neighbourcast_shared::{
    id::{PlayerId, WorldId},
    table::{Set, Table},
    wire::{
        registry::{Reply, RequestId},
        to_bytes,
    },
};
use serde::{Deserialize, Serialize};

use super::{
    journal::Journal,
    layout::{Key, Section},
    tuning::{ANSWER_LIFE, MAX_ANSWERS},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub player: PlayerId,
    pub world: WorldId,
    pub at_ms: u64,
    pub reply: Reply,
}

#[derive(Default)]
pub struct Answers {
    all: Table<RequestId, Answer>,
    of_player: Table<PlayerId, Set<RequestId>>,
}

fn key(id: RequestId) -> Key {
    Key(Section::Answers, to_bytes(&id).into())
}

impl Answers {
    pub fn new(stored: Vec<(RequestId, Answer)>) -> Self {
        let mut answers = Self::default();
        stored.into_iter().for_each(|(id, answer)| answers.insert(id, answer));
        answers
    }

    fn insert(&mut self, id: RequestId, answer: Answer) {
        self.of_player.entry(answer.player).or_default().insert(id);
        self.all.insert(id, answer);
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    pub fn get(&self, id: RequestId) -> Option<&Answer> {
        self.all.get(&id)
    }

    pub fn of_player(&self, player: PlayerId) -> impl ExactSizeIterator<Item = RequestId> + '_ {
        self.of_player.get(&player).map(Set::iter).unwrap_or_default().copied()
    }

    pub fn is_full(&self) -> bool {
        self.all.len() >= MAX_ANSWERS
    }

    pub fn keep(&mut self, journal: &mut Journal, id: RequestId, answer: Answer) {
        journal.rows.put(key(id), &(id, &answer));
        self.insert(id, answer);
    }

    /// Forgets an answer, if it is this player's.
    pub fn forget(&mut self, journal: &mut Journal, player: PlayerId, id: RequestId) {
        let Some(own) = self.of_player.get_mut(&player) else { return };
        if own.swap_remove(&id) {
            self.all.swap_remove(&id);
            journal.rows.delete(key(id));
        }
        if own.is_empty() {
            self.of_player.swap_remove(&player);
        }
    }

    /// Forgets those of players who never came back, and sooner if room is running out.
    pub fn expire(&mut self, journal: &mut Journal) {
        let life = ANSWER_LIFE[usize::from(self.all.len() > MAX_ANSWERS / 2)].as_millis() as u64;
        let old = self.all.iter().filter(|(_, it)| it.at_ms + life < journal.clock_ms);
        for (id, player) in Vec::from_iter(old.map(|(&id, it)| (id, it.player))) {
            self.forget(journal, player, id);
        }
    }

    pub fn write_all(&self, journal: &mut Journal) {
        self.all.iter().for_each(|(id, answer)| journal.rows.put(key(*id), &(id, answer)));
    }
}
