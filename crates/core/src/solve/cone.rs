//! Factor updates as second-order cone programs, solved by Clarabel: the paper's own route.

use clarabel::algebra::CscMatrix;
use clarabel::solver::{DefaultSettings, DefaultSolver, IPSolver, SolverStatus, SupportedConeT};
use ndarray::{Array2, Axis};

use super::cholesky::Cholesky;
use super::quadratic::Quadratic;
use crate::error::{Error, Result};

/// One sample's error, √(‖`target` − A·`design`‖² + `rest`²), for an n×r factor A.
pub struct Cone {
    /// r×q.
    design: Array2<f64>,
    /// n×q.
    target: Array2<f64>,
    rest: Option<f64>,
}

impl Cone {
    /// As Eq. 10 prints it: `target` is X_(j), and `design` is G_(j) A^(\j)ᵀ.
    pub fn printed(design: Array2<f64>, target: Array2<f64>) -> Self {
        Self { design, target, rest: None }
    }

    /// The same error in n·r + 2 rows: with Q = L Lᵀ, the design is L and the target P L⁻ᵀ.
    pub fn compressed(error: &Quadratic) -> Self {
        let root = Cholesky::new(error.gram.nrows(), |row, column| error.gram[[row, column]]);
        let mut target = error.linear.clone();
        for mut row in target.axis_iter_mut(Axis(0)) {
            root.forward(row.as_slice_mut().expect("linear terms are row-major"));
        }
        let rest = (error.constant - target.iter().map(|value| value * value).sum::<f64>()).max(0.0).sqrt();
        Self { design: root.lower, target, rest: Some(rest) }
    }

    fn dimension(&self) -> usize {
        1 + self.target.len() + usize::from(self.rest.is_some())
    }
}

/// What to minimise.
#[derive(Clone, Copy, PartialEq)]
pub enum Goal {
    /// The largest error (Eq. 10): one bound t for all cones.
    Largest,
    /// The sum of the errors (Eq. 4): a bound t_i for each.
    Sum,
}

/// The optimal A ≥ 0. The variables are A by rows, then the bounds.
pub fn minimise(cones: &[Cone], goal: Goal) -> Result<Array2<f64>> {
    crate::interrupt::check();
    let (rows, rank) = (cones[0].target.nrows(), cones[0].design.nrows());
    let (entries, bounds) = (rows * rank, if goal == Goal::Sum { cones.len() } else { 1 });

    // Clarabel asks that right − M·x lie in the cones.
    let mut right = vec![0.0; entries];
    let mut kinds = vec![SupportedConeT::NonnegativeConeT(entries)];
    let mut tops = Vec::with_capacity(cones.len());
    for cone in cones {
        tops.push(right.len());
        right.extend(std::iter::once(0.0).chain(cone.target.iter().copied()).chain(cone.rest));
        kinds.push(SupportedConeT::SecondOrderConeT(cone.dimension()));
    }
    let (mut starts, mut places, mut values) = (vec![0], Vec::new(), Vec::new());
    let mut add_column = |column: &mut dyn Iterator<Item = (usize, f64)>| {
        for (place, value) in column.filter(|(_, value)| *value != 0.0) {
            places.push(place);
            values.push(value);
        }
        starts.push(places.len());
    };
    for entry in 0..entries {
        let in_cones = cones.iter().zip(&tops).flat_map(|(cone, top)| {
            (top + 1 + entry / rank * cone.design.ncols()..).zip(cone.design.row(entry % rank).into_iter().copied())
        });
        add_column(&mut std::iter::once((entry, -1.0)).chain(in_cones));
    }
    for tops in tops.chunks(cones.len() / bounds) {
        add_column(&mut tops.iter().map(|&top| (top, -1.0)));
    }
    let variables = entries + bounds;
    let matrix = CscMatrix::new(right.len(), variables, starts, places, values);
    let cost: Vec<f64> = (0..variables).map(|variable| f64::from(variable >= entries)).collect();

    let failed = |why: String| Error::Failed(format!("Clarabel could not update a factor ({why}); try a lower rank"));
    let settings = DefaultSettings { verbose: false, ..DefaultSettings::default() };
    let mut solver =
        DefaultSolver::new(&CscMatrix::zeros((variables, variables)), &cost, &matrix, &right, &kinds, settings)
            .map_err(|error| failed(error.to_string()))?;
    solver.solve();
    match solver.solution.status {
        SolverStatus::Solved | SolverStatus::AlmostSolved => {
            Ok(Array2::from_shape_fn((rows, rank), |(row, column)| solver.solution.x[row * rank + column].max(0.0)))
        }
        status => Err(failed(status.to_string())),
    }
}
