//! Several hosts, a switchover, logical replication, a pooler, and a node that stops in the middle of a commit.

use std::net::TcpListener;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use backnine::proto;

use crate::calls::*;
use crate::database::{Private, address, fresh, node, sql};
use crate::programs::{Program, free_port};
use crate::relay::Relay;
use crate::rig::{Server, eventually, fresh_id, refusal_to_serve};

/// A match's id, its seat's token, and a first move that has not been sent.
async fn new_match(server: &Server) -> (String, String, proto::SubmitMoveRequest) {
    let mut tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (tickets.match_id, tickets.seat_tokens.remove(0));
    let request = move_request(&id, server.decision(&token, &id).await.decision_id, flip(0));
    (id, token, request)
}

#[tokio::test]
async fn a_host_that_is_silent_from_the_start_or_falls_silent_is_passed_over() {
    let (url, mute) = (fresh().await, TcpListener::bind("127.0.0.1:0").unwrap());
    let (relay, relayed) = Relay::to(&url);
    let hosts = format!("{},{},{}", mute.local_addr().unwrap(), address(&relayed), address(&url));
    let server = node(&(relayed.replace(address(&relayed), &hosts) + "&connect_timeout=2"));
    let (id, token, request) = new_match(&server).await;
    relay.silent.store(true, SeqCst);
    assert_eq!(reason(server.submit(&token, request.clone()).await), "UNAVAILABLE");
    server.submit(&token, request).await.unwrap();
    server.play_out(&token, &id).await;
    server.verified_log(&id);
}

#[tokio::test]
async fn nodes_follow_a_switchover_that_leaves_the_old_primary_running() {
    let primary = Private::start(None);
    let standby = Private::start(Some(&primary));
    let said = refusal_to_serve(&standby.url);
    assert!(said.contains(&address(&standby.url).replace(':', " port ")), "{said}");
    assert!(said.contains("read-only"), "{said}");
    let admin = sql(&primary.url, "ALTER SYSTEM SET synchronous_standby_names = '*'").await;
    primary.pg_ctl(&["reload"]);
    let is_sync = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'";
    eventually("a synchronous standby", async || admin.query_opt(is_sync, &[]).await.unwrap())
        .await;

    let hosts = format!("{},{}", address(&standby.url), address(&primary.url));
    let server = node(&primary.url.replace(address(&primary.url), &hosts));
    let (id, token, request) = new_match(&server).await;
    let before = server.submit(&token, request.clone()).await.unwrap();

    sql(&primary.url, "ALTER SYSTEM SET default_transaction_read_only = on").await;
    primary.pg_ctl(&["reload"]);
    server.health_turns(503).await;
    standby.pg_ctl(&["promote"]);
    server.health_turns(200).await;
    assert_eq!(server.submit(&token, request).await.unwrap().events, before.events);
    let seen = server.play_out(&token, &id).await;
    assert_eq!(node(&standby.url).verified_log(&id).len(), seen.len());
}

