use super::*;

impl<F: FnMut(&[f64], &mut [f64]) -> f64> Objective for F {
    fn evaluate(&mut self, point: &[f64], gradient: &mut [f64]) -> f64 {
        self(point, gradient)
    }
}

fn rosenbrock(point: &[f64], gradient: &mut [f64]) -> f64 {
    gradient.fill(0.0);
    let mut value = 0.0;
    for index in 1..point.len() {
        let (x, y) = (point[index - 1], point[index]);
        value += 100.0 * (y - x * x).powi(2) + (1.0 - x).powi(2);
        gradient[index - 1] -= 400.0 * x * (y - x * x) + 2.0 * (1.0 - x);
        gradient[index] += 200.0 * (y - x * x);
    }
    value
}

/// The figures are SciPy 1.17's: `minimize(rosen, start, jac=rosen_der, method="L-BFGS-B")`, and with `maxiter=20`.
#[test]
fn the_steps_on_rosenbrocks_function_are_scipys() {
    for (pairs, after_twenty, iterations) in [(1, 0.3989229609812695, 36), (3, 3.9649838618566426, 52)] {
        let run = |limits: Limits| minimise::<f64>(&mut rosenbrock, &mut [-1.2, 1.0].repeat(pairs), &limits);
        let (early, last) = (run(Limits { iterations: 20, ..Limits::default() }), run(Limits::default()));
        assert!(early.end == End::Iterations && (early.value / after_twenty - 1.0).abs() < 1e-6, "{early:?}");
        assert!(last.iterations == iterations && last.value < 1e-8, "{last:?}");
    }
}

#[test]
fn a_step_out_of_the_domain_is_shortened() {
    let mut barrier = |point: &[f64], gradient: &mut [f64]| {
        gradient[0] = 10.0 - 1.0 / point[0];
        10.0 * point[0] - point[0].ln()
    };
    let mut point = vec![0.5];
    minimise::<f64>(&mut barrier, &mut point, &Limits::default());
    assert!((point[0] - 0.1).abs() < 1e-5, "{point:?}");
}

#[test]
fn a_start_without_a_finite_slope_is_left_alone() {
    let mut broken = |_: &[f64], gradient: &mut [f64]| {
        gradient.fill(f64::NAN);
        1.0
    };
    let mut point = vec![2.0];
    assert_eq!(minimise::<f64>(&mut broken, &mut point, &Limits::default()).end, End::NoStep);
    assert_eq!(point, [2.0]);
}
