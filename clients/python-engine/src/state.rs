//! `State`: one match, for Python to step, copy and search.

use std::sync::Arc;
use std::time::{Duration, Instant};

use arrayvec::ArrayVec;
use backnine::bots::{Analyst, BotName};
use backnine::env::arrays;
use backnine::game::{Dice, Position, View, Viewer};
use backnine::rules::{Rules, Seat};
use backnine::{binding, proto};
use prost::Message;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyList, PyTuple};

use crate::arguments::{Given, number};
use crate::history::{Origin, RecordedMatch, move_of};
use crate::rollouts::roll_out_each;
use crate::{arguments, array, floats, invalid};

/// An action is a byte.
const MAX_ACTIONS: usize = 256;
/// The most rollouts of each action in one call.
const MAX_ROLLOUTS: i64 = 1_000_000;
/// How soon a long call notices Ctrl-C.
const SIGNAL_CHECK: Duration = Duration::from_millis(50);

/// A match with all its cards, at its next decision. See docs/search.md.
#[pyclass(module = "backnine_engine")]
pub struct State(RecordedMatch);

#[pymethods]
impl State {
    #[new]
    #[pyo3(signature = (game, seats=None, *, seed=None, holes=None))]
    fn new(
        game: &Bound<'_, PyAny>,
        seats: Given<'_, '_>,
        seed: Given<'_, '_>,
        holes: Given<'_, '_>,
    ) -> PyResult<State> {
        let mut rules = arguments::rules(game)?;
        if let Some(holes) = holes {
            rules = Arc::new(rules.with_holes(number("holes", holes)?).map_err(invalid)?);
        }
        let fewest = *rules.seat_counts().start();
        let seats = seats.map_or(Ok(fewest), |seats| number("seats", seats))?;
        State::at(Origin::Deal { rules, seats, seed: arguments::seed(game.py(), seed)? })
    }

    #[staticmethod]
    #[pyo3(signature = (position, game=None, *, seed=None))]
    fn parse(
        py: Python<'_>,
        position: &str,
        game: Given<'_, '_>,
        seed: Given<'_, '_>,
    ) -> PyResult<State> {
        let rules = game.map(arguments::rules).transpose()?;
        State::parsed(position, rules.as_ref(), arguments::seed(py, seed)?)
    }

    #[staticmethod]
    #[pyo3(signature = (log, at=None))]
    fn from_log(log: &Bound<'_, PyAny>, at: Given<'_, '_>) -> PyResult<State> {
        let seq = at.map_or(Ok(u32::MAX), |at| number("an event's number", at))?;
        let origin = Origin::Log { file: arguments::log_file(log)?, seq };
        log.py().detach(|| State::at(origin))
    }

    #[getter]
    fn seat(&self) -> Option<usize> {
        self.0.seat().map(|seat| seat.index())
    }

    #[getter]
    fn seats(&self) -> usize {
        self.0.game.seats().len()
    }

    #[getter]
    fn is_over(&self) -> bool {
        self.0.game.is_over()
    }

    #[getter]
    fn hole(&self) -> u32 {
        self.0.game.view(Viewer::Spectator).hole()
    }

    #[getter]
    fn totals(&self) -> Vec<i32> {
        let view = self.0.game.view(Viewer::Spectator);
        view.seats().iter().map(|seat| view.total(seat)).collect()
    }

