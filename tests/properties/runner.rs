//! Runs a property on seeded cases.

use proptest::{
    prelude::*,
    test_runner::{RngSeed, TestCaseResult, TestRunner},
};

/// Checks `property` on `PROPTEST_CASES` values, 256 by default, and panics with the smallest that fails.
#[track_caller]
pub fn check<S: Strategy>(values: S, property: impl Fn(S::Value) -> TestCaseResult) {
    check_share(1, values, property);
}

/// As [`check`], on one `share`-th as many values: for cases that are large.
#[track_caller]
pub fn check_share<S: Strategy>(share: u32, values: S, property: impl Fn(S::Value) -> TestCaseResult) {
    let given = ProptestConfig::default();
    let config = ProptestConfig {
        cases: given.cases.div_ceil(share),
        rng_seed: if given.rng_seed == RngSeed::Random { RngSeed::Fixed(0) } else { given.rng_seed },
        max_shrink_iters: 20_000 / share,
        failure_persistence: None,
        ..given
    };
    let failure = TestRunner::new(config).run(&values, property).err();
    if let Some(proptest::test_runner::TestError::Fail(why, value)) = &failure {
        panic!("{why}\nsmallest failing case: {value:?}");
    }
    assert!(failure.is_none(), "{failure:?}");
}
