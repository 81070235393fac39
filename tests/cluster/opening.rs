//! Reaching a database, and making or refusing its schema.

use futures_util::future::join_all;

use crate::calls::*;
use crate::database::{Private, fresh, given, node, sql};
use crate::rig::{command, fresh_id, refusal_to_serve};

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
        (
            format!("{by_name}?sslmode=require"),
            "UnknownIssuer; give the issuer's certificate as sslrootcert",
        ),
        (format!("{by_address}?sslmode=verify-full&sslrootcert={root}"), "not valid for name"),
        (format!("{by_name}?sslrootcert={}", empty.display()), "no PEM certificate"),
        (format!("{by_address}?sslmode=verify-ca"), "UnknownIssuer"),
    ] {
        let said = refusal_to_serve(&url);
        assert!(said.contains(words), "{url}: {said}");
    }
}

#[tokio::test]
async fn the_certificates_and_variables_that_psql_takes_work_here() {
    let database = Private::start(None);
    let run = |script: &str| {
        let mut shell = std::process::Command::new("sh");
        let output = shell.args(["-ec", script]).current_dir(database.path("")).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    run("new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes'
         leaf='-CA root.pem -CAkey root.key -addext basicConstraints=CA:FALSE'
         $new -subj /CN=localhost -keyout own.key -out own.pem
         $new -subj /CN=project:instance -keyout cloud.key -out cloud.pem $leaf
         $new -subj /CN=certified -keyout client.key -out client.pem $leaf
         printf 'hostssl all %s 127.0.0.1/32 %s\\n' certified cert secret scram-sha-256 postgres trust >data/pg_hba.conf
         echo '*:*:*:secret:hush' >passfile && chmod 600 passfile");
    sql(
        &database.url,
        "CREATE USER certified SUPERUSER; CREATE USER secret SUPERUSER PASSWORD 'hush'",
    )
    .await;
    sql(&database.url, "ALTER SYSTEM SET ssl_ca_file = '../root.pem'").await;

    let port = crate::database::address(&database.url).split_once(':').unwrap().1;
    let (root, mut served) = ("PGSSLROOTCERT=root.pem", "");
    for (certificate, query, variables) in [
        ("own", "", String::new()),
        ("own", "sslmode=allow", String::new()),
        ("own", "sslmode=require&sslrootcert=own.pem", String::new()),
        ("own", "", "PGSSLMODE=verify-full PGSSLROOTCERT=own.pem".into()),
        ("own", "user=secret&passfile=passfile&channel_binding=require", String::new()),
        ("cloud", "sslmode=verify-ca&gssencmode=disable&target_session_attrs=primary", root.into()),
        (
            "cloud",
            "sslmode=verify-ca&sslcert=client.pem&sslkey=client.key",
            format!("{root} PGUSER=certified"),
        ),
    ] {
        // Writing over the files keeps their owner.
        if std::mem::replace(&mut served, certificate) != certificate {
            run(&format!("for it in pem key; do cat {certificate}.$it >localhost.$it; done"));
            database.pg_ctl(&["restart"]);
        }
        let url = format!("postgres://localhost/postgres?{query}");
        let variables = format!("PGUSER=postgres PGPORT={port} {variables}");
        run(&format!("{variables} psql --no-password --command '' '{url}'"));
        let mut keys = command(&["keys", "create", &fresh_id(), "--store", &url]);
        keys.envs(variables.split(' ').filter_map(|pair| pair.split_once('=')));
        let output = keys.current_dir(database.path("")).output().unwrap();
        assert!(output.status.success(), "{url} {variables}: {output:?}");
    }
}

#[tokio::test]
async fn tls_that_a_variable_asks_for_is_never_dropped() {
    let database = Private::start(None);
    sql(&database.url, "ALTER SYSTEM SET ssl = off").await;
    database.pg_ctl(&["restart"]);
    for (mode, works) in [("prefer", true), ("no-verify", false), ("verify-full", false)] {
        let mut keys = command(&["keys", "create", mode, "--store", &database.url]);
        let said = String::from_utf8(keys.env("PGSSLMODE", mode).output().unwrap().stderr).unwrap();
        assert_eq!(!said.contains("does not support TLS"), works, "{mode}: {said}");
    }
}

#[tokio::test]
async fn a_dump_made_while_serving_restores_matches_and_their_tokens() {
    let (server, empty, user) =
        (node(&fresh().await), fresh().await, format!("user_{}", fresh_id()));
    sql(&empty, &format!("CREATE USER {user}; CREATE SCHEMA backnine AUTHORIZATION {user}")).await;
    let restored = empty.replace("//postgres@", &format!("//{user}@"));
    let tickets = server.create(order(&["reserved", "greedy"])).await;
    let (id, token) = (&tickets.match_id, &tickets.seat_tokens[0]);
    let request = move_request(id, server.decision(token, id).await.decision_id, flip(2));
    server.submit(token, request).await.unwrap();
    let script = r#"pg_dump --schema backnine --format custom --file "$3" "$1" &&
                    pg_restore --no-owner --schema backnine --dbname "$2" "$3""#;
    let mut copy = std::process::Command::new("sh");
    copy.args(["-c", script, "sh", &server.store, &restored]).arg(server.path("golf.dump"));
    assert!(copy.status().unwrap().success());

    let copy = node(&restored);
    assert_eq!(copy.view(token, id).await, server.view(token, id).await);
    copy.play_out(token, id).await;
    copy.verified_log(id);
}
