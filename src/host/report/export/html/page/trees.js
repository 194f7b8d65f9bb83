// The top-down and bottom-up trees. A branch stands for a call, or for the callers of some cost.

const MOST_TREE_ROWS = 80;
const DEEPEST_INDENT = 9;

const tree = {tops: [], rows: [], current: null};

function downBranch(call, parent) {
  const below = () => call.children.filter(child => child.total);
  return {call, parent, total: call.total, self: call.self, leaf: !below().length,
          grow(branch) { return below().map(child => downBranch(child, branch)); }};
}

const sumOfParts = parts => parts.reduce((sum, [, cost]) => sum + cost, 0);
const isBottomUp = () => choice.tree === "up";

function groupParts(parts, keyOf) {
  const groups = new Map();
  for (const part of parts) {
    const key = keyOf(part[0]);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(part);
  }
  return [...groups.values()];
}

/** Groups pairs of a site and a cost by function. A branch stands at the line with most of its cost. */
function upBranches(parts, parent) {
  const charged = parts.filter(([site, cost]) => site.call !== root && cost);
  return groupParts(charged, site => site.call.fn).map(group => {
    const [site] = group.length === 1 ? group[0] : most(most(groupParts(group, lineKey), sumOfParts), ([, cost]) => cost);
    return {call: site.call, site, parent, total: sumOfParts(group),
            leaf: group.every(([{call}]) => call.parent === root),
            grow: branch => upBranches(group.map(([{caller}, cost]) => [caller, cost]), branch)};
  }).sort((a, b) => b.total - a.total);
}

/** A branch for each function, with the callers of all its cost below it. Recursion counts once. */
function functionBranches() {
  const entries = sites.filter(site => site.parent && site.call !== site.parent.call && !site.call.isInner);
  const selves = new Map();
  for (const call of calls) selves.set(call.fn, (selves.get(call.fn) ?? 0) + call.self);
  return upBranches(entries.map(site => [site, site.total]), null).map(branch => Object.assign(branch, {self: selves.get(branch.call.fn)}))
      .sort((a, b) => b.self - a.self);
}

const branchesBelow = branch => branch.children ??= branch.grow(branch);

function plantTree() {
  tree.current = null;
  tree.tops = isBottomUp() ? functionBranches() : downBranch(root).grow(null);
}

function calleesOf(branch) {
  const spots = [];
  for (let above = isBottomUp() && branch?.parent; above; above = above.parent) spots.push(above.call.spot);
  return spots.reverse().join(",");
}

/** Unfolds the bottom-up tree along the chosen callees, if they lead to the call. */
function unfoldCallers(target) {
  let found = null;
  for (const fn of [...choice.callees.split(",").map(spot => siteAt(Number(spot))?.call.fn), target.fn]) {
    if (found) found.open = true;
    found = (found ? branchesBelow(found) : tree.tops).find(branch => branch.call.fn === fn);
    if (!found) break;
  }
  return found;
}

/** Unfolds the tree down to the call's callees, as far as it has any cost. */
function unfoldTo(target) {
  if (isBottomUp()) {
    const top = choice.callees && unfoldCallers(target) || tree.tops.find(branch => branch.call.fn === target.fn);
    if (top && marked.calls.size > 1) top.open = true;
    return top;
  }
  const path = [];
  for (let call = target; call !== root; call = call.parent) path.push(call);
  let found = null;
  for (const call of path.reverse()) {
    const next = (found ? branchesBelow(found) : tree.tops).find(branch => branch.call === call);
    if (!next) break;
    found = next;
    found.open = !found.leaf;
  }
  return found;
}

function visibleBranches() {
  const rows = [];
  for (const pending = tree.tops.map(branch => [branch, 0]).reverse(); pending.length;) {
    const [branch, depth] = pending.pop();
    branch.depth = depth;
    rows.push(branch);
    if (branch.open) pending.push(...branchesBelow(branch).map(child => [child, depth + 1]).reverse());
  }
  return rows;
}

