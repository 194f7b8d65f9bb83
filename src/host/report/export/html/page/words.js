// Lays out transcripts of heddle's text: its lines, its tables, and links to the lines that they name.

const leftOut = (number, noun) => number ? html("p", {class: "faint"}, `And ${count(number)} more ${noun}, which heddle report lists.`) : null;

const sitedLines = new Set(sites.map(lineKey));

/** The line that a frame names, if the page has its text or its cost. */
function lineOf(frame) {
  const line = {file: data.files[frame?.file], line: frame?.line};
  return line.file && line.line && (line.line in line.file.lines || sitedLines.has(lineKey(line))) ? line : null;
}

const placeOfFrame = frame => placeOf({file: data.files[frame.file]?.path, line: frame.line});

function openLine(line, changes = {}) {
  choose({line, call: null, zoom: root, ...changes});
  byId("source-card").scrollIntoView({block: "nearest"});
  byId("source").querySelector('[aria-selected="true"]').focus({preventScroll: true});
}

function placeLink(frame, text = placeOfFrame(frame)) {
  const line = lineOf(frame);
  return line ? html("button", {class: "link line", title: line.file.path, onclick: () => openLine(line)}, text)
              : html("span", {class: "place"}, text);
}

const frameLabel = frame => [cut(frame.function, 120), " ", placeLink(frame)];

const MARKS = {"#": "used", "-": "allowed", ".": "barred"};

function cellOf(cell, {kind}) {
  const text = cell.text ?? cell;
  const content = kind === "picture" ? [...text].map(mark => html("i", {class: MARKS[mark] ?? null}, mark)) :
                  cell.line ? placeLink(cell, text) : text;
  return html("td", {class: kind, title: text.length > 40 ? text : null}, content);
}

function tableOf({columns, rows, rows_left_out: rest}, headingOf = column => html("th", {class: column.kind}, column.title)) {
  const heading = columns.some(column => column.title) ? html("tr", {}, columns.map(headingOf)) : null;
  return html("div", {class: "scroller"},
              html("table", {class: "plain"}, heading, rows.map(row => html("tr", {}, row.map((cell, i) => cellOf(cell, columns[i]))))),
              leftOut(rest, "rows"));
}

/** The text puts commands in backquotes. */
const proseOf = text => text.split(/`([^` ][^`]*)`(?=$|[ .,;:)])/).map((part, i) => i % 2 ? html("code", {}, part) : part);

const blockOf = block => block.rows ? tableOf(block) : html("p", {class: block.style ?? null}, proseOf(block.text.trim()));

/** The blocks of `owner[key]`, from `first` on. */
function transcript(owner, key, first = 0) {
  return [...owner[key].slice(first).map(blockOf), leftOut(owner[`${key}_left_out`], "lines") ?? []].flat();
}

function card(id, title, hint, content) {
  return html("section", {class: "card", id},
              html("div", {class: "heading"}, html("h2", {}, title), html("span", {class: "hint"}, hint)), content);
}
