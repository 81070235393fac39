//! One suite for every store: memory, an SQLite file, and PostgreSQL if `BACKNINE_TEST_POSTGRES`
//! holds a server's URL.

use futures_util::future::join_all;

use super::*;
use crate::proto::{MatchState, Timestamp};

async fn every_store(test: impl AsyncFn(Arc<dyn Store>)) {
    let folder = tempfile::tempdir().unwrap();
    let mut addresses = vec!["memory".into(), folder.path().join("test.db").display().to_string()];
    if let Ok(url) = std::env::var("BACKNINE_TEST_POSTGRES") {
        let (client, connection) =
            tokio_postgres::connect(&url, tokio_postgres::NoTls).await.unwrap();
        tokio::spawn(connection);
        let name = format!("store_{}", MatchId(random()));
        client.batch_execute(&format!("CREATE DATABASE {name}")).await.unwrap();
        addresses.push(format!("{}/{name}", url.rsplit_once('/').unwrap().0));
    }
    for address in addresses {
        println!("on {address}");
        test(open(&address, Purpose::Serve, commit_sizes()).await.unwrap()).await;
    }
}

fn id(number: u16) -> MatchId {
    MatchId(u128::from(number).to_be_bytes())
}

const OWNER: Digest = Digest([7; 32]);

fn labelled(state: MatchState, labels: &[&str]) -> Summary {
    let labels = &labels.iter().map(|&key| (key.into(), String::new())).collect();
    let (owner, listed, end_ms, game, user_ids) = (Some(OWNER), true, None, "golf", &[]);
    let entries = Searchable { owner, listed, state, end_ms, game, user_ids, labels }.entries();
    Summary { state, encoded: vec![state as u8], entries, bots: vec!["mine".into()] }
}

fn summary(state: MatchState) -> Summary {
    labelled(state, &[])
}

fn new(number: u16) -> NewMatch {
    NewMatch {
        id: id(number),
        config: b"config".into(),
        owner: Some(OWNER),
        seq: 1,
        records: b"a".into(),
        due: None,
        turn: Turn::default(),
        summary: summary(MatchState::Playing),
    }
}

fn append(number: u16, expected_seq: u32, records: &str) -> Append {
    Append {
        id: id(number),
        owner: Some(OWNER),
        expected_seq,
        seq: expected_seq + 1,
        records: records.into(),
        due: None,
        turn: Turn::default(),
        summary: None,
    }
}

/// The numbers on each page of a list.
async fn pages(store: &Arc<dyn Store>, filter: Filter, size: u32) -> Vec<Vec<u16>> {
    let (filter, mut pages) = (Filter { owner: Some(OWNER), ..filter }, Vec::new());
    let mut next = Some(ListPosition::START);
    while let Some(before) = next {
        let rows;
        (rows, next) = list(&**store, &filter, before, size).await.unwrap();
        pages.push(rows.iter().map(|row| u128::from_be_bytes(row.id.0) as u16).collect());
    }
    pages
}

/// Asking for due work folds SQLite's journal.
async fn fold(store: &Arc<dyn Store>) {
    store.claim_due(-1, 0, 1).await.unwrap();
}

fn last(number: u16, expected_seq: u32, records: &str) -> Append {
    Append { summary: Some(summary(MatchState::Ended)), ..append(number, expected_seq, records) }
}

async fn records(store: &Arc<dyn Store>, number: u16, after_seq: u32) -> Option<String> {
    let stored = store.load(id(number), after_seq).await.unwrap()?;
    assert_eq!(stored.config, b"config");
    Some(String::from_utf8(stored.records).unwrap())
}

#[tokio::test]
async fn records_come_back_whole_and_in_order_before_and_after_the_end() {
    every_store(async |store| {
        assert!(store.create(new(1)).await.unwrap() && !store.create(new(1)).await.unwrap());
        for (seq, text) in [(1, "b"), (2, "c")] {
            assert!(store.append(append(1, seq, text)).await.unwrap());
            assert_eq!(store.last_seqs(vec![id(1), id(2)]).await.unwrap(), [(id(1), seq + 1)]);
            fold(&store).await;
        }
        assert!(store.append(append(1, 3, "d")).await.unwrap());
        assert_eq!(records(&store, 1, 0).await.unwrap(), "abcd");
        assert_eq!(records(&store, 1, 2).await.unwrap(), "cd");
        assert!(store.append(last(1, 4, "e")).await.unwrap());
        assert_eq!(records(&store, 1, 0).await.unwrap(), "abcde");
        assert!(records(&store, 1, 3).await.unwrap().ends_with("de"));
        assert_eq!(records(&store, 1, 5).await.unwrap(), "");
    })
    .await;
}

