//! The client against the emulator, and against scripted replies that no healthy org would send.

mod bodies;
mod recorded;
mod replay;
mod scripted;
mod trust;
