// The flame graph, root on top. Each box is a button, coloured by the state that most of it is in.

const FLAME_ROW = 20;
const LETTER_WIDTH = 7.5;
const NARROWEST_BOX = 0.002;
const MOST_BOXES = 3000;
const MOST_ROWS_ABOVE = 12;

let boxes = new Map();

function describeCall(call) {
  const parts = [`${costOf(call.total)} (${shareOf(call.total)})`, `self ${shareOf(call.self)}`,
                 `mostly ${mainState(call).label}`, placeOfCall(call), call.fn.name];
  return parts.filter(Boolean).join(" · ");
}

/** The end of a name tells functions apart, so a narrow box drops the outer scopes. */
function labelFor(fn, width) {
  const letters = width * innerWidth / LETTER_WIDTH, scopes = fn.short.split("::");
  while (scopes.length > 1 && scopes.join("::").length > letters) scopes.shift();
  return letters < 4 ? "" : scopes.join("::");
}

function addBox(call, left, width, row, above) {
  const describe = () => byId("flame-detail").textContent = describeCall(call);
  const box = html("button", {
    class: [above && "above", isMatch(call.fn) && "match", call === choice.call && "chosen"].filter(Boolean).join(" "),
    style: `left: ${100 * left}%; width: ${100 * width}%; top: ${row * FLAME_ROW}px;` +
           `background: var(--${mainState(call).key})`,
    tabindex: -1,
    title: call.fn.name,
    "aria-label": `${call.fn.short}, ${shareOf(call.total)}`,
    onclick: () => choose({call, zoom: call, site: null}),
    onmouseenter: describe,
    onfocus: describe,
  }, labelFor(call.fn, width));
  boxes.set(call, box);
}

/** Row by row, so that the limit on boxes cuts only the deepest. Returns the number of rows. */
function layOutBoxes(zoom) {
  const above = [];
  for (let call = zoom.parent; call; call = call.parent) {
    if (above.length < MOST_ROWS_ABOVE || call === root) above.unshift(call);
  }
  above.forEach((call, row) => addBox(call, 0, 1, row, true));
  const queue = [[zoom, 0, above.length]];
  for (const [call, start, row] of queue) {
    addBox(call, start, call.total / zoom.total, row, false);
    let left = start;
    for (const child of call.children) {
      if (child.total / zoom.total < NARROWEST_BOX || queue.length === MOST_BOXES) break;
      queue.push([child, left, row + 1]);
      left += child.total / zoom.total;
    }
  }
  return queue.at(-1)[2] + 1;
}

function drawFlame() {
  const flame = byId("flame"), focused = flame.contains(document.activeElement);
  boxes = new Map();
  const rows = root.total ? layOutBoxes(choice.zoom.total ? choice.zoom : root) : 0;
  flame.style.height = `${rows * FLAME_ROW}px`;
  flame.classList.toggle("searching", choice.search !== "");
  flame.replaceChildren(...boxes.values());
  byId("flame-detail").textContent = root.total ? describeCall(choice.call) : "This metric has no cost on these ranks.";
  const current = boxes.get(choice.call) ?? boxes.get(root);
  if (!current) return;
  current.tabIndex = 0;
  if (focused) current.focus();
  reveal(current);
}

function moveInFlame(next) {
  const [from] = [...boxes].find(([, box]) => box === document.activeElement);
  const call = next(from);
  if (boxes.has(call)) choose({call, site: null});
}

function siblingOf(call, step) {
  return call.parent?.children[call.parent.children.indexOf(call) + step];
}

byId("flame").addEventListener("keydown", onKeys({
  ArrowUp: () => moveInFlame(call => call.parent),
  ArrowDown: () => moveInFlame(call => call.children[0]),
  ArrowLeft: () => moveInFlame(call => siblingOf(call, -1)),
  ArrowRight: () => moveInFlame(call => siblingOf(call, 1)),
  Escape: () => choose({zoom: root}),
}));
