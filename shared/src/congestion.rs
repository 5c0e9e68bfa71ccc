//! Finds out from acknowledgements that a machine's own uplink is overfull. An echo counts as one.
//!
//! A queue on the uplink delays every link alike, whereas one slow neighbour delays only its own.
//! Each driver feeds one [`Gauge`], and passes what it finds on to its core.

use crate::{
    echo::Sample,
    time::Time,
    transport::{Congestion, Feedback, LinkId},
    tuning::{
        ACKS_AVERAGED, BASE_DRIFT, CONGESTED_ACKS, CONGESTED_LINKS, CONGESTED_LOSS, LONG_STREAK,
        NOISE_AN_ACK, QUEUE_THRESHOLD, QUEUE_THRESHOLD_NOISES, STALE_ACK, YOUNG_LINK,
    },
};

/// What one link's acknowledgements have shown so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkGauge {
    /// None until its first acknowledgement.
    known: Option<Known>,
}

#[derive(Clone, Copy, Debug)]
struct Known {
    /// The round trip without a queue, in seconds.
    base: f64,
    /// Whether it has been in use for a while with no queue in sight, so that this can be trusted.
    is_seasoned: bool,
    first: Time,
    last: Time,
}

/// Which link has shown something, and when.
#[derive(Clone, Copy, Debug)]
struct Testimony {
    /// When that link had its first acknowledgement.
    first: Time,
    at: Time,
}

impl Testimony {
    fn is_recent(&self, now: Time) -> bool {
        now.secs_since(self.at) < LONG_STREAK
    }
}

/// Acknowledgements in a row, on any links, that all came late.
#[derive(Clone, Debug)]
struct Streak {
    since: Time,
    /// When the latest of their packets left.
    sent: Time,
    acks: u32,
    least: f64,
    /// Whether the oldest link is among them.
    has_witness: bool,
    /// When the first few were sent, and how long they waited.
    delayed: [Option<(Time, f64)>; 4],
    /// The first few links among them.
    links: Vec<LinkId>,
}

/// What the acknowledgements on all links together show.
#[derive(Clone, Debug, Default)]
pub struct Gauge {
    streak: Option<Streak>,
    last_queueing: f64,
    /// The oldest link, if it has shown a delay that no link fit to judge has since denied.
    witness: Option<Testimony>,
    /// The oldest link that has lately been prompt.
    elder: Option<Testimony>,
    /// The mean difference between one prompt acknowledgement's delay and the next, which jitter makes.
    noise: f64,
    /// How many it has been averaged over.
    acks: f64,
    /// The share of acknowledgements that revealed a loss.
    loss: f64,
    last_lossy: Option<LinkId>,
    was_prompt: bool,
    /// When the latest packet left that met no queue.
    prompt_sent: Option<Time>,
    found: Option<(Time, Congestion)>,
}

impl Gauge {
    /// Takes what an acknowledgement has measured.
    pub fn on_ack(&mut self, now: Time, id: LinkId, link: &mut LinkGauge, sample: Sample) {
        let rtt = sample.rtt.as_secs_f64();
        let is_first = link.known.is_none();
        let known = link.known.get_or_insert(Known {
            base: rtt,
            is_seasoned: false,
            first: now,
            last: now,
        });
        let silence = now.secs_since(std::mem::replace(&mut known.last, now)).max(0.0);
        known.base = rtt.min(known.base + BASE_DRIFT * silence.min(1.0));
        let is_behind_queue = self.witness(now).is_some_and(|witness| known.first > witness);
        known.is_seasoned |= !is_behind_queue && now.secs_since(known.first) > YOUNG_LINK;
        if !is_first {
            self.note_loss(now, id, sample.is_loss && silence < STALE_ACK);
        }
        let queueing = rtt - known.base;
        let (least, most) = QUEUE_THRESHOLD;
        if queueing >= (least + QUEUE_THRESHOLD_NOISES * self.noise).min(most) {
            self.on_late(now, (id, known.first), sample.sent, queueing);
        } else if is_behind_queue && !known.is_seasoned {
            // It may take the queue for part of its path, so it can only second what an elder has shown.
            if self.streak.as_ref().is_some_and(|it| it.has_witness) {
                self.lengthen_streak(now, id);
            }
        } else if !is_first {
            self.on_prompt(now, known.first, sample.sent, queueing);
        }
    }