#[tokio::test]
async fn of_appends_after_the_same_event_exactly_one_is_taken() {
    every_store(async |store| {
        store.create(new(1)).await.unwrap();
        let texts = ["0", "1", "2", "3", "4", "5"];
        let taken = join_all(texts.map(|text| store.append(append(1, 1, text)))).await;
        let taken: String = texts
            .into_iter()
            .zip(taken)
            .filter(|(_, taken)| *taken.as_ref().unwrap())
            .map(|(text, _)| text)
            .collect();
        assert_eq!((taken.len(), records(&store, 1, 0).await.unwrap()), (1, format!("a{taken}")));
        assert!(
            !store.append(append(1, 7, "gap")).await.unwrap()
                && !store.append(append(2, 0, "none")).await.unwrap()
        );
    })
    .await;
}

#[tokio::test]
async fn more_matches_than_the_journal_holds_keep_their_own_records() {
    every_store(async |store| {
        join_all((0..1100).map(|number| store.create(new(number)))).await;
        for seq in 1..4 {
            let taken = join_all(
                (0..1100)
                    .map(|number| store.append(append(number, seq, &format!("{number:1000}")))),
            )
            .await;
            assert!(taken.into_iter().all(Result::unwrap));
        }
        for number in (0..1100).step_by(99) {
            assert_eq!(
                records(&store, number, 0).await.unwrap(),
                format!("a{number:1000}{number:1000}{number:1000}")
            );
        }
    })
    .await;
}

#[tokio::test]
async fn a_deleted_match_leaves_only_its_id_until_that_is_pruned() {
    every_store(async |store| {
        store.create(new(1)).await.unwrap();
        store.append(append(1, 1, "old")).await.unwrap();
        store.delete(id(1)).await.unwrap();
        assert_eq!(
            (records(&store, 1, 0).await, store.seatings("mine".into()).await.unwrap()),
            (None, vec![])
        );
        for seq in 0..3 {
            assert!(!store.append(append(1, seq, "late")).await.unwrap());
        }
        store.delete(id(1)).await.unwrap();
        assert!(!store.create(new(1)).await.unwrap());
        assert_eq!(store.last_seqs(vec![id(1)]).await.unwrap(), []);
        assert_eq!(pages(&store, Filter::default(), 9).await, [[0; 0]]);
        let hours = |count: i64| Timestamp::now().millis() + count * 3_600_000;
        assert_eq!(store.prune(hours(23), 9).await.unwrap(), []);
        assert_eq!(store.prune(hours(25), 9).await.unwrap(), [id(1)]);
        assert!(
            store.create(new(1)).await.unwrap() && store.append(append(1, 1, "new")).await.unwrap()
        );
        assert_eq!(records(&store, 1, 0).await.unwrap(), "anew");
    })
    .await;
}

#[tokio::test]
async fn due_work_is_claimed_once_for_each_lease_and_follows_the_last_append() {
    every_store(async |store| {
        for number in [1, 2] {
            store.create(NewMatch { due: Some(10), ..new(number) }).await.unwrap();
        }
        store.append(Append { due: Some(500), ..append(2, 1, "b") }).await.unwrap();
        for (due_by, claimed) in [(9, vec![]), (10, vec![id(1)]), (99, vec![]), (110, vec![id(1)])]
        {
            assert_eq!(store.claim_due(due_by, due_by + 100, 10).await.unwrap(), claimed);
        }
        store.append(last(1, 1, "b")).await.unwrap();
        assert_eq!(store.claim_due(i64::MAX - 1, i64::MAX, 10).await.unwrap(), [id(2)]);
    })
    .await;
}

#[tokio::test]
async fn a_match_that_ends_is_no_longer_live_or_seated_and_can_be_pruned() {
    every_store(async |store| {
        let owner = Some(OWNER);
        for number in [1, 2] {
            store.create(new(number)).await.unwrap();
        }
        store.append(last(1, 1, "b")).await.unwrap();
        assert_eq!(store.count_live().await.unwrap(), [(owner, 1)]);
        assert_eq!(store.seatings("mine".into()).await.unwrap(), [id(2)]);
        let now = Timestamp::now().millis();
        assert_eq!(store.prune(now - 60_000, 10).await.unwrap(), []);
        assert_eq!(store.prune(now + 60_000, 10).await.unwrap(), [id(1)]);
        assert_eq!(records(&store, 1, 0).await, None);
    })
    .await;
}

