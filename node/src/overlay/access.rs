//! Whom this peer deals with: its ticket and its pass, others' passes, and those who are shut out.

use neighbourcast_shared::{
    id::PeerId,
    pass::{Holder, PASS_LIFE, Pass, Signers},
    table::Set,
    time::Time,
    wire::{Fields, MAX_NAME},
};

use crate::tuning::{MAX_REVOCATIONS, RENEWAL_GRACE};

#[derive(Debug, Default)]
pub(crate) struct Access {
    pub ticket: Option<String>,
    /// Since when trackers have been refusing that ticket.
    pub ticket_refused: Option<Time>,
    world_name: String,
    /// Ours, and when it came.
    pass: Option<(Pass, Time)>,
    pub signers: Signers,
    /// Whether a link needs a pass. Otherwise a pass only stands in for the secret.
    pub demands_passes: bool,
    /// Sessions that the tracker has removed, oldest first. None of them comes back.
    revoked: Set<(PeerId, u32)>,
    /// Those whom the player has blocked.
    pub blocked: Set<PeerId>,
}

impl Access {
    /// With a ticket, nobody is let in until a tracker has said whose passes count.
    pub fn new(ticket: Option<String>, world_name: String) -> Self {
        Self { demands_passes: ticket.is_some(), ticket, world_name, ..Self::default() }
    }

    #[inline]
    pub fn blocks(&self, peer: PeerId) -> bool {
        !self.blocked.is_empty() && self.blocked.contains(&peer)
    }

    #[inline]
    pub fn shuts_out(&self, peer: PeerId, session: u32) -> bool {
        self.blocks(peer) || !self.revoked.is_empty() && self.revoked.contains(&(peer, session))
    }

    pub fn revoke(&mut self, peer: PeerId, session: u32) {
        if self.revoked.len() >= MAX_REVOCATIONS {
            self.revoked.drain(..MAX_REVOCATIONS / 4);
        }
        self.revoked.insert((peer, session));
    }

    /// What another peer is shown, in our `Capabilities`.
    pub fn shown_to_peers(&self, fields: Fields) -> Fields {
        self.pass.iter().fold(fields, |all, (pass, _)| all.with(Fields::PASS, pass))
    }

    /// The same for a tracker.
    pub fn shown_to_trackers(&self, fields: Fields) -> Fields {
        let fields = self.ticket.iter().fold(fields, |all, it| all.with(Fields::TICKET, it));
        match self.world_name.len() {
            1..=MAX_NAME => self.shown_to_peers(fields).with(Fields::WORLD_NAME, &self.world_name),
            _ => self.shown_to_peers(fields),
        }
    }

    /// A tracker of the first release will never send a pass, so none is demanded until one comes.
    pub fn on_welcome(&mut self) {
        self.demands_passes &= self.pass.is_some();
        self.ticket_refused = None;
    }

    /// Takes the fields of a tracker's `Capabilities`.
    pub fn on_terms(&mut self, fields: &Fields) {
        let demands = fields.get(Fields::PASSES).ok().flatten();
        self.demands_passes = demands == Some(true);
        if demands.is_none() {
            (self.pass, self.signers) = (None, Signers::default());
        }
    }

    pub fn on_pass(&mut self, now: Time, pass: Pass, fields: &Fields) {
        let signers: Option<Vec<PeerId>> = fields.get(Fields::SIGNERS).ok().flatten();
        self.signers.set(now, signers.unwrap_or_default());
        self.pass = Some((pass, now));
    }

    /// When another's pass was issued, if it counts.
    pub fn check(&self, now: Time, pass: &Pass, holder: Holder) -> Option<u64> {
        (self.is_fresh(pass.issued) && self.signers.signed(now, pass, holder))
            .then_some(pass.issued)
    }

    /// Its age is taken from our own pass and not from a clock, so none lapses while trackers are away.
    fn is_fresh(&self, issued: u64) -> bool {
        let is_near = |own: &Pass| own.issued.saturating_sub(issued) < PASS_LIFE.as_secs();
        self.pass.as_ref().is_some_and(|(own, _)| is_near(own))
    }

    /// Whether a link must end whose last good pass was issued then.
    pub fn has_lapsed(&self, now: Time, issued: Option<u64>) -> bool {
        let Some((_, renewed)) = self.pass.as_ref().filter(|_| self.demands_passes) else {
            return false;
        };
        issued.is_none_or(|issued| !self.is_fresh(issued) && now > *renewed + RENEWAL_GRACE)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_pass_lapses_only_while_ours_is_renewed() {
        let pass =
            |issued| Pass { issued, ticket: [0; 16], signer: [0; 32], signature: [][..].into() };
        let (mut access, day) = (Access::new(Some("t".into()), String::new()), 86_400);
        access.on_pass(Time::START, pass(1000), &Fields::default());
        assert!(access.has_lapsed(Time::START, None));
        let later = Time::START + Duration::from_secs(day);
        assert!(!access.has_lapsed(later, Some(990)), "the tracker is away");

        access.on_pass(later, pass(1000 + day), &Fields::default());
        assert!(!access.has_lapsed(later, Some(990)), "the other end may be about to rejoin too");
        assert!(access.has_lapsed(later + 2 * RENEWAL_GRACE, Some(990)));
        assert!(!access.has_lapsed(later + 2 * RENEWAL_GRACE, Some(990 + day)));
    }
}
