// A heading sorts its table, and a long table gets a filter. Without scripts the page is whole, in its first order.
for (const figure of document.querySelectorAll("figure.table")) {
  const table = figure.querySelector("table"), body = table.tBodies[0], rows = [...body.rows];
  const headings = [...table.tHead.rows[0].cells], words = new Intl.Collator("en", { numeric: true });
  if (rows.length < 3) continue;

  const rearranged = () => table.classList.toggle(
    "rearranged", headings.some(heading => heading.ariaSort) || rows.some(row => row.hidden));

  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.onclick = () => {
      const order = !heading.ariaSort ? "ascending" : heading.ariaSort === "ascending" ? "descending" : null;
      for (const other of headings) other.ariaSort = other === heading ? order : null;
      const sign = order === "ascending" ? 1 : -1;
      // Cells without a figure come last, either way.
      const compare = (one, other) => {
        const [a, b] = [one, other].map(row => row.cells[column]), [x, y] = [a, b].map(cell => parseFloat(cell.dataset.v));
        return isNaN(x) - isNaN(y) || sign * (x - y || words.compare(a.textContent, b.textContent));
      };
      body.append(...(order ? [...rows].sort(compare) : rows));
      rearranged();
    };
  });

  if (rows.length < 16) continue;
  const filter = document.createElement("input"), count = document.createElement("output");
  const bar = document.createElement("p");
  Object.assign(filter, { type: "search", placeholder: `Filter ${rows.length} rows`, ariaLabel: "Filter the rows" });
  bar.className = "filter";
  bar.append(filter, count);
  table.parentElement.before(bar);
  filter.oninput = () => {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = [...row.cells].map(cell => cell.textContent).join(" ").toLowerCase();
      row.hidden = !wanted.every(word => text.includes(word));
    }
    count.value = filter.value ? `${rows.filter(row => !row.hidden).length} of ${rows.length}` : "";
    rearranged();
  };
}
