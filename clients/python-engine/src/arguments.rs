//! Games, logs, seeds and seats, from the forms in which Python gives them.

use std::ffi::CString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use backnine::bots::Weights;
use backnine::game::Match;
use backnine::rules::{Catalog, Rules, Seat};
use backnine::{binding, proto};
use prost::Message;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyUserWarning};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::sync::PyOnceLock;

use crate::invalid;

/// An optional argument, not yet converted.
pub type Given<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// Larger than any rules or weights, so that their readers refuse a longer file.
const MAX_FILE: u64 = 4 << 20;

/// The rules that a name, a path or a `v1.Rules` stands for.
pub fn rules(game: &Bound<'_, PyAny>) -> PyResult<Arc<Rules>> {
    if let Ok(name) = game.extract::<&str>() {
        match Catalog::built_in().find(name) {
            Err(_) if binding::is_path(name) => {}
            found => return found.map_err(invalid),
        }
    }
    if let Ok(path) = game.extract::<PathBuf>() {
        return rules_file(game.py(), &path);
    }
    if !game.is_instance(&game.py().import("backnine.v1")?.getattr("Rules")?)? {
        let given = game.get_type().name()?;
        return Err(PyTypeError::new_err(format!(
            "a game is a name, a path or v1.Rules, not {given}"
        )));
    }
    decode_rules(&game.call_method0("SerializeToString")?.extract::<PyBackedBytes>()?)
}

pub fn decode_rules(message: &[u8]) -> PyResult<Arc<Rules>> {
    let message = proto::Rules::decode(message).map_err(invalid)?;
    Ok(Arc::new(binding::rules_from_message(message).map_err(invalid)?))
}

pub fn encode_rules(rules: &Rules) -> Vec<u8> {
    binding::rules_message(rules).encode_to_vec()
}

/// As on the command line, `expert` gets the weights that lie beside the file.
fn rules_file(py: Python<'_>, path: &Path) -> PyResult<Arc<Rules>> {
    let rules = Catalog::built_in().parse_file(path, fetch).map_err(invalid)?;
    let beside = path.with_extension("weights");
    match fetch(&beside).map(|bytes| Weights::from_bytes(&bytes)) {
        Ok(Ok(weights)) => weights.register(),
        Ok(Err(error)) => {
            let warning = CString::new(format!("{}: {error}", beside.display()))?;
            PyErr::warn(py, &py.get_type::<PyUserWarning>(), &warning, 1)?;
        }
        Err(_) => {}
    }
    Ok(Arc::new(rules))
}

fn fetch(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_FILE).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A log's file, given as its bytes or its path.
pub fn log_file(log: &Bound<'_, PyAny>) -> PyResult<Arc<[u8]>> {
    let bytes = log.extract::<PyBackedBytes>().or_else(|_| -> PyResult<_> {
        let path = log.py().import("pathlib")?.call_method1("Path", (log,))?;
        Ok(path.call_method0("read_bytes")?.extract()?)
    })?;
    Ok(Arc::from(&bytes[..]))
}

/// A whole number that may be too large or too small for `T`, which is a `ValueError` like any
/// other bad argument.
#[inline]
pub fn number<'a, 'py, T>(name: &str, given: &'a Bound<'py, PyAny>) -> PyResult<T>
where
    T: FromPyObject<'a, 'py, Error = PyErr>,
{
    given.extract().map_err(|error: PyErr| {
        if !error.is_instance_of::<PyOverflowError>(given.py()) {
            return error;
        }
        let how = if given.lt(0).unwrap_or(false) { "negative" } else { "so large" };
        invalid(format!("{name} cannot be {how}"))
    })
}

/// With none given, Python's `random` draws one: `random.seed` then repeats a run, and a forked
/// child does not repeat its parent.
pub fn seed(py: Python<'_>, given: Given<'_, '_>) -> PyResult<u64> {
    static RANDOM_BITS: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    match given {
        Some(seed) => number("a seed of 64 bits", seed),
        None => RANDOM_BITS.import(py, "random", "getrandbits")?.call1((64,))?.extract(),
    }
}

pub fn seat(game: &Match, number: i64) -> PyResult<Seat> {
    let seat = u32::try_from(number).ok().and_then(|number| game.seat(number));
    seat.ok_or_else(|| {
        invalid(format!("there is no seat {number}; the seats are {}", game.seats()))
    })
}
