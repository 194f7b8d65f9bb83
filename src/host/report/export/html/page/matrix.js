// The bytes that ranks sent to each other: senders down, receivers across.

const matrix = data.matrix;
const matrixSize = matrix?.ranks.length;
const mostBytes = matrix && Math.max(1, ...matrix.bytes.flat());
let matrixCursor = null;

function pointInMatrix(from, to) {
  if (Math.min(from, to) < 0 || Math.max(from, to) >= matrixSize) return;
  matrixCursor = [from, to];
  byId("matrix-detail").textContent = `${ranksLabel(matrix.ranks[from])} to ${ranksLabel(matrix.ranks[to])}: ` +
      `${bytes(matrix.bytes[from][to])} in ${count(matrix.messages[from][to])} messages`;
  drawMatrix();
}

function buildMatrix() {
  if (!matrix) return;
  const move = (down, right) => () => pointInMatrix(matrixCursor[0] + down, matrixCursor[1] + right);
  const side = matrixSize * Math.ceil(512 / matrixSize);
  const canvas = html("canvas", {
    width: side, height: side, tabindex: 0, role: "img", "aria-label": "Bytes from rank to rank; arrows move",
    onmousemove: event => pointInMatrix(...cellAt(event, matrixSize, matrixSize)),
    onclick: event => toggleBand(cellAt(event, matrixSize, matrixSize)[0]),
    onfocus: () => pointInMatrix(...(matrixCursor ?? [0, 0])),
    onkeydown: onKeys({ArrowUp: move(-1, 0), ArrowDown: move(1, 0), ArrowLeft: move(0, -1), ArrowRight: move(0, 1),
                       Enter: () => toggleBand(matrixCursor[0])}),
  });
  const ends = [matrix.ranks[0].split("-")[0], matrix.ranks.at(-1).split("-").at(-1)];
  const axis = (kind, ...labels) => html("div", {class: `axis ${kind}`}, labels.map(label => html("span", {}, label)));
  byId("matrix-card").hidden = false;
  byId("matrix").append(html("div"), axis("", ends[0], "to rank", ends[1]), axis("senders", ends[0], "from", ends[1]), canvas,
                        html("div"), html("div", {}, html("div", {class: "ramp"}), axis("", "0 B", bytes(mostBytes))));
}

function drawMatrix() {
  if (!matrix) return;
  const pen = byId("matrix").querySelector("canvas").getContext("2d"), cell = pen.canvas.width / matrixSize;
  pen.clearRect(0, 0, pen.canvas.width, pen.canvas.height);
  pen.fillStyle = colourOf("accent");
  matrix.bytes.forEach((row, from) => row.forEach((value, to) => {
    // Any message at all stays visible.
    pen.globalAlpha = matrix.messages[from][to] ? Math.max(0.12, value / mostBytes) : 0;
    pen.fillRect(to * cell, from * cell, cell, cell);
  }));
  Object.assign(pen, {globalAlpha: 1, strokeStyle: colourOf("ink"), lineWidth: 2});
  if (choice.band >= 0) pen.strokeRect(0, choice.band * cell, pen.canvas.width, cell);
  if (matrixCursor) pen.strokeRect(matrixCursor[1] * cell, matrixCursor[0] * cell, cell, cell);
}
