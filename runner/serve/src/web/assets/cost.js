// What the workspace has used in a period. The rows and remarks are those of `jeden stats`, and so are the days: UTC's.

import { h } from "./dom.js";
import { dollars, figure, loaded } from "./parts.js";
import { read } from "./requests.js";
import { addressOf } from "./store.js";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const EVERY_MS = 5000;
const FEWEST_DAYS = 7;
const MOST_DAYS = 60;
const PERIODS = [
  ["24h", "24 hours"],
  ["7d", "7 days"],
  ["30d", "30 days"],
  ["", "All time"],
];

/** By hour if all use falls in the last day, else by day. @param {Api.Spending} spending */
function chart({ quarters, statement: { total } }) {
  const isPriced = total.unpricedCalls < total.calls;
  const format = isPriced ? dollars : figure;
  const times = Object.keys(quarters).map((start) => Number(start) * 1000);
  const age = Date.now() - times.reduce((one, other) => Math.min(one, other));
  const isHourly = age < DAY_MS;
  const width = isHourly ? HOUR_MS : DAY_MS;
  const length = isHourly ? 25 : Math.min(Math.max(Math.ceil(age / DAY_MS) + 1, FEWEST_DAYS), MOST_DAYS);
  const first = Math.floor(Date.now() / width) - length + 1;

  const sums = Array.from({ length }, () => 0);
  for (const [start, { cost, tokens }] of Object.entries(quarters)) {
    const index = Math.floor((Number(start) * 1000) / width) - first;
    if (index in sums) sums[index] += isPriced ? cost : tokens;
  }
  const highest = Math.max(...sums);
  const label = (/** @type {number} */ index) =>
    new Date((first + index) * width)
      .toISOString()
      .slice(0, isHourly ? 16 : 10)
      .replace("T", " ");
  const bar = (/** @type {number} */ sum, /** @type {number} */ index) =>
    h("span.bar", { title: `${label(index)}: ${format(sum)}`, style: `height: ${highest && (sum / highest) * 100}%` });
  return h(
    "section.card",
    h("h4", `${isPriced ? "Cost" : "Tokens"} by ${isHourly ? "hour" : "day"} (UTC)`),
    h("p.muted", format(highest)),
    h("div.chart", { "aria-hidden": true }, sums.map(bar)),
    h("div.axis.muted", h("span", label(0)), h("span", label(length - 1))),
  );
}

/** A narrow screen has the sum of the tokens in place of their kinds. @param {string} title @param {Api.Row[]} rows */
function table(title, rows) {
  const line = (/** @type {Api.Row} */ row) =>
    h(
      row.model === null ? "tr.sum" : "tr",
      h("td.name", row.day && [h("time", row.day), " "], h("span", row.model ?? "total")),
      h("td", figure(row.calls)),
      [row.inputTokens, row.outputTokens, row.cacheReadTokens, row.cacheWriteTokens].map((it) =>
        h("td.wide", figure(it)),
      ),
      h("td.narrow", figure(row.totalTokens)),
      h("td.cost", row.costInWords),
    );
  const kinds = ["Input", "Output", "Cache read", "Cache write"].map((kind) => h("th.wide", kind));
  const head = h("tr", h("th.name", title), h("th", "Calls"), kinds, h("th.narrow", "Tokens"), h("th", "Cost"));
  return h("section.card", h("table", head, rows.map(line)));
}

/** @param {Api.Spending} spending */
function spendingView(spending) {
  const { period, total, models, days, remarks } = spending.statement;
  const sum = (/** @type {string} */ name, /** @type {string} */ value) =>
    h("div.card", h("h4", name), h("p.figure", value));
  const latestFirst = days.toSorted((one, other) => (other.day ?? "").localeCompare(one.day ?? ""));
  return [
    h("p.muted.facts", period),
    h(
      "div.figures",
      sum("Cost", total.costInWords),
      sum("Tokens", figure(total.totalTokens)),
      sum("Calls", figure(total.calls)),
    ),
    remarks.map((remark) => h("p.warn.facts", remark)),
    total.calls === 0
      ? h("p.muted", "No model call is recorded for this period.")
      : [chart(spending), table("Model", [...models, total]), table("Day (UTC) and model", latestFirst)],
  ];
}

/** @param {string} since What `jeden stats --since` takes, or nothing for all time. */
export function costView(since) {
  const choice = (/** @type {string[]} */ [period, words]) =>
    h("a", { href: addressOf("cost", period), "aria-current": period === since ? "true" : null }, words);
  return [
    h("div.line.periods", PERIODS.map(choice)),
    loaded(read("spending", since ? { since } : {}, { everyMs: EVERY_MS }), "The cost", spendingView),
  ];
}