    /// What was lost in an outage says nothing of the present, nor does one link's bad luck.
    fn note_loss(&mut self, now: Time, link: LinkId, is_loss: bool) {
        let is_widespread = is_loss && self.last_lossy.replace(link) != Some(link);
        self.loss += (f64::from(u8::from(is_widespread)) - self.loss) / ACKS_AVERAGED;
        if self.loss > CONGESTED_LOSS {
            self.found =
                Some((now, Congestion { queueing: 0.0, loss: self.loss, delayed: [None; 4] }));
            self.loss /= 2.0;
        }
    }

    /// When the link that has lately shown a queue had its first acknowledgement.
    fn witness(&self, now: Time) -> Option<Time> {
        Some(self.witness.filter(|it| it.is_recent(now))?.first)
    }

    fn is_eldest(&self, now: Time, first: Time) -> bool {
        self.elder.is_none_or(|elder| first <= elder.first || !elder.is_recent(now))
    }

    fn on_prompt(&mut self, now: Time, first: Time, sent: Time, queueing: f64) {
        // An echo may have been held for long, and must not deny what later packets have shown.
        if self.streak.as_ref().is_some_and(|it| sent < it.sent) {
            return;
        }
        let change = (queueing - std::mem::replace(&mut self.last_queueing, queueing)).abs();
        self.acks = (self.acks + 1.0).min(ACKS_AVERAGED);
        self.noise += (change - self.noise) / self.acks.max(ACKS_AVERAGED / 8.0);
        if self.is_eldest(now, first) {
            self.elder = Some(Testimony { first, at: now });
        }
        self.streak = None;
        self.witness = None;
        self.was_prompt = true;
        self.prompt_sent = self.prompt_sent.max(Some(sent));
    }

    fn on_late(&mut self, now: Time, (link, first): (LinkId, Time), sent: Time, queueing: f64) {
        if Some(sent) < self.prompt_sent {
            return;
        }
        let is_witness =
            self.is_eldest(now, first) && self.witness(now).is_none_or(|other| first <= other);
        if is_witness {
            self.witness = Some(Testimony { first, at: now });
        }
        let streak = self.streak.get_or_insert_with(|| Streak {
            since: now,
            sent,
            acks: 0,
            least: queueing,
            has_witness: false,
            delayed: [None; 4],
            links: Vec::new(),
        });
        streak.sent = streak.sent.max(sent);
        streak.least = streak.least.min(queueing);
        streak.has_witness |= is_witness;
        if let Some(free) = streak.delayed.iter_mut().find(|it| it.is_none()) {
            *free = Some((sent, queueing));
        }
        self.lengthen_streak(now, link);
    }

    fn lengthen_streak(&mut self, now: Time, link: LinkId) {
        let Some(streak) = &mut self.streak else { return };
        streak.acks = streak.acks.saturating_add(1);
        if streak.links.len() < CONGESTED_LINKS && !streak.links.contains(&link) {
            streak.links.push(link);
        }
        let links = if now.secs_since(streak.since) > LONG_STREAK { 2 } else { CONGESTED_LINKS };
        let acks = CONGESTED_ACKS + (self.noise / NOISE_AN_ACK) as u32;
        if streak.acks >= acks && streak.links.len() >= links {
            let ago = |(sent, waited)| (now.secs_since(sent), waited);
            let delayed = streak.delayed.map(|it| it.map(ago));
            self.found =
                Some((now, Congestion { queueing: streak.least, loss: self.loss, delayed }));
            self.streak = None;
        }
    }

