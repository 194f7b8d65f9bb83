// The top-down and bottom-up trees. A branch stands for a call, or for the callers of some cost.

const MOST_TREE_ROWS = 1000;
const DEEPEST_INDENT = 9;

const tree = {bottomUp: false, tops: [], rows: [], current: null};

function downBranch(call, parent) {
  const below = () => call.children.filter(child => child.total);
  return {call, parent, total: call.total, self: call.self, leaf: !below().length,
          grow(branch) { return below().map(child => downBranch(child, branch)); }};
}

const sumOfParts = parts => parts.reduce((sum, [, cost]) => sum + cost, 0);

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
    const [site] = most(most(groupParts(group, lineKey), sumOfParts), ([, cost]) => cost);
    return {call: site.call, site, parent, total: sumOfParts(group),
            leaf: group.every(([{call}]) => call.parent === root),
            grow: branch => upBranches(group.map(([{caller}, cost]) => [caller, cost]), branch)};
  }).sort((a, b) => b.total - a.total);
}

const branchesBelow = branch => branch.children ??= branch.grow(branch);

function plantTree() {
  tree.current = null;
  tree.tops = tree.bottomUp ? upBranches(sites.map(site => [site, site.self]), null) : downBranch(root).grow(null);
}

/** Unfolds the tree down to the chosen call, as far as it has any cost. */
function findChosenBranch() {
  if (tree.bottomUp) return tree.tops.find(branch => branch.call.fn === choice.call.fn);
  const path = [];
  for (let call = choice.call; call !== root; call = call.parent) path.push(call);
  let found = null;
  for (const call of path.reverse()) {
    const next = (found ? branchesBelow(found) : tree.tops).find(branch => branch.call === call);
    if (!next) break;
    if (found) found.open = true;
    found = next;
  }
  return found;
}

function visibleBranches() {
  const rows = [];
  for (const pending = tree.tops.map(branch => [branch, 0]).reverse(); pending.length;) {
    const [branch, depth] = pending.pop();
    rows.push(Object.assign(branch, {depth}));
    if (branch.open) pending.push(...branchesBelow(branch).map(child => [child, depth + 1]).reverse());
  }
  const start = Math.max(rows.indexOf(tree.current) - MOST_TREE_ROWS / 2, 0);
  return rows.slice(start, start + MOST_TREE_ROWS);
}

function pickBranch(branch, open = branch?.open) {
  if (!branch) return;
  branch.open = open && !branch.leaf;
  tree.current = branch;
  choose({call: branch.call, site: branch.site ?? null});
}

/** Deep down, the tree slides left so that the current name stays in sight. */
function indentOf(branch) {
  const slide = Math.max((tree.current?.depth ?? 0) - DEEPEST_INDENT, 0);
  return 6 + 9 * Math.max(0, Math.min(branch.depth - slide, 2 * DEEPEST_INDENT));
}

function treeRow(branch) {
  const {fn} = branch.call;
  const onclick = event => pickBranch(branch, event.target.matches(".twist") || branch === tree.current ? !branch.open : true);
  return html("tr", {tabindex: -1, "aria-level": branch.depth + 1, "aria-selected": branch === tree.current,
                     "aria-expanded": branch.leaf ? null : Boolean(branch.open), onclick},
    numberCell(costOf(branch.total)), numberCell(shareOf(branch.total), shareBar(branch.total, root.total)),
    numberCell(branch.self ? shareOf(branch.self) : ""),
    html("td", {class: "wide", title: fn.name, style: `padding-left: ${indentOf(branch)}px`},
         html("span", {class: "twist", "aria-hidden": true}, branch.leaf ? "" : branch.open ? "▾" : "▸"),
         html("span", {class: isMatch(fn) ? "name match" : "name"}, fn.short)),
    html("td", {class: "place"}, placeOfCall(branch.call, branch.site)));
}

function drawTree() {
  const table = byId("tree"), focused = table.contains(document.activeElement);
  if (tree.current?.call !== choice.call) tree.current = findChosenBranch();
  tree.rows = visibleBranches();
  const rows = tree.rows.map(treeRow), current = rows[Math.max(tree.rows.indexOf(tree.current), 0)];
  table.replaceChildren(tree.bottomUp ? headingRow(costTitle, " share", " ", "function, then its callers", "where")
                                      : headingRow(costTitle, " total", " self", "call path", "where"), ...rows);
  if (!current) return;
  current.tabIndex = 0;
  if (focused) current.focus({preventScroll: true});
  reveal(current);
}

function turnTree(bottomUp) {
  tree.bottomUp = bottomUp;
  byId("top-down").setAttribute("aria-pressed", !bottomUp);
  byId("bottom-up").setAttribute("aria-pressed", bottomUp);
  plantTree();
  drawTree();
}

const currentBranch = () => tree.current ?? tree.rows[0];
const stepInTree = step => pickBranch(tree.rows[tree.rows.indexOf(currentBranch()) + step]);

byId("top-down").addEventListener("click", () => turnTree(false));
byId("bottom-up").addEventListener("click", () => turnTree(true));
byId("tree").addEventListener("keydown", onKeys({
  ArrowUp: () => stepInTree(-1),
  ArrowDown: () => stepInTree(1),
  ArrowRight: () => currentBranch().open ? stepInTree(1) : pickBranch(currentBranch(), true),
  ArrowLeft: () => currentBranch().open ? pickBranch(currentBranch(), false) : pickBranch(currentBranch().parent),
  Enter: () => pickBranch(currentBranch(), !currentBranch().open),
}));
