//! The command line, run as a user runs it. One binary, since each costs a link.
#![cfg(feature = "server")]

mod run;
mod stand_in;

mod arena;
mod arena_endings;
mod check_bot;
mod closed_pipe;
mod export;
mod games;
mod logs;
mod play;
mod positions;
mod replay;
mod review;
mod score;
mod serve;
mod served_games;
mod stdio;
mod train;
