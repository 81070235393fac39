//! What holds for the project as a whole: its promises, its layout and its reference pages.
#![cfg(feature = "server")]

#[allow(dead_code, reason = "it is shared with the server's tests, which use more of it")]
#[path = "../server/calls.rs"]
mod calls;
#[allow(dead_code, reason = "it is shared with the server's tests, which use more of it")]
#[path = "../server/rig.rs"]
mod rig;

mod formats;
mod host_parts;
mod layout;
mod reference;
