// What both pages are made with. Text from a report is only ever added as text, never as markup.
"use strict";

// A cell shows the first of these that any of its cases had.
const MARKS = {failed: "✗", expected: "!", passed: "✓", not_run: "?", unsupported: "–"};

const byId = (id) => document.getElementById(id);

function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

const tag = (kind, text) => element("span", `tag ${kind}`, text);
const number = (value) => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const words = (ending) => ending.replace("_", " ");
const firstLine = (finding) => finding.message.split("\n", 1)[0];
const statusOf = (tally) => Object.keys(MARKS).find((ending) => tally?.[ending] > 0);
const headings = (...titles) =>
  element("thead", "", element("tr", "", ...titles.map((title) => element("th", "", title))));

function shellQuote(text) {
  return /^[\w+=.,:/@%-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

const reproView = (finding, report) => finding.symptom === "missing" ? ""
  : element("pre", "repro", `assay repro ${shellQuote(finding.id)} ${report.backend.flags}`);