function pickBranch(branch, open = branch?.open, act = adjust) {
  if (!branch) return;
  branch.open = open && !branch.leaf;
  tree.current = branch;
  act({call: branch.call, line: branch.site?.file ? {file: branch.site.file, line: branch.site.line} : null, callees: calleesOf(branch)});
}

/** Deep down, the tree slides left so that the current name stays in sight. */
function indentOf(branch) {
  const slide = Math.max((tree.current?.depth ?? 0) - DEEPEST_INDENT, 0);
  return 6 + 9 * Math.max(0, Math.min(branch.depth - slide, 2 * DEEPEST_INDENT));
}

function treeRow(branch) {
  const {fn} = branch.call;
  const onclick = event => pickBranch(branch, event.target.matches(".twist") || branch === tree.current ? !branch.open : true, choose);
  const isMarked = !isBottomUp() && marked.calls.has(branch.call);
  return html("tr", {tabindex: -1, "aria-level": branch.depth + 1, "aria-selected": branch === tree.current, class: isMarked ? "marked" : null,
                     "aria-expanded": branch.leaf ? null : Boolean(branch.open), onclick},
    numberCell(costOf(branch.total)), numberCell(shareOf(branch.total), shareBar(branch.total, root.total)),
    numberCell(branch.self ? shareOf(branch.self) : ""),
    html("td", {class: "wide", title: fn.name, style: `padding-left: ${indentOf(branch)}px`},
         html("span", {class: "twist", "aria-hidden": true}, branch.leaf ? "" : branch.open ? "▾" : "▸"),
         html("span", {class: isMatch(fn) ? "name match" : "name"}, fn.short), " ",
         html("span", {class: "place"}, placeOfCall(branch.call, branch.site))));
}

/** Only the rows around the current one are drawn. This row says so, and leads on to the others. */
function furtherRow(number, next) {
  const button = html("button", {class: "link", tabindex: -1, onclick: () => pickBranch(next)}, `${count(number)} more rows`);
  return number > 0 ? [html("tr", {}, html("td", {colspan: 4}, button))] : [];
}

function drawTree() {
  const table = byId("tree"), focused = table.contains(document.activeElement);
  byId("top-down").setAttribute("aria-pressed", !isBottomUp());
  byId("bottom-up").setAttribute("aria-pressed", isBottomUp());
  if (tree.current?.call !== marked.call || marked.calls.size > 1 || calleesOf(tree.current) !== choice.callees)
    [tree.current] = [...marked.calls].map(unfoldTo);
  tree.rows = visibleBranches();
  const at = Math.max(tree.rows.indexOf(tree.current), 0), start = Math.max(at - MOST_TREE_ROWS / 2, 0), end = start + MOST_TREE_ROWS;
  const rows = tree.rows.slice(start, end).map(treeRow), current = rows[at - start];
  table.replaceChildren(headingRow(costTitle(), " total", " self", isBottomUp() ? "function, then its callers" : "call path"),
                        ...furtherRow(start, tree.rows[start - 1]), ...rows, ...furtherRow(tree.rows.length - end, tree.rows[end]));
  if (!current) return;
  current.tabIndex = 0;
  if (focused) current.focus({preventScroll: true});
  return current;
}

const currentBranch = () => tree.current ?? tree.rows[0];
const stepInTree = step => pickBranch(tree.rows[tree.rows.indexOf(currentBranch()) + step]);

byId("top-down").addEventListener("click", () => choose({tree: "down"}));
byId("bottom-up").addEventListener("click", () => choose({tree: "up"}));
byId("tree").addEventListener("keydown", onKeys({
  ArrowUp: () => stepInTree(-1),
  ArrowDown: () => stepInTree(1),
  ArrowRight: () => currentBranch().open ? stepInTree(1) : pickBranch(currentBranch(), true),
  ArrowLeft: () => currentBranch().open ? pickBranch(currentBranch(), false) : pickBranch(currentBranch().parent),
  Enter: () => pickBranch(currentBranch(), !currentBranch().open),
}));
