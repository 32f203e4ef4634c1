use super::*;

fn published(id: &str) -> Finding {
    judge(&[]).unwrap().into_iter().find(|claim| claim.id == id).unwrap().published.unwrap()
}

#[test]
fn the_published_tables_give_the_counts_made_by_other_means() {
    let best = "213 of 317 cells, 67.2% (coil 91/102, yale 25/54, umist 52/54, coil100 36/54, yaleb 9/53)";
    assert_eq!(published("linf-best").summary, best);
    assert!(published("linf-beats-baselines").summary.starts_with("10 of 15 columns"));
    assert!(published("linf-top-two").summary.starts_with("15 of 15 columns"));
}

#[test]
fn a_published_tie_is_unclear() {
    assert_eq!(published("manhattan-nmf-gaussian").verdict, Verdict::Unclear);
    assert_eq!(published("manhattan-nmf-laplace").verdict, Verdict::Holds);
}

#[test]
fn without_results_no_claim_gets_a_verdict() {
    assert!(judge(&[]).unwrap().iter().all(|claim| claim.ours.label() == "not run"));
}
