// The flame graph, root on top. Each box is a button, coloured by its mix of states.

const FLAME_ROW = 20;
const LETTER_WIDTH = 7.5;
const NARROWEST_BOX = 0.002;
const MOST_BOXES = 1000;
const MOST_ROWS_ABOVE = 12;

let boxes = new Map(), flameWidth = 0;

/** The costs of a metric without periods have no states. */
function statesText(call) {
  return !choice.metric.has_periods ? "" : data.states.map(({label}, i) => [label, call.states[i]])
      .filter(([, amount]) => amount >= call.total * LEAST_LISTED_SHARE).map(([label, amount]) => `${percent(amount * (1 + 1e-12), call.total)} ${label}`).join(", ");
}

function describeCall(call) {
  return [call.fn.short, `${costOf(call.total)} (${shareOf(call.total)})`, `self ${shareOf(call.self)}`, statesText(call),
          placeOfCall(call)].filter(Boolean).join(" · ");
}

/** A stripe for each state, as wide as its share. */
function mixOf(call) {
  const present = data.states.map(({key}, i) => [key, 100 * call.states[i] / call.total]).filter(([, share]) => share);
  let end = 0;
  const stripes = present.map(([key, share]) => `var(--${key}) ${end.toFixed(2)}% ${(end += share).toFixed(2)}%`);
  return present.length > 1 ? `linear-gradient(to right, ${stripes.join(", ")})` : `var(--${present[0][0]})`;
}

/** The end of a name tells functions apart, so a narrow box drops the outer scopes. */
function labelFor(fn, width) {
  const letters = width * flameWidth / LETTER_WIDTH, scopes = fn.short.split("::");
  while (scopes.length > 1 && scopes.join("::").length > letters) scopes.shift();
  return letters < 4 ? "" : scopes.join("::");
}

function addBox(call, left, width, row, above) {
  const describe = () => byId("flame-detail").textContent = describeCall(call);
  const box = html("button", {
    class: [above && "above", isMatch(call.fn) && "match", marked.calls.has(call) && "chosen"].filter(Boolean).join(" "),
    style: `left: ${100 * left}%; width: ${100 * width}%; top: ${row * FLAME_ROW}px;` +
           `--mix: ${mixOf(call)}`,
    tabindex: -1,
    title: call.fn.name,
    "aria-label": `${call.fn.short}, ${shareOf(call.total)}`,
    onclick: () => choose({call, zoom: call, line: null}),
    onmouseenter: describe,
    onfocus: describe,
  }, labelFor(call.fn, width));
  boxes.set(call, box);
}

/** Row by row, so that the limit on boxes cuts only the deepest. Returns the number of rows. */
function layOutBoxes(zoom) {
  const above = [];
  let hidden = 0;
  for (let call = zoom.parent; call; call = call.parent) {
    if (above.length < MOST_ROWS_ABOVE || call === root) above.unshift(call);
    else hidden++;
  }
  above.forEach((call, row) => addBox(call, 0, 1, row, true));
  if (hidden) boxes.get(root).append(`, then ${count(hidden)} frames left out`);
  const queue = [[zoom, 0, above.length]];
  for (const [call, start, row] of queue) {
    addBox(call, start, call.total / zoom.total, row, false);
    let left = start;
    for (const child of call.children) {
      if (child.total / zoom.total < NARROWEST_BOX) break;
      if (queue.length === MOST_BOXES) {
        boxes.get(call).append(" (zoom in for the calls below)");
        break;
      }
      queue.push([child, left, row + 1]);
      left += child.total / zoom.total;
    }
  }
  return queue.at(-1)[2] + 1;
}

function drawFlame() {
  const flame = byId("flame"), focused = flame.contains(document.activeElement);
  boxes = new Map();
  flameWidth = innerWidth;
  const rows = root.total ? layOutBoxes(choice.zoom.total ? choice.zoom : root) : 0;
  flame.style.height = `${rows * FLAME_ROW}px`;
  flame.classList.toggle("searching", choice.search.trim() !== "");
  flame.replaceChildren(...boxes.values());
  byId("flame-detail").textContent = root.total ? describeCall(marked.call) : "Nothing was measured here.";
  const current = boxes.get(marked.call) ?? boxes.get(root);
  if (!current) return;
  current.tabIndex = 0;
  if (focused) current.focus();
  return current;
}

function moveInFlame(next) {
  const [from] = [...boxes].find(([, box]) => box === document.activeElement);
  const call = next(from);
  if (boxes.has(call)) adjust({call, line: null});
}

function siblingOf(call, step) {
  return call.parent?.children[call.parent.children.indexOf(call) + step];
}

byId("flame").addEventListener("keydown", onKeys({
  ArrowUp: () => moveInFlame(call => call.parent),
  ArrowDown: () => moveInFlame(call => call.children[0]),
  ArrowLeft: () => moveInFlame(call => siblingOf(call, -1)),
  ArrowRight: () => moveInFlame(call => siblingOf(call, 1)),
}));
