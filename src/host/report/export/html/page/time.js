// Time as a control: tracks of states, I/O and memory, and below them the ranks by time. Dragging
// over any of them chooses a period.

const timeline = data.timeline;
const TRACK_WIDTH = 1200;
const TRACK_HEIGHT = 30;
const TRACK_GAP = 4;
const MOST_ROW_LABELS = 16;
const LEAST_DRAG = 4;

const runSeconds = timeline.to_seconds - timeline.from_seconds;
const rowHeight = Math.max(4, Math.min(32, Math.floor(256 / timeline.rows.length)));
const timelineColumns = timeline.resident_bytes.length;
const peakResident = Math.max(...timeline.resident_bytes);
const sliceEdge = slice => Math.min(slice * slicing.seconds / runSeconds, 1);
const sliceEnd = slice => Math.min(sliceStart(slice), timeline.to_seconds);
const groupOfRow = row => timeline.by_thread ? undefined : data.groups[row + 1];
const slicedCosts = metric => (choice.group.sliced ?? data.groups.at(-1).sliced)[metric];
const isJoined = group => data.reads_some_ranks && group === data.groups.at(-1);
const groupLabel = group => isJoined(group) ? `the ${data.groups.length - 2} ranks drawn` : ranksLabel(cut(group.ranks, 40));

/** Where the pointer or the keys are. A row of -1 is the tracks. */
const cursor = {slice: 0, row: -1, anchor: null};
const lanes = {};

function toggleGroup(group) {
  if (group) choose({group: choice.group === group ? allRanks : group});
}

/** For each slice, the amount in each state. */
function amountsByState(metric) {
  const costs = slicedCosts(metric);
  return Array.from({length: slicing.count}, (_, slice) => {
    const amounts = data.states.map(() => 0);
    if (costs) eachCost(costs, slice, (spot, state, amount) => amounts[state] += amount);
    return amounts;
  });
}

const sumOf = numbers => numbers.reduce((sum, number) => sum + number, 0);

function clearedPen(canvas) {
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  return pen;
}

/** Pictures of many cells, by name. Each is painted once for a colour scheme. */
const paintings = new Map();

function showPainting(canvas, name, paint) {
  if (!paintings.has(name)) {
    paintings.set(name, html("canvas", {width: canvas.width, height: canvas.height || 1}));
    paint(paintings.get(name).getContext("2d"));
  }
  clearedPen(canvas).drawImage(paintings.get(name), 0, 0);
}

/** Stacked bars, from `bottom` up. Bar i lies between edge(i) and edge(i + 1), and `heights` has a list for each. */
function drawBars(pen, heights, colours, edge, bottom) {
  const tops = heights.map(() => bottom), width = pen.canvas.width, leftOf = i => Math.round(edge(i) * width);
  colours.forEach((colour, part) => {
    pen.fillStyle = colour;
    heights.forEach((parts, i) => parts[part] && pen.fillRect(leftOf(i), tops[i] -= parts[part], leftOf(i + 1) - leftOf(i), parts[part]));
  });
}

const stateColours = () => data.states.map(({key}) => colourOf(key));
const functionColour = i => i < timeline.functions.length ? `function-${i}` : "function-other";

/** Both tracks of time have one scale. The last slice may be short, so they show rates. */
function drawTracks() {
  const rates = metric => amountsByState(metric).map((amounts, i) => amounts.map(amount => amount / (sliceEdge(i + 1) - sliceEdge(i))));
  const states = rates("time"), highest = Math.max(...states.map(sumOf).slice(0, slicing.count > 1 ? -1 : 1));
  const scaled = lists => lists.map(list => list.map(rate => TRACK_HEIGHT * rate / highest));
  drawBars(clearedPen(lanes.states), scaled(states), stateColours(), sliceEdge, TRACK_HEIGHT);
  if (lanes.io) drawBars(clearedPen(lanes.io), scaled(rates("io").map(list => [sumOf(list)])), [colourOf("use-io")], sliceEdge, TRACK_HEIGHT);
  if (lanes.memory) {
    drawBars(clearedPen(lanes.memory), timeline.resident_bytes.map(size => [TRACK_HEIGHT * size / peakResident]), [colourOf("bar")],
             column => column / timelineColumns, TRACK_HEIGHT);
  }
}

