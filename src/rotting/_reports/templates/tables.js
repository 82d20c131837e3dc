// Sorts, searches and filters tables. Without it, every row is still on the page.
//   <table data-sort>             each heading sorts; a cell's data-value stands in for its text
//   <table data-search="Label">   a search box, for rows that hold the phrase typed or, if none does,
//                                 every word of it. Cells of the class "number" are not searched.
//   <th data-filter>              a list of the column's values
(() => {
  const PRINTED_WIDTH = 820; // What fits a sheet of paper, in the screen's pixels.
  const collator = new Intl.Collator(undefined, { numeric: true });
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const textOf = (cell) => (cell?.querySelector("summary") ?? cell)?.textContent.trim() ?? "";
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/\s+/g, " ").toLowerCase();

  // null for a cell with no value, which goes last in either direction.
  function sortKey(cell, isNumber) {
    const given = cell?.dataset.value;
    if (given && !Number.isNaN(Number(given))) return Number(given);
    const text = given ?? textOf(cell);
    if (!isNumber) return text || null;
    const found = text.replaceAll(",", "").replace("−", "-").match(/-?\d*\.?\d+(e[-+]?\d+)?/);
    return found && Number(found[0]);
  }

  function sort(table, heading) {
    const isNumber = heading.classList.contains("number");
    const before = heading.getAttribute("aria-sort");
    const descending = before ? before === "ascending" : isNumber;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", descending ? "descending" : "ascending");
    const body = table.tBodies[0];
    const keyed = [...body.rows].map((row) => [sortKey(row.cells[heading.cellIndex], isNumber), row]);
    keyed.sort(([a], [b]) => {
      if (a === null || b === null) return (a === null) - (b === null);
      const order = typeof a === "number" && typeof b === "number" ? a - b : collator.compare(a, b);
      return descending ? -order : order;
    });
    body.replaceChildren();
    for (const [, row] of keyed) body.append(row);
  }

  function addSorting(table, headings) {
    for (const heading of headings.filter(textOf)) {
      const button = make("button", { type: "button", onclick: () => sort(table, heading) });
      button.append(...heading.childNodes);
      heading.append(button);
    }
  }

  function addControls(table, headings) {
    const rows = [...table.tBodies[0].rows].map((row) => {
      const cells = [...row.cells].map(textOf);
      const names = cells.filter((_, at) => !row.cells[at].classList.contains("number"));
      return { row, cells, text: names.map(folded).join("\n") };
    });
    const label = table.dataset.search || "Search";
    const search = make("input", { type: "search", placeholder: label, ariaLabel: label });
    const lists = headings.filter((heading) => "filter" in heading.dataset).flatMap((heading) => {
      const column = heading.cellIndex;
      const values = [...new Set(rows.map(({ cells }) => cells[column]))].filter(Boolean);
      if (values.length < 2) return [];
      const list = make("select", { ariaLabel: textOf(heading) });
      list.add(new Option(`${textOf(heading)}: all`, ""));
      for (const value of values.sort(collator.compare)) list.add(new Option(value, value));
      return [{ list, column }];
    });
    const count = make("output", { className: "note" });
    const controls = make("div", { className: "controls", role: "search" });
    controls.append(search, ...lists.map(({ list }) => list), count);
    controls.oninput = () => {
      const phrase = folded(search.value).trim();
      const words = rows.some(({ text }) => text.includes(phrase)) ? [phrase] : phrase.split(" ");
      let shown = 0;
      for (const { row, cells, text } of rows) {
        row.hidden = !(
          words.every((word) => text.includes(word)) &&
          lists.every(({ list, column }) => !list.value || cells[column] === list.value)
        );
        shown += !row.hidden;
      }
      const [some, all] = [shown, rows.length].map((number) => number.toLocaleString("en"));
      count.value = shown < rows.length ? `Showing ${some} of ${all}` : "";
    };
    (table.closest(".scroll") ?? table).before(controls);
  }

  for (const table of document.querySelectorAll("table[data-sort], table[data-search]")) {
    const headings = [...table.tHead.rows[0].cells];
    if ("search" in table.dataset) addControls(table, headings);
    if ("sort" in table.dataset) addSorting(table, headings);
  }

  // A link to a row, or to its details, shows them even if a search had hidden the row.
  addEventListener("click", ({ target }) => {
    const id = target.closest("a[href^='#']")?.hash.slice(1);
    const goal = id && document.getElementById(decodeURIComponent(id));
    const row = goal && goal.closest("tr");
    if (!row) return;
    row.hidden = false;
    row.querySelector("details")?.setAttribute("open", "");
  });

  const wide = document.querySelectorAll(".scroll > table");
  const markOverflow = () => {
    for (const { parentNode: box } of wide) {
      const overflows = box.scrollWidth > box.clientWidth + 1;
      box.classList.toggle("overflows", overflows);
      if (overflows) box.tabIndex = 0; // So that the arrow keys scroll it.
      else box.removeAttribute("tabindex");
    }
  };
  const sizes = new ResizeObserver(() => requestAnimationFrame(markOverflow));
  for (const table of wide) for (const part of [table, table.parentNode]) sizes.observe(part);

  addEventListener("beforeprint", () => {
    for (const table of wide) {
      table.style.width = "min-content";
      table.style.setProperty("--fit", Math.min(1, PRINTED_WIDTH / table.offsetWidth));
      table.style.width = "";
    }
  });
})();
