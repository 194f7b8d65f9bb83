// The bytes that ranks sent to each other: senders down, receivers across.

const matrix = data.matrix;
const matrixSize = matrix?.ranks.length;
const mostBytes = matrix && Math.max(1, ...matrix.bytes.flat());
let matrixCursor = null;

/** The matrix has all ranks, so its bands are not the page's where that reads only some. */
const groupOfSender = row => data.reads_some_ranks ? undefined : data.groups[row + 1];

/** The cell of a grid on a canvas that the pointer is in, as [row, column]. */
function cellAt(event, rows, columns) {
  const box = event.target.getBoundingClientRect();
  const index = (offset, size, cells) => Math.max(0, Math.min(cells - 1, Math.floor(offset / size * cells)));
  return [index(event.clientY - box.top, box.height, rows), index(event.clientX - box.left, box.width, columns)];
}

const trafficText = (from, to, amount, messages) =>
    `${ranksLabel(from)} to ${ranksLabel(to)}: ${bytes(amount)} in ${count(messages)} message${messages === 1 ? "" : "s"}`;

function pointInMatrix(from, to) {
  if (Math.min(from, to) < 0 || Math.max(from, to) >= matrixSize) return;
  matrixCursor = [from, to];
  byId("matrix-detail").textContent =
      trafficText(matrix.ranks[from], matrix.ranks[to], matrix.bytes[from][to], matrix.messages[from][to]);
  drawMatrix();
}

function buildMatrix() {
  if (!matrix) return;
  const move = (down, right) => () => pointInMatrix(matrixCursor[0] + down, matrixCursor[1] + right);
  const side = matrixSize * Math.ceil(512 / matrixSize);
  const canvas = html("canvas", {
    width: side, height: side, tabindex: 0, role: "img", "aria-label": "Bytes from rank to rank; arrows move",
    onmousemove: event => pointInMatrix(...cellAt(event, matrixSize, matrixSize)),
    onclick: event => toggleGroup(groupOfSender(cellAt(event, matrixSize, matrixSize)[0])),
    onfocus: () => pointInMatrix(...(matrixCursor ?? [0, 0])),
    onkeydown: onKeys({ArrowUp: move(-1, 0), ArrowDown: move(1, 0), ArrowLeft: move(0, -1), ArrowRight: move(0, 1),
                       Enter: () => toggleGroup(groupOfSender(matrixCursor[0]))}),
  });
  const ends = [matrix.ranks[0].split("-")[0], matrix.ranks.at(-1).split("-").at(-1)];
  const axis = (kind, ...labels) => html("div", {class: `axis ${kind}`}, labels.map(label => html("span", {}, label)));
  const {source, dest, bytes: amount, messages} = matrix.heaviest;
  byId("heaviest").textContent = `The heaviest pair is ${trafficText(String(source), String(dest), amount, messages)}.`;
  byId("matrix-card").hidden = false;
  byId("matrix").append(html("div"), axis("", ends[0], "to rank", ends[1]), axis("senders", ends[0], "from", ends[1]), canvas,
                        html("div"), html("div", {}, html("div", {class: "ramp"}), axis("", "0 B", bytes(mostBytes))));
}

function paintMatrix(pen) {
  const cell = pen.canvas.width / matrixSize;
  pen.fillStyle = colourOf("accent");
  matrix.bytes.forEach((row, from) => row.forEach((value, to) => {
    // Any message at all stays visible.
    pen.globalAlpha = Math.max(0.12, value / mostBytes);
    if (matrix.messages[from][to]) pen.fillRect(to * cell, from * cell, cell, cell);
  }));
}

function drawMatrix() {
  if (!matrix) return;
  const pen = byId("matrix").querySelector("canvas").getContext("2d"), cell = pen.canvas.width / matrixSize;
  showPainting(pen.canvas, "matrix", paintMatrix);
  Object.assign(pen, {strokeStyle: colourOf("ink"), lineWidth: 2});
  const chosen = matrix.ranks.findIndex((_, row) => groupOfSender(row) === choice.group);
  if (chosen >= 0) pen.strokeRect(0, chosen * cell, pen.canvas.width, cell);
  if (matrixCursor) pen.strokeRect(matrixCursor[1] * cell, matrixCursor[0] * cell, cell, cell);
}
