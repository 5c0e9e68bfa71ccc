//! What links carry, and the rest of what a core asks of its driver.

use std::time::Duration;

use bytes::Bytes;
use neighbourcast_shared::transport::{
    Cause, CloseCode, Input, Job, MAX_BACKLOG, MAX_DATAGRAM, MAX_MESSAGE, Output,
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::probe::{Probe, socket};

#[tokio::test]
async fn the_largest_datagram_and_message_arrive_and_are_counted() {
    let (a, b) = (Probe::on(socket()), Probe::on(socket()));
    let link = a.link_to(&b).await.0.link;
    let (small, large) = (Bytes::from(vec![1; MAX_DATAGRAM]), Bytes::from(vec![2; MAX_MESSAGE]));
    a.order([Output::Datagram(link, small.clone()), Output::Message(link, large.clone())]);
    assert!(matches!(b.next().await, Input::Datagram(_, data) if data == small));
    assert!(matches!(b.next().await, Input::Message(_, data) if data == large));
    let counters = a.0.counters();
    assert_eq!((counters.messages(), counters.by_kind[2].bytes), (2, MAX_MESSAGE as u64));
}

#[tokio::test]
async fn within_a_packet_a_datagram_does_not_overtake_a_message() {
    let (a, b) = (Probe::on(socket()), Probe::on(socket()));
    let link = a.link_to(&b).await.0.link;
    a.order([Output::Message(link, "greeting".into()), Output::Datagram(link, "status".into())]);
    assert!(matches!([b.next().await, b.next().await], [Input::Message(..), Input::Datagram(..)]));
}

#[tokio::test]
async fn outputs_of_one_turn_share_a_packet() {
    let (a, b) = (Probe::on(socket()), Probe::on(socket()));
    let link = a.link_to(&b).await.0.link;
    let before = a.0.counters().traffic.sent.count;
    a.order((0..20).map(|_| Output::Datagram(link, vec![0; 40].into())));
    for _ in 0..20 {
        b.next().await;
    }
    // Acknowledgements of the handshake's end may go apart.
    assert!(a.0.counters().traffic.sent.count - before <= 3);
}

#[tokio::test]
async fn reliable_messages_keep_their_order_under_loss_and_reordering() {
    let [a, b] = [1, 2].map(|seed| {
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Probe::on(socket().shaped(move |_, _| {
            rng.random_bool(0.9).then(|| Duration::from_millis(rng.random_range(0..3)))
        }))
    });
    let link = a.link_to(&b).await.0.link;
    let message = |number: usize| Bytes::from(number.to_string().repeat(number % 150));
    a.order((0..1000).map(|number| Output::Message(link, message(number))));
    for number in 0..1000 {
        assert!(matches!(b.next().await, Input::Message(_, data) if data == message(number)));
    }
}

#[tokio::test]
async fn a_link_that_takes_nothing_is_given_up_at_the_backlog_limit() {
    let (a, b) = (Probe::on(socket()), Probe::on(socket()));
    let link = a.link_to(&b).await.0.link;
    b.0.abort();
    let message = Bytes::from(vec![0; MAX_MESSAGE]);
    a.order((0..=MAX_BACKLOG / MAX_MESSAGE).map(|_| Output::Message(link, message.clone())));
    assert!(a.closed().await.to_string().contains("does not keep up"));
}

#[tokio::test]
async fn an_oversized_message_ends_the_link() {
    let (a, b) = (Probe::on(socket()), Probe::on(socket()));
    let link = a.link_to(&b).await.0.link;
    a.order([Output::Message(link, vec![0; MAX_MESSAGE + 1].into())]);
    assert!(b.closed().await.to_string().contains("broke the stream"));
    assert_eq!(a.closed().await, Cause::Remote(CloseCode::Abuse));
}

#[tokio::test]
async fn a_deadline_set_from_outside_is_kept_and_a_job_is_answered() {
    let a = Probe::on(socket());
    a.order([Output::Work(Job(Box::new(|| Box::new(42u8))))]);
    assert!(matches!(a.next().await, Input::Done(result) if result.downcast_ref() == Some(&42u8)));
    a.0.with(|script, now| script.alarm = Some(now + Duration::from_millis(20)));
    let rung = a.0.until(|script, _| script.alarm.is_none().then_some(()));
    assert_eq!(tokio::time::timeout(Duration::from_secs(30), rung).await, Ok(Some(())));
}