    /// What was found from the last call up to `now`, for a driver that has `sent` so many bytes.
    #[inline]
    pub fn feedback(&mut self, now: Time, sent: u64) -> Feedback {
        let congestion = self.found.take_if(|(at, _)| *at <= now).map(|(at, mut congestion)| {
            congestion.delayed.iter_mut().flatten().for_each(|(ago, _)| *ago += now.secs_since(at));
            congestion
        });
        Feedback {
            sent,
            congestion,
            loss: self.loss,
            is_blind: !std::mem::take(&mut self.was_prompt),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    fn sample(sent: Time, rtt: f64, is_loss: bool) -> Sample {
        Sample { rtt: std::time::Duration::from_secs_f64(rtt), sent, is_loss, packets: 1 }
    }

    /// How often congestion is found in a minute of 20 acknowledgements a second on 8 links.
    fn findings(mut ack: impl FnMut(f64, usize, &mut ChaCha8Rng) -> (f64, bool)) -> usize {
        let mut gauge = Gauge::default();
        let mut links = [LinkGauge::default(); 8];
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        let is_found = |step: &usize| {
            let seconds = *step as f64 / 20.0;
            let link = step % 8;
            let now = Time::START.plus_secs(seconds);
            let (rtt, lost) = ack(seconds, link, &mut rng);
            gauge.on_ack(now, LinkId(link as u64), &mut links[link], sample(now, rtt, lost));
            gauge.feedback(now, 0).congestion.is_some()
        };
        (0..1200).filter(is_found).count()
    }

    #[test]
    fn a_queue_or_heavy_loss_on_all_links_is_congestion() {
        assert!(findings(|t, _, _| (if t > 58.0 { 0.2 } else { 0.05 }, false)) >= 5);
        assert!(findings(|_, _, rng| (0.05, rng.random_bool(0.8))) >= 10);
    }

    #[test]
    fn echoes_that_were_held_since_before_a_queue_do_not_hide_it() {
        let mut gauge = Gauge::default();
        let mut links = [LinkGauge::default(); 8];
        let first_found = (0..400).find(|&step| {
            let now = Time::START.plus_secs(step as f64 / 20.0);
            let sent = now.plus_secs(if step % 2 == 0 { -3.0 } else { -0.2 });
            let rtt = if sent.secs_since(Time::START) > 10.0 { 0.2 } else { 0.05 };
            let link = step % 8;
            gauge.on_ack(now, LinkId(link as u64), &mut links[link], sample(sent, rtt, false));
            gauge.feedback(now, 0).congestion.is_some()
        });
        assert!(first_found.is_some_and(|step| (210..216).contains(&step)), "{first_found:?}");
    }

    #[test]
    fn jitter_some_loss_and_one_bad_neighbour_are_not() {
        assert_eq!(findings(|_, _, rng| (rng.random_range(0.1..0.16), rng.random_bool(0.1))), 0);
        assert_eq!(findings(|t, link, _| (if link == 3 { t } else { 0.05 }, link == 3)), 0);
    }

    #[test]
    fn links_that_opened_during_a_false_queue_do_not_show_it_for_good() {
        let mut gauge = Gauge::default();
        let mut links = [LinkGauge::default(); 9];
        let mut last_found = 0.0;
        for step in 0..400 {
            // The first link is slow for a while, and then used seldom. The others open meanwhile.
            let seconds = f64::from(step) / 20.0;
            let link = if step < 30 || step % 20 == 0 { 0 } else { 1 + step as usize % 8 };
            let rtt = if link == 0 && (1.0..3.0).contains(&seconds) { 0.7 } else { 0.4 };
            let now = Time::START.plus_secs(seconds);
            gauge.on_ack(now, LinkId(link as u64), &mut links[link], sample(now, rtt, false));
            last_found = gauge.feedback(now, 0).congestion.map_or(last_found, |_| seconds);
        }
        assert!((1.5..6.0).contains(&last_found), "{last_found}");
    }

    #[test]
    fn links_that_open_after_one_late_acknowledgement_second_it_once_and_measure_nothing() {
        let mut gauge = Gauge::default();
        let mut links = [LinkGauge::default(); 60];
        let mut found = Vec::new();
        for step in 0..100 {
            let now = Time::START.plus_secs(step as f64 / 50.0);
            let link = if step < 5 { 0 } else { step / 2 };
            let rtt = if step == 4 { 0.15 } else { 0.08 };
            gauge.on_ack(now, LinkId(link as u64), &mut links[link], sample(now, rtt, false));
            found.extend(gauge.feedback(now, 0).congestion);
        }
        assert_eq!(Vec::from_iter(found.iter().map(|it| it.delayed.iter().flatten().count())), [1]);
    }

    #[test]
    fn a_path_that_has_become_longer_is_soon_taken_as_it_is() {
        let until = |end| findings(|t, _, _| (if t > 5.0 && t < end { 0.2 } else { 0.05 }, false));
        assert_eq!(until(20.0), until(60.0));
    }
}
