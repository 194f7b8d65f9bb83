// A dead or stuck job: the ranks' stacks merged into one tree, and who waits for whom.

const BOX = {width: 270, height: 56, gap: 14, margin: 36, lane: 10, span: 660};
const LONGEST_CHAIN = 6;
const CHAIN_END = 2;

/** A finding lists the threads that do not wait too. */
const waitersOf = ending => ending.related.filter(entry => entry.waits_for !== null);

const rangesOf = ranks => ranks.split(",").filter(Boolean).map(range => range.split("-").map(Number));

function mergeStacks(entries) {
  const top = {children: new Map()};
  for (const entry of entries) {
    let node = top;
    for (const row of [...entry.stack].reverse()) {
      const key = JSON.stringify(row);
      if (!node.children.has(key)) node.children.set(key, {...row, ranks: [], children: new Map()});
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
    items.push(html("li", {}, badge, node.frame ? frameLabel(node.frame) : "...",
                    node.count > 1 ? html("span", {class: "faint"}, ` ${count(node.count)} frames`) : null));
    ranksAbove = ranks;
    if (node.children.size !== 1) break;
    [node] = node.children.values();
  }
  return [...items, ...[...node.children.values()].map(child => html("li", {}, html("ul", {}, stackItems(child, ranksAbove))))];
}

function waitBox(entry, x, y, kind) {
  const {where} = entry;
  const lines = [ranksLabel(entry.ranks), entry.message, where ? `${cut(where.function, 24)} ${placeOfFrame(where)}` : ""];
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

/** A box for the culprit and for each waiter. `next` is whom it waits for, if that one is known. */
function waitBoxes(ending) {
  // The finding of a cycle has the ranks of all of it, but the stack of its culprit alone.
  const culprit = {...ending.culprit ?? {...ending.own, message: ending.own.stack[0]?.frame.function ?? ""}};
  const waiters = waitersOf(ending).map(entry => ({...entry}));
  for (const box of [culprit, ...waiters]) box.next = [culprit, ...waiters].find(other => waitsFor(box, other));
  return {culprit, waiters};
}

/** Follows each chain of waiters that are at one place, and folds the middle of a long one into a box. */
function foldChains(culprit, waiters) {
  const awaiting = box => [culprit, ...waiters].filter(other => other.next === box);
  const goesOn = box => box !== culprit && box.next && box.next !== culprit && awaiting(box.next).length === 1 &&
                        JSON.stringify(box.where) === JSON.stringify(box.next.where);
  const followers = new Set(waiters.filter(goesOn).map(box => box.next)), rest = new Set(waiters);
  return [...waiters.filter(box => !followers.has(box)), ...followers].flatMap(first => {
    const chain = [];
    for (let box = first; rest.delete(box); box = goesOn(box) ? box.next : null) chain.push(box);
    if (chain.length <= LONGEST_CHAIN) return chain;
    const middle = chain.slice(CHAIN_END, -CHAIN_END);
    const folded = {ranks: joinRanks(middle.map(box => box.ranks)), where: first.where, next: middle.at(-1).next,
                    message: `${middle.length} in a row, each waiting for the next`};
    chain[CHAIN_END - 1].next = folded;
    return [...chain.slice(0, CHAIN_END), folded, ...chain.slice(-CHAIN_END)];
  });
}

function waitGraph(ending) {
  const {culprit, waiters: unfolded} = waitBoxes(ending), waiters = foldChains(culprit, unfolded), step = BOX.height + BOX.gap;
  const height = waiters.length * step, middle = Math.min(height / 2, 3 * step), rowOf = box => (waiters.indexOf(box) + 0.5) * step;
  const left = BOX.margin, inner = left + BOX.width, right = BOX.span - BOX.width - 2, half = (inner + right) / 2;
  const arrow = svg("marker", {id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto"},
                    svg("path", {d: "M0 0 8 4 0 8z"}));
  const edge = (x, y, bend, toX, toY, kind = "") => svg("path", {class: `edge ${kind}`, "marker-end": "url(#arrow)",
                                                                 d: `M${x} ${y}C${bend} ${y} ${bend} ${toY} ${toX} ${toY}`});
  const edgeOf = box => box.next && box.next !== culprit ? edge(left, rowOf(box) + BOX.lane, 0, left, rowOf(box.next) - BOX.lane) :
      edge(inner, rowOf(box) + BOX.lane, half, right, middle + BOX.lane, box.next ? "" : "indirect");
  const undrawn = ending.related.filter(entry => entry.waits_for === null && !entry.stack.length && entry.ranks);
  return [svg("svg", {viewBox: `0 0 ${BOX.span} ${height}`, role: "img", "aria-label": ending.own.message}, arrow,
              waiters.flatMap((box, i) => [waitBox(box, left, i * step + BOX.gap / 2, "waiter"), edgeOf(box)]),
              culprit.next ? edge(right, middle - BOX.lane, half, inner, rowOf(culprit.next) - BOX.lane) : [],
              waitBox(culprit, right, middle - BOX.height / 2, "culprit")),
          ...waiters.some(box => !box.next) ? [html("p", {class: "faint"}, "A dashed arrow may lead through ranks that are not drawn.")] : [],
          ...undrawn.map(entry => html("p", {class: "faint"}, `Not drawn: ${cut(ranksLabel(entry.ranks), 80)}, ${entry.message}.`))];
}

function drawStuck() {
  const ended = words.findings.filter(finding => finding.ending);
  const merged = mergeStacks(ended.flatMap(({ending}) => [ending.own, ...ending.related]));
  const waits = ended.filter(({kind, ending}) => kind !== "crash" && waitersOf(ending).length);
  byId("stuck").hidden = !merged.children.size;
  byId("waits-card").hidden = !waits.length;
  byId("stacks").append(...[...merged.children.values()].map(node => html("ul", {class: "stack"}, stackItems(node, ""))));
  byId("waits").append(...waits.flatMap(({ending}) => waitGraph(ending)));
}
