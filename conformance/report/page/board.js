// Shows several runs side by side.

const runs = JSON.parse(byId("runs").textContent);
const WORST_FAULTS = 5;

const casesRun = (overload) => overload.passed + overload.failed + overload.expected;

function showFigures() {
  const row = ({name, figures}) => element("tr", "", element("th", "", name),
    ...Object.values(figures).map((figure) => element("td", "", figure)));
  byId("figures").append(headings("Run", ...Object.keys(runs[0].figures)),
    element("tbody", "", ...runs.map(row)));
}

function findingItem({cases, findings: [first]}, report) {
  const when = first.when.length > 0 ? `, when ${first.when.join(" ")}` : "";
  return element("details", "",
    element("summary", "", tag("failed", first.symptom), element("code", "", first.overload), firstLine(first)),
    element("p", "quiet", counted(cases, "case") + when), element("pre", "", first.message),
    reproView(first, report));
}

const knownItem = ({heading, reason, cases}) => element("p", "", tag("expected", "known"),
  element("code", "", heading), ` ${reason} `, element("span", "quiet", counted(cases, "case")));

// New findings come first, and then the known faults with the most cases.
function worstFaults(report) {
  const general = report.findings.filter(({overload}) => overload === "")
    .map(({check, message}) => element("p", "", tag("failed", check), message));
  const shared = (report.baseline?.findings ?? []).map(
    (finding) => ({heading: finding.overload, reason: firstLine(finding), cases: finding.cases}));
  const known = [...report.expectations.entries, ...shared].filter(({cases}) => cases > 0)
    .sort((a, b) => b.cases - a.cases);
  return [...general,
          ...rankedGroups(report).slice(0, WORST_FAULTS).map((group) => findingItem(group, report)),
          ...known.slice(0, WORST_FAULTS).map(knownItem)].slice(0, WORST_FAULTS);
}

function showWorst() {
  for (const {name, report} of runs) {
    const faults = worstFaults(report);
    const unjudged = report.backend.not_judged;
    byId("worst").append(element("h3", "", name),
      ...(faults.length > 0 ? faults : [element("p", "", "None was found.")]),
      unjudged.length > 0 ? element("p", "quiet", `Not judged: ${unjudged.join(", ")}.`) : "");
  }
}

// For each family, its overloads in each run.
function families() {
  const found = new Map();
  runs.forEach(({report}, place) => {
    for (const overload of report.overloads) {
      if (!found.has(overload.family)) found.set(overload.family, runs.map(() => []));
      found.get(overload.family)[place].push(overload);
    }
  });
  return [...found].sort(([a], [b]) => a.localeCompare(b, "en"));
}

function familyCell(overloads) {
  const ran = overloads.filter((overload) => casesRun(overload) > 0);
  if (ran.length === 0) {
    return overloads.length === 0 ? element("td", "") : element("td", "unsupported", MARKS.unsupported);
  }
  const failing = ran.filter((overload) => casesRun(overload) > overload.passed);
  const status = ["failed", "expected", "passed"].find((ending) => ran.some((overload) => overload[ending] > 0));
  const cell = element("td", status, `${MARKS[status]} ${ran.length - failing.length} of ${ran.length}`);
  cell.title = failing.map((overload) => overload.name).join(", ");
  return cell;
}

function showFamilies() {
  const ranEverywhere = (cells) => cells.every((overloads) => overloads.some(casesRun));
  const rows = families().filter(([, cells]) => !byId("common").checked || ranEverywhere(cells))
    .map(([family, cells]) => element("tr", "", element("th", "", family), ...cells.map(familyCell)));
  byId("matrix").replaceChildren(headings("Family", ...runs.map(({name}) => name)), element("tbody", "", ...rows));
}

byId("common").addEventListener("input", showFamilies);
showFigures();
showWorst();
showFamilies();
