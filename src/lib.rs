//! An engine for the Golf family of card games.
//!
//! [`rules`] says what a game is, [`game`] plays it, and [`bots`] holds the built-in players.
//! These three are synchronous, do no I/O, and are all that is built without the `server` feature.
//!
//! This embeds the engine, and plays a bot of your own against a built-in one:
//!
//! ```
#![doc = include_str!("../examples/embed.rs")]
//! ```
#![warn(missing_docs)]
#![forbid(unsafe_code)]
#![cfg_attr(
    not(feature = "server"),
    allow(unused, reason = "only the server uses some private parts")
)]

// A module imports only from those above it.
pub mod rules;

pub mod game;

pub mod bots;

pub mod play;

mod text;

pub mod env;

#[cfg(feature = "server")]
pub mod proto;

#[cfg(feature = "server")]
mod wire;

#[cfg(feature = "server")]
mod log;

#[cfg(feature = "server")]
mod review;

#[cfg(feature = "server")]
mod arena;

#[cfg(feature = "server")]
mod store;

#[cfg(feature = "server")]
mod host;

#[cfg(feature = "server")]
mod grpc;

#[cfg(feature = "server")]
mod client;

#[cfg(feature = "server")]
mod tools;

#[cfg(feature = "server")]
#[doc(hidden)]
pub mod cli;
