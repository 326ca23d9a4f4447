//! Assignments to parameters of every shape that serde supports.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use jsim::experiment::{Experiment, Parameters, Scenario};
use serde::{Deserialize, Serialize};

/// Declares types that can be parameters.
macro_rules! parameters {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $item
    )*};
}

parameters! {
    struct Wrapper<T> { x: T }

    #[derive(Default)]
    #[serde(default)]
    struct Inner {
        #[serde(alias = "cap")]
        limit: u32,
        rate: f32,
    }

    #[derive(Eq, Hash, PartialOrd, Ord)]
    enum Level { Low, High }

    enum Shape { Flat, Fixed(f64), Range(u8, u8), Normal { mean: f64, sd: Option<f64> } }

    #[serde(untagged)]
    enum Untagged { Count(u32), Short { a: u32 }, Long { a: u32, b: u32 } }

    #[serde(tag = "kind")]
    enum Tagged { Fixed { value: f64 }, Queue { limit: u32, level: Level } }

    #[serde(tag = "kind")]
    enum WithCatchAll { Known, #[serde(other)] Other }

    struct Common { label: String, open: bool, level: Level, count: u32, inner: Inner }

    struct Flattened {
        #[serde(flatten)]
        common: Common,
    }
}

const INNER: Inner = Inner { limit: 1, rate: 2.0 };

fn create_experiment<P: Parameters>(parameters: P) -> Experiment<P> {
    Experiment::new(|_, _| Ok(()), parameters)
}

fn list_scenarios<P: Parameters>(experiment: Experiment<P>) -> Result<Vec<Scenario>, String> {
    Ok(experiment.study().map_err(|error| error.to_string())?.design().scenarios.clone())
}

/// Returns the `name=value` pairs of each scenario, with ` | ` between scenarios.
fn format_parameters<P: Parameters>(experiment: Experiment<P>) -> Result<String, String> {
    let format_scenario = |scenario: &Scenario| {
        let pairs =
            scenario.parameters.iter().map(|parameter| format!("{}={}", parameter.name, parameter.value));
        pairs.collect::<Vec<_>>().join(" ")
    };
    Ok(list_scenarios(experiment)?.iter().map(format_scenario).collect::<Vec<_>>().join(" | "))
}

/// Checks assignments to a parameter `x`: each gives the expected text, or an error that contains the cause.
#[track_caller]
fn check_assignments<T: Parameters>(x: T, accepted: &[(&str, &str)], refused: &[(&str, &str)]) {
    let assign =
        |assignment| format_parameters(create_experiment(Wrapper { x: x.clone() }).assign(assignment));
    for &(assignment, expected) in accepted {
        assert_eq!(assign(assignment).as_deref(), Ok(expected), "{assignment}");
    }
    for &(assignment, cause) in refused {
        let result = assign(assignment);
        assert!(
            result.as_ref().is_err_and(|error| error.contains(cause)),
            "{assignment}: no `{cause}` in {result:?}"
        );
    }
}

#[test]
fn integers_are_exact() {
    check_assignments(
        2_u64,
        &[
            ("x=1e19", "x=10000000000000000000"),
            ("x=9007199254740993.0", "x=9007199254740993"),
            ("x=10 000", "x=10000"),
            ("x=1'500", "x=1500"),
            ("x=6/2", "x=3"),
            ("x=-0", "x=0"),
            ("x=10,100", "x=10 | x=100"),
            ("x=1, 500", "x=1 | x=500"),
        ],
        &[
            ("x=+1", "x+=1"),
            ("x=1,500", "commas separate"),
            ("x=50 100", "could be a list"),
            ("x=1,,2", "missing before a comma"),
            ("x=200%", "expected an integer"),
            ("x=1__0", "expected an integer"),
            ("x=2.00000000000000000001", "expected an integer"),
            ("x=1e999999999", "range of u64"),
            ("x=-1", "non-negative"),
        ],
    );
    check_assignments(
        u128::MAX,
        &[("x=340282366920938463463374607431768211454", "x=340282366920938463463374607431768211454")],
        &[("x=1e39", "range of u128")],
    );
    check_assignments(
        i128::MIN,
        &[("x+=1", "x=-170141183460469231731687303715884105727")],
        &[("x-=1", "range of i128")],
    );
}

#[test]
fn floats_keep_their_range() {
    check_assignments(
        1.0_f64,
        &[
            ("x=inf,-inf", "x=inf | x=-inf"),
            ("x=−2.5", "x=-2.5"),
            ("x=1e+3", "x=1000"),
            ("x=0,5", "x=0 | x=5"),
        ],
        &[
            ("x=1e-999", "range"),
            ("x=1/0", "division by zero"),
            ("x=nan", "expected a number"),
            ("x=1,200.5", "commas"),
        ],
    );
    check_assignments(
        vec![1.0_f32],
        &[("x=[inf, 0]", "x=[inf, 0]")],
        &[("x=[1, 1e50]", "range of f32"), ("x=[1e-50]", "range of f32")],
    );
    assert_eq!(format_parameters(create_experiment(f64::NAN)).unwrap(), "value=NaN");
    check_assignments((1, f64::NAN), &[], &[("x[0]=2", "`x` holds NaN")]);
}

#[test]
fn relative_assignments_give_the_typed_value() {
    check_assignments(
        10_u8,
        &[
            ("x+=1", "x=11"),
            ("x -= 1, 2", "x=9 | x=8"),
            ("x+=-1,0,+1", "x=9 | x=10 | x=11"),
            ("x*=1.1", "x=11"),
            ("x/=2", "x=5"),
        ],
        &[
            ("x/=4", "2.5"),
            ("x-=11", "`10 - 11`"),
            ("x*=26", "260"),
            ("x/=0", "division by zero"),
            ("x+=0.5", "expected an integer"),
            ("x+=1.000", "write 1 or 1000"),
            ("x+=", "expected an integer"),
            ("y+=1", "no parameter `y`"),
        ],
    );
    check_assignments(
        100.1_f64,
        &[("x-=100", "x=0.1"), ("x*=110%", "x=110.11"), ("x/=1/3", "x=300.3")],
        &[("x+=10%", "*=110%"), ("x*=1e308", "range")],
    );
    check_assignments(0.1_f32, &[("x+=0.2", "x=0.3")], &[("x*=1e50", "range of f32")]);
    check_assignments(0.1 + 0.2, &[("x*=1", "x=0.30000000000000004")], &[]);
    check_assignments(f64::INFINITY, &[("x+=1", "x=inf")], &[("x*=0", "range")]);
    check_assignments(Some(2), &[("x+=1", "x=3")], &[]);
    check_assignments(None::<u8>, &[], &[("x+=1", "`none` is not a number")]);
    check_assignments(
        vec![1.0, 2.0],
        &[("x*=1.1", "x=[1.1, 2.2]"), ("x[1]-=1", "x=[1, 1]")],
        &[("x+=1", "not a number")],
    );
}

#[test]
fn relative_assignments_start_from_each_scenario() {
    let create_two =
        || create_experiment(Wrapper { x: 1_u32 }).scenario("large", |parameters| parameters.x = 10);
    let list_names = |experiment| -> Vec<_> {
        list_scenarios(experiment).unwrap().into_iter().map(|scenario| scenario.name).collect()
    };
    assert_eq!(format_parameters(create_two().assign("x+=1").assign("x*=2")).unwrap(), "x=4 | x=22");
    assert_eq!(
        list_names(create_two().assign("x+=0,1")),
        ["base, x=1", "base, x=2", "large, x=10", "large, x=11"]
    );

    let create_swept = || create_experiment(Wrapper { x: 1 }).sweep("x", [2, 3]).assign("x+=1");
    assert_eq!(format_parameters(create_swept()).unwrap(), "x=3 | x=4");
    assert_eq!(list_names(create_swept()), ["x=2, x+=1", "x=3, x+=1"]);

    // A scenario that does not run need not accept the assignment.
    assert_eq!(format_parameters(create_two().assign("x-=2,3").only_scenario("large, x=7")).unwrap(), "x=7");
    assert!(format_parameters(create_two().assign("x-=2,3")).unwrap_err().contains("`1 - 2`"));
}

#[test]
fn structs_neither_ignore_nor_reset_fields() {
    check_assignments(
        INNER,
        &[
            ("x={Limit: 3, rate = 5%}", "x.limit=3 x.rate=0.05"),
            ("x={cap: 3, rate: 1}", "x.limit=3 x.rate=1"),
            ("x=(3, 4)", "x.limit=3 x.rate=4"),
        ],
        &[
            ("x={limt: 3}", "no field `limt`"),
            (r#"x={"limt": 3, "rate": 2}"#, "no field `limt`"),
            ("x={limit: 3}", "`rate` is missing"),
            ("x={}", "`limit` is missing"),
            ("x=[3]", "`rate` is missing"),
            ("x={limit: 3, limit: 4, rate: 1}", "`limit` occurs twice"),
            ("x={limit: 3, cap: 4, rate: 1}", "duplicate field `limit`"),
            ("x={limit: +3, rate: 1}", "in `limit`, a leading +"),
            ("x={limit: 2.000, rate: 1}", "write 2 or 2000"),
            ("x={limit: 1, rate: 1e50}", "in `rate`, the value is outside"),
            ("x={limit: 1,000, rate: 1}", "expected `name: value`"),
        ],
    );
    // The omitted field has its default already, or no earlier value.
    check_assignments(Inner::default(), &[("x={limit: 3}", "x.limit=3 x.rate=0")], &[]);
    check_assignments(
        None::<Inner>,
        &[("x={limit: 3}", "x.limit=3 x.rate=0")],
        &[(r#"x=Some({"limt": 3})"#, "no field `limt`")],
    );
    check_assignments(
        vec![INNER],
        &[],
        &[("x=[{limt: 3}]", "no field `limt`"), ("x=[{limit: 3}]", "in `0`, the field `rate`")],
    );
}

#[test]
fn skipped_fields_are_set_or_refused() {
    parameters! {
        struct Skipping {
            #[serde(skip_serializing_if = "Option::is_none")]
            limit: Option<u32>,
            #[serde(skip_deserializing)]
            derived: u32,
            #[serde(skip)]
            hidden: u32,
        }
    }
    check_assignments(
        Skipping { limit: None, derived: 0, hidden: 0 },
        &[("x.limit=3,none", "x.derived=0 x.limit=3 | x.derived=0")],
        &[
            ("x.derived=3", "ignores"),
            ("x.hidden=3", "no parameter"),
            (r#"x={"derived": 3}"#, "ignores"),
            ("x={hidden: 3}", "no field `hidden`"),
        ],
    );
    check_assignments(
        Skipping { limit: None, derived: 0, hidden: 1 },
        &[],
        &[("x.limit=3", "a field is skipped")],
    );
}

#[test]
fn enums_take_exactly_their_data() {
    check_assignments(
        Shape::Normal { mean: 1.0, sd: Some(2.0) },
        &[
            ("x=FLAT", "x=Flat"),
            ("x=range(1, 2)", "x.Range=[1, 2]"),
            ("x.normal.sd*=2", "x.Normal.mean=1 x.Normal.sd=4"),
        ],
        &[
            ("x=Normal { mean: 2, sdd: 1 }", "no field `sdd`"),
            ("x=Normal { mean: 2 }", "`sd` is missing"),
            ("x=Flat(3)", "no data for Flat"),
            ("x=Fixed", "Fixed(...)"),
            ("x=Range(1, 2, 3)", "invalid length 3"),
            ("x=Range(1, 2]", "not closed"),
        ],
    );
    check_assignments(vec![Level::Low], &[("x=[high, LOW]", "x=[High, Low]")], &[("x=[hihg]", "Low, High")]);
}

#[test]
fn buffered_representations_ignore_nothing() {
    check_assignments(
        Untagged::Count(1),
        &[("x=1e3", "x=1000"), ("x={a: 1}", "x.a=1")],
        &[("x={a: 1, b: 2}", "no field `b`"), ("x=2.000", "did not match"), ("x=+2", "did not match")],
    );
    check_assignments(
        Tagged::Fixed { value: 1.0 },
        &[
            ("x={kind: queue, limit: 3, level: high}", "x.kind=Queue x.level=High x.limit=3"),
            ("x.value=5%", "x.kind=Fixed x.value=0.05"),
        ],
        &[("x={kind: Fixed, value: 1, limit: 3}", "no field `limit`"), ("x.value=+1", "leading +")],
    );
    check_assignments(
        WithCatchAll::Known,
        &[("x.kind=Other", "x.kind=Other")],
        &[("x.kind=Knwon", "no variant `Knwon`")],
    );
    let common = Common { label: "a".to_owned(), open: false, level: Level::Low, count: 1, inner: INNER };
    let flattened = Flattened { common };
    let experiment = create_experiment(flattened.clone())
        .set("label", "007")
        .set("open", "1")
        .set("level", "high")
        .assign("count+=1");
    assert_eq!(
        format_parameters(experiment).unwrap(),
        "count=2 inner.limit=1 inner.rate=2 label=007 level=High open=true"
    );
    check_assignments(
        flattened,
        &[],
        &[
            ("x.inner={limt: 3, rate: 1}", "no field `limt`"),
            ("x.inner={limit: 3}", "`rate` is missing"),
            ("x.inner.rate=1e50", "range of f32"),
            ("x.count=2.000", "expected an integer"),
        ],
    );
}

#[test]
fn the_type_decides_what_an_item_means() {
    check_assignments(
        vec![String::new()],
        &[("x=[007, 1e3, yes, none, 'a, b']", r#"x=[007, 1e3, yes, none, "a, b"]"#)],
        &[],
    );
    check_assignments(
        String::new(),
        &[("x=f(1)", "x=f(1)"), ("x=+1", "x=+1"), ("x={a}", "x={a}"), ("x=50 100", "x=50 100")],
        &[],
    );
    check_assignments(Some(String::new()), &[], &[(r#"x=none,"none""#, "two scenarios")]);
    check_assignments(vec![true], &[("x=[0, on]", "x=[false, true]")], &[("x=[2]", "true or false")]);
    check_assignments(
        vec![1],
        &[("x=[1,500,]", "x=[1, 500]")],
        &[("x=[1,000]", "commas separate"), ("x=[1 200]", "could be a list"), ("x=[1,,2]", "missing before")],
    );
    check_assignments(
        vec![1],
        &[],
        &[(&format!("x={}{}", "[".repeat(1000), "]".repeat(1000)), "nested more than")],
    );
}

#[test]
fn maps_refuse_duplicate_keys() {
    check_assignments(
        BTreeMap::from([(1, 1)]),
        &[(r#"x={"10": 1, 9: 2}"#, "x.9=2 x.10=1")],
        &[("x={1: 1, 1: 2}", "occurs twice"), ("x={1: 1, 1.0: 2}", "same entry")],
    );
    check_assignments(
        HashMap::from([(Level::Low, 1)]),
        &[("x={high: 2}", "x.High=2")],
        &[("x={low: 1, Low: 2}", "same entry")],
    );
}

#[test]
fn hash_collections_have_a_stable_text() {
    let numbers: Vec<String> = (0..30).map(|number| number.to_string()).collect();
    let expected = format!("x=[{}]", numbers.join(", "));
    let set: HashSet<u32> = (0..30).collect();
    assert_eq!(format_parameters(create_experiment(Wrapper { x: set })).unwrap(), expected);
    check_assignments(HashSet::from([0]), &[("x=[5, 4, 3, 2, 1],[1, 2, 3, 4, 5]", "x=[1, 2, 3, 4, 5]")], &[]);

    let nested = vec![HashMap::from(['d', 'c', 'b', 'a'].map(|key| (key, HashSet::from([3, 2, 1]))))];
    let expected = "value=[{a: [1, 2, 3], b: [1, 2, 3], c: [1, 2, 3], d: [1, 2, 3]}]";
    assert_eq!(format_parameters(create_experiment(nested)).unwrap(), expected);

    // Other collections keep their own order.
    let ordered = (vec![2, 1], BTreeSet::from([Level::High, Level::Low]));
    assert_eq!(format_parameters(create_experiment(ordered)).unwrap(), "value=[[2, 1], [Low, High]]");
}

#[test]
fn keys_can_contain_dots_and_operators() {
    let create_map =
        |keys: &[&str]| -> BTreeMap<_, _> { keys.iter().map(|&key| (key.to_owned(), 1)).collect() };
    check_assignments(
        create_map(&["a.b", "c=d"]),
        &[
            ("x.a.b=2", "x.a.b=2 x.c=d=1"),
            ("X[A.B]+=2", "x.a.b=3 x.c=d=1"),
            (r#"x["c=d"]=2"#, "x.a.b=1 x.c=d=2"),
        ],
        &[("x.a=2", "no parameter `x.a`")],
    );
    check_assignments(
        create_map(&["O+", "O-"]),
        &[("x.O-=2", "x.O+=1 x.O-=2"), ("x.O++=2", "x.O+=3 x.O-=1")],
        &[],
    );
    check_assignments(
        create_map(&["A", "A+"]),
        &[("x.A+ =5", "x.A=1 x.A+=5"), ("x.A +=5", "x.A=6 x.A+=1")],
        &[("x.A+=5", "ambiguous")],
    );
    check_assignments(create_map(&["Ab", "aB"]), &[("x.Ab=2", "x.Ab=2 x.aB=1")], &[("x.ab=2", "ambiguous")]);
    check_assignments(
        BTreeMap::from([("a".to_owned(), create_map(&["b.c"])), ("a.b".to_owned(), create_map(&["c"]))]),
        &[(r#"["x"]["a.b"]["c"]=2"#, "x.a.b.c=1 x.a.b.c=2")],
        &[("x.a.b.c=2", r#"["x"]["a"]["b.c"] or ["x"]["a.b"]["c"]"#)],
    );
}
