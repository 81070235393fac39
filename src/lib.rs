//! An engine for the Golf family of card games.
//!
//! [`rules`] says what a game is, [`game`] plays it, and [`bots`] holds the built-in players.
//! [`play`] runs matches among players, and [`mod@env`] steps many at once for training. These are
//! synchronous, do no I/O, and need no feature.
//!
//! | feature | adds |
//! |---|---|
//! | `proto` | the protocol's messages (`proto`), logs (`log`), reviews (`review`) and local arenas (`arena`), with no async runtime |
//! | `server` (the default) | those, gRPC clients in `proto`, and the `backnine` program |
//!
//! This embeds the engine, and plays a bot of your own against a built-in one:
//!
//! ```
#![doc = include_str!("../examples/embed.rs")]
//! ```
#![warn(missing_docs, clippy::missing_errors_doc, clippy::missing_panics_doc)]
#![forbid(unsafe_code)]
#![cfg_attr(
    not(feature = "server"),
    allow(dead_code, unused_imports, reason = "some private parts serve only the server")
)]

// A module imports only from those above it.
pub mod rules;

pub mod game;

pub mod bots;

pub mod play;

mod text;

pub mod env;

#[cfg(feature = "proto")]
pub mod proto;

#[cfg(feature = "proto")]
mod wire;

#[cfg(feature = "proto")]
pub mod log;

#[cfg(feature = "proto")]
pub mod review;

#[cfg(feature = "proto")]
pub mod arena;

#[cfg(feature = "proto")]
#[doc(hidden)]
pub mod binding;

#[cfg(feature = "server")]
mod trust;

#[cfg(feature = "server")]
mod store;

#[cfg(feature = "server")]
mod scheduler;

#[cfg(feature = "server")]
mod host;

#[cfg(feature = "server")]
mod grpc;

#[cfg(feature = "server")]
mod server;

#[cfg(feature = "server")]
mod client;

#[cfg(feature = "server")]
mod tools;

#[cfg(feature = "server")]
#[doc(hidden)]
pub mod cli;
