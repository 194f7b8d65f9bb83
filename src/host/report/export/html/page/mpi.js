// The MPI calls of the chosen ranks, sorted by any column.

const alphabet = new Intl.Collator("en", {numeric: true});

/** A column is sorted from the largest number down, or from A to Z. A minus turns that round. */
function sortedTable(table) {
  const title = choice.sort.replace("-", ""), sign = choice.sort.startsWith("-") ? -1 : 1;
  const at = Math.max(table.columns.findIndex(column => column.title === title), 0);
  const compare = (a, b) => table.columns[at].kind === "number" ? b.order - a.order : alphabet.compare(a.text ?? a, b.text ?? b);
  const headingOf = (column, i) => html("th", {
    class: column.kind, "aria-sort": i !== at ? null : (column.kind === "number") === (sign > 0) ? "descending" : "ascending",
  }, html("button", {class: "link", onclick: () => choose({sort: (i === at && sign > 0 ? "-" : "") + column.title})}, column.title));
  return tableOf({...table, rows: [...table.rows].sort((a, b) => sign * compare(a[at], b[at]))}, headingOf);
}

function drawMpiCalls() {
  if (!allRanks.mpi) return;
  const place = byId("mpi"), focused = [...place.querySelectorAll("th button")].indexOf(document.activeElement);
  const blocks = choice.group.mpi ?? [{text: "No MPI calls were recorded on these ranks."}];
  byId("mpi-scope").textContent = `${choice.group.ranks ? groupLabel(choice.group) : "all ranks"}, whole run`;
  place.replaceChildren(...blocks.map(block => block.rows ? sortedTable(block) : blockOf(block)));
  place.querySelectorAll("th button")[focused]?.focus();
}

byId("mpi-card").hidden = !allRanks.mpi;
