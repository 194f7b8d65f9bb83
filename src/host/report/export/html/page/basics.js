"use strict";
// The page's scripts are joined into one. Users' text goes in through text nodes alone.

const data = JSON.parse(document.getElementById("data").textContent);
const report = data.report;
const byId = id => document.getElementById(id);

/** Attributes named on* are listeners, and those that are null are left out. */
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(child => child !== null));
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const numberCell = (text, style = null) => html("td", {class: "number", style}, text);

/** Titles that start with a space head columns of numbers. */
function headingRow(...titles) {
  return html("tr", {}, titles.map(title => html("th", {class: title[0] === " " ? "number" : null}, title)));
}

const count = new Intl.NumberFormat("en").format;
const threeDigits = value => value >= 999.5 ? count(Math.round(value)) : value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0);

function seconds(value) {
  if (value === 0) return "0 s";
  if (value < 999.5e-6) return `${threeDigits(value * 1e6)} us`;
  if (value < 999.5e-3) return `${threeDigits(value * 1e3)} ms`;
  return value < 36000 ? `${threeDigits(value)} s` : `${threeDigits(value / 3600)} h`;
}

function bytes(value) {
  const power = value < 1000 ? 0 : Math.floor(Math.log10(value / 0.9995) / 3);
  return power ? `${threeDigits(value / 1000 ** power)} ${"kMGTPE"[power - 1]}B` : `${value} B`;
}

function percent(part, whole) {
  if (!whole) return "-";
  return part >= whole ? "100%" : `${Math.min(100 * part / whole, 99.9).toFixed(1)}%`;
}

function shareBar(part, whole) {
  const end = 100 * part / whole;
  return `background: linear-gradient(to left, var(--bar) ${end}%, transparent ${end}%)`;
}

const baseName = path => path.slice(path.lastIndexOf("/") + 1);
const placeOf = frame => frame.file ? baseName(frame.file) + (frame.line ? `:${frame.line}` : "") : "";
const ranksLabel = ranks => !ranks ? "" : `${/[-,]/.test(ranks) ? "ranks" : "rank"} ${ranks}`;
const cut = (text, length) => text.length > length ? `${text.slice(0, length - 1)}…` : text;
const colourOf = name => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

/** Scrolls the element's own pane, and never the page. */
function reveal(element) {
  const pane = element.closest(".scroller");
  const top = element.getBoundingClientRect().top - pane.getBoundingClientRect().top;
  if (top < 24 || top > pane.clientHeight - 24) pane.scrollTop += top - pane.clientHeight / 2;
}

/** A listener that runs the action named after the key. */
function onKeys(actions) {
  return event => {
    if (!actions[event.key] || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  };
}
