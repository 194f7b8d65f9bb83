// A dead or stuck job: the ranks' stacks merged into one tree, and who waits for whom.

const BOX = {width: 270, height: 56, gap: 14, margin: 36, lane: 10, span: 660};
const MOST_WAITERS = 12;

/** A finding lists the threads that do not wait too. */
const waitersOf = finding => finding.related.filter(entry => entry.waits_for !== null);

const rangesOf = ranks => ranks.split(",").filter(Boolean).map(range => range.split("-").map(Number));

function mergeStacks(entries) {
  const top = {children: new Map()};
  for (const entry of entries) {
    let node = top;
    for (const frame of [...entry.stack].reverse()) {
      const key = JSON.stringify(frame);
      if (!node.children.has(key)) node.children.set(key, {frame, ranks: [], children: new Map()});
      node = node.children.get(key);
      if (entry.ranks && !node.ranks.includes(entry.ranks)) node.ranks.push(entry.ranks);
    }
  }
  return top;
}

function joinRanks(sets) {
  const ranges = sets.flatMap(rangesOf).sort((a, b) => a[0] - b[0]);
  const joined = [];
  for (const [first, last = first] of ranges) {
    const previous = joined.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = Math.max(previous[1], last);
    else joined.push([first, last]);
  }
  return joined.map(([first, last]) => first === last ? first : `${first}-${last}`).join(",");
}

/** Only a fork indents, and ranks are named only where they change. */
function stackItems(node, ranksAbove) {
  const items = [];
  for (;;) {
    const ranks = node.ranks.length ? joinRanks(node.ranks) : "";
    const badge = ranks && ranks !== ranksAbove ? html("span", {class: "ranks"}, cut(ranksLabel(ranks), 60)) : null;
    items.push(html("li", {}, badge, frameLabel(node.frame)));
    ranksAbove = ranks;
    if (node.children.size !== 1) break;
    [node] = node.children.values();
  }
  return [...items, ...[...node.children.values()].map(child => html("li", {}, html("ul", {}, stackItems(child, ranksAbove))))];
}

function waitBox(entry, x, y, kind) {
  const where = entry.stack.find(frame => frame.file) ?? entry.stack[0];
  const lines = [ranksLabel(entry.ranks), entry.message, where ? `${cut(where.function, 24)} ${placeOf(where)}` : ""];
  return svg("g", {class: kind, transform: `translate(${x} ${y})`}, svg("title", {}, lines.join("\n")),
             svg("rect", {width: BOX.width, height: BOX.height, rx: 6}),
             lines.map((line, i) => svg("text", {x: BOX.width / 2, y: 16 + 16 * i, class: i ? null : "name"}, cut(line, 40))));
}

function shareARank(one, other) {
  const left = rangesOf(one), right = rangesOf(other);
  while (left.length && right.length) {
    const [lower, higher] = left.at(-1)[0] <= right.at(-1)[0] ? [left, right] : [right, left];
    if (lower.at(-1).at(-1) >= higher.at(-1)[0]) return true;
    higher.pop();
  }
  return false;
}

const waitsFor = (entry, other) => other !== entry && entry.waits_for_thread === other.thread &&
                                   shareARank(entry.waits_for ?? "", other.ranks);

function waitGraph(finding) {
  const waiters = waitersOf(finding).slice(0, MOST_WAITERS), step = BOX.height + BOX.gap;
  const height = waiters.length * step, middle = height / 2, rowOf = i => (i + 0.5) * step;
  const left = BOX.margin, inner = left + BOX.width, right = BOX.span - BOX.width - 2, half = (inner + right) / 2;
  // The finding of a cycle has the ranks of all of it, but the stack of its culprit alone.
  const culprit = {...finding, message: finding.stack[0]?.function ?? "", ...finding.culprit};
  const arrow = svg("marker", {id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto"},
                    svg("path", {d: "M0 0 8 4 0 8z"}));
  const edge = (x, y, bend, toX, toY) => svg("path", {class: "edge", "marker-end": "url(#arrow)",
                                                      d: `M${x} ${y}C${bend} ${y} ${bend} ${toY} ${toX} ${toY}`});
  const edgeOf = (waiter, i) => {
    const next = waitsFor(waiter, culprit) ? -1 : waiters.findIndex(other => waitsFor(waiter, other));
    return next < 0 ? edge(inner, rowOf(i) - BOX.lane, half, right, middle - BOX.lane)
                    : edge(left, rowOf(i) + BOX.lane, 0, left, rowOf(next) - BOX.lane);
  };
  const back = waiters.findIndex(other => waitsFor(culprit, other));
  return svg("svg", {viewBox: `0 0 ${BOX.span} ${height}`, role: "img", "aria-label": finding.message}, arrow,
             waiters.flatMap((waiter, i) => [waitBox(waiter, left, i * step + BOX.gap / 2, "waiter"),
                                             edgeOf(waiter, i)]),
             back < 0 ? [] : edge(right, middle + BOX.lane, half, inner, rowOf(back) + BOX.lane),
             waitBox(culprit, right, middle - BOX.height / 2, "culprit"));
}

function drawStuck() {
  const endings = report.findings.filter(finding => ["crash", "deadlock", "hang"].includes(finding.kind));
  const merged = mergeStacks(endings.flatMap(finding => [finding, ...finding.related]));
  const waits = endings.filter(finding => finding.kind !== "crash" && waitersOf(finding).length);
  byId("stuck").hidden = !merged.children.size;
  byId("waits-card").hidden = !waits.length;
  byId("stacks").append(...[...merged.children.values()].map(node => html("ul", {class: "stack"}, stackItems(node, ""))));
  byId("waits").append(...waits.map(waitGraph));
}
