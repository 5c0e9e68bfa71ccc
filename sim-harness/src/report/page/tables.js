// @ts-check
// Keeps the columns that say what was run in sight while a table's figures scroll.

/** The most of a table's window that they may take, though the first always stays. */
const PINNED_SHARE = 0.7;

/** @param {HTMLTableElement} table @param {Element} sheet */
function pinLabels(table, sheet) {
  let left = 0;
  for (const [column, heading] of [...table.querySelectorAll("th.label")].entries()) {
    const { width } = heading.getBoundingClientRect();
    const fits = column === 0 || left + width <= PINNED_SHARE * sheet.clientWidth;
    for (const row of table.rows) {
      row.cells[column].classList.toggle("pinned", fits);
      row.cells[column].style.left = `${left}px`;
    }
    left += width;
  }
}

for (const table of document.querySelectorAll("table")) {
  const sheet = table.closest(".sheet");
  if (sheet) new ResizeObserver(() => pinLabels(table, sheet)).observe(sheet);
}
