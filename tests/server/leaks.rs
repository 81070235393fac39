//! Two matches that differ only in cards that a viewer has not seen send that viewer the same
//! bytes, errors included, apart from ids, times and commitments.

use backnine::game::{Dice, Event, Match, Move, Seed, Seeded, Viewer};
use backnine::proto::{self, r#move::Kind};
use backnine::rules::{Card, Catalog, Rules, Seat, Slot};
use serde_json::{Value, json};

use crate::calls::*;
use crate::remote_bots::{Bot, hello};
use crate::rig::{Server, fresh_id};

const SEATS: usize = 3;

/// A deck, and moves that stop short of the end of its hole.
struct Script {
    deck: Vec<Card>,
    moves: Vec<(Seat, u32, Move)>,
    /// The places in the deck of the cards that the viewer has not seen by then.
    unseen: Vec<usize>,
}

/// Plays at random, and follows each card by its place in the deck. It reckons what the viewer
/// saw from the rules as written, not from the engine's own filter.
fn script(rules: &std::sync::Arc<Rules>, viewer: Option<Seat>, seed: u64) -> Script {
    let (mut game, mut dice) =
        (Match::with_dealer(rules.clone(), SEATS, 0).unwrap(), Dice::new(seed));
    let (mut chance, mut events, mut moves) =
        (Seeded::without_nonces(&Seed::from_number(seed), SEATS), Vec::new(), Vec::new());
    game.advance(&mut chance, |event| events.push(event));
    for _ in 0..24 {
        let seat = game.deciding().first().unwrap();
        let legal: Vec<_> = game.legal(seat).iter().filter(|&mv| mv != Move::Knock).collect();
        let mv = if legal.contains(&Move::DrawStock) && dice.below(2) == 0 {
            Move::DrawStock
        } else {
            legal[dice.below(legal.len())]
        };
        let (mut next, mut more) = (game.clone(), Vec::new());
        next.play(seat, mv, &mut chance, |event| more.push(event)).unwrap();
        if next.view(Viewer::Spectator).hole() > 1
            || more.iter().any(|event| matches!(event, Event::WentOut { .. }))
        {
            break;
        }
        moves.push((seat, game.decision_id(seat), mv));
        (game, events) = (next, [events, more].concat());
    }

    let Event::Dealt(deal) = &events[0] else { panic!() };
    let (size, at) = (rules.grid_size(), |seat: Seat, slot: Slot| {
        seat.index() * rules.grid_size() + slot.index()
    });
    let (mut grids, mut top): (Vec<usize>, _) = ((0..SEATS * size).collect(), SEATS * size);
    let mut seen = vec![top];
    for event in &events {
        match *event {
            Event::Looked { seat, slot, .. } if Some(seat) == viewer => {
                seen.push(grids[at(seat, slot)])
            }
            Event::Peeked { seat, owner, slot, .. } if Some(seat) == viewer => {
                seen.push(grids[at(owner, slot)])
            }
            Event::Exchanged { first, second, .. } => {
                grids.swap(at(first.0, first.1), at(second.0, second.1))
            }
            Event::Cleared { seat, slots, .. } => {
                seen.extend(slots.iter().map(|slot| grids[at(seat, slot)]))
            }
            Event::SwapFailed { drawn: true, .. } => seen.push(top),
            Event::Showed { seat, slot, .. }
            | Event::Flipped { seat, slot, .. }
            | Event::Revealed { seat, slot, .. }
            | Event::Took { seat, slot, .. } => seen.push(grids[at(seat, slot)]),
            Event::Drew { seat, .. } => {
                top += 1;
                seen.extend((Some(seat) == viewer).then_some(top));
            }
            Event::Swapped { seat, slot, .. } => {
                seen.push(std::mem::replace(&mut grids[at(seat, slot)], top));
                seen.extend((!rules.spec().turn.swap_face_down).then_some(top));
            }
            Event::Discarded { seat, flipped, .. } => {
                seen.extend([top].into_iter().chain(flipped.map(|(slot, _)| grids[at(seat, slot)])))
            }
            _ => {}
        }
    }
    Script {
        unseen: (0..deal.cards.len()).filter(|place| !seen.contains(place)).collect(),
        deck: deal.cards.clone(),
        moves,
    }
}

fn scrubbed(mut value: Value) -> Value {
    match &mut value {
        Value::Object(fields) => {
            fields.retain(|key, _| {
                !["matchId", "time", "createTime", "elapsedMs", "commitment"]
                    .contains(&key.as_str())
            });
            fields.values_mut().for_each(|field| *field = scrubbed(field.take()));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| *item = scrubbed(item.take())),
        _ => {}
    }
    value
}

/// All that the server sends the viewer while the moves are made on this deck.
async fn transcript(
    server: &Server,
    rules: &Rules,
    deck: &[Card],
    moves: &[(Seat, u32, Move)],
    viewer: Option<Seat>,
) -> Vec<Value> {
    let decks = vec![proto::StackedDeck {
        cards: deck.iter().map(|&card| rules.card_name(card).into()).collect(),
    }];
    let practice = Some(proto::Practice { decks, dealer: Some(0), seed: None });
    let tickets = server
        .create(proto::CreateMatchRequest {
            rules: game(rules.name()),
            practice,
            ephemeral: true,
            ..order(&["reserved"; SEATS])
        })
        .await;
    let id = &tickets.match_id;
    let token = viewer.map_or(&tickets.spectator_token, |seat| &tickets.seat_tokens[seat.index()]);
    let watch = proto::WatchMatchRequest {
        match_id: id.clone(),
        after_seq: 0,
        include_view: true,
        include_text: true,
    };
    let mut updates = server.matches().watch_match(by(token, watch)).await.unwrap().into_inner();
    let mut sent = vec![json!(updates.message().await.unwrap())];
    let view = json!({"matchId": id, "includeText": true});
    for &(seat, decision_id, mv) in moves {
        let wrong = proto::Move {
            kind: Some(if mv.slot().is_some() {
                Kind::Swap(proto::Swap { slot: Some(31) })
            } else {
                Kind::Flip(proto::Flip { slot: Some(0) })
            }),
        };
        let is_flip_legal = rules.spec().turn.flip_only && mv == Move::DrawStock;
        if !is_flip_legal {
            let error =
                server.submit(token, move_request(id, decision_id, wrong)).await.unwrap_err();
            sent.push(json!([error.code() as i32, error.message(), error.details()]));
        }
        // Another seat's note says what it sees, as a careless bot's would.
        let note = if Some(seat) == viewer { String::new() } else { format!("{:?}", &deck[..20]) };
        let answer = server
            .submit(
                &tickets.seat_tokens[seat.index()],
                proto::SubmitMoveRequest {
                    note,
                    include_text: true,
                    ..move_request(id, decision_id, mv.into())
                },
            )
            .await
            .unwrap();
        sent.extend((Some(seat) == viewer).then(|| json!(answer)));
        sent.push(json!([
            updates.message().await.unwrap(),
            server.get_view(token, view.clone()).await.unwrap()
        ]));
    }
    // A bot that takes another seat over, and the player whom it stands in for, tell nothing more.
    let (host, away) =
        (&tickets.host_token, &tickets.seat_tokens[moves.last().map_or(0, |it| it.0.index())]);
    if away != token {
        server
            .set_seat(away, json!({"matchId": id, "player": players(&["mine"])[0]}))
            .await
            .unwrap();
        sent.push(json!(updates.message().await.unwrap()));
        for bearer in [host, away] {
            sent.push(json!(server.get_view(bearer, view.clone()).await.unwrap()));
        }
    }
    sent.into_iter().map(scrubbed).collect()
}

#[tokio::test]
async fn unseen_cards_change_nothing_that_a_seat_or_a_spectator_is_sent() {
    let server = Server::start().await;
    let moves = Rules::EXTRA_MOVES.map(String::from).into();
    let _silent =
        Bot::welcomed(&server, &fresh_id(), proto::Hello { moves, ..hello("mine") }).await.unwrap();
    for (rules, seed) in Catalog::built_in().iter().zip(1..) {
        for viewer in [Some(Seat::new(1)), None] {
            let Script { deck, moves, unseen } = script(rules, viewer, seed);
            let (mut other, mut places) = (deck.clone(), unseen.clone());
            Dice::new(seed).mix(&mut places);
            unseen.iter().zip(places).for_each(|(&to, from)| other[to] = deck[from]);
            let first = transcript(&server, rules, &deck, &moves, viewer).await;
            assert_ne!(deck, other);
            assert_eq!(
                first,
                transcript(&server, rules, &other, &moves, viewer).await,
                "{} for {viewer:?}",
                rules.name()
            );

            // The same comparison does notice a card that the viewer may see.
            let pile = SEATS * rules.grid_size();
            let unlike = *unseen.iter().find(|&&place| other[place] != deck[pile]).unwrap();
            other.swap(pile, unlike);
            assert_ne!(first[0], transcript(&server, rules, &other, &[], viewer).await[0]);
        }
    }
}

#[tokio::test]
async fn unseen_cards_change_nothing_that_a_remote_bot_is_sent() {
    let server = Server::start().await;
    let mut bot =
        Bot::welcomed(&server, &fresh_id(), proto::Hello { observations: true, ..hello("mine") })
            .await
            .unwrap();
    let mut sent = Vec::new();
    // The bot looks at its 3 and 4. The other seat looks at its own bottom row, draws, and swaps
    // the card in face down for its 5.
    for cards in ["A 2 3 4 5 6 7 8 9 10", "K Q 3 4 5 J A 2 9 K"] {
        let decks = vec![proto::StackedDeck { cards: cards.split(' ').map(Into::into).collect() }];
        let practice = Some(proto::Practice { decks, dealer: Some(0), seed: None });
        let tickets = server
            .create(proto::CreateMatchRequest {
                rules: game("golf-4"),
                practice,
                ..order(&["mine", "reserved"])
            })
            .await;
        let (id, token) = (&tickets.match_id, &tickets.seat_tokens[1]);
        for mv in [Move::DrawStock, Move::Swap(Slot::new(0))] {
            server
                .submit(
                    token,
                    move_request(id, server.decision(token, id).await.decision_id, mv.into()),
                )
                .await
                .unwrap();
        }
        sent.push(scrubbed(json!(bot.decision().await)));
    }
    assert_eq!(sent[0], sent[1]);
}
