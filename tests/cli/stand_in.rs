//! A `cmd:` bot that needs only Rust: the program hands over its environment and sleeps, and the
//! test plays in its place.

use std::path::Path;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use backnine::proto::bot_service_client::BotServiceClient;
use backnine::proto::{Acceptance, Answer, Decision, Hello, Move, PlayRequest, PlayResponse};
use tokio_stream::wrappers::UnboundedReceiverStream;

use crate::run::{Run, command};

/// Gives the move to answer with, or none to stay silent.
pub type Choose = fn(&Decision) -> Option<Move>;

/// Tees off, and then takes from the pile into a face-down slot, so that a hole is short.
pub fn sensible(decision: &Decision) -> Option<Move> {
    use backnine::proto::r#move::Kind;
    let slots = &decision.view.as_ref()?.grids[decision.seat() as usize].slots;
    let turns_up = |mv: &&Move| matches!(mv.kind, Some(Kind::TakeDiscard(take)) if !slots[take.slot() as usize].face_up);
    decision.legal_moves.iter().find(turns_up).or(decision.legal_moves.last()).copied()
}

/// Plays as a bot until the server goes away, and then `reconnects` times more.
pub fn play(server: &str, key: &str, hello: Hello, choose: Choose, reconnects: usize) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    for _ in 0..=reconnects {
        runtime.block_on(play_stream(server, key, hello.clone(), choose, |_| {}));
    }
}

/// Plays as a bot until its stream ends, and shows `on_response` all that it is sent.
pub async fn play_stream(
    server: &str,
    key: &str,
    hello: Hello,
    choose: Choose,
    mut on_response: impl FnMut(&PlayResponse),
) -> Option<()> {
    let (sender, requests) = tokio::sync::mpsc::unbounded_channel();
    sender.send(PlayRequest { hello: Some(hello), ..Default::default() }).ok()?;
    let mut request = tonic::Request::new(UnboundedReceiverStream::new(requests));
    request.metadata_mut().insert("authorization", format!("Bearer {key}").parse().unwrap());
    let mut client = BotServiceClient::connect(server.to_owned()).await.ok()?;
    let mut responses = client.play(request).await.ok()?.into_inner();
    loop {
        let response = responses.message().await.ok()??;
        on_response(&response);
        let invited = response.seatings.into_iter().filter(|seating| seating.awaited);
        let acceptances = invited
            .map(|to| Acceptance { match_id: to.match_id, seat: to.seat, nonce: vec![1] })
            .collect();
        let answers = response.decisions.into_iter().filter_map(|asked| {
            let decision = asked.decision?;
            let (decision_id, r#move) = (decision.decision_id, Some(choose(&decision)?));
            Some(Answer { match_id: asked.match_id, decision_id, r#move, note: "hm".into() })
        });
        sender
            .send(PlayRequest { answers: answers.collect(), acceptances, ..Default::default() })
            .ok()?;
    }
}

/// A command that is running, and the program that it started.
pub struct StandIn {
    pub command: Child,
    /// A process that the program left running in the background.
    pub orphan: String,
    pub program: String,
    environment: Vec<String>,
}

impl StandIn {
    /// Runs `backnine`, with the program in place of `BOT` in the arguments.
    pub fn start(args: &str) -> StandIn {
        let dir = tempfile::tempdir().unwrap();
        let (script, file) = (dir.path().join("my_bot.sh"), dir.path().join("environment"));
        let text = r#"echo "to stdout"; echo "last words" >&2; sleep 600 &
            echo $BACKNINE_SERVER $BACKNINE_KEY $BACKNINE_BOT_NAME $! $$ > "$1.new"
            mv "$1.new" "$1"; wait"#;
        std::fs::write(&script, format!("set -- '{}'; {text}", file.display())).unwrap();
        let bot = format!("cmd:sh {}", script.display());
        let args: Vec<_> = args.split(' ').map(|arg| arg.replace("BOT", &bot)).collect();
        let command =
            command(&args.iter().map(String::as_str).collect::<Vec<_>>()).spawn().unwrap();
        eventually("the program starts", || file.exists());
        let text = std::fs::read_to_string(&file).unwrap();
        let environment: Vec<_> = text.split_whitespace().map(String::from).collect();
        let (orphan, program) = (environment[3].clone(), environment[4].clone());
        StandIn { command, orphan, program, environment }
    }

    /// Has the bot ignore the name that it was given.
    pub fn renamed(mut self, name: &str) -> StandIn {
        self.environment[2] = name.into();
        self
    }

    /// Plays, on a thread that ends with the server.
    pub fn play(self, games: &[&str], choose: Choose, reconnects: usize) -> StandIn {
        let [server, key, name] = [0, 1, 2].map(|index| self.environment[index].clone());
        let games = games.iter().map(|&game| game.into()).collect();
        let hello = Hello { name, games, ..Default::default() };
        std::thread::spawn(move || play(&server, &key, hello, choose, reconnects));
        self
    }

    /// Waits for the command, and for the end of all that it started.
    pub fn finish(self) -> Run {
        let run = finish(self.command);
        eventually("nothing is left running", || !runs(&self.orphan) && !runs(&self.program));
        run
    }
}

pub fn finish(command: Child) -> Run {
    let output = command.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Run { code: output.status.code(), stdout, stderr }
}

pub fn signal(name: &str, process: impl ToString) {
    let kill = format!("kill -s {name} {}", process.to_string());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
}

/// A zombie has ended, though nobody has collected it.
fn runs(process: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", process]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

pub fn files(dir: &Path) -> usize {
    dir.read_dir().map_or(0, Iterator::count)
}

#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < Duration::from_secs(120), "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
