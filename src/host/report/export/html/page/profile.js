// The profile: sites, which are lines on call paths, and calls, which merge a function's sites.
// Parents come before their children in both lists, so nothing needs to recurse.

const WAITS = ["idle", "blocked"];
const SMALL_CALLS = {name: "[small calls]", short: "[small calls]", module: ""};

const functions = data.functions.map(([name, module, short = name]) => ({name, short, module}));
const root = {fn: {name: "all", short: "all", module: ""}, spot: 0, parent: null, children: [], sites: [],
              states: data.states.map(() => 0)};
const calls = [root];
const sites = [{call: root, children: []}];
const siteBySpot = new Map([[0, sites[0]]]);

function callBelow(parent, fn, spot) {
  if (parent.fn === fn) return parent;
  parent.byFunction ??= new Map();
  if (!parent.byFunction.has(fn)) {
    const call = {fn, spot, parent, children: [], sites: [], self: 0, total: 0, states: data.states.map(() => 0)};
    parent.byFunction.set(fn, call);
    parent.children.push(call);
    calls.push(call);
  }
  return parent.byFunction.get(fn);
}

function addSite(spot, parent, fn, file, line) {
  const site = {parent, call: callBelow(parent.call, fn, spot), file, line, children: [], self: 0, total: 0};
  site.caller = site.call === parent.call ? parent.caller : parent;
  parent.children.push(site);
  site.call.sites.push(site);
  sites.push(site);
  siteBySpot.set(spot, site);
  return site;
}

/** An even spot is twice a node. The next one is the small calls below it, which few nodes have. */
function siteAt(spot) {
  const above = spot % 2 === 1 ? siteBySpot.get(spot - 1) : undefined;
  return siteBySpot.get(spot) ?? (above && addSite(spot, above, SMALL_CALLS));
}

/** Marks the nodes that have no ancestor with the same key, so that recursion counts once. */
function markOutermost(top, keyOf) {
  const open = new Set();
  for (const pending = [[top, true]]; pending.length;) {
    const [node, entering] = pending.pop();
    if (entering) {
      node.isInner = open.has(keyOf(node));
      open.add(keyOf(node));
      if (!node.isInner) pending.push([node, false]);
      for (const child of node.children) pending.push([child, true]);
    } else {
      open.delete(keyOf(node));
    }
  }
}

/** Calls `visit` with the spot, the state and the amount of each cost in a slice. */
function eachCost({unit, slices}, slice, visit) {
  const pairs = slices[slice], states = data.states.length;
  for (let i = 0; i < pairs.length; i += 2) visit(Math.floor(pairs[i] / states), pairs[i] % states, pairs[i + 1] * unit);
}

function sumProfile() {
  const costs = (choice.period ? choice.group.sliced : choice.group.whole)[choice.metric.name];
  const [first, end] = !costs ? [0, 0] : choice.period ?? [0, 1];
  for (let slice = first; slice < end; slice++) eachCost(costs, slice, siteAt);
  for (const site of sites) site.self = site.total = 0;
  for (const call of calls) {
    call.self = call.total = 0;
    call.states.fill(0);
  }
  for (let slice = first; slice < end; slice++) {
    eachCost(costs, slice, (spot, state, amount) => {
      const site = siteAt(spot);
      site.self += amount;
      site.call.self += amount;
      site.call.states[state] += amount;
    });
  }
  for (const nodes of [sites, calls]) {
    for (let i = nodes.length - 1; i >= 0; i--) {
      const node = nodes[i];
      node.total += node.self;
      if (!node.parent) continue;
      node.parent.total += node.total;
      node.states?.forEach((value, state) => node.parent.states[state] += value);
    }
  }
  for (const call of calls) call.children.sort((a, b) => b.total - a.total || a.spot - b.spot);
}

const costTitle = () => choice.metric.unit === "seconds" ? " time" : ` ${choice.metric.unit}`;
const costOf = amount => choice.metric.unit === "seconds" ? seconds(amount) : {bytes, count}[choice.metric.unit](Math.round(amount));
// Sums in different orders differ in their last digits, which must not keep the whole from being 100%.
const shareOf = amount => percent(amount * (1 + 1e-12), root.total);
const most = (list, valueOf) => list.reduce((best, item) => valueOf(item) > valueOf(best) ? item : best, list[0]);
const hottestSite = call => most(call.sites, site => site.total);
const lineKey = site => site.key ??= `${site.file?.path}:${site.line}`;
const isMatch = fn => choice.search.trim() !== "" && fn !== root.fn && fn.name.toLowerCase().includes(choice.search.trim().toLowerCase());
const sitesOn = ({file, line}) => sites.filter(site => site.file === file && site.line === line && site.total);

function placeOfCall(call, site = hottestSite(call)) {
  return site?.file ? placeOf({file: site.file.path, line: site.line}) : call.fn.module;
}

/** A thread that only sleeps is seldom the answer, so waits count only if there is little else. */
function hottestCall() {
  const busy = call => data.states.reduce((sum, {key}, i) => sum + (WAITS.includes(key) ? 0 : call.states[i]), 0);
  const ownBusy = call => busy(call) - call.children.reduce((sum, child) => sum + busy(child), 0);
  const weightOf = busy(root) > Math.min(report.wall_seconds, root.total) / 4 ? ownBusy : call => call.self;
  const weighed = calls.filter(call => call.self).map(call => [call, call.fn === SMALL_CALLS ? 0 : weightOf(call)]);
  return most(weighed, ([, weight]) => weight)?.[0] ?? root;
}

function matchedTotal() {
  let total = 0;
  for (const call of calls) {
    call.underMatch = call.parent?.underMatch || isMatch(call.fn);
    if (call.underMatch) total += call.self;
  }
  return total;
}

data.nodes.forEach(([above, fn, file, line], i) => addSite(2 * (i + 1), siteAt(2 * above), functions[fn], data.files[file], line));
markOutermost(sites[0], lineKey);
markOutermost(root, call => call.fn);
