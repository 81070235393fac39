//! The commands that talk to a server: play, export, import and fork.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use backnine::proto;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::calls::*;
use crate::rig::{Server, command, eventually};

/// What a command printed, which must have succeeded.
fn run(args: &[&str], input: &str) -> String {
    let mut command = command(args);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{args:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Tees off, and takes the pile's card for each slot in turn.
fn a_hole() -> String {
    (0..8).fold("0\n1\n".into(), |typed, slot| format!("{typed}t {slot}\n"))
}

/// An address that stays the same while the server behind it moves.
async fn relay(target: watch::Receiver<String>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move {
        while let Ok((mut near, _)) = listener.accept().await {
            let target = target.borrow().clone();
            tokio::spawn(async move {
                let mut far = TcpStream::connect(target).await?;
                tokio::io::copy_bidirectional(&mut near, &mut far).await
            });
        }
    });
    address
}

#[tokio::test(flavor = "multi_thread")]
async fn play_takes_an_open_seat_and_outlasts_a_killed_server() {
    let mut server = Server::start().await;
    let tickets = server.create(order(&["greedy", "open"])).await;
    let (id, (moved, target)) = (&tickets.match_id, watch::channel(server.address.clone()));
    let mut play =
        command(&["play", "--server", &relay(target).await, "--match", id, "--name", "Guest"]);
    let mut play = play.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut keys, screen) = (play.stdin.take().unwrap(), play.stdout.take().unwrap());
    let mut screen = BufReader::new(screen).lines().map(Result::unwrap);

    keys.write_all(b"7\n").unwrap();
    screen.find(|line| line.contains("Guest flips")).unwrap();
    moved.send_replace(String::new());
    server.restart();
    moved.send_replace(server.address.clone());
    keys.write_all(a_hole().as_bytes()).unwrap();

    let told = screen.filter_map(|line| line.get(..6)?.strip_suffix("  ")?.trim().parse().ok());
    let told: Vec<usize> = told.collect();
    assert!(play.wait().unwrap().success());
    assert!(told.is_sorted_by(|a, b| a + 1 == *b), "{told:?}");
    assert_eq!(told.last(), Some(&server.verified_log(id).len()));
}

#[tokio::test]
async fn play_makes_a_match_on_a_server_and_keeps_its_log() {
    let server = Server::start().await;
    let (key, log) = (server.new_key("app").await, server.path("mine.jsonl").display().to_string());
    let flags = ["play", "--server", &server.address, "--key", &key, "--holes", "1", "--log", &log];
    let screen = run(&flags, &format!("hint\n{}", a_hole()));
    assert!(screen.contains("only a practice match gives hints"), "{screen}");
    assert!(run(&["replay", "--verify", &log], "").contains("to the end of the match"));
}

#[tokio::test]
async fn logs_go_out_of_a_server_or_its_store_and_back_in() {
    let server = Server::start().await;
    let (address, dir) = (&*server.address, server.path("logs").display().to_string());
    server.create(order(&["reserved", "greedy"])).await;
    let tickets = server.create(order(&["greedy", "random"])).await;
    let (id, token) = (&*tickets.match_id, &*tickets.spectator_token);
    eventually("the end", async || server.view(token, id).await.r#match?.totals.pop()).await;

    let log = run(&["export", id, "--server", address, "--token", token], "");
    assert_eq!(run(&["export", id, "--store", &server.store], ""), log);
    run(&["import", "-", "--listed", "--server", address], &log);
    let files = run(&["export", "--all", "--store", &server.store, "--dir", &dir], "");
    assert_eq!(files.lines().count(), 2);
    let rows =
        |args: &[&str]| run(&[&["export", "--decisions"], args].concat(), "").lines().count() - 1;
    assert_eq!(rows(&[&dir]), 2 * rows(&["--all", "--server", address]));

    let flags = ["--at", "12", "--players", "greedy,reserved", "--json", "--server", address];
    let fork = run(&[&["fork", "-"], &flags[..]].concat(), &log);
    let fork: proto::Tickets = serde_json::from_str(&fork).unwrap();
    let seat = ["--match", &fork.match_id, "--token", &fork.seat_tokens[1], "--server", address];
    assert!(run(&[&["play"], &seat[..]].concat(), "resign\n").contains("You have seat 1"));
    assert!(server.verified_log(&fork.match_id).len() > 12);

    let story =
        run(&["replay", "-"], &run(&["export", &fork.match_id, "--store", &server.store], ""));
    let (inherited, own) = story.split_once("The fork begins here").unwrap();
    assert!(inherited.contains("seat 0 flips") && !inherited.contains("greedy flips"), "{story}");
    assert!(own.contains("greedy"), "{story}");
}

#[tokio::test]
async fn a_built_in_bot_never_differs_from_its_moves_on_a_server() {
    let server = Server::start().await;
    let tickets = server.create(order(&["random", "search:20"])).await;
    server.play_out(&tickets.spectator_token, &tickets.match_id).await;
    let log = run(&["export", &tickets.match_id, "--store", &server.store], "");
    for bot in ["random", "search:20"] {
        let result = run(&["replay", "-", "--diff", bot], &log);
        assert!(result.contains(" in 0 of ") && !result.contains(" 0 decisions"), "{result}");
    }
}