/** The parts that a row is coloured by: their names, and their percentages by column. */
function partsOfRow(row) {
  const {percent: states, functions: shares} = timeline.rows[row];
  return choice.rows === "state" ? data.states.map(({key, label}) => [label, states[key]]) :
      shares.map((list, i) => [timeline.functions[i] ? cut(timeline.functions[i].function, 40) : "others", list]);
}

function paintRows(pen) {
  const barHeight = rowHeight - (rowHeight > 8 ? 2 : 0);
  const colours = choice.rows === "state" ? stateColours() : [...timeline.functions, null].map((_, i) => colourOf(functionColour(i)));
  timeline.rows.forEach((_, row) => {
    const parts = partsOfRow(row);
    const heights = Array.from({length: timelineColumns}, (_, column) => parts.map(([, shares]) => barHeight * shares[column] / 100));
    drawBars(pen, heights, colours, column => column / timelineColumns, row * rowHeight + barHeight);
  });
}

function drawRows() {
  showPainting(lanes.rows, choice.rows, paintRows);
  byId("by-function").setAttribute("aria-pressed", choice.rows === "function");
  byId("by-state").setAttribute("aria-pressed", choice.rows === "state");
  byId("function-legend").hidden = choice.rows === "state";
}

function placeMark(mark, period, row = -1) {
  mark.hidden = !period;
  if (!period) return;
  const [left, right] = period.map(sliceEdge), top = lanes.rowsTop + row * rowHeight;
  mark.style.cssText = `left: ${100 * left}%; width: ${100 * (right - left)}%;` + (row < 0 ? "" : `top: ${top}px; height: ${rowHeight}px`);
}

function drawTimeMarks() {
  const row = timeline.rows.findIndex((_, row) => groupOfRow(row) === choice.group);
  placeMark(lanes.period, choice.period);
  placeMark(lanes.chosenRow, row < 0 ? null : [0, slicing.count], row);
}

const listShares = parts => parts.filter(([, share]) => share >= 0.5).map(([name, share]) => `${Math.round(share)}% ${name}`).join(", ");

function describeCursor() {
  const {slice, row} = cursor, middle = (sliceEdge(slice) + sliceEdge(slice + 1)) / 2;
  const column = Math.min(Math.floor(middle * timelineColumns), timelineColumns - 1);
  let text;
  if (row >= 0) {
    const shares = listShares(partsOfRow(row).map(([name, shares]) => [name, shares[column]]));
    text = `${timeline.rows[row].name} at ${seconds(timeline.from_seconds + middle * runSeconds)}: ${shares || "not running"}`;
  } else {
    const amounts = amountsByState("time")[slice], io = sumOf(amountsByState("io")[slice]), resident = timeline.resident_bytes[column];
    text = `${seconds(sliceStart(slice))} to ${seconds(sliceEnd(slice + 1))}: ` +
        [listShares(data.states.map(({label}, i) => [label, 100 * amounts[i] / sumOf(amounts)])) || "not running",
         io && `${seconds(io)} of I/O`, resident && `${bytes(resident)} resident on the largest rank`].filter(Boolean).join(" · ");
  }
  byId("time-detail").textContent = text;
  placeMark(lanes.cursor, [slice, slice + 1], row);
}

const within = (value, least, greatest) => Math.max(least, Math.min(greatest, value));
const periodBetween = (one, other) => [Math.min(one, other), Math.max(one, other) + 1];

function pointAt(event) {
  const box = byId("lanes").getBoundingClientRect();
  cursor.slice = within(Math.floor((event.clientX - box.left) / box.width * runSeconds / slicing.seconds), 0, slicing.count - 1);
  cursor.row = within(Math.floor((event.clientY - box.top - lanes.rowsTop) / rowHeight), -1, timeline.rows.length - 1);
  describeCursor();
}

