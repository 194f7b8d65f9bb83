// The profile: sites, which are lines on call paths, and calls, which merge a function's sites.
// Parents come before their children in both lists, so nothing needs to recurse.

const METRIC_COLUMN = {time: 2, cpu: 3, idle: 4};
const COST_COLUMNS = 5;
const WAITS = ["idle", "blocked"];

const functions = data.functions.map(([name, short, module]) => ({name, short, module}));
const root = {fn: {name: "all", short: "all", module: ""}, parent: null, depth: 0, children: [], sites: []};
const calls = [root];
const sites = [{call: root, children: []}];

function callBelow(parent, fn) {
  if (parent.fn === fn) return parent;
  parent.byFunction ??= new Map();
  if (!parent.byFunction.has(fn)) {
    const call = {fn, parent, depth: parent.depth + 1, children: [], sites: []};
    parent.byFunction.set(fn, call);
    parent.children.push(call);
    calls.push(call);
  }
  return parent.byFunction.get(fn);
}

function addSites() {
  for (const [above, fn, file, line] of data.nodes) {
    const parent = sites[above];
    const site = {parent, call: callBelow(parent.call, functions[fn]), file: data.files[file], line, children: []};
    site.caller = site.call === parent.call ? parent.caller : parent;
    parent.children.push(site);
    site.call.sites.push(site);
    sites.push(site);
  }
}

/** Marks the nodes that have no ancestor with the same key, so that recursion counts once. */
function markOutermost(top, keyOf) {
  const open = new Set();
  for (const pending = [[top, true]]; pending.length;) {
    const [node, entering] = pending.pop();
    if (entering) {
      node.outermost = !open.has(keyOf(node));
      open.add(keyOf(node));
      if (node.outermost) pending.push([node, false]);
      for (const child of node.children) pending.push([child, true]);
    } else {
      open.delete(keyOf(node));
    }
  }
}

function sumProfile() {
  for (const site of sites) site.self = site.total = 0;
  for (const call of calls) Object.assign(call, {self: 0, total: 0, states: data.states.map(() => 0)});
  for (const {costs} of choice.band < 0 ? data.bands : [data.bands[choice.band]]) {
    for (let i = 0; i < costs.length; i += COST_COLUMNS) {
      const site = sites[costs[i]], value = costs[i + METRIC_COLUMN[data.quantity ? "time" : choice.metric]];
      site.self += value;
      site.call.self += value;
      site.call.states[costs[i + 1]] += value;
    }
  }
  for (const node of [...sites].reverse().concat([...calls].reverse())) {
    node.total += node.self;
    if (!node.parent) continue;
    node.parent.total += node.total;
    node.states?.forEach((value, state) => node.parent.states[state] += value);
  }
  for (const call of calls) call.children.sort((a, b) => b.total - a.total);
}

const costTitle = data.unit === "seconds" ? " time" : ` ${data.unit}`;
const costOf = units => ({seconds, bytes, count}[data.unit])(units * data.unit_size);
const shareOf = units => percent(units, root.total);
const most = (list, valueOf) => list.reduce((best, item) => valueOf(item) > valueOf(best) ? item : best, list[0]);
const mainState = call => data.states[call.states.indexOf(Math.max(...call.states))];
const hottestSite = call => most(call.sites, site => site.total);
const lineKey = site => `${site.file?.path}:${site.line}`;
const isMatch = fn => choice.search !== "" && fn !== root.fn && fn.name.toLowerCase().includes(choice.search);

function placeOfCall(call, site = hottestSite(call)) {
  return site?.file ? placeOf({file: site.file.path, line: site.line}) : call.fn.module;
}

/** A thread that only sleeps is seldom the answer, so waits count only if there is little else. */
function hottestCall() {
  const busy = call => data.states.reduce((sum, {key}, i) => sum + (WAITS.includes(key) ? 0 : call.states[i]), 0);
  const ownBusy = call => busy(call) - call.children.reduce((sum, child) => sum + busy(child), 0);
  const oneThread = report.wall_seconds / data.unit_size;
  return most(calls, busy(root) > Math.min(oneThread, root.total) / 4 ? ownBusy : call => call.self);
}

function matchedTotal() {
  let total = 0;
  for (const call of calls) {
    call.underMatch = call.parent?.underMatch || isMatch(call.fn);
    if (call.underMatch) total += call.self;
  }
  return total;
}

/** The call that fits a frame of a finding or an MPI call best, if it was ever sampled. */
function choiceForFrame(frame) {
  const named = sites.filter(site => site.call.fn.name === frame.function);
  const site = most(named, site => site.total + (site.line === frame.line ? root.total : 0));
  return site && {call: site.call, site, zoom: root};
}

addSites();
markOutermost(sites[0], lineKey);
