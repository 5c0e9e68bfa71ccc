//! Serves requests as soon as they can be met, and gives the answers that end them.
//!
//! Those about one object or record are served in the order of their arrival. Others pass them.

use neighbourcast_shared::{
    object::{ObjectRefusal, SessionId},
    wire::encoded_len,
    wire::registry::{Change, FromRegistry, MAX_REQUESTS, Reply, Request, RequestId},
};

use super::{
    answers::Answer,
    journal::Journal,
    queue::{Job, Subject, Unmet},
    term::Shared,
    tuning::{LONGEST_WAIT, MAX_WAITING_BYTES},
    world::World,
};

impl World {
    pub fn on_request(
        &mut self,
        shared: &mut Shared,
        id: RequestId,
        deadline: Option<u64>,
        request: Request,
    ) {
        let client = &mut self.clients[&id.session];
        let changes = std::mem::take(&mut client.changes);
        let earlier = shared.answers.get(id).map(|it| Ok(it.reply.clone()));
        if let Some(answer) = earlier.or_else(|| client.refused.get(&id.number).copied().map(Err)) {
            if let Ok(reply) = &answer {
                self.repeat_removal(&mut shared.journal, id.session, reply);
            }
            return self.tell(
                &mut shared.journal,
                id.session,
                FromRegistry::Answer(id.number, answer),
            );
        }
        let is_whole = !matches!(request, Request::Transact { changes: count, .. } if usize::from(count) != changes.len());
        if self.queue.ids.contains(&id) || !is_whole {
            return;
        }
        let is_over_limit = shared.answers.of_player(client.player).len() >= 2 * MAX_REQUESTS;
        let subjects = self.subjects(id, &request, &changes);
        let latest = shared.journal.after(LONGEST_WAIT);
        let deadline_ms = deadline.map_or(latest, |deadline| deadline.min(latest));
        let bytes = size_of::<Job>() + encoded_len(&(&request, &changes));
        let job = Job { id, request, changes, deadline_ms, subjects, bytes };
        // An owner's last word on an object must always be heard, and is what a recall waits for.
        let is_urgent = matches!(job.request, Request::Despawn(..) | Request::Leave);
        if !is_urgent
            && (is_over_limit || shared.answers.is_full() || self.queue.bytes > MAX_WAITING_BYTES)
        {
            self.answer(shared, id, Err(ObjectRefusal::NoTracker));
        } else if matches!(&job.request, Request::Despawn(it, _) if !self.entries.contains_key(it))
        {
            // This answer is not kept. A spawn that was refused may yet be repeated, and then so must this.
            shared.journal.rows.confirm();
            self.tell(
                &mut shared.journal,
                id.session,
                FromRegistry::Answer(id.number, Ok(Reply::Done)),
            );
        } else if is_urgent {
            shared.journal.rows.set_atomic(job.request != Request::Leave);
            let outcome = self.attempt(shared, &job).map_err(|_| ObjectRefusal::Contested);
            self.answer(shared, id, outcome);
            shared.journal.rows.set_atomic(false);
        } else {
            // Its records are read while it waits its turn, so that a line of requests shares one read.
            for subject in &job.subjects {
                if let Subject::Record(key) = subject {
                    shared.records.load(&mut shared.journal.rows, key);
                }
            }
            self.serve(shared, job);
        }
    }

    fn subjects(&self, id: RequestId, request: &Request, changes: &[Change]) -> Vec<Subject> {
        let record = |name| self.record_key(id.session, name, false).ok().map(Subject::Record);
        let own = match request {
            Request::Spawn(new) => Some(Subject::Object(new.id)),
            Request::Claim { object, .. } | Request::Take(object) | Request::Release(object) => {
                Some(Subject::Object(*object))
            }
            Request::Get(name, _) | Request::Unwatch(name) => record(name),
            Request::Despawn(..) | Request::Transact { .. } | Request::Leave => None,
        };
        let changed = changes.iter().filter_map(|change| match change {
            Change::Record(name, ..) => record(name),
            Change::Object { object, .. } => Some(Subject::Object(*object)),
            Change::Spawn(new) => Some(Subject::Object(new.id)),
        });
        changed.chain(own).collect()
    }

    /// Meets or refuses a request, or has it wait.
    fn serve(&mut self, shared: &mut Shared, job: Job) {
        if !self.clients.contains_key(&job.id.session) {
            return;
        }
        if shared.journal.clock_ms > job.deadline_ms {
            return self.answer(shared, job.id, Err(ObjectRefusal::NoTracker));
        }
        if job.subjects.iter().any(|it| self.queue.subjects.contains_key(it)) {
            return self.queue.push(job);
        }
        shared.journal.rows.set_atomic(true);
        match self.attempt(shared, &job) {
            Ok(reply) => self.answer(shared, job.id, Ok(reply)),
            Err(Unmet::Refused(refusal)) => self.answer(shared, job.id, Err(refusal)),
            Err(Unmet::Waits) => self.queue.push(job),
        }
        shared.journal.rows.set_atomic(false);
    }

    /// Tries again every request that waits.
    pub fn retry(&mut self, shared: &mut Shared) {
        for job in std::mem::take(&mut self.queue).jobs {
            self.serve(shared, job);
        }
    }

    fn answer(
        &mut self,
        shared: &mut Shared,
        id: RequestId,
        outcome: Result<Reply, ObjectRefusal>,
    ) {
        let Shared { journal, answers, .. } = shared;
        let client = &mut self.clients[&id.session];
        match &outcome {
            Err(_) if client.refused.len() >= 2 * MAX_REQUESTS => {}
            Err(refusal) => _ = client.refused.insert(id.number, *refusal),
            // Reading again does no harm.
            Ok(Reply::Record(_)) => {}
            Ok(Reply::Done) if client.has_left => {}
            Ok(reply) => {
                let answer = Answer {
                    player: client.player,
                    world: self.id,
                    at_ms: journal.clock_ms,
                    reply: reply.clone(),
                };
                answers.keep(journal, id, answer);
            }
        }
        // A leader that has been deposed must answer nothing.
        journal.rows.confirm();
        self.tell(journal, id.session, FromRegistry::Answer(id.number, outcome));
    }

    /// Goes before the repeat of an answer. The taker never heard the object go, and an owner that is cut off may still show it.
    pub fn repeat_removal(&self, journal: &mut Journal, to: SessionId, reply: &Reply) {
        if let &Reply::Taken(object, _) = reply
            && let Some(entry) = self.entries.get(&object).filter(|it| it.is_removed())
        {
            self.tell(journal, to, FromRegistry::Ended(object, entry.epoch, entry.fate()));
        }
    }
}