function listenToPointer(area) {
  let drag = null;
  area.addEventListener("pointerdown", event => {
    if (event.button) return;
    pointAt(event);
    drag = {slice: cursor.slice, x: event.clientX, hasMoved: false};
    area.setPointerCapture(event.pointerId);
  });
  area.addEventListener("pointermove", event => {
    pointAt(event);
    if (drag && (drag.hasMoved ||= Math.abs(event.clientX - drag.x) >= LEAST_DRAG)) placeMark(lanes.period, periodBetween(drag.slice, cursor.slice));
  });
  area.addEventListener("pointerup", () => {
    if (drag?.hasMoved) choose({period: periodBetween(drag.slice, cursor.slice)});
    else if (drag && cursor.row >= 0) toggleGroup(groupOfRow(cursor.row));
  });
  area.addEventListener("lostpointercapture", () => {
    drag = cursor.anchor = null;
    drawTimeMarks();
  });
}

function listenToKeys(area) {
  area.addEventListener("keydown", event => {
    const move = (right, down) => () => {
      cursor.anchor = event.shiftKey && right ? cursor.anchor ?? cursor.slice : null;
      cursor.slice = within(cursor.slice + right, 0, slicing.count - 1);
      cursor.row = within(cursor.row + down, -1, timeline.rows.length - 1);
      if (cursor.anchor !== null) adjust({period: periodBetween(cursor.anchor, cursor.slice)});
      describeCursor();
    };
    onKeys({ArrowLeft: move(-1, 0), ArrowRight: move(1, 0), ArrowUp: move(0, -1), ArrowDown: move(0, 1), PageUp: move(-10, 0),
            PageDown: move(10, 0), Home: move(-slicing.count, 0), End: move(slicing.count, 0),
            Enter: () => cursor.row >= 0 && toggleGroup(groupOfRow(cursor.row))})(event);
  });
  area.addEventListener("focus", describeCursor);
}

function addLane(key, width, height, labels) {
  const style = `height: ${height}px; margin-bottom: ${TRACK_GAP}px`;
  lanes.rowsTop = sumOf([...byId("lanes").children].map(canvas => canvas.height + TRACK_GAP));
  byId("lanes").append(lanes[key] = html("canvas", {id: `${key}-lane`, width, height, style}));
  byId("lane-names").append(html("div", {class: "rows", style}, labels.map(label => html("div", {}, label))));
}

function buildTime() {
  const step = rowHeight >= 14 ? 1 : Math.ceil(timeline.rows.length / MOST_ROW_LABELS);
  byId("time-card").hidden = !timeline.rows.length || !data.groups.some(group => group.sliced?.time);
  addLane("states", TRACK_WIDTH, TRACK_HEIGHT, ["states"]);
  if (data.groups.some(group => group.sliced?.io)) addLane("io", TRACK_WIDTH, TRACK_HEIGHT, ["I/O time"]);
  if (peakResident) addLane("memory", TRACK_WIDTH, TRACK_HEIGHT, [`memory, to ${bytes(peakResident)}`]);
  addLane("rows", timelineColumns, timeline.rows.length * rowHeight, timeline.rows.map(({name}, row) => row % step ? "" : name));
  for (const key of ["period", "chosenRow", "cursor"]) byId("lanes").append(lanes[key] = html("div", {class: `mark ${key}`, hidden: ""}));
  byId("time-axis").append(...[0, 0.25, 0.5, 0.75, 1].map(part => html("span", {}, seconds(timeline.from_seconds + part * runSeconds))));
  byId("function-legend").append(...timeline.functions.flatMap((frame, i) => swatch(functionColour(i), cut(frame.function, 40))),
                                 ...swatch("function-other", "others"));
  byId("time-detail").textContent = timeline.by_thread ? "" : "Click a row to choose its ranks.";
  byId("time-note").hidden = !data.reads_some_ranks;
  byId("time-note").textContent = `Of so many ranks, ${data.groups.length - 2} are drawn, and a period is of those alone. ` +
                                  "To see others, export with --ranks.";
  byId("by-function").addEventListener("click", () => choose({rows: "function"}));
  byId("by-state").addEventListener("click", () => choose({rows: "state"}));
  listenToPointer(byId("lanes"));
  listenToKeys(byId("lanes"));
}
