// The source file of the chosen call, with the cost of each line over all call paths.

function lineCosts(file) {
  const costs = new Map();
  for (const site of sites.filter(site => site.file === file && site.total)) {
    const cost = costs.get(site.line) ?? {total: 0, self: 0, site};
    cost.total += site.outermost ? site.total : 0;
    cost.self += site.self;
    if (site.total > cost.site.total) cost.site = site;
    costs.set(site.line, cost);
  }
  return costs;
}

/** Library code has no source, so it is shown at the line that calls it. */
function siteToShow() {
  const start = choice.site ?? hottestSite(choice.call);
  for (let site = start; site; site = site.parent) {
    if (site.file?.lines[site.line] !== undefined) return site;
  }
  return start?.file && start;
}

function sourceRow(number, text, cost, chosen) {
  const pick = () => choose({call: cost.site.call, site: cost.site});
  const attributes = cost ? {tabindex: 0, "aria-selected": chosen, onclick: pick, onkeydown: onKeys({Enter: pick})} : {};
  return html("tr", attributes, numberCell(cost ? costOf(cost.total) : ""),
              cost ? numberCell(shareOf(cost.total), shareBar(cost.total, root.total)) : numberCell(""),
              numberCell(cost?.self ? shareOf(cost.self) : ""), html("td", {class: "number place"}, String(number)),
              html("td", {class: "code"}, text ?? `(in ${cost.site.call.fn.short})`));
}

function sourceRows(site) {
  const costs = lineCosts(site.file);
  const numbers = [...new Set([...Object.keys(site.file.lines).map(Number), ...costs.keys()])].sort((a, b) => a - b);
  return numbers.flatMap((number, i) => [
    ...(i && number > numbers[i - 1] + 1 ? [sourceRow("⋮", "")] : []),
    sourceRow(number, site.file.lines[number], costs.get(number), number === site.line)]);
}

function drawSource() {
  const table = byId("source"), focused = table.contains(document.activeElement), site = siteToShow();
  byId("source-name").textContent = !site ? "" : baseName(site.file.path) +
      (site.call === choice.call ? "" : `, which leads to ${choice.call.fn.short}`);
  byId("source-name").title = site?.file.path ?? "";
  if (!site) {
    const advice = choice.call === root ? "Choose a function." :
        `${choice.call.fn.module || "This code"} has no lines. Build it with -g, or install its debug package, and record again.`;
    table.replaceChildren(html("caption", {class: "place"}, advice));
    return;
  }
  table.replaceChildren(headingRow(costTitle, " total", " self", " line", ""), ...sourceRows(site));
  const current = table.querySelector('[aria-selected="true"]');
  if (current && focused) current.focus({preventScroll: true});
  if (current) reveal(current);
}
