mod forking;
mod reading;
mod sample;
mod verifying;
