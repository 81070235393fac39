//! The engine as a Python extension. `backnine_engine.pyi` has its types and its documentation.
//!
//! Everything from Python is checked before the engine sees it, pickles included: a pickle is an
//! origin and a list of actions, which are played again.
#![forbid(unsafe_code)]

mod arguments;
mod decisions;
mod env;
mod history;
mod rollouts;
mod state;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

#[pymodule]
mod backnine_engine {
    #[pymodule_export]
    use crate::decisions::_decisions;
    #[pymodule_export]
    use crate::env::{_Env, _RefusedError, _layout};
    #[pymodule_export]
    use crate::state::{_restore, _sample, State};
}

fn invalid(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// A numpy array of one dimension, which Python may write to.
fn array<'py>(py: Python<'py>, bytes: &[u8], dtype: &str) -> PyResult<Bound<'py, PyAny>> {
    static FROM_BUFFER: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
    FROM_BUFFER.import(py, "numpy", "frombuffer")?.call1((PyByteArray::new(py, bytes), dtype))
}

fn floats<'py>(py: Python<'py>, numbers: &[f32]) -> PyResult<Bound<'py, PyAny>> {
    let bytes = Vec::from_iter(numbers.iter().map(|number| number.to_ne_bytes()));
    array(py, bytes.as_flattened(), "float32")
}