#[tokio::test]
async fn service_time_runs_between_beats_unless_the_server_was_away() {
    every_store(async |store| {
        let mut times = Vec::new();
        for resumed in [true, true, false] {
            times.push(store.heartbeat(resumed).await.unwrap());
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
        assert!(times[0] == times[1] && times[1] < times[2], "{times:?}");
    })
    .await;
}

#[tokio::test]
async fn a_bots_name_stays_with_its_first_key_and_its_newest_stream() {
    every_store(async |store| {
        let bot = |key: &str, stream| BotRow {
            name: "mine".into(),
            owner: Digest::of(key),
            games: vec!["a".into(), "b".into()],
            moves: vec![format!("move {stream}"), "pass".into()],
            stream,
            seen: 0,
        };
        for (key, stream, taken) in [("first", 1, true), ("first", 2, true), ("second", 3, false)] {
            assert_eq!(store.claim_bot(bot(key, stream)).await.unwrap(), taken);
        }
        let current = store
            .touch_bots([1, 2, 3].map(|stream| ("mine".into(), stream)).into(), 9)
            .await
            .unwrap();
        assert_eq!(current, [("mine".into(), 2)]);
        assert_eq!(
            store.bots("m".into(), 9).await.unwrap(),
            [BotRow { seen: 9, ..bot("first", 2) }]
        );
    })
    .await;
}

#[tokio::test]
async fn an_account_keeps_its_id_and_name_through_new_keys_and_revocation() {
    every_store(async |store| {
        let (name, [a, b, c]) = (|| "app'; --".to_owned(), ["a", "b", "c"].map(Digest::of));
        assert!(!store.rotate_key(name(), b, 1, 1).await.unwrap());
        assert!(store.add_account(name(), a, 1).await.unwrap());
        assert!(store.rotate_key(name(), b, 2, 50).await.unwrap());
        assert!(store.rotate_key(name(), c, 3, 90).await.unwrap());
        let active = async |now| -> Vec<_> {
            let keys = store.keys().await.unwrap();
            assert!(keys.len() == 3 && keys.iter().all(|key| key.account == a));
            keys.iter().filter(|key| key.is_active(now)).map(|key| key.digest).collect()
        };
        assert_eq!(active(49).await, [a, b, c]);
        assert_eq!(active(50).await, [b, c]);
        assert_eq!(active(90).await, [c]);
        assert!(store.revoke_keys(name()).await.unwrap());
        assert!(!store.revoke_keys("other".into()).await.unwrap());
        assert!(!store.add_account(name(), Digest::of("d"), 4).await.unwrap());
        assert_eq!(active(0).await, []);
    })
    .await;
}

#[tokio::test]
async fn an_owners_bytes_follow_appends_packing_bots_and_deletions() {
    every_store(async |store| {
        let bytes = async || {
            fold(&store).await;
            store.tidy().await.unwrap();
            store
                .stored_bytes()
                .await
                .unwrap()
                .iter()
                .map(|&(owner, bytes)| {
                    assert_eq!(owner, Some(OWNER));
                    bytes
                })
                .sum::<u64>()
        };
        for number in [1, 2] {
            store.create(new(number)).await.unwrap();
            store.append(last(number, 1, "bcd")).await.unwrap();
        }
        assert_eq!(bytes().await, 20);
        let claim = || store.claim_maintenance(i64::MAX - 1, i64::MAX, 9);
        assert_eq!((claim().await.unwrap().len(), claim().await.unwrap().len()), (2, 0));
        let pack = |number, seq| (id(number), seq, Maintenance::Pack(b"z".into()));
        store.finish_maintenance(vec![pack(1, 2), pack(2, 1)]).await.unwrap();
        assert_eq!((bytes().await, records(&store, 1, 0).await.unwrap()), (17, "z".into()));
        store.create(new(3)).await.unwrap();
        store.append(append(3, 1, "unfolded")).await.unwrap();
        store.delete(id(3)).await.unwrap();
        store.prune(Timestamp::now().millis() + 60_000, 9).await.unwrap();
        assert_eq!(bytes().await, 0);
        for (games, expected) in [("abc", 104), ("a", 102)] {
            let games = vec![games.into()];
            let bot =
                BotRow { name: "b".into(), owner: OWNER, games, moves: vec![], stream: 0, seen: 0 };
            store.claim_bot(bot).await.unwrap();
            assert_eq!(bytes().await, expected);
        }
    })
    .await;
}

#[tokio::test]
async fn a_new_summary_replaces_the_remote_bots() {
    every_store(async |store| {
        store.create(new(1)).await.unwrap();
        let summary = Some(Summary { bots: vec!["other".into()], ..summary(MatchState::Playing) });
        store.append(Append { summary, ..append(1, 1, "b") }).await.unwrap();
        assert_eq!(store.seatings("mine".into()).await.unwrap(), []);
        assert_eq!(store.seatings("other".into()).await.unwrap(), [id(1)]);
    })
    .await;
}

#[tokio::test]
async fn whose_move_it_is_and_the_feed_are_right_before_and_after_a_fold() {
    every_store(async |store| {
        let turn =
            |user| Turn { entries: vec![IndexEntry::to_move(OWNER, user)], ..Turn::default() };
        for number in 1..=4 {
            store.create(NewMatch { turn: turn("ann"), ..new(number) }).await.unwrap();
        }
        for (number, user) in [(4, "bob"), (3, "bob"), (1, "ann")] {
            store.append(Append { turn: turn(user), ..append(number, 1, "b") }).await.unwrap();
        }
        for _ in 0..2 {
            for (user, expected) in [("ann", [[2], [1]]), ("bob", [[4], [3]])] {
                let filter = Filter { user_id: user.into(), to_move: true, ..Filter::default() };
                assert_eq!(pages(&store, filter, 1).await, expected);
            }
            let (mut cursor, mut told) = (0, Vec::new());
            for _ in 0..3 {
                let rows;
                (rows, cursor) = store.changes(OWNER, cursor, 3).await.unwrap();
                told.extend(rows.iter().map(|row| row.id));
            }
            assert_eq!(told, [2, 4, 3, 1].map(id));
            fold(&store).await;
        }
    })
    .await;
}

#[tokio::test]
async fn a_refreshed_row_is_told_again_unless_the_feed_has_told_of_its_end() {
    every_store(async |store| {
        for number in [1, 2] {
            store.create(new(number)).await.unwrap();
        }
        store.append(last(1, 1, "b")).await.unwrap();
        let (_, cursor) = store.changes(OWNER, 0, 9).await.unwrap();
        let refresh = |state| Maintenance::Refresh(summary(state), Turn::default());
        let done =
            vec![(id(1), 2, refresh(MatchState::Ended)), (id(2), 1, refresh(MatchState::Playing))];
        store.finish_maintenance(done).await.unwrap();
        let (rows, _) = store.changes(OWNER, cursor, 9).await.unwrap();
        assert!(rows.iter().map(|row| row.id).eq([id(2)]));
    })
    .await;
}

#[tokio::test]
async fn keywords_other_schemes_and_nothing_at_all_are_not_taken_for_a_files_name() {
    for address in ["host=db password=hush", "mysql://me:hush@db", ""] {
        let said = open(address, Purpose::Read, commit_sizes()).await.err().unwrap().0;
        assert!(said.contains("postgres://") && !said.contains("hush"), "{said}");
    }
}

#[tokio::test]
async fn a_list_starts_from_its_rarest_filter_and_otherwise_gives_short_pages_that_miss_nothing() {
    every_store(async |store| {
        let create = |number: u16, labels: &[&str]| {
            store.create(NewMatch { summary: labelled(MatchState::Playing, labels), ..new(number) })
        };
        create(0, &["even", "odd", "rare"]).await.unwrap();
        join_all((1..4400).map(|number| create(number, &[["even", "odd"][number as usize % 2]])))
            .await;
        let with = |keys: [&str; 2]| {
            let labels = keys.map(|key| (key.into(), String::new())).into();
            pages(&store, Filter { labels, ..Filter::default() }, 9)
        };
        assert_eq!(with(["even", "rare"]).await, [[0]]);
        assert_eq!(with(["even", "odd"]).await, [vec![], vec![0]]);
    })
    .await;
}

#[test]
fn one_owners_large_writes_leave_room_in_the_batch_for_anothers_move() {
    let (mut room, large) = (batch::BatchRoom::default(), "x".repeat(200_000));
    let admitted =
        (0..300).filter(|&number| room.admits(&Write::Append(append(number, 1, &large))));
    assert_eq!(admitted.count(), 3);
    assert!(room.admits(&Write::Append(Append { owner: None, ..append(300, 1, "move") })));
}
