// Which findings most need fixing.

// From what does the most harm to what does the least.
const SYMPTOMS = ["crash", "timeout", "memory", "values", "shape", "dtype", "alias", "gradient",
                  "refused", "missing", "version", "accepted", "strides", "zero-sign"];
// What a model's calls seldom have.
const UNUSUAL_PROPERTIES = ["gaps", "long-stride", "expanded", "self-overlap", "unit-stride", "empty",
                            "0-dim", "other-dtype", "shared", "nan", "inf", "negative-zero",
                            "subnormal", "minimum", "large", "tiny", "bool", "integer", "real",
                            "complex"];
const UNUSUAL_CHECKS = ["errors", "overlap", "gradgrad", "strides", "zero-sign"];
const USUAL_DTYPES = ["float32", "float16", "bfloat16", "int64", "bool"];

function meetsOrdinaryCalls({when, check, dtypes, flaky}) {
  return !flaky && !UNUSUAL_CHECKS.includes(check) &&
    dtypes.some((dtype) => USUAL_DTYPES.includes(dtype)) &&
    !when.some((term) => UNUSUAL_PROPERTIES.includes(term.split(":")[1]));
}

// Each cause's findings, with the cause that most needs fixing first.
function rankedGroups(report) {
  const overloads = new Map(report.overloads.map((overload) => [overload.name, overload]));
  const groups = new Map();
  for (const finding of report.findings.filter(({overload}) => overload !== "")) {
    const {family, core} = overloads.get(finding.overload);
    const key = finding.cause;
    if (!groups.has(key)) groups.set(key, {family, core: false, cases: 0, findings: []});
    const group = groups.get(key);
    group.core ||= core;
    group.cases += finding.cases;
    group.findings.push(finding);
  }
  const rank = ({findings: [first], core, cases}) =>
    [!meetsOrdinaryCalls(first), first.symptoms[0]?.wrong === "rounding",
     SYMPTOMS.indexOf(first.symptom), first.flaky, first.when.length,
     !first.dtypes.includes("float32"), !core, -cases];
  const ranked = [...groups.values()].map((group) => ({...group, rank: rank(group)}));
  return ranked.sort((a, b) => a.rank.map((value, i) => value - b.rank[i]).find(Boolean) ?? 0);
}
