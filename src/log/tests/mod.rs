mod forking;
mod reading;
pub(crate) mod sample;
mod verifying;
