// The source file of the chosen line or call, with the cost of each line over all call paths.

const MOST_SOURCE_ROWS = 120;

let sourceLines = [], shownLine = null;

function lineCosts(file) {
  const costs = new Map();
  for (const site of sites.filter(site => site.file === file && site.total)) {
    const cost = costs.get(site.line) ?? {total: 0, self: 0, fn: site.call.fn};
    cost.total += site.isInner ? 0 : site.total;
    cost.self += site.self;
    costs.set(site.line, cost);
  }
  return costs;
}

/** Library code has no source, so it is shown at the line that calls it. */
function siteToShow() {
  const start = hottestSite(marked.call);
  for (let site = start; site; site = site.parent) {
    if (site.file?.lines[site.line] !== undefined) return site;
  }
  return start?.file && start;
}

function missingText(file, cost) {
  if (file.is_cut) return "(left out of the page: see --view lines)";
  return cost ? `(in ${cost.fn.short})` : "(the recording lacks this line's text)";
}

function sourceRow(file, line, cost) {
  return html("tr", {tabindex: line === shownLine.line ? 0 : -1, "aria-selected": line === shownLine.line,
                     onclick: () => choose({line: {file, line}, call: null})},
              numberCell(cost ? costOf(cost.total) : ""),
              cost ? numberCell(shareOf(cost.total), shareBar(cost.total, root.total)) : numberCell(""),
              numberCell(cost?.self ? shareOf(cost.self) : ""), html("td", {class: "number place"}, String(line)),
              html("td", {class: "code"}, file.lines[line] ?? missingText(file, cost)));
}

function sourceRows({file, line}) {
  const costs = lineCosts(file);
  sourceLines = [...new Set([...Object.keys(file.lines).map(Number), ...costs.keys(), line])].sort((a, b) => a - b);
  const start = Math.max(sourceLines.indexOf(line) - MOST_SOURCE_ROWS / 2, 0), end = start + MOST_SOURCE_ROWS;
  const gap = content => html("tr", {}, html("td", {colspan: 3}), html("td", {class: "number place"}, "⋮"), html("td", {}, content));
  const further = (number, next) => number <= 0 ? [] : [gap(html("button", {
    class: "link", tabindex: -1, onclick: () => adjust({line: {file, line: next}, call: null})}, `${count(number)} more lines`))];
  return [...further(start, sourceLines[start - 1]),
          ...sourceLines.slice(start, end).flatMap((number, i, shown) => [...i && number > shown[i - 1] + 1 ? [gap("")] : [],
                                                                         sourceRow(file, number, costs.get(number))]),
          ...further(sourceLines.length - end, sourceLines[end])];
}

function sourceName() {
  if (!shownLine) return "";
  const name = baseName(shownLine.file.path);
  if (marked.calls.size > 1) return `${name}, where ${marked.calls.size} call paths reach line ${shownLine.line}`;
  return shownLine.call && shownLine.call !== marked.call ? `${name}, which leads to ${marked.call.fn.short}` : name;
}

function drawSource() {
  const table = byId("source"), focused = table.contains(document.activeElement);
  shownLine = marked.line ?? siteToShow();
  byId("source-name").textContent = sourceName();
  byId("source-name").title = shownLine?.file.path ?? "";
  if (!shownLine) {
    const advice = marked.call === root ? "Choose a function." :
        `${marked.call.fn.module || "This code"} has no lines. Build it with -g, or install its debug package, and record again.`;
    table.replaceChildren(html("caption", {class: "place"}, advice));
    return;
  }
  table.replaceChildren(headingRow(costTitle(), " total", " self", " line", ""), ...sourceRows(shownLine));
  const current = table.querySelector('[aria-selected="true"]');
  if (focused) current.focus({preventScroll: true});
  return current;
}

function stepInSource(step) {
  const line = sourceLines[Math.max(0, Math.min(sourceLines.indexOf(shownLine.line) + step, sourceLines.length - 1))];
  adjust({line: {file: shownLine.file, line}, call: null});
}

byId("source").addEventListener("keydown", onKeys({
  ArrowUp: () => stepInSource(-1),
  ArrowDown: () => stepInSource(1),
  PageUp: () => stepInSource(-12),
  PageDown: () => stepInSource(12),
}));