#[tokio::test]
async fn a_logical_subscriber_takes_over_the_matches_and_the_feed_and_makes_new_ones() {
    let (publisher, subscriber, key) = (Private::start(None), fresh().await, &fresh_id());
    sql(&publisher.url, "ALTER SYSTEM SET wal_level = logical").await;
    publisher.pg_ctl(&["restart"]);
    let old = node(&publisher.url);
    sql(&publisher.url, "CREATE PUBLICATION everything FOR ALL TABLES").await;
    let script = r#"pg_dump --schema-only --schema backnine "$1" | psql --quiet "$2""#;
    let mut copy = std::process::Command::new("sh");
    copy.args(["-c", script, "sh", &publisher.url, &subscriber]);
    assert!(copy.output().unwrap().status.success());
    let subscribe =
        format!("CREATE SUBSCRIPTION copy CONNECTION '{}' PUBLICATION everything", publisher.url);
    let admin = sql(&subscriber, &subscribe).await;

    let (id, token, request) = new_match(&old).await;
    old.submit(&token, request).await.unwrap();
    let before = old.view(&token, &id).await;
    let owned = old.try_create(key, order(&["reserved"; 2])).await.unwrap().match_id;
    let cursor = old.changes(key, "", 0).await.unwrap().cursor;
    drop(old);
    let caught_up = "SELECT FROM backnine.feeds
                     WHERE NOT EXISTS (SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r')";
    eventually("the last write", async || admin.query_opt(caught_up, &[]).await.unwrap()).await;
    admin.batch_execute("DROP SUBSCRIPTION copy").await.unwrap();

    let new = node(&subscriber);
    assert_eq!(new.view(&token, &id).await, before);
    new.play_out(&token, &id).await;
    new.verified_log(&id);
    new.abort(key, &owned).await.unwrap();
    let added = new.try_create(key, order(&["reserved"; 2])).await.unwrap().match_id;
    let page = new.changes(key, &cursor, 0).await.unwrap();
    assert!(page.matches.into_iter().map(|row| row.match_id).eq([owned, added]));
}

#[tokio::test]
async fn nodes_behind_pgbouncer_keep_their_settings_and_hear_each_other() {
    let (url, port) = (fresh().await, free_port());
    let (host, database_port) = address(&url).split_once(':').unwrap();
    let name = url.rsplit('/').next().unwrap();
    let admin = sql(&url, &format!("ALTER DATABASE {name} SET synchronous_commit = off")).await;
    let config = format!(
        "[databases]\n* = host={host} port={database_port} user=postgres\n[pgbouncer]\n\
         listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         auth_type = any\npool_mode = session\ndefault_pool_size = 40\n"
    );
    let user = if rustix::process::geteuid().is_root() { "--user postgres" } else { "" };
    let _pooler = Program::start(&format!("pgbouncer {user} config"), &config, port).await;
    let pooled = url.replace(address(&url), &format!("127.0.0.1:{port}"));
    let (first, second) = (node(&pooled), node(&pooled));
    let guard = "
        CREATE FUNCTION guard() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN ASSERT current_setting('synchronous_commit') = 'on'; RETURN NULL; END $$;
        CREATE TRIGGER guard AFTER UPDATE ON backnine.heads EXECUTE FUNCTION guard()";
    admin.batch_execute(guard).await.unwrap();

    let (id, token, request) = new_match(&first).await;
    first.submit(&token, request).await.unwrap();
    second.play_out(&token, &id).await;
    first.verified_log(&id);
    assert!(!(first.logs() + &second.logs()).contains("not listening"));
}

#[tokio::test]
async fn a_node_cut_off_in_a_commit_delays_only_the_match_that_it_was_writing() {
    let url = fresh().await;
    let (relay, relayed) = Relay::to(&url);
    let (cut_off, other) = (node(&relayed), node(&url));
    let (_, token, request) = new_match(&other).await;
    let create = order(&["reserved", "greedy"]);
    for is_create in [false, true] {
        let write = async |server: &Server| match is_create {
            true => server.try_create("", create.clone()).await.map(drop),
            false => server.submit(&token, request.clone()).await.map(drop),
        };
        let (_, bystander, bystanders_move) = new_match(&other).await;
        // The database is not told of the cut, so the transaction keeps its locks.
        relay.cut.store(true, SeqCst);
        assert_eq!(reason(write(&cut_off).await), "UNAVAILABLE");
        let cut_at = Instant::now();
        let (delayed, passed) =
            tokio::join!(async { write(&other).await.map(|()| cut_at.elapsed()) }, async {
                tokio::time::sleep(Duration::from_millis(200)).await;
                other.submit(&bystander, bystanders_move).await.map(|_| cut_at.elapsed())
            });
        let (delayed, passed) = (delayed.unwrap(), passed.unwrap());
        assert!(passed + Duration::from_millis(300) < delayed, "{passed:?} and {delayed:?}");
        assert!(delayed < Duration::from_secs(3), "{delayed:?}");
    }
}
