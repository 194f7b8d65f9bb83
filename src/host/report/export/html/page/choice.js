// What the reader has chosen. All views draw from it, which links them, and the address holds it.

const ADDRESS_RETRY_MS = 1000;

const [allRanks] = data.groups;
const slicing = data.slicing;
const DEFAULTS = {
  metric: data.metrics.find(metric => metric.name === report.filter.metric),
  group: allRanks,
  period: null, // the first slice, and the one after the last
  search: "",
  zoom: root,
  call: null,
  line: null, // a file and a line
  tree: "down",
  callees: "", // in the bottom-up tree, the spots of the branches that lead to the call
  rows: "function",
  sort: "",
  open: "", // the findings whose stacks show
};
const choice = {...DEFAULTS};
const views = [];

const sliceStart = slice => Number((data.timeline.from_seconds + slice * slicing.seconds).toPrecision(12));
const sliceNear = moment => Math.round((moment - data.timeline.from_seconds) / slicing.seconds);
const wholeNumber = text => /^\d{1,10}$/.test(text) ? Number(text) : undefined;
const oneOf = (...words) => ({write: String, read: text => words.find(word => word === text)});
const textLike = pattern => ({write: String, read: text => pattern.test(text) ? text : undefined});
const aCall = {write: call => call.spot, read: text => siteAt(wholeNumber(text))?.call};

function readPeriod(text) {
  const [first, end] = /^(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)$/.exec(text)?.slice(1).map(sliceNear) ?? [];
  return first >= 0 && first < end && end <= slicing.count ? [first, end] : undefined;
}

function readLine(text) {
  const [file, line] = /^(\d+):(\d+)$/.exec(text)?.slice(1).map(wholeNumber) ?? [];
  return data.files[file] && line ? {file: data.files[file], line} : undefined;
}

/** How each choice is spelt in the address. Reading gives undefined for a malformed value. */
const SPELLINGS = new Map([
  ["metric", {write: metric => metric.name, read: text => data.metrics.find(metric => metric.name === text)}],
  ["group", {name: "ranks", write: group => group.ranks, read: text => data.groups.find(group => group.ranks === text)}],
  ["period", {write: period => period.map(sliceStart).join("-"), read: readPeriod}],
  ["search", textLike(/^/)],
  ["zoom", aCall],
  ["call", aCall],
  ["line", {write: ({file, line}) => `${data.files.indexOf(file)}:${line}`, read: readLine}],
  ["tree", oneOf("down", "up")],
  ["callees", textLike(/^\d+(,\d+)*$/)],
  ["rows", oneOf("function", "state")],
  ["sort", textLike(/^-?[a-z]+$/)],
  ["open", textLike(/^\d+(,\d+)*$/)],
]);

function addressOf(chosen) {
  const pairs = [...SPELLINGS].filter(([key]) => chosen[key] !== DEFAULTS[key])
      .map(([key, {name = key, write}]) => [name, write(chosen[key])]);
  return `#${new URLSearchParams(pairs).toString().replaceAll("%3A", ":").replaceAll("%2C", ",")}`;
}

function choiceIn(address) {
  const chosen = {...DEFAULTS};
  for (const [word, text] of new URLSearchParams(address.slice(1))) {
    const [key, spelling] = [...SPELLINGS].find(([key, {name = key}]) => name === word) ?? [];
    const value = spelling?.read(text);
    if (value === undefined) return DEFAULTS;
    chosen[key] = value;
  }
  return chosen.period && !(chosen.metric.has_periods && chosen.group.sliced) ? DEFAULTS : chosen;
}

/** Only some metrics and ranks have periods. Whichever was chosen last wins. */
function settled(changes) {
  const next = {...choice, ...["call", "line", "tree"].some(key => key in changes) ? {callees: ""} : {}, ...changes};
  if (next.period?.[0] === 0 && next.period[1] === slicing.count) next.period = null;
  if (next.period && !changes.period && !(next.metric.has_periods && next.group.sliced)) next.period = null;
  if (next.period && !next.metric.has_periods) [next.metric] = data.metrics;
  if (next.period && !next.group.sliced) next.group = data.groups.at(-1);
  return next;
}

function show(next, isFirst = false) {
  const changed = new Set(Object.keys(DEFAULTS).filter(key => isFirst || next[key] !== choice[key]));
  Object.assign(choice, next);
  for (const view of views) view(changed);
}

let addressTimer;

/** Browsers refuse too many changes of address, as from a key that is held down. */
function remember(method) {
  clearTimeout(addressTimer);
  const address = addressOf(choice);
  try {
    if (address !== (location.hash || "#")) history[method](null, "", address);
  } catch {
    addressTimer = setTimeout(remember, ADDRESS_RETRY_MS, method);
  }
}

/** A step that Back undoes. */
function choose(changes) {
  show(settled(changes));
  remember("pushState");
}

/** A part of such a step, as in typing or moving with arrows. A first one is a step of its own. */
let lastAdjusted = null;
function adjust(changes) {
  const [key] = Object.keys(changes), goesOn = lastAdjusted?.key === key && lastAdjusted.address === addressOf(choice);
  show(settled(changes));
  remember(goesOn ? "replaceState" : "pushState");
  lastAdjusted = {key, address: addressOf(choice)};
}

/** The call and the line that the views mark, and all calls that have that line. */
const marked = {call: root, line: null, calls: new Set()};

function findMarked(leadingLine) {
  const call = choice.call?.total ? choice.call : null;
  marked.line = choice.line ?? (choice.call || choice.metric !== DEFAULTS.metric ? null : leadingLine);
  const onLine = marked.line && !call ? sitesOn(marked.line) : [];
  marked.call = call ?? most(onLine, site => site.total)?.call ?? (choice.line ? root : hottestCall());
  marked.calls = new Set([marked.call, ...onLine.map(site => site.call)]);
}