    #[getter]
    fn rules<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let message = arguments::encode_rules(self.0.game.rules());
        py.import("backnine.v1")?.getattr("Rules")?.call_method1("FromString", (message,))
    }

    fn legal_actions<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let (game, mut actions) = (&self.0.game, ArrayVec::<u8, MAX_ACTIONS>::new());
        if let Some(seat) = self.0.seat() {
            binding::each_action(game.rules(), &game.legal(seat), |action| actions.push(action));
        }
        PyList::new(py, &actions)
    }

    fn action_name(&self, action: &Bound<'_, PyAny>) -> PyResult<String> {
        Ok(move_of(self.0.game.rules(), number("an action", action)?)?.to_string())
    }

    fn apply(&mut self, action: &Bound<'_, PyAny>) -> PyResult<()> {
        self.0.apply(number("an action", action)?, ())
    }

    #[pyo3(signature = (seat=None))]
    fn observation<'py>(
        &self,
        py: Python<'py>,
        seat: Given<'_, '_>,
    ) -> PyResult<Bound<'py, PyAny>> {
        array(py, &arrays(&self.view(seat)?).0, "int8")
    }

    fn action_mask<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let viewer = self.0.seat().map_or(Viewer::Spectator, Viewer::Seat);
        array(py, &arrays(&self.0.game.view(viewer)).1, "bool")
    }

    #[pyo3(signature = (seat=None))]
    fn table(&self, seat: Given<'_, '_>) -> PyResult<String> {
        Ok(binding::table(&self.view(seat)?))
    }

    fn position(&self) -> PyResult<String> {
        Ok(Position::of(&self.view(None)?).map(|it| it.to_string()).unwrap_or_default())
    }

    fn log(slf: &Bound<'_, State>) -> PyResult<Vec<u8>> {
        let recorded = slf.try_borrow()?.0.clone();
        slf.py().detach(|| recorded.log())
    }

    fn clone(&self) -> State {
        State(self.0.clone())
    }

    #[pyo3(signature = (seat=None, seed=None))]
    fn resample(
        &self,
        py: Python<'_>,
        seat: Given<'_, '_>,
        seed: Given<'_, '_>,
    ) -> PyResult<State> {
        let (seat, seed) = (self.seat_or_deciding(seat)?, arguments::seed(py, seed)?);
        Ok(State(self.0.resample(seat, seed)))
    }

    #[pyo3(signature = (n=None, policy="greedy", seed=None), text_signature = "($self, n=1000, policy='greedy', seed=None)")]
    fn rollouts<'py>(
        slf: &Bound<'py, State>,
        n: Given<'_, '_>,
        policy: &str,
        seed: Given<'_, '_>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let n = n.map_or(Ok(1000), |n| number("n", n))?;
        if !(1..=MAX_ROLLOUTS).contains(&n) {
            return Err(invalid(format!("n is from 1 to {MAX_ROLLOUTS}, not {n}")));
        }
        // Other threads may use the state meanwhile.
        let (py, recorded) = (slf.py(), slf.try_borrow()?.0.clone());
        let (game, seat) = (&recorded.game, recorded.deciding_seat()?);
        let policy = policy.parse::<BotName>().map_err(invalid)?;
        let view = game.view(Viewer::Seat(seat));
        let policy = py.detach(|| policy.build(game.rules(), game.seats().len()));
        let (mut dice, mut leads) = (Dice::new(arguments::seed(py, seed)?), Vec::new());
        let count = n as usize * view.legal().len();
        while leads.len() < count {
            py.detach(|| {
                let start = Instant::now();
                while leads.len() < count && start.elapsed() < SIGNAL_CHECK {
                    roll_out_each(&view, seat, &*policy, dice.bits(), &mut leads);
                }
            });
            py.check_signals()?;
        }
        floats(py, &leads)?.call_method1("reshape", (n, -1))?.getattr("T")
    }

    fn analyse<'py>(slf: &Bound<'py, State>) -> PyResult<Bound<'py, PyAny>> {
        let recorded = slf.try_borrow()?.0.clone();
        let view = recorded.game.view(Viewer::Seat(recorded.deciding_seat()?));
        let mut costs = Vec::new();
        slf.py().detach(|| {
            binding::action_costs(
                &Analyst::new(view.rules(), view.seats().len()),
                &view,
                &mut costs,
            );
        });
        costs.retain(|cost| cost.is_finite());
        floats(slf.py(), &costs)
    }

    fn __copy__(&self) -> State {
        self.clone()
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> State {
        self.clone()
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyTuple>)> {
        let origin = match self.0.history.origin() {
            Origin::Deal { rules, seats, seed } => {
                (arguments::encode_rules(rules), seats, seed).into_pyobject(py)
            }
            Origin::Position { position, seed } => {
                let rules = arguments::encode_rules(position.view().rules());
                (rules, position.to_string(), seed).into_pyobject(py)
            }
            Origin::Log { file, seq } => (PyBytes::new(py, file), seq).into_pyobject(py),
        }?;
        let restore = py.import("backnine_engine")?.getattr("_restore")?;
        Ok((restore, (origin, PyBytes::new(py, &self.0.history.steps())).into_pyobject(py)?))
    }

    fn __str__(&self) -> String {
        binding::table(&self.0.game.view(Viewer::AllCards))
    }

    fn __repr__(&self) -> String {
        let stage = self.0.seat().map_or("over".into(), |seat| format!("seat {seat} to decide"));
        format!("<State of {}, hole {}, {stage}>", self.0.game.rules().name(), self.hole())
    }
}

impl State {
    fn at(origin: Origin) -> PyResult<State> {
        RecordedMatch::new(origin).map(State)
    }

    fn parsed(position: &str, rules: Option<&Arc<Rules>>, seed: u64) -> PyResult<State> {
        let position = Position::parse(position, rules).map_err(invalid)?.into();
        State::at(Origin::Position { position, seed })
    }

    fn seat_or_deciding(&self, seat: Given<'_, '_>) -> PyResult<Seat> {
        match seat {
            Some(seat) => arguments::seat(&self.0.game, number("a seat", seat)?),
            None => self.0.deciding_seat(),
        }
    }

    fn view(&self, seat: Given<'_, '_>) -> PyResult<View<'_>> {
        Ok(self.0.game.view(Viewer::Seat(self.seat_or_deciding(seat)?)))
    }
}

/// An [`Origin`] as a pickle holds it.
#[derive(FromPyObject)]
pub enum PickledOrigin {
    Deal(Vec<u8>, usize, u64),
    Position(Vec<u8>, String, u64),
    Log(Vec<u8>, u32),
}

#[pyfunction]
pub fn _restore(py: Python<'_>, origin: PickledOrigin, steps: &[u8]) -> PyResult<State> {
    py.detach(|| {
        let start = match origin {
            PickledOrigin::Deal(rules, seats, seed) => {
                State::at(Origin::Deal { rules: arguments::decode_rules(&rules)?, seats, seed })
            }
            PickledOrigin::Position(rules, position, seed) => {
                State::parsed(&position, Some(&arguments::decode_rules(&rules)?), seed)
            }
            PickledOrigin::Log(file, seq) => State::at(Origin::Log { file: file.into(), seq }),
        }?;
        start.0.replay(steps).map(State)
    })
}

/// A state that fits a deciding seat's `v1.View`, given with its `v1.Rules` as bytes.
#[pyfunction]
pub fn _sample(py: Python<'_>, rules: &[u8], view: &[u8], seed: Given<'_, '_>) -> PyResult<State> {
    let (rules, view) =
        (arguments::decode_rules(rules)?, proto::View::decode(view).map_err(invalid)?);
    let position = binding::position(rules, &view).map_err(invalid)?.into();
    State::at(Origin::Position { position, seed: arguments::seed(py, seed)? })
}
