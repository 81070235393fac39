//! The protobuf code that is written by hand, against prost's and tonic's own:
//! `cargo bench --bench protobuf`. That code is private, so its files are compiled in here.
#![allow(dead_code, reason = "the library uses more of these files")]

#[path = "../src/proto/codec.rs"]
mod codec;
#[path = "../src/wire/fields.rs"]
mod fields;
#[path = "../src/wire/tests/reference.rs"]
mod reference;
#[path = "../src/wire/view.rs"]
mod view;

use std::hint::black_box;
use std::pin::pin;

use backnine::bots::{Bot, Greedy};
use backnine::game::{Dice, Match, Viewer};
use backnine::rules::{Catalog, Seat};
use backnine::{game, proto, rules};
use divan::Bencher;
use divan::counter::ItemsCount;
use futures_util::FutureExt;
use http_body_util::{BodyExt, Full};
use prost::Message;
use prost::bytes::Bytes;
use tonic::Streaming;
use tonic::codec::{Codec, EncodeBody};

/// The server's allocator, since much of prost's cost is allocation.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    divan::main();
}

/// Times `work` on every decision of one hole of Play Nine between two greedy bots.
fn each_decision<T, R>(
    bencher: Bencher,
    prepare: impl Fn(&Match, Seat) -> T,
    work: impl Fn(&T) -> R,
) {
    let rules = Catalog::built_in().find("play-nine").unwrap().with_holes(1).unwrap();
    let mut game = Match::new(rules.into(), 2).unwrap();
    let (mut dice, mut inputs) = (Dice::new(1), Vec::new());
    game.advance(&mut dice, drop);
    while let Some(seat) = game.deciding().first() {
        inputs.push(prepare(&game, seat));
        let chosen = Greedy.choose(&game.view(Viewer::Seat(seat)), &mut dice);
        game.play(seat, chosen, &mut dice, drop).unwrap();
    }
    bencher.counter(ItemsCount::new(inputs.len())).bench_local(|| {
        inputs.iter().for_each(|input| drop(black_box(work(black_box(input)))));
    });
}

/// `SubmitMoveResponse` as `proto::served` has it, with bytes in place of messages.
#[derive(Clone, Message)]
struct ServedResponse {
    #[prost(uint32, tag = "1")]
    seq: u32,
    #[prost(bytes, repeated, tag = "2")]
    events: Vec<Vec<u8>>,
    #[prost(bytes, tag = "3")]
    decision: Vec<u8>,
}

fn served_response(game: &Match, seat: Seat) -> ServedResponse {
    let decision = view::encoded_decision(game, seat, 9, None);
    ServedResponse { seq: 9, events: vec![event(seat).encode_to_vec()], decision }
}

fn prost_response(game: &Match, seat: Seat) -> proto::SubmitMoveResponse {
    let decision = Some(reference::decision(game, seat, 9, None, None));
    proto::SubmitMoveResponse { seq: 9, events: vec![event(seat)], decision }
}

fn event(seat: Seat) -> proto::SeenEvent {
    let drew = proto::Drew { seat: Some(seat.into()), card: Some("7".into()) };
    proto::SeenEvent {
        seq: 9,
        time: Some(proto::Timestamp::from_millis(1_800_000_000_123)),
        kind: Some(proto::seen_event::Kind::Drew(drew)),
        ..Default::default()
    }
}

/// From a match to the bytes of the reply to a move.
mod write_reply {
    use super::*;

    fn time<M: Message>(bencher: Bencher, reply: impl Fn(&Match, Seat) -> M) {
        let prepare = |game: &Match, seat| (game.clone(), seat);
        each_decision(bencher, prepare, |(game, seat)| reply(game, *seat).encode_to_vec());
    }

    #[divan::bench]
    fn by_hand(bencher: Bencher) {
        time(bencher, served_response);
    }

    #[divan::bench]
    fn by_prost(bencher: Bencher) {
        time(bencher, prost_response);
    }
}

/// A reply with one event and no decision, written and then read as `backnine bench` reads it.
mod relay_event {
    use super::*;

    fn time<M: Message + Default>(bencher: Bencher, reply: impl Fn(Seat) -> M) {
        each_decision(bencher, |_, seat| seat, |&seat| M::decode(&*reply(seat).encode_to_vec()));
    }

    #[divan::bench]
    fn as_bytes(bencher: Bencher) {
        time(bencher, |seat| ServedResponse {
            events: vec![event(seat).encode_to_vec()],
            ..Default::default()
        });
    }

    #[divan::bench]
    fn as_message(bencher: Bencher) {
        time(bencher, |seat| proto::SubmitMoveResponse {
            events: vec![event(seat)],
            ..Default::default()
        });
    }
}

/// A request read and a reply written, through our codec and through tonic's.
mod call {
    use tonic_prost::ProstCodec;

    use super::*;

    /// The answers and decisions in one message of a busy bot.
    const BATCH: usize = 64;

    fn time<C>(bencher: Bencher, messages: impl Fn(&Match, Seat) -> (C::Decode, C::Encode))
    where
        C: Codec<Decode: Message, Encode: Clone> + Default,
    {
        let prepare = |game: &Match, seat| {
            let (request, reply) = messages(game, seat);
            let request = request.encode_to_vec();
            let frame = [&[0][..], &(request.len() as u32).to_be_bytes(), &request].concat();
            (Bytes::from(frame), reply)
        };
        each_decision(bencher, prepare, |(frame, reply)| {
            let mut codec = C::default();
            let body = Full::new(frame.clone());
            let mut requests = Streaming::new_request(codec.decoder(), body, None, None);
            let request = requests.message().now_or_never().unwrap().unwrap().unwrap();
            let replies = tokio_stream::once(Ok(reply.clone()));
            let body =
                EncodeBody::new_server(codec.encoder(), replies, None, Default::default(), None);
            (request, pin!(body).frame().now_or_never().unwrap().unwrap().unwrap())
        });
    }

    fn one_move(game: &Match, seat: Seat) -> (proto::SubmitMoveRequest, ServedResponse) {
        let request = proto::SubmitMoveRequest {
            match_id: "0123456789abcdef".repeat(2),
            decision_id: game.decision_id(seat),
            r#move: game.legal(seat).get(0).map(proto::Move::from),
            ..Default::default()
        };
        (request, served_response(game, seat))
    }

    /// The shape of `proto::served`'s `PlayResponse`.
    #[derive(Clone, Message)]
    struct ServedBatch {
        #[prost(message, repeated, tag = "4")]
        decisions: Vec<ServedResponse>,
    }

    fn batch(game: &Match, seat: Seat) -> (proto::PlayRequest, ServedBatch) {
        let (proto::SubmitMoveRequest { match_id, decision_id, r#move, .. }, reply) =
            one_move(game, seat);
        let answer = proto::Answer { match_id, decision_id, r#move, ..Default::default() };
        let request = proto::PlayRequest { answers: vec![answer; BATCH], ..Default::default() };
        (request, ServedBatch { decisions: vec![reply; BATCH] })
    }

    #[divan::bench]
    fn move_by_our_codec(bencher: Bencher) {
        time::<codec::Codec<_, _>>(bencher, one_move);
    }

    #[divan::bench]
    fn move_by_tonic(bencher: Bencher) {
        time::<ProstCodec<_, _>>(bencher, one_move);
    }

    #[divan::bench]
    fn batch_by_our_codec(bencher: Bencher) {
        time::<codec::Codec<_, _>>(bencher, batch);
    }

    #[divan::bench]
    fn batch_by_tonic(bencher: Bencher) {
        time::<ProstCodec<_, _>>(bencher, batch);
    }
}
