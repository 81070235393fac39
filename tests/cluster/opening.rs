//! Reaching a database, and making or refusing its schema.

use futures_util::future::join_all;

use crate::calls::*;
use crate::database::{fresh, given, node, sql};
use crate::rig::{fresh_id, refusal_to_serve};

#[tokio::test]
async fn nodes_that_start_together_make_one_schema_whatever_the_default_isolation() {
    let url = fresh().await;
    let name = url.rsplit('/').next().unwrap();
    let strict = format!("ALTER DATABASE {name} SET default_transaction_isolation = serializable");
    sql(&url, &strict).await;
    let start = |url: String| tokio::task::spawn_blocking(move || node(&url));
    let nodes = join_all(vec![url; 4].into_iter().map(start)).await;
    // Tokens come from the store's secret, so all give the same only if there is one.
    let request = order(&["reserved", "greedy"]);
    let created = nodes.iter().map(|node| node.as_ref().unwrap().create(request.clone()));
    let tickets = join_all(created).await;
    assert!(tickets.iter().all(|each| *each == tickets[0]));
}

#[tokio::test]
async fn a_user_needs_no_more_than_a_schema_of_its_own() {
    let (url, user) = (fresh().await, format!("user_{}", fresh_id()));
    let own = url.replace("//postgres@", &format!("//{user}@"));
    sql(&url, &format!("CREATE USER {user}")).await;
    assert!(refusal_to_serve(&own).contains("permission denied"));
    sql(&url, &format!("CREATE SCHEMA backnine AUTHORIZATION {user}")).await;
    node(&own).create(order(&["reserved", "greedy"])).await;
}

#[tokio::test]
async fn a_newer_schema_is_refused_by_name() {
    let url = fresh().await;
    drop(node(&url));
    sql(&url, "UPDATE backnine.service SET format = 7").await;
    let said = refusal_to_serve(&url);
    assert!(said.contains("store format 7") && said.contains("upgrade"), "{said}");
}

#[tokio::test]
async fn tls_covers_every_connection_and_checks_the_root_and_the_name() {
    let (by_address, root) = (fresh().await, given("BACKNINE_TEST_POSTGRES_ROOT"));
    let by_name = by_address.replace("127.0.0.1", "localhost");
    let server = node(&format!("{by_name}?sslmode=verify-full&sslrootcert={root}"));
    server.create(order(&["reserved", "greedy"])).await;
    let encrypted = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
                     WHERE application_name = 'backnine' AND datname = current_database()";
    assert!(sql(&by_address, "").await.query_one(encrypted, &[]).await.unwrap().get::<_, bool>(0));

    let empty = server.path("empty.pem");
    std::fs::write(&empty, "").unwrap();
    for (url, words) in [
        (format!("{by_name}?sslmode=require"), "UnknownIssuer"),
        (format!("{by_address}?sslmode=verify-full&sslrootcert={root}"), "not valid for name"),
        (format!("{by_name}?sslrootcert={}", empty.display()), "no PEM certificate"),
        (format!("{by_name}?sslmode=prefer"), "use verify-full or disable"),
    ] {
        let said = refusal_to_serve(&url);
        assert!(said.contains(words), "{url}: {said}");
    }
}

#[tokio::test]
async fn a_dump_made_while_serving_restores_matches_and_their_tokens() {
    let (server, restored) = (node(&fresh().await), fresh().await);
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let request = move_request(id, server.decision(token, id).await.decision_id, flip(2));
    server.submit(token, request).await.unwrap();
    let script = r#"pg_dump --schema backnine --format custom --file "$3" "$1" &&
                    pg_restore --no-owner --dbname "$2" "$3""#;
    let mut copy = std::process::Command::new("sh");
    copy.args(["-c", script, "sh", &server.store, &restored]).arg(server.path("golf.dump"));
    assert!(copy.status().unwrap().success());

    let copy = node(&restored);
    assert_eq!(copy.view(token, id).await, server.view(token, id).await);
    copy.play_out(token, id).await;
    copy.verified_log(id);
}
