// A click on a column's heading sorts its table, and a second click turns it round.
addEventListener("click", ({ target }) => {
  const heading = target.closest("th:has(button)");
  if (!heading) return;
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const [body] = heading.closest("table").tBodies, key = row => row.cells[heading.cellIndex].dataset.key;
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.append(...[...body.rows].sort((one, other) => sign * (key(one) - key(other))));
});
